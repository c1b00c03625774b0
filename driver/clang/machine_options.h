/* Options such as -mavx2 and -mcumode, in a device's compile of a source that also has host code.
 */
#ifndef GANTRY_CLANG_MACHINE_OPTIONS_H
#define GANTRY_CLANG_MACHINE_OPTIONS_H

#include "plan/targets.h"

bool is_machine_option(const Arg *arg);
/* The arguments for clang: the device's own, and each side's machine options. */
const ArgList *machine_options_by_side(const Target *device);

#endif
