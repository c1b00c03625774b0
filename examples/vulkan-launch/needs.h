/* The device features and properties that a reflection file names. */
#ifndef VULKAN_LAUNCH_NEEDS_H
#define VULKAN_LAUNCH_NEEDS_H

#include "device.h"

typedef struct {
    VkPhysicalDeviceFeatures2 head;
    VkPhysicalDeviceVulkan11Features core11;
    VkPhysicalDeviceVulkan12Features core12;
    VkPhysicalDeviceVulkan13Features core13;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic;
    VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT atomic2;
    const char *extensions[2];
    uint32_t extension_count;
} Features;

uint32_t features_vulkan_version(json_t *reflection);

/* Fills in what vkCreateDevice must enable, or names what the device lacks. */
gboolean features_choose(Features *wanted, VkPhysicalDevice physical, json_t *reflection,
                         GError **error);

#endif
