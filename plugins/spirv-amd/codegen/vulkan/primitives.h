/* Names for the primitives that are spelled out in full, in C and in the OpenCL C libraries. The
 * numbers are SPIR-V's; see "Primitives" in docs/vulkan.md. A name that ends in a dot takes a
 * suffix for its type. */
#ifndef GANTRY_CODEGEN_VULKAN_PRIMITIVES_H
#define GANTRY_CODEGEN_VULKAN_PRIMITIVES_H

#define INPUT_NUM_WORKGROUPS "vulkan.input.24"
#define INPUT_WORKGROUP_ID "vulkan.input.26"
#define INPUT_LOCAL_ID "vulkan.input.27"
#define INPUT_GLOBAL_ID "vulkan.input.28"
#define INPUT_LOCAL_INDEX "vulkan.input.29"
#define INPUT_SUBGROUP_ID "vulkan.input.40"
#define INPUT_SUBGROUP_LANE "vulkan.input.41"

/* The second argument of vulkan.barrier. */
#define BARRIER_WORKGROUP_MEMORY 1
#define BARRIER_ALL_MEMORY 3

#define GLSL_INVERSE_SQRT "vulkan.glsl.32."
#define GLSL_FMA "vulkan.glsl.50."
#define OP_FDIV "vulkan.pure.136.1.vv."
#define OP_SUBGROUP_BALLOT "vulkan.op.339.64.vv."
#define OP_SUBGROUP_SHUFFLE "vulkan.op.345.65.vvv."
#define OP_READ_CLOCK "vulkan.op.5056.5055.v."

#endif
