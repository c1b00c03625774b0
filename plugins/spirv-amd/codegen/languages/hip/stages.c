/* The stages that HIP adds to Vulkan's. Its math functions come from OpenCL's library. */
#include "hip_private.h"
#include "languages/opencl/builtins.h"
#include "sanitize/sanitize.h"

static bool is_hip(LLVMModuleRef module)
{
    return g_str_has_suffix(LLVMGetTarget(module), "-amdhsa");
}

static const VulkanStage stages[] = {
    {"hip-choose-checks", hip_choose_checks, .after = vulkan_check_input},
    {"hip-prepare", hip_prepare, .after = vulkan_check_input},
    {"builtins", builtins_link, .after = vulkan_check_input},
    {"hip-order-accesses", hip_order_accesses, .after = vulkan_inline},
    {"hip-add-checks", hip_add_checks, .after = vulkan_inline},
    {"hip-lower", hip_lower, .after = vulkan_settle_iterations},
    {"hip-expand-checks", hip_expand_checks, .after = vulkan_settle_iterations},
    {"hip-manifest", hip_describe, .after = vulkan_lower_memory},
    {"hip-drop-loop-checks", hip_drop_needless_loop_checks, .after = vulkan_hide_zeros},
    {0},
};

const VulkanLanguage hip_language = {is_hip, stages};
