/* The launcher's use of the device layer: a device with only the features that one module's
 * reflection lists, Khronos' validation layer, and buffers that the host can read and write. */
#pragma once

#include "device/device.h"

#include <jansson.h>

#define LAUNCH_ERROR g_quark_from_static_string("vulkan-launch")

/* Sets the error and gives FALSE. */
#define FAIL(error, ...) (g_set_error(error, LAUNCH_ERROR, 0, __VA_ARGS__), FALSE)

typedef struct {
    Device device;
    DeviceNeeds needs;
    GPtrArray *names; /* Holds needs.names. The strings belong to the reflection. */
    VkDebugUtilsMessengerEXT messenger;
    unsigned complaints; /* Warnings and errors from the validation layer. */
} Host;

typedef struct {
    const Device *device;
    Block *block;
    VkBufferView view; /* Only for a texel buffer. */
} Buffer;

/* Close the host even after a failure. The reflection must outlive it. */
gboolean host_open(Host *host, json_t *reflection, gboolean validate, GError **error);
void host_close(Host *host);

/* The new buffer is zeroed. */
Buffer *buffer_new(const Device *device, size_t size, GError **error);
void buffer_free(void *data);
