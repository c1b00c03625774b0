/* Has clang show the back end's warnings at their places in the source, without the back end. */
#ifndef GANTRY_CLANG_PLACEMENT_H
#define GANTRY_CLANG_PLACEMENT_H

#include "clang/parse.h"
#include "clang/resume.h"

/* Sets `outcome` to all that a compile in one go prints. Gives false, and leaves it as it is, if
 * that cannot be done or a warning is an error. */
bool placement_show(Compile *compile, const GPtrArray *warnings, Outcome *outcome);

#endif
