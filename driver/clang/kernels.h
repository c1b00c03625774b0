/* The back end for an AMD GPU, which generates code only for the kernels that it has not seen. */
#ifndef GANTRY_CLANG_KERNELS_H
#define GANTRY_CLANG_KERNELS_H

#include "clang/parse.h"
#include "clang/resume.h"

/* Whether the options allow it, and the unoptimised IR is large enough for it to pay. */
bool kernels_may_be_split(const Compile *compile, const char *ir);
/* Does what resume_run does with both stages. */
bool kernels_compile(Compile *compile, Resumption *resumption, const char *ir);

#endif
