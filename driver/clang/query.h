/* Asks a program a question while planning, such as clang's version. Starting clang takes longer
 * than a whole cache hit, so the answer is kept in the cache like a job's result. */
#ifndef GANTRY_CLANG_QUERY_H
#define GANTRY_CLANG_QUERY_H

#include "plan/context.h"

typedef struct Queries Queries;

Queries *queries_new(Arena *arena, const char *tracer);
/* Lets a planning context ask questions. */
void queries_attach(Queries *queries, PlanContext *context);
/* Ends the processes that answered, if any did. Call it before the build, an exec or the exit. */
void queries_finish(Queries *queries);

/* What the program prints, on both streams. NULL if it fails. */
const char *query_program(PlanContext *context, Words argv);
bool program_is_script(const char *path);

#endif
