/* The stages that OpenCL C adds to Vulkan's. */
#include "vulkan/stages.h"
#include "builtins.h"

static const VulkanStage stages[] = {
    {"builtins", builtins_link, .after = vulkan_check_input},
    {"loop-limit", vulkan_check_loop_limit, .after = vulkan_lower_memory},
    {0},
};

const VulkanLanguage opencl_language = {.stages = stages};
