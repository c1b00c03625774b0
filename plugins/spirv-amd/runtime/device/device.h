/* The Vulkan device layer: choosing and opening a device, its memory, and its pipelines. HIP's
 * runtime and the tests' launcher are both built on it. It knows nothing of HIP, takes no lock and
 * prints nothing. A function that can fail returns false and sets a GError. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <vulkan/vulkan.h>

/* The code of an error in this domain is the VkResult of the call that failed. */
#define VULKAN_ERROR g_quark_from_static_string("gantry-vulkan")

#define DEVICE_ERROR g_quark_from_static_string("gantry-device")
enum { DEVICE_ERROR_NO_DEVICE, DEVICE_ERROR_NO_MEMORY };

/* Makes a Vulkan call and gives whether it succeeded. If not, it sets the `error` in scope. */
#define TRY_VULKAN(function, ...) device_check(function(__VA_ARGS__), #function, error)

/* VK_KHR_shader_maximal_reconvergence is newer than the oldest headers that Gantry builds with. */
typedef struct {
    VkStructureType type;
    void *next;
    VkBool32 shaderMaximalReconvergence;
} ReconvergenceFeatures;

typedef struct {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    VkPhysicalDeviceShaderClockFeaturesKHR clock;
    ReconvergenceFeatures reconvergence;
} DeviceFeatures;

/* What a user of this layer asks of a device. It must live as long as the device. */
typedef struct {
    uint32_t vulkan_version; /* 1.2 or later */
    /* Features and properties under Vulkan's names, as a reflection lists them; ends with NULL. */
    const char *const *names;
    bool enables_all_features;             /* all that the device has, not only those named */
    VkBufferUsageFlags extra_buffer_usage; /* beyond storage, uniform and transfer */
} DeviceNeeds;

typedef struct {
    const DeviceNeeds *needs;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice handle;
    uint32_t queue_family;
    uint32_t timestamp_bits;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceVulkan11Properties v11;
    VkPhysicalDeviceVulkan12Properties v12;
    VkPhysicalDeviceVulkan13Properties v13;
    VkPhysicalDeviceMemoryProperties memory;
    DeviceFeatures features; /* those that are enabled */
    /* The device is the CPU, and a device address is a host pointer. */
    bool shares_addresses;
} Device;

/* Memory from the driver, or from the system if the device shares the host's addresses. */
typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint64_t address;
    char *mapped;
    size_t size;
} Block;

/* A block, or a part of a shared one. */
typedef struct {
    Block *block;
    size_t offset;
    size_t size;
    GList *link; /* the shared block's place in its pool, or NULL for a whole block */
} Range;

typedef struct {
    GQueue shared[2]; /* blocks that the host cannot map, and blocks that it can */
} Pool;

/* The driver's cache of one module's pipelines, and the file that keeps it between runs. */
typedef struct {
    VkPipelineCache handle;
    char *path; /* NULL if caching is turned off */
    size_t saved_size;
} PipelineCache;

/* The value of a specialization constant. */
typedef struct {
    uint32_t id;
    uint32_t value;
} Constant;

/* What a compute pipeline is made from. */
typedef struct {
    VkShaderModule shader;
    const char *entry_point;
    VkPipelineLayout layout;
    VkPipelineCache cache; /* optional */
    const Constant *constants;
    size_t constant_count;
    uint32_t subgroup_size; /* 0 leaves it to the driver; any other also asks for full subgroups */
} PipelineSource;

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}

/* device.c */
bool device_check(VkResult result, const char *function, GError **error);
/* Begins a device by creating its instance. With `validate`, the instance has Khronos' validation
 * layer and VK_EXT_debug_utils. After a failure, device_open finds no device. */
VkResult device_create_instance(Device *device, const DeviceNeeds *needs, bool validate);
/* Chooses a physical device that meets the needs, and creates the logical device. */
bool device_open(Device *device, GError **error);
/* Replaces the logical device, whose objects must all be destroyed. */
bool device_reopen(Device *device, GError **error);
bool device_is_cpu(const Device *device);
bool device_is_lavapipe(const Device *device);
/* Whether the driver may end a thread's loops early, as old versions of lavapipe do. */
bool device_may_cut_loops(const Device *device);
size_t device_memory_size(const Device *device);
size_t device_largest_buffer(const Device *device);

/* features.c */
/* Fills in the device's properties and all the features that it offers. */
void device_query(Device *device);
/* Sets the device's features to those that must be enabled, and returns the names of the
 * extensions that they belong to. */
GPtrArray *device_select_features(Device *device);
/* Whether the device has a feature or a property. A name that this layer does not know is taken
 * as one that the device lacks. */
bool device_has(const Device *device, const char *name);
/* The Vulkan feature that a SPIR-V capability needs and the device lacks, or NULL. */
const char *device_missing_feature(const Device *device, uint32_t capability);
/* The same for a SPIR-V execution mode. */
const char *device_missing_float_control(const Device *device, uint32_t mode, uint32_t width);
/* Whether pipelines run with maximal reconvergence. */
bool device_reconverges(const Device *device);
/* Float widths that the device cannot give separate modes for denormals: `width` and those that
 * must share its mode, as a sum such as 16 | 64. */
unsigned device_tied_float_widths(const Device *device, unsigned width);

/* block.c */
/* The block has a VkBuffer, also on a device that shares the host's addresses. */
bool block_new_buffer(const Device *device, size_t size, bool host_visible, Block **result,
                      GError **error);
bool block_new(const Device *device, size_t size, bool host_visible, Block **result,
               GError **error);
void block_free(const Device *device, Block *block);
/* Whether the address lies in a page that is mapped in this process. */
bool block_host_has_page(const void *pointer);

/* pool.c */
bool pool_take(Pool *pool, const Device *device, size_t size, bool host_visible, Range *range,
               GError **error);
void pool_give_back(Pool *pool, const Device *device, Range range);

/* pipeline.c */
VkResult pipeline_create(const Device *device, const PipelineSource *source, VkPipeline *pipeline);

/* pipeline_cache.c */
bool pipeline_cache_open(const Device *device, PipelineCache *cache, GBytes *code, GError **error);
void pipeline_cache_save(const Device *device, PipelineCache *cache);
