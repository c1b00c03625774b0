/* Only the listed features are enabled, so the validation layer reports any that a module uses and
 * its reflection leaves out. */
#include "host.h"

#define EXTENSION_FUNCTION(host, name)                                                             \
    ((PFN_##name)vkGetInstanceProcAddr((host)->device.instance, #name))

static VkBool32 print_complaint(VkDebugUtilsMessageSeverityFlagBitsEXT severity G_GNUC_UNUSED,
                                VkDebugUtilsMessageTypeFlagsEXT type G_GNUC_UNUSED,
                                const VkDebugUtilsMessengerCallbackDataEXT *message, void *host)
{
    g_printerr("%s\n", message->pMessage);
    ((Host *)host)->complaints++;
    return VK_FALSE;
}

static gboolean create_messenger(Host *host, GError **error)
{
    VkDebugUtilsMessengerCreateInfoEXT messenger = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = print_complaint,
        .pUserData = host,
    };
    return TRY_VULKAN(EXTENSION_FUNCTION(host, vkCreateDebugUtilsMessengerEXT),
                      host->device.instance, &messenger, NULL, &host->messenger);
}

static void add_names(GPtrArray *names, json_t *list)
{
    size_t index;
    json_t *name;
    json_array_foreach (list, index, name)
        g_ptr_array_add(names, (char *)(json_string_value(name) ?: "(not a name)"));
}

gboolean host_open(Host *host, json_t *reflection, gboolean validate, GError **error)
{
    host->names = g_ptr_array_new();
    add_names(host->names, json_object_get(reflection, "features"));
    add_names(host->names, json_object_get(reflection, "properties"));
    g_ptr_array_add(host->names, NULL);
    const char *version = json_string_value(json_object_get(reflection, "vulkan"));
    host->needs = (DeviceNeeds){
        .vulkan_version = g_strcmp0(version, "1.2") == 0 ? VK_API_VERSION_1_2 : VK_API_VERSION_1_3,
        .names = (const char *const *)host->names->pdata,
        .extra_buffer_usage =
            VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT,
    };
    if (device_create_instance(&host->device, &host->needs, validate) == VK_ERROR_LAYER_NOT_PRESENT)
        return FAIL(error, "no validation layer: install vulkan-validationlayers");
    if (validate && host->device.instance && !create_messenger(host, error))
        return FALSE;
    return device_open(&host->device, error);
}

void host_close(Host *host)
{
    if (host->device.handle)
        vkDestroyDevice(host->device.handle, NULL);
    if (host->messenger) {
        PFN_vkDestroyDebugUtilsMessengerEXT destroy =
            EXTENSION_FUNCTION(host, vkDestroyDebugUtilsMessengerEXT);
        destroy(host->device.instance, host->messenger, NULL);
    }
    vkDestroyInstance(host->device.instance, NULL);
    g_clear_pointer(&host->names, g_ptr_array_unref);
}

Buffer *buffer_new(const Device *device, size_t size, GError **error)
{
    Block *block;
    if (!block_new_buffer(device, MAX(size, 1), true, &block, error))
        return NULL;
    memset(block->mapped, 0, size);
    return g_memdup2(&(Buffer){.device = device, .block = block}, sizeof(Buffer));
}

void buffer_free(void *data)
{
    Buffer *buffer = data;
    vkDestroyBufferView(buffer->device->handle, buffer->view, NULL);
    block_free(buffer->device, buffer->block);
    g_free(buffer);
}
