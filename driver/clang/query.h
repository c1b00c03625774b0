/* Asks a program a question while planning, such as clang's version. Starting clang takes longer
 * than a whole cache hit, so the answer is kept in the cache like a job's result. */
#ifndef GANTRY_CLANG_QUERY_H
#define GANTRY_CLANG_QUERY_H

#include "plan/context.h"

/* Says where the preloaded tracer is. Call it before the first query. */
void query_set_tracer(PlanContext *context, const char *tracer);
/* What the program prints, on both streams. NULL if it fails. */
const char *query_program(PlanContext *context, Words argv);
bool program_is_script(const char *path);

#endif
