/* HLSL compute shaders, as clang's front end leaves them for a spirv-*-vulkan* triple. */
#ifndef GANTRY_CODEGEN_HLSL_PREPARE_H
#define GANTRY_CODEGEN_HLSL_PREPARE_H

#include "vulkan/vulkan.h"

/* Turns entry points into kernels, resources into globals, and clang's intrinsics into primitives.
 * Leaves any other module alone. */
bool hlsl_prepare(VulkanProgram *program);

#endif
