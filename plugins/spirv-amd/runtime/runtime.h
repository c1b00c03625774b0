/* The HIP API on Vulkan: what the library's files share.
 *
 * There is one device and one in-order queue, which serves every stream. HIP's calls carry no
 * context, so the state is a singleton behind one lock; RUNTIME_ENTER takes it for a scope. Every
 * function declared here expects the lock to be held, and reports failure through runtime_fail. */
#pragma once

#include "abi.h"

#include <glib.h>
#include <hip/hip_runtime_api.h>
#include <stdbool.h>
#include <vulkan/vulkan.h>

#define RUNTIME_EXPORT __attribute__((visibility("default")))

#define RETURN_IF_FAILED(call)                                                                     \
    do {                                                                                           \
        hipError_t failure = (call);                                                               \
        if (failure != hipSuccess)                                                                 \
            return failure;                                                                        \
    } while (0)

#define REQUIRE(condition, code)                                                                   \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            runtime_fail(code);                                                                    \
            return code;                                                                           \
        }                                                                                          \
    } while (0)

#define REQUIRE_VALUE(condition) REQUIRE(condition, hipErrorInvalidValue)
#define REQUIRE_DEVICE(ordinal) REQUIRE((ordinal) == 0, hipErrorInvalidDevice)
#define REQUIRE_VULKAN(call) RETURN_IF_FAILED(runtime_check_vulkan(call))

#define RUNTIME_ENTER(name)                                                                        \
    g_autoptr(Runtime)(name) = runtime_lock();                                                     \
    RETURN_IF_FAILED(runtime_start(name))

typedef struct {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
    VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT atomic_float2;
    VkPhysicalDeviceShaderClockFeaturesKHR clock;
} DeviceFeatures;

typedef struct {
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
    DeviceFeatures features;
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

typedef enum {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_REGISTERED,
} MemoryKind;

typedef struct {
    char *pointer; /* what the program holds: a device address for MEMORY_DEVICE, else the host's */
    size_t size;
    MemoryKind kind;
    unsigned flags;
    Block *block; /* NULL for MEMORY_REGISTERED */
    size_t offset;
    bool internal; /* the runtime's own: the program may not free it, and a reset spares it */
    bool exposed;  /* host memory whose address the program may have stored for a kernel to load */
} Allocation;

#define HEAP_SIZE_CLASSES 11

typedef struct {
    GTree *allocations;
    GQueue spare[2][HEAP_SIZE_CLASSES]; /* small Allocations, by host visibility and size */
    size_t device_bytes;
    unsigned exposed_count;
} Heap;

/* A pitched range of memory and its size. */
typedef struct {
    char *pointer;
    size_t row_pitch;
    size_t slice_pitch;
} Region;

typedef struct Queue Queue;
typedef struct ihipModule_t Module;
typedef struct ihipModuleSymbol_t Kernel;

struct ihipModuleSymbol_t {
    Module *module;
    char *name;
    GVariant *description; /* owns the arrays below */
    const HipArgument *arguments;
    gsize argument_count;
    const uint32_t *pointer_offsets;
    gsize pointer_count;
    uint32_t argument_bytes;
    uint32_t shared_bytes;
    uint32_t max_threads;
    uint32_t flags;
    GHashTable *pipelines;
};

struct ihipModule_t {
    const char *bundle; /* registered by the program, and read on first use */
    GBytes *code;
    GVariant *manifest;
    GHashTable *kernels;
    Allocation *data;
    VkShaderModule shader;
    VkPipelineCache cache;
    char *cache_path;
    bool cache_changed;
};

typedef struct {
    Kernel *kernel;
    VkPipeline pipeline;
    dim3 grid;
    char *arguments; /* the hidden ones are filled in each time */
} Dispatch;

/* One piece of a stream's work. */
typedef struct {
    enum { OPERATION_DISPATCH, OPERATION_COPY, OPERATION_FILL, OPERATION_HOST } kind;
    Dispatch dispatch;
    Region to, from;
    hipExtent extent;
    hipMemcpyKind direction;
    uint32_t pattern;
    struct {
        hipHostFn_t function;
        void *data;
    } host;
} Operation;

typedef struct {
    GMutex lock;
    bool started;
    bool exiting;
    hipError_t start_error;
    hipError_t fault; /* a kernel failed: every wait reports it until hipDeviceReset */
    Device device;
    Heap heap;
    Queue *queue;
    Block *staging;
    Allocation *channel;
    Allocation *kernel_heap;
    VkDescriptorSetLayout argument_layout;
    VkPipelineLayout pipeline_layout;
    GPtrArray *modules;
    GHashTable *symbols; /* host address to what the program registered there */
    GHashTable *streams;
    GHashTable *events;
    GHashTable *graphs; /* handle to array of Operation */
    GHashTable *printed_errors;
    unsigned device_flags;
    hipFuncCache_t cache_config;
} Runtime;

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}

/* runtime.c */
Runtime *runtime_lock(void);
void runtime_unlock(Runtime *runtime);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runtime, runtime_unlock)
hipError_t runtime_start(Runtime *runtime);
void runtime_drain_before_exit(void);
/* Sets the thread's last error, and returns it. */
hipError_t runtime_fail(hipError_t code);
/* The same, and prints the reason the first time that this code has one. */
hipError_t runtime_explain(hipError_t code, const char *format, ...) G_GNUC_PRINTF(2, 3);
hipError_t runtime_check_vulkan(VkResult result);

/* device.c */
hipError_t device_open(Device *device);
/* The Vulkan feature that a SPIR-V capability needs and the device lacks, or NULL. */
const char *device_missing_feature(const Device *device, uint32_t capability);
/* Whether pipelines run with maximal reconvergence. */
bool device_reconverges(const Device *device);
bool device_may_cut_loops(const Device *device);
size_t device_memory_size(const Device *device);

/* properties.c */
hipDeviceProp_t properties_describe(const Device *device);
/* The most blocks that a multiprocessor runs at once, however small they are. */
unsigned properties_blocks_per_unit(const Device *device);

/* block.c */
hipError_t block_new_buffer(const Device *device, size_t size, bool host_visible, Block **result);
hipError_t block_new(const Device *device, size_t size, bool host_visible, Block **result);
void block_free(const Device *device, Block *block);
bool block_host_has_page(const void *pointer);

/* heap.c */
void heap_init(Heap *heap);
hipError_t heap_allocate(Runtime *runtime, size_t size, MemoryKind kind, Allocation **result);
hipError_t heap_allocate_internal(Runtime *runtime, size_t size, MemoryKind kind,
                                  Allocation **result);
Allocation *heap_register(Heap *heap, void *pointer, size_t size);
void heap_expose(Heap *heap, Allocation *allocation);
void heap_release(Runtime *runtime, Allocation *allocation);
void heap_release_program_memory(Runtime *runtime);
Allocation *heap_find(const Heap *heap, const void *pointer);
uint64_t heap_device_address(const Allocation *allocation, const void *pointer);
/* 0 for no allocation. */
uint64_t heap_start_address(const Allocation *allocation);

/* queue.c */
typedef struct {
    uint64_t batch; /* the queue has passed the mark once this batch is complete */
    uint64_t ticks;
} Timestamp;

hipError_t queue_open(Runtime *runtime);
/* Returns the buffer in which to record one command, which then follows all earlier ones. */
hipError_t queue_begin(Queue *queue, VkCommandBuffer *commands);
/* The same for a dispatch, with its pipeline bound and its arguments in place. */
hipError_t queue_begin_dispatch(Queue *queue, VkPipeline pipeline, const void *arguments,
                                uint32_t size, VkCommandBuffer *commands);
hipError_t queue_end(Queue *queue);
/* The timestamp is a GRcBox, which the queue holds until it has filled it in. */
hipError_t queue_mark(Queue *queue, Timestamp *timestamp);
uint64_t queue_last_batch(const Queue *queue);
hipError_t queue_poll(Queue *queue, uint64_t batch);
/* Lets other threads have the lock meanwhile, so they may have added work by its return. */
hipError_t queue_wait(Queue *queue, uint64_t batch);
/* Keeps the lock, so the queue is idle on return. A kernel's fault is left to the caller. */
hipError_t queue_drain(Queue *queue);
/* The same, and fails if a kernel has. */
hipError_t queue_finish(Queue *queue);

/* channel.c */
hipError_t channel_open(Runtime *runtime);
void channel_check_fault(Runtime *runtime);
/* Prints what kernels wrote. The queue must be idle. */
void channel_print(Runtime *runtime);

/* transfer.c */
hipError_t transfer_copy(Runtime *runtime, Region to, Region from, hipExtent extent,
                         hipMemcpyKind kind);
hipError_t transfer_upload(Runtime *runtime, void *to, const void *from, size_t size);
hipError_t transfer_zero(Runtime *runtime, void *to, size_t size);
/* The pattern is the element, repeated to fill 32 bits. */
hipError_t transfer_fill(Runtime *runtime, Region to, uint32_t pattern, hipExtent extent);

/* image.c */
/* Reads the code and the manifest from an offload bundle or a bare SPIR-V file. */
hipError_t image_read(Module *module, const char *bytes, size_t size);
hipError_t image_check_features(const Kernel *kernel, const Device *device);

/* module.c */
hipError_t module_find_kernel(Runtime *runtime, const void *host_function, Kernel **kernel);
hipError_t module_find_variable(Runtime *runtime, const void *host_variable, char **pointer,
                                size_t *size);
const char *module_kernel_name(const Runtime *runtime, uint32_t hash);
/* Gives the module's variables their memory and their first values, if they lack them. */
hipError_t module_prepare_data(Runtime *runtime, Module *module);
void module_drop_data(Runtime *runtime, Module *module);

/* pipeline.c */
hipError_t pipeline_create_layout(Runtime *runtime);
hipError_t pipeline_get(Runtime *runtime, Kernel *kernel, dim3 block, size_t dynamic_shared,
                        VkPipeline *pipeline);
uint64_t pipeline_shared_bytes(const Device *device, const Kernel *kernel, dim3 block);
void pipeline_save_cache(const Device *device, Module *module);
void pipeline_release_all(const Device *device, Module *module);

/* warps.c */
typedef struct {
    uint32_t size;           /* lanes in a warp */
    bool is_native;          /* a warp is a subgroup */
    bool loop_alone;         /* a warp may leave a loop before the block's other warps do */
    bool is_watched;         /* the driver has no watchdog, so warps_watch stands in */
    dim3 workgroup;          /* the shape in which Vulkan runs the block */
    uint32_t exchange_bytes; /* shared memory for emulated shuffles */
} WarpPlan;

uint32_t warps_size(void);
WarpPlan warps_plan(const Device *device, const Kernel *kernel, dim3 block);
/* Call it now and then while the program waits for the device. Needs no lock. */
void warps_watch(HipChannel *channel);

/* launch.c */
hipError_t launch_dispatch(Runtime *runtime, const Dispatch *dispatch);

/* graph.c */
GArray *graph_new(void);
void *graph_new_handle(Runtime *runtime, GArray *operations);
hipError_t graph_run_or_capture(Runtime *runtime, hipStream_t stream, const Operation *operation);

/* stream.c */
/* The graph that a checked stream is adding to, or NULL. */
GArray *stream_capture(hipStream_t stream);
hipError_t stream_check(const Runtime *runtime, hipStream_t stream);
