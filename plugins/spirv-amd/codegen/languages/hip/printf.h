#ifndef GANTRY_CODEGEN_HIP_PRINTF_H
#define GANTRY_CODEGEN_HIP_PRINTF_H

#include "vulkan/vulkan.h"

/* A function that may call printf, itself or through others, has this attribute. */
#define HIP_PRINTS_ATTRIBUTE "hip-prints"

/* Corrects the calls into which clang has expanded each printf. The module is not yet optimised. */
void hip_correct_printf(VulkanProgram *program);

#endif
