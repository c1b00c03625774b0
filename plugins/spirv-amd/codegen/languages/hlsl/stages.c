/* The stages that HLSL adds to Vulkan's. Its math functions come from OpenCL's library. */
#include "vulkan/stages.h"
#include "hlsl_private.h"
#include "languages/opencl/builtins.h"

#include <string.h>

static bool is_hlsl(LLVMModuleRef module)
{
    static const char entry[] = "hlsl.shader";
    FOR_EACH_FUNCTION (function, module)
        if (LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, entry,
                                          strlen(entry)))
            return true;
    /* Of clang's languages, only HLSL is compiled for Vulkan's own triple. */
    return strstr(LLVMGetTarget(module), "-vulkan") &&
           LLVMGetNamedMetadataNumOperands(module, "llvm.ident");
}

static const VulkanStage stages[] = {
    {"hlsl-prepare", hlsl_prepare, .after = vulkan_mark_iterations},
    {"builtins", builtins_link, .after = vulkan_check_input},
    {"loop-limit", vulkan_check_loop_limit, .after = vulkan_lower_memory},
    {0},
};

const VulkanLanguage hlsl_language = {is_hlsl, stages};
