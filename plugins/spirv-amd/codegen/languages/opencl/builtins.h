#ifndef GANTRY_CODEGEN_BUILTINS_H
#define GANTRY_CODEGEN_BUILTINS_H

#include "vulkan/vulkan.h"

/* Replaces what Vulkan lacks or computes too loosely: calls of OpenCL's built-in functions, of
 * __ocml_*, and of LLVM's and AMD's math intrinsics, and frem. Calls that it does not know stay. */
bool builtins_link(VulkanProgram *program);

#endif
