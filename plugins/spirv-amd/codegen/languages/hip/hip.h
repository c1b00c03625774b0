/* HIP's device side on Vulkan: the stages of the Vulkan flavour, which pass over any module that
 * is not HIP's. */
#ifndef GANTRY_CODEGEN_HIP_H
#define GANTRY_CODEGEN_HIP_H

#include "vulkan/vulkan.h"

bool hip_is_module(const VulkanProgram *program);

/* Before inlining: links our stand-ins for AMD's device library and intrinsics. */
bool hip_prepare(VulkanProgram *program);
/* After inlining: makes explicit where a warp's lanes must be in step, before the optimiser can
 * move an access past another lane's. */
bool hip_order_accesses(VulkanProgram *program);
/* After optimisation: gives warps and barriers their meaning. */
bool hip_lower(VulkanProgram *program);
/* Once memory is laid out: adds the manifest that the runtime reads. */
bool hip_describe(VulkanProgram *program);

#endif
