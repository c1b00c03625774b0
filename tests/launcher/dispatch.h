/* One dispatch in Vulkan's own terms, with nothing left of the reflection. */
#pragma once

#include "host.h"

typedef struct {
    uint32_t set;
    uint32_t binding;
    uint32_t element; /* In an array of descriptors, each of which is listed. */
    uint32_t count;
    VkDescriptorType type;
    Buffer *buffer;
} Descriptor;

typedef struct {
    VkShaderModule module;
    const char *entry;
    const uint32_t *groups;
    GArray *constants;   /* of Constant */
    GArray *descriptors; /* of Descriptor */
    GByteArray *push_constants;
    uint32_t repeats;
    double seconds; /* Set to the least time from a submission to its end. */
} Dispatch;

/* Builds the pipeline, runs it, and waits until the host can read what it wrote. */
gboolean dispatch_run(const Device *device, Dispatch *dispatch, GError **error);
