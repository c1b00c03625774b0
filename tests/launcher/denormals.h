/* OpenCL's doubles have denormals, and a Vulkan device may flush them unless a module says not to.
 */
#pragma once

#include "host.h"

/* Makes each entry point among the words keep denormal doubles, if the device can be asked to. */
void denormals_keep(GArray *words, const Device *device, json_t *reflection);
