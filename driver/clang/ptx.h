/* The back end for CUDA's devices. It fuses floating-point operations as it likes, which clang
 * takes from the language and so cannot be told for IR. Clang therefore only optimises, and llc
 * does the rest. */
#ifndef GANTRY_CLANG_PTX_H
#define GANTRY_CLANG_PTX_H

#include "clang/resume.h"

bool ptx_is_output_of(const FrontEnd *front_end);
/* Whether the options allow it, and clang has an llc of its own version beside it. */
bool ptx_can_resume(Task *task, const FrontEnd *front_end);
/* Does what resume_run does with both stages. */
bool ptx_compile(Task *task, Resumption *resumption, const char *ir);

#endif
