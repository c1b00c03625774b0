/* The loose device: a Vulkan driver for tests. It is the system's lavapipe, with every module
 * passed through loosen() first. */
#include "loosen.h"

#include <dlfcn.h>
#include <string.h>
#include <vulkan/vk_icd.h>

static PFN_vkGetDeviceProcAddr real_get_device_function;
static PFN_vkCreateShaderModule real_create_module;
static PFN_vkGetPhysicalDeviceProperties2 real_get_properties;

static void *lavapipe_symbol(const char *name)
{
    void *library = dlopen("libvulkan_lvp.so", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        g_error("the loose device needs lavapipe: %s", dlerror());
    return dlsym(library, name);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_module(VkDevice device,
                                                    const VkShaderModuleCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator,
                                                    VkShaderModule *module)
{
    g_autoptr(GArray) words = loosen(info->pCode, info->codeSize / sizeof(uint32_t));
    VkShaderModuleCreateInfo loose = *info;
    loose.pCode = &g_array_index(words, uint32_t, 0);
    loose.codeSize = words->len * sizeof(uint32_t);
    return real_create_module(device, &loose, allocator, module);
}

#define OFFER_DENORMAL_MODES(Type, structure)                                                      \
    (((Type *)(structure))->shaderDenormPreserveFloat32 =                                          \
         ((Type *)(structure))->shaderDenormPreserveFloat64 = VK_TRUE)

/* lavapipe keeps denormals without saying so. This device keeps them only when it is asked to. */
static VKAPI_ATTR void VKAPI_CALL get_properties(VkPhysicalDevice device,
                                                 VkPhysicalDeviceProperties2 *properties)
{
    real_get_properties(device, properties);
    for (VkBaseOutStructure *next = properties->pNext; next; next = next->pNext) {
        if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES)
            OFFER_DENORMAL_MODES(VkPhysicalDeviceFloatControlsProperties, next);
        if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES)
            OFFER_DENORMAL_MODES(VkPhysicalDeviceVulkan12Properties, next);
    }
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_function(VkDevice device,
                                                                    const char *name);

static PFN_vkVoidFunction intercept(const char *name, PFN_vkVoidFunction real)
{
    if (real && strcmp(name, "vkGetDeviceProcAddr") == 0) {
        real_get_device_function = (PFN_vkGetDeviceProcAddr)real;
        return (PFN_vkVoidFunction)get_device_function;
    }
    if (real && strcmp(name, "vkCreateShaderModule") == 0) {
        real_create_module = (PFN_vkCreateShaderModule)real;
        return (PFN_vkVoidFunction)create_module;
    }
    if (real && g_str_has_prefix(name, "vkGetPhysicalDeviceProperties2")) {
        real_get_properties = (PFN_vkGetPhysicalDeviceProperties2)real;
        return (PFN_vkVoidFunction)get_properties;
    }
    return real;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_function(VkDevice device,
                                                                    const char *name)
{
    return intercept(name, real_get_device_function(device, name));
}

VKAPI_ATTR VkResult VKAPI_CALL vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
    PFN_vkNegotiateLoaderICDInterfaceVersion real = lavapipe_symbol(__func__);
    return real(version);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vk_icdGetInstanceProcAddr(VkInstance instance,
                                                                   const char *name)
{
    PFN_vkGetInstanceProcAddr real = lavapipe_symbol(__func__);
    return intercept(name, real(instance, name));
}
