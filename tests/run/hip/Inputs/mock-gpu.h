// Stands between the runtime and Vulkan, and makes lavapipe look like a GPU where `gpu` says so. A
// program's own definitions come before those of the Vulkan loader.
#pragma once

#include "check.h"
#include <dlfcn.h>
#include <string>
#include <utility>
#include <vulkan/vulkan.h>

static struct {
    void (*change_properties)(VkPhysicalDeviceVulkan12Properties &);
    void (*change_features)(VkPhysicalDeviceVulkan12Features &, VkPhysicalDeviceFeatures &);
    bool is_lost;
    int devices, allocations, dispatches, most_dispatches_in_a_submit;
    uint32_t family;
    const char *shader_path; // Where the last shader module is written.
} gpu;

#define REAL(name) ((PFN_##name)dlsym(RTLD_NEXT, #name))

template <typename T> static T *find_in_chain(void *chain, VkStructureType type)
{
    auto *link = (VkBaseOutStructure *)chain;
    while (link->sType != type)
        link = link->pNext;
    return (T *)link;
}

void vkGetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *all)
{
    REAL(vkGetPhysicalDeviceProperties2)(device, all);
    find_in_chain<VkPhysicalDeviceVulkan13Properties>(
        all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES)
        ->maxBufferSize = 256 << 20;
    if (gpu.change_properties)
        gpu.change_properties(*find_in_chain<VkPhysicalDeviceVulkan12Properties>(
            all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES));
}

void vkGetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *all)
{
    REAL(vkGetPhysicalDeviceFeatures2)(device, all);
    if (gpu.change_features)
        gpu.change_features(*find_in_chain<VkPhysicalDeviceVulkan12Features>(
                                all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                            all->features);
}

// Family 1 only computes. It is lavapipe's one family under another number.
void vkGetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice device, uint32_t *count,
                                              VkQueueFamilyProperties *families)
{
    REAL(vkGetPhysicalDeviceQueueFamilyProperties)(device, count, families);
    families[2] = families[1] = families[0];
    families[1].queueFlags = VK_QUEUE_COMPUTE_BIT;
    *count = 3;
}

VkResult vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkDeviceQueueCreateInfo queue = *info->pQueueCreateInfos;
    VkDeviceCreateInfo changed = *info;
    gpu.family = std::exchange(queue.queueFamilyIndex, 0);
    changed.pQueueCreateInfos = &queue;
    gpu.is_lost = false;
    gpu.devices++;
    return REAL(vkCreateDevice)(physical, &changed, allocator, device);
}

void vkGetDeviceQueue(VkDevice device, uint32_t, uint32_t index, VkQueue *queue)
{
    REAL(vkGetDeviceQueue)(device, 0, index, queue);
}

VkResult vkCreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkCommandPool *pool)
{
    VkCommandPoolCreateInfo changed = *info;
    EXPECT_EQUAL(std::exchange(changed.queueFamilyIndex, 0), gpu.family);
    return REAL(vkCreateCommandPool)(device, &changed, allocator, pool);
}

VkResult vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                          const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
    gpu.allocations++;
    return REAL(vkAllocateMemory)(device, info, allocator, memory);
}

void vkFreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator)
{
    gpu.allocations--;
    REAL(vkFreeMemory)(device, memory, allocator);
}

void vkCmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
    gpu.most_dispatches_in_a_submit = std::max(gpu.most_dispatches_in_a_submit, ++gpu.dispatches);
    REAL(vkCmdDispatch)(commands, x, y, z);
}

VkResult vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    gpu.dispatches = 0;
    return gpu.is_lost ? VK_ERROR_DEVICE_LOST : REAL(vkQueueSubmit)(queue, count, infos, fence);
}

VkResult vkCreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkShaderModule *module)
{
    if (gpu.shader_path) {
        FILE *file = fopen(gpu.shader_path, "wb");
        EXPECT(file && fwrite(info->pCode, info->codeSize, 1, file) == 1 && !fclose(file));
    }
    return REAL(vkCreateShaderModule)(device, info, allocator, module);
}
