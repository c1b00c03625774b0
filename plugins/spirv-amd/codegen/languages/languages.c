/* The languages that compile for Vulkan. Each lists its own stages in its folder's stages.c. */
#include "vulkan/vulkan.h"

extern const VulkanLanguage hip_language, hlsl_language, opencl_language;

/* IR that no language recognizes, such as a hand-written .ll file, is compiled as OpenCL C's. */
const VulkanLanguage *vulkan_language_of(LLVMModuleRef module)
{
    static const VulkanLanguage *const languages[] = {&hip_language, &hlsl_language};
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (languages[i]->recognizes(module))
            return languages[i];
    return &opencl_language;
}
