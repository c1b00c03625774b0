#ifndef GANTRY_CODEGEN_HIP_PRINTF_H
#define GANTRY_CODEGEN_HIP_PRINTF_H

#include "vulkan/vulkan.h"

/* Corrects the calls into which clang has expanded each printf. The module is not yet optimised. */
void hip_correct_printf(VulkanProgram *program);

#endif
