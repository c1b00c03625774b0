/* Turns a source's unoptimised IR into the output of its pass. */
#ifndef GANTRY_CLANG_BACK_END_H
#define GANTRY_CLANG_BACK_END_H

#include "clang/parse.h"

/* Whether the language and the action allow the back end to go on from IR. The options have their
 * own say. */
bool back_end_can_resume(Task *task, const FrontEnd *front_end);
/* On entry `outcome` holds the diagnostics of the parse. */
bool back_end_run(Compile *compile, const char *ir, Outcome *outcome);

#endif
