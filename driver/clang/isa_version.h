/* ROCm's device libraries choose their code by a constant, which a small library defines for each
 * processor: 10300 for gfx1030. They only compare it, so for most twins they choose the same. */
#ifndef GANTRY_CLANG_ISA_VERSION_H
#define GANTRY_CLANG_ISA_VERSION_H

#include "clang/front_end.h"

#define ISA_VERSION_SYMBOL "__oclc_ISA_version"

bool isa_version_is_its_library(const char *path);
/* Hashes the outcome of each such comparison in a compile's libraries, and adds those to
 * `dependencies`. Gives false if they use the constant in any other way. */
bool isa_version_find_choices(Task *task, const FrontEnd *front_end, Dependencies *dependencies,
                              Digest *choices);

#endif
