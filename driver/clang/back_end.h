/* Turns a source's unoptimised IR into the output of its pass. */
#ifndef GANTRY_CLANG_BACK_END_H
#define GANTRY_CLANG_BACK_END_H

#include "clang/parse.h"

/* On entry `outcome` holds the diagnostics of the parse. */
bool back_end_run(Compile *compile, const char *ir, Outcome *outcome);

#endif
