/* The command of clang's front end (-cc1) that clang's own driver makes of a compile. Variations of
 * it build a preamble, stop at IR, or go on from IR. */
#ifndef GANTRY_CLANG_FRONT_END_H
#define GANTRY_CLANG_FRONT_END_H

#include "cache/memo.h"
#include "clang/cc1_options.h"
#include "clang/compile.h"

typedef struct {
    const char *program;
    GPtrArray *options; /* all of its arguments but those in the next five members */
    const char *action; /* -emit-obj and the like */
    const char *language;
    const char *source;
    const char *output;   /* may be NULL */
    const char *depfile;  /* may be NULL */
    Span warnings;        /* of clang's driver */
    const char *version;  /* the line with which clang names itself */
    const char *change;   /* why its driver had to be asked again, or NULL */
    bool through_script;  /* the user's clang is a script around the real one */
    unsigned constraints; /* see front_end_find_constraints */
    /* Device libraries that the step after the parse links, where there is one. May be NULL. */
    Words late_libraries;
} FrontEnd;

/* Gives false if the compile is not just one run of the front end. */
bool front_end_query(Task *task, const Command *command, FrontEnd *front_end);
/* Sets `constraints`, and tells --explain if they rule out every shortcut. */
void front_end_find_constraints(Task *task, FrontEnd *front_end);
/* A new list of the program and its options. */
GPtrArray *front_end_words(Arena *arena, const FrontEnd *front_end, unsigned omission);
/* Adds the options with which the first step after the parse links its `late_libraries`. */
void front_end_add_late_libraries(const FrontEnd *front_end, GPtrArray *argv);
/* The values of the options with one of these names. */
GPtrArray *front_end_values(Arena *arena, const FrontEnd *front_end, Words names);
/* The folders that clang searches for headers by itself. */
GPtrArray *front_end_system_folders(Arena *arena, const FrontEnd *front_end);
/* Whether an option starts with one of these prefixes. */
bool front_end_has_option(const FrontEnd *front_end, Words prefixes);
bool front_end_is_relocatable(const FrontEnd *front_end);
bool front_end_is_for_device(const FrontEnd *front_end);
/* Whether clang holds back some errors in a function until it knows that the function is emitted.
 */
bool front_end_defers_errors(const FrontEnd *front_end);

#endif
