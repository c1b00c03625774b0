/* The part of a launch that does not depend on the kernel: the instance, the choice of a device,
 * and mapped buffers. */
#include "needs.h"

gboolean device_check(VkResult result, const char *function, GError **error)
{
    return result >= VK_SUCCESS || FAIL(error, "%s failed with VkResult %d", function, result);
}

static VkBool32 print_complaint(VkDebugUtilsMessageSeverityFlagBitsEXT severity G_GNUC_UNUSED,
                                VkDebugUtilsMessageTypeFlagsEXT type G_GNUC_UNUSED,
                                const VkDebugUtilsMessengerCallbackDataEXT *message, void *device)
{
    g_printerr("%s\n", message->pMessage);
    ((Device *)device)->complaints++;
    return VK_FALSE;
}

#define EXTENSION_FUNCTION(device, name)                                                           \
    ((PFN_##name)vkGetInstanceProcAddr((device)->instance, #name))

static gboolean create_instance(Device *device, uint32_t version, gboolean validate, GError **error)
{
    VkInstanceCreateInfo instance = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &(VkApplicationInfo){.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                 .apiVersion = version},
        .enabledLayerCount = validate,
        .ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"},
        .enabledExtensionCount = validate,
        .ppEnabledExtensionNames = (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
    };
    VkResult result = vkCreateInstance(&instance, NULL, &device->instance);
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        return FAIL(error, "no validation layer: install vulkan-validationlayers");
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return FAIL(error, "no Vulkan driver: install mesa-vulkan-drivers, or your GPU's");
    if (!device_check(result, "vkCreateInstance", error))
        return FALSE;

    VkDebugUtilsMessengerCreateInfoEXT messenger = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = print_complaint,
        .pUserData = device,
    };
    return !validate || TRY(EXTENSION_FUNCTION(device, vkCreateDebugUtilsMessengerEXT),
                            device->instance, &messenger, NULL, &device->messenger);
}

static gboolean create_device(Device *device, const Features *features, GError **error)
{
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(device->physical, &properties);
    device->limits = properties.limits;
    device->is_lavapipe = properties.vendorID == VK_VENDOR_ID_MESA;
    device->may_cut_loops =
        device->is_lavapipe && properties.driverVersion < VK_MAKE_API_VERSION(0, 26, 2, 0);
    device->has_addresses = features->core12.bufferDeviceAddress;

    VkQueueFamilyProperties families[16];
    uint32_t count = G_N_ELEMENTS(families);
    vkGetPhysicalDeviceQueueFamilyProperties(device->physical, &count, families);
    while (device->queue_family < count &&
           !(families[device->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        device->queue_family++;
    if (device->queue_family == count)
        return FAIL(error, "%s has no compute queue", properties.deviceName);

    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = device->queue_family,
        .queueCount = 1,
        .pQueuePriorities = &(float){1},
    };
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features->head,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = features->extension_count,
        .ppEnabledExtensionNames = features->extensions,
    };
    if (!TRY(vkCreateDevice, device->physical, &info, NULL, &device->handle))
        return FALSE;
    vkGetDeviceQueue(device->handle, device->queue_family, 0, &device->queue);
    return TRUE;
}

gboolean device_open(Device *device, json_t *reflection, gboolean validate, GError **error)
{
    VkPhysicalDevice candidates[16];
    uint32_t count = G_N_ELEMENTS(candidates);
    if (!create_instance(device, features_vulkan_version(reflection), validate, error) ||
        !TRY(vkEnumeratePhysicalDevices, device->instance, &count, candidates))
        return FALSE;
    for (uint32_t index = 0; index < count; index++) {
        Features features;
        device->physical = candidates[index];
        if (features_choose(&features, device->physical, reflection,
                            index + 1 == count ? error : NULL))
            return create_device(device, &features, error);
    }
    return count == 0 && FAIL(error, "no Vulkan device: install mesa-vulkan-drivers");
}

void device_close(Device *device)
{
    if (device->handle)
        vkDestroyDevice(device->handle, NULL);
    if (device->messenger) {
        PFN_vkDestroyDebugUtilsMessengerEXT destroy =
            EXTENSION_FUNCTION(device, vkDestroyDebugUtilsMessengerEXT);
        destroy(device->instance, device->messenger, NULL);
    }
    vkDestroyInstance(device->instance, NULL);
}

/* Vulkan promises every buffer such a type. */
static uint32_t mappable_memory_type(const Device *device, uint32_t allowed)
{
    const VkMemoryPropertyFlags flags =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(device->physical, &memory);
    uint32_t type = 0;
    while (!(allowed >> type & 1) || (memory.memoryTypes[type].propertyFlags & flags) != flags)
        type++;
    return type;
}

static gboolean allocate(Buffer *buffer, size_t size, GError **error)
{
    const Device *device = buffer->device;
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = MAX(size, 1),
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                 VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                 (device->has_addresses ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0),
    };
    if (!TRY(vkCreateBuffer, device->handle, &info, NULL, &buffer->handle))
        return FALSE;
    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(device->handle, buffer->handle, &requirements);
    VkMemoryAllocateFlagsInfo flags = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
        .flags = device->has_addresses ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0,
    };
    VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = &flags,
        .allocationSize = requirements.size,
        .memoryTypeIndex = mappable_memory_type(device, requirements.memoryTypeBits),
    };
    return TRY(vkAllocateMemory, device->handle, &allocation, NULL, &buffer->memory) &&
           TRY(vkBindBufferMemory, device->handle, buffer->handle, buffer->memory, 0) &&
           TRY(vkMapMemory, device->handle, buffer->memory, 0, VK_WHOLE_SIZE, 0,
               (void **)&buffer->bytes);
}

Buffer *buffer_new(Device *device, size_t size, GError **error)
{
    Buffer *buffer = g_new0(Buffer, 1);
    buffer->device = device;
    if (!allocate(buffer, size, error)) {
        buffer_free(buffer);
        return NULL;
    }
    memset(buffer->bytes, 0, size);
    VkBufferDeviceAddressInfo address = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffer->handle};
    if (device->has_addresses)
        buffer->address = vkGetBufferDeviceAddress(device->handle, &address);
    return buffer;
}

void buffer_free(void *data)
{
    Buffer *buffer = data;
    vkDestroyBufferView(buffer->device->handle, buffer->view, NULL);
    vkDestroyBuffer(buffer->device->handle, buffer->handle, NULL);
    vkFreeMemory(buffer->device->handle, buffer->memory, NULL);
    g_free(buffer);
}
