/* The commands that the driver plans for clang, and the files that they write. */
#ifndef GANTRY_CLANG_TOOL_H
#define GANTRY_CLANG_TOOL_H

#include "clang/choice.h"
#include "clang/model.h"

/* tool.c */
extern const gantry_tool clang_tool;
/* Clang and its options for one pass of `source`, without the action, the input and the output. */
GPtrArray *clang_start_words(Target *target, const Input *source);
/* Adds -x, unless clang can tell the language from the source's name. */
void clang_add_language(const Input *source, GPtrArray *words);
/* These serve the plugins' services of the same names. */
Words clang_recompile_command(const gantry_call *call, const gantry_file *input);
void clang_add_compile_args(const gantry_call *call, gantry_list *args);

/* programs.c */
/* Where clang really is, with links followed. */
const char *clang_folder(const Targets *targets);
/* Unlike the functions below, this does not report a missing clang. */
const ClangChoice *clang_choice(const Targets *targets);
/* Clang itself, or a program that goes with it, or one on PATH. Reports one that is missing. */
const char *clang_program(const Targets *targets, const char *name);
Command *clang_add_command(const Targets *targets, const char *program_name);

/* embedding.c */
/* Binds a step, and lets the host's compile run before its fat binary is there if that is safe. */
File *embedding_bind_step(Binder *binder, const Step *step, bool is_root);

/* naming.c */
const char *name_output(const Node *node, OutputName which);
/* What --output-pattern= makes of the source's name, or NULL if that option is not given. */
const char *name_by_pattern(const Targets *targets, const Input *source);
/* Reports outputs that would overwrite an input or each other. */
void outputs_check(const Binder *binder);

/* depfiles.c */
/* A file in which the job that is being built lists what it reads of the step's source, as a make
 * rule. NULL if the user wants no such list. */
const char *depfiles_request(const gantry_call *call, const gantry_step *step);
/* Makes a clang command write such a file. */
void depfiles_add_words(const PlanContext *context, const char *path, GPtrArray *argv);
void depfiles_add_jobs(Binder *binder);

/* unit_id.c */
/* NULL if the source has none. */
const char *unit_id_of(const Targets *targets, const Input *source);

#endif
