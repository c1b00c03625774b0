/* The command of clang's front end (-cc1) that clang's own driver makes of a compile. Variations of
 * it build a preamble, stop at IR, or go on from IR. */
#ifndef GANTRY_CACHE_FRONT_END_H
#define GANTRY_CACHE_FRONT_END_H

#include "cache/memo.h"

typedef struct {
    GPtrArray *options; /* the program and all its options but the following */
    const char *action; /* -emit-obj and the like */
    const char *language;
    const char *source;
    const char *output;  /* may be NULL */
    const char *depfile; /* may be NULL */
    Span warnings;       /* of clang's driver */
} FrontEnd;

/* The roles in which an option has no say. */
typedef enum {
    NOT_FOR_PREAMBLE = 1 << 0,
    NOT_FOR_IR = 1 << 1,       /* the step that ends at IR */
    NOT_FOR_BACK_END = 1 << 2, /* the step that starts from IR */
} Omission;

/* What an option rules out. */
typedef enum {
    BARS_PREAMBLE = 1 << 3,
    /* Something records where headers are, so they must be spelled as without a preamble. */
    NEEDS_EXACT_PATHS = 1 << 4,
    /* The back end takes a setting from the language's options, which IR does not carry. */
    BARS_RESUMING = 1 << 5,
    /* The compile is not worth, or not safe, to stop at IR. */
    BARS_STOPPING = 1 << 6,
    /* The command itself goes into the output, so the last step's must be the same in any case. */
    NEEDS_RESUMING = 1 << 7,
    HAS_DEBUG_INFO = 1 << 8,
} Constraint;

/* Gives false if the compile is not just one run of the front end. */
bool front_end_query(Task *task, const Command *command, Facts *facts, FrontEnd *front_end);
unsigned front_end_constraints(const FrontEnd *front_end);
/* A new list of the program and its options. */
GPtrArray *front_end_words(Arena *arena, const FrontEnd *front_end, unsigned omission);
/* The values of the options with one of these names. */
GPtrArray *front_end_values(Arena *arena, const FrontEnd *front_end, Words names);

#endif
