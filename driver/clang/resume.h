/* Runs clang on a file of IR. Each run is a command with one input and one output. */
#ifndef GANTRY_CLANG_RESUME_H
#define GANTRY_CLANG_RESUME_H

#include "clang/front_end.h"

typedef enum { STAGE_NONE, STAGE_OPTIMISER, STAGE_CODE_GENERATOR, STAGE_BOTH } Stage;

/* One of the group -Wpass-failed, whether or not the user has turned that off. */
typedef struct {
    const char *function;
    const char *place; /* FILE:LINE:COLUMN if the IR has lines, or else "" */
    const char *message;
    bool is_of_optimiser;
} Warning;

/* What the runs for one result have in common, and what they have gathered. */
typedef struct {
    Arena *arena;
    const FrontEnd *front_end;
    Dependencies *dependencies;
    GPtrArray *warnings;
    bool has_other_diagnostics;
    bool is_trivial; /* it is not worth a launcher's round trip */
} Resumption;

Resumption resume_start(Arena *arena, Task *task, const FrontEnd *front_end);
/* `words` begin with the action. Gives false if the run fails or has other diagnostics. */
bool resume_run(Task *task, Resumption *resumption, Stage stage, Words words, const char *input,
                const char *output);
void resume_add_dependencies(Dependencies *dependencies, const Resumption *resumption);

/* Whether clang's diagnostics include a Warning. */
bool resume_knows_warning_in(Span diagnostics);
Span resume_save_warnings(Arena *arena, const GPtrArray *warnings);
GPtrArray *resume_load_warnings(Arena *arena, Span saved);

#endif
