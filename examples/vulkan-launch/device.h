/* A Vulkan compute device with the features that one module needs, and buffers on it. */
#ifndef VULKAN_LAUNCH_DEVICE_H
#define VULKAN_LAUNCH_DEVICE_H

#include <glib.h>
#include <jansson.h>
#include <vulkan/vulkan.h>

#define LAUNCH_ERROR g_quark_from_static_string("vulkan-launch")

/* Sets the error and gives FALSE. */
#define FAIL(error, ...) (g_set_error(error, LAUNCH_ERROR, 0, __VA_ARGS__), FALSE)

/* Makes a Vulkan call and gives whether it succeeded; sets the `error` in scope if not. */
#define TRY(function, ...) device_check(function(__VA_ARGS__), #function, error)

typedef struct {
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
    VkPhysicalDeviceLimits limits;
    VkDevice handle;
    uint32_t queue_family;
    VkQueue queue;
    gboolean has_addresses;
    gboolean is_lavapipe;
    gboolean may_cut_loops; /* As old versions of lavapipe do. */
    unsigned complaints;    /* Warnings and errors from the validation layer. */
} Device;

/* Memory that both the host and the device see. */
typedef struct {
    Device *device;
    VkBuffer handle;
    VkDeviceMemory memory;
    VkBufferView view; /* Only for a texel buffer. */
    VkDeviceAddress address;
    guint8 *bytes;
} Buffer;

gboolean device_check(VkResult result, const char *function, GError **error);

/* Opens the first device that has all that the reflection lists. Close it even after a failure. */
gboolean device_open(Device *device, json_t *reflection, gboolean validate, GError **error);
void device_close(Device *device);

/* The new buffer is zeroed. */
Buffer *buffer_new(Device *device, size_t size, GError **error);
void buffer_free(void *data);

#endif
