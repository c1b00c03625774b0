/* The HIP API, built on the Vulkan device layer in ../device: what this folder's files share.
 *
 * There is one device and one in-order queue, which serves every stream. HIP's calls carry no
 * context, so the state is a singleton behind one lock; RUNTIME_ENTER takes it for a scope. A
 * function declared here expects the lock to be held, and reports failure through runtime_fail.
 * No thread keeps the lock while it waits, so any function that may wait lets others in. */
#pragma once

#include "../../common/abi.h"
#include "../device/device.h"
#include "api.h"

#include <pthread.h>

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

/* Calls a function of the device layer, and turns the GError that it may set into HIP's error. */
#define REQUIRE_SUCCESS(function, ...)                                                             \
    do {                                                                                           \
        g_autoptr(GError) device_error = NULL;                                                     \
        if (!function(__VA_ARGS__, &device_error))                                                 \
            return runtime_report(device_error);                                                   \
    } while (0)

#define RUNTIME_ENTER(name)                                                                        \
    g_autoptr(Runtime)(name) = runtime_lock();                                                     \
    RETURN_IF_FAILED(runtime_start(name))

typedef enum {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_REGISTERED,
} MemoryKind;

typedef enum { OWNER_PROGRAM, OWNER_RUNTIME } Owner;

typedef enum { PLACE_NONE, PLACE_DEVICE, PLACE_HOST, PLACE_COUNT } Place;

typedef struct {
    Place preferred, prefetched;
    bool is_accessed_by[PLACE_COUNT];
    bool is_read_mostly, is_coarse;
} Advice;

typedef struct ihipMemPoolHandle_t MemoryPool;
typedef struct History History;

typedef struct {
    char *pointer; /* what the program holds: a device address for MEMORY_DEVICE, else the host's */
    size_t size;
    size_t capacity; /* the same, with the red zone that follows it under the address sanitizer */
    MemoryKind kind;
    unsigned flags;
    Block *block; /* NULL for MEMORY_REGISTERED */
    size_t offset;
    Range *range;  /* its own; NULL for a small allocation */
    bool internal; /* the runtime's own: the program may not free it, and a reset spares it */
    bool exposed;  /* host memory whose address the program may have stored for a kernel to load */
    Advice advice;
    MemoryPool *pool;
    unsigned holders; /* the operations of graphs that allocate it; it outlives them */
    bool is_freed;    /* by the program, while it has holders or is in quarantine */
    History *history; /* NULL unless it has a red zone */
} Allocation;

#define HEAP_SIZE_CLASSES 11

typedef struct {
    GTree *allocations;
    GQueue spare[2][HEAP_SIZE_CLASSES]; /* small Allocations, by host visibility and size */
    GArray *small_ranges;               /* the Ranges that small allocations are cut from */
    Pool pool;
    size_t device_bytes;
    unsigned exposed_count;
    uintptr_t host_start, host_end; /* bounds of all the host memory that the program has had */
    GTree *guarded; /* those with a red zone, live or freed; NULL without the address sanitizer */
    GQueue quarantine;
    size_t quarantined_bytes;
} Heap;

typedef struct {
    Block *checks;       /* a HipChecks, from the first launch of a checked kernel */
    GHashTable *regions; /* its Blocks, by index */
    Block *shadows;
    GHashTable *printed; /* the thread sanitizer's findings */
} Sanitizers;

/* The start of a pitched range of memory, and the bytes from one row or slice to the next. */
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
    const char *name;
    uint32_t number;       /* unique in the process, from 1 */
    GQuark quark;          /* of the name, which outlives the kernel */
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
    GPtrArray *managed; /* its __managed__ variables */
    bool is_unregistered;
    VkShaderModule shader;
    PipelineCache cache;
};

typedef struct {
    uint64_t key; /* `block` and `dynamic_shared`, packed into one number */
    dim3 block;
    uint32_t dynamic_shared;
    VkPipeline handle; /* made when it is first dispatched */
} Pipeline;

typedef struct {
    Kernel *kernel; /* NULL in a graph, once its module is unloaded */
    Pipeline *pipeline;
    dim3 grid;
    uint32_t shared_bytes; /* dynamic, exactly as it was asked for */
    char *arguments;       /* the hidden ones are filled in each time */
} Dispatch;

/* The time at which the queue passed a mark. It is reference-counted, as a GRcBox. */
typedef struct {
    uint64_t batch; /* the queue has passed the mark once this batch is complete */
    uint64_t ticks;
} Timestamp;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timestamp, g_rc_box_release)

/* One piece of a stream's work. */
typedef struct {
    enum {
        OPERATION_DISPATCH,
        OPERATION_COPY,
        OPERATION_FILL,
        OPERATION_MARK,
        OPERATION_ALLOCATE,
        OPERATION_FREE,
        OPERATION_HOST,
    } kind;
    bool blocks_caller; /* the HIP call returns only once the work is complete */
    bool is_in_graph;
    uint64_t after; /* the batch that the host waits for, if it carries the work out */
    Dispatch dispatch;
    Region to, from;
    hipExtent extent;
    hipMemcpyKind direction;
    uint32_t pattern; /* a fill's element, repeated to 32 bits */
    bool is_host_transfer;
    Timestamp *timestamp;
    Allocation *allocation;
    struct {
        hipHostFn_t function;
        hipStreamCallback_t callback;
        hipStream_t stream;
        void *data;
    } host;
} Operation;

typedef struct {
    GQueue operations;
    uint64_t added, done;
    uint64_t last_batch;   /* the last batch of the queue to which the worker added a command */
    unsigned callbacks;    /* how many are waiting or running */
    gint64 callback_start; /* 0 unless one is running */
    GThread *worker;
    GCond filled, advanced;
} Backlog;

typedef struct ihipGraph {
    GPtrArray *nodes;
    bool is_executable;
} Graph;

typedef struct hipGraphNode {
    const Graph *graph;
    GArray *operations;      /* none for an empty node, and several for a child graph */
    GPtrArray *dependencies; /* Node */
    const void *original;    /* in an executable graph, the node that it was made from */
} Node;

typedef struct Capture Capture;

/* The point in a capture that a stream or an event has reached. */
typedef struct {
    Capture *capture;
    GHashTable *last_nodes; /* those that come directly before it */
} CapturePlace;

typedef struct ihipStream_t {
    unsigned flags;
    int priority;
    uint64_t position; /* of the last entry in the backlog that the stream must wait for */
    CapturePlace place;
} Stream;

typedef struct {
    GMutex lock;
    bool started;
    bool exiting;
    bool is_forked;
    hipError_t start_error;
    hipError_t fault; /* a kernel failed: every wait reports it until hipDeviceReset */
    Device device;
    Heap heap;
    Sanitizers sanitizers;
    Queue *queue;
    Backlog backlog;
    Stream null_stream;
    uint64_t blocking_position; /* the furthest of the null stream and the blocking streams */
    Block *staging;             /* NULL while a copy has it */
    Allocation *channel;
    Allocation *kernel_heap;
    Allocation *spilled; /* see spill.c */
    VkDescriptorSetLayout argument_layout;
    VkPipelineLayout pipeline_layout;
    GPtrArray *modules;
    GHashTable *symbols; /* host address to what the program registered there */
    GHashTable *streams;
    GHashTable *events;
    GHashTable *graphs;
    GHashTable *graph_nodes; /* of all graphs and captures */
    GHashTable *pools;
    MemoryPool *default_pool, *chosen_pool;
    GPtrArray *captures; /* those that have not ended */
    GHashTable *printed_errors;
    unsigned device_flags;
    hipFuncCache_t cache_config;
} Runtime;

/* runtime.c */
/* Returns the singleton to code that already holds its lock. */
Runtime *runtime_get(void);
Runtime *runtime_lock(void);
void runtime_unlock(Runtime *runtime);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runtime, runtime_unlock)
hipError_t runtime_start(Runtime *runtime);
/* The part of runtime_start that opens the device. An open device is replaced by a new one. */
hipError_t runtime_open_device(Runtime *runtime);
/* Lets go of the lock until the condition is signalled, or until the monotonic clock reaches
 * `deadline`, which gives false. */
bool runtime_wait(Runtime *runtime, GCond *condition, gint64 deadline);
/* Waits until the condition is signalled, or for a tenth of a second at most. */
void runtime_await(Runtime *runtime, GCond *condition);
bool runtime_is_idle(Runtime *runtime);
/* Waits for the work of every stream, and fails if a kernel has. */
hipError_t runtime_finish(Runtime *runtime);
/* Waits like runtime_finish before exit or dlclose, but gives up on a callback that does not
 * return. */
void runtime_drain(Runtime *runtime);
/* Sets the thread's last error, and returns it. */
hipError_t runtime_fail(hipError_t code);
/* Like runtime_fail, and also prints the reason, once for each error code. */
hipError_t runtime_explain(hipError_t code, const char *format, ...) G_GNUC_PRINTF(2, 3);
hipError_t runtime_check_vulkan(VkResult result);
/* Explains an error of the device layer, and returns the code that HIP has for it. */
hipError_t runtime_report(const GError *error);

/* loader_lock.c */
typedef struct {
    pthread_mutex_t *mutex;
    unsigned depth;
} LoaderLock;

bool loader_lock_is_held(void);
/* Does nothing unless this thread is in a constructor or destructor under dlopen or dlclose. */
LoaderLock loader_lock_release(void);
void loader_lock_restore(LoaderLock *released);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoaderLock, loader_lock_restore)

/* process.c */
#define PROCESS_THREAD_NAME_SIZE 16
/* Threads made between these two calls are known as the driver's. */
void process_enter_driver(char own_name[PROCESS_THREAD_NAME_SIZE]);
void process_leave_driver(const char own_name[PROCESS_THREAD_NAME_SIZE]);
/* Installs the handlers for exit and for crashes, once the device is open. */
void process_attach(const Runtime *runtime);
void process_watch_main_thread(void);
bool process_is_driver_thread(void);
bool process_is_exiting_thread(void);
/* False once exit() may have destroyed the driver's compiler. */
bool process_can_compile(const Runtime *runtime);

/* properties.c */
/* Each member has the type that it has in hipDeviceProp_t. A unit is a multiprocessor, whose limits
 * are those of a block. */
typedef struct {
    char name[256], arch_name[256];
    hipUUID uuid;
    hipDeviceArch_t arch;
    int major; /* of the compute capability, whose minor number is 0 */
    size_t memory_bytes, constant_bytes, shared_bytes, max_pitch, texture_alignment;
    int registers, warp_size, max_threads, max_block[3], max_grid;
    int units, blocks_per_unit;
    int kilohertz, memory_kilohertz, memory_bus_width, cache_bytes;
    int is_integrated, has_watchdog, maps_host_memory, shares_addresses, reads_pageable, has_pools;
} Properties;

Properties properties_describe(const Device *device);

/* heap.c */
void heap_init(Heap *heap);
/* Orders allocations by their addresses. */
int heap_compare_starts(const void *left, const void *right);
hipError_t heap_allocate(Runtime *runtime, size_t size, MemoryKind kind, Owner owner,
                         Allocation **result);
/* Stores a new allocation in `place` if filling it succeeded, and no other thread has done so
 * meanwhile. Otherwise releases it. Returns `code`. */
hipError_t heap_publish(Runtime *runtime, Allocation *allocation, hipError_t code,
                        Allocation **place);
Allocation *heap_register(Heap *heap, void *pointer, size_t size);
/* Notes that a kernel may load a pointer to this host memory; see Allocation's `exposed`. */
void heap_expose(Heap *heap, Allocation *allocation);
/* Exposes the host memory that any aligned word of the bytes points to. */
void heap_expose_stored(Heap *heap, const char *bytes, size_t size);
void heap_release(Runtime *runtime, Allocation *allocation);
/* The same for a program's request. Memory that a graph will allocate again is kept. */
void heap_free(Runtime *runtime, Allocation *allocation);
void heap_release_program_memory(Runtime *runtime);
/* Gives back what is kept for small allocations, none of which may be left. */
void heap_close(Runtime *runtime);
size_t heap_available(const Runtime *runtime);
/* Any allocation that overlaps these bytes, or NULL. */
Allocation *heap_find_overlap(const Heap *heap, const void *pointer, size_t size);
Allocation *heap_find(const Heap *heap, const void *pointer);
/* The same, for a pointer that may also be just past the end. */
Allocation *heap_find_or_end(const Heap *heap, const char *pointer);
uint64_t heap_device_address(const Allocation *allocation, const void *pointer);
/* The device address at which an allocation begins, or 0 if the allocation is NULL. */
uint64_t heap_start_address(const Allocation *allocation);

/* memory.c */
hipError_t memory_find_to_release(Runtime *runtime, void *pointer, bool registered,
                                  Allocation **result);
/* Frees or unregisters what the program allocated, with no wait. */
hipError_t memory_release(Runtime *runtime, void *pointer, bool registered);

/* pools.c */
/* Takes the allocation out of its pool's count, if it has a pool. */
void pools_forget(Allocation *allocation);

/* copy.c. The forms of a transfer without "Async" pass one of these as their stream. They stand for
 * the null stream and the thread's own, and make the call wait for the transfer. */
extern const Stream synchronous_streams[2];
#define SYNCHRONOUS ((hipStream_t) & synchronous_streams[0])
#define SYNCHRONOUS_PER_THREAD ((hipStream_t) & synchronous_streams[1])
hipError_t copy_describe(const hipMemcpy3DParms *parameters, Operation *operation);
/* Repeats an element of 1, 2 or 4 bytes to 32 bits. */
uint32_t copy_repeat(uint32_t element, size_t size);

/* queue.c */
hipError_t queue_open(Runtime *runtime);
void queue_close(Queue *queue);
/* Whether the device was lost, or the queue failed in another way that needs a new one. */
bool queue_is_broken(const Queue *queue);
/* Returns the buffer in which to record one command, which then follows all earlier ones. */
hipError_t queue_begin(Queue *queue, VkCommandBuffer *commands);
/* The same for a dispatch, with its pipeline bound and its arguments in place. */
hipError_t queue_begin_dispatch(Queue *queue, const Dispatch *dispatch, VkCommandBuffer *commands);
hipError_t queue_end(Queue *queue);
/* The queue holds the timestamp until it has filled it in. */
hipError_t queue_mark(Queue *queue, Timestamp *timestamp);
/* Submits the batch that is being recorded. */
hipError_t queue_flush(Queue *queue);
uint64_t queue_last_batch(const Queue *queue);
bool queue_is_idle(Queue *queue);
/* The kernel that the device began last, or NULL. Safe in a signal handler, with no lock. */
const char *queue_running_kernel(const Queue *queue);
/* These three fail if a kernel has failed. By the time they return, other threads may have added
 * more work. */
hipError_t queue_poll(Queue *queue, uint64_t batch);
hipError_t queue_wait(Queue *queue, uint64_t batch);
hipError_t queue_finish(Queue *queue);

/* backlog.c */
/* Copies the operation, and returns its position. */
uint64_t backlog_add(Runtime *runtime, const Operation *operation);
bool backlog_is_worker(void);
bool backlog_has_passed(const Runtime *runtime, uint64_t position);
/* The same for hipStreamQuery and hipEventQuery. A program that calls these in a loop is waiting
 * for the device, so the time counts towards a deadlock. */
bool backlog_poll(const Runtime *runtime, uint64_t position);
void backlog_wait(Runtime *runtime, uint64_t position);
void backlog_wait_for_room(Runtime *runtime);
/* Waits for all of it, but gives up on a callback that has run for longer than `patience`. */
void backlog_wait_unless_stuck(Runtime *runtime, GTimeSpan patience);

/* operation.c */
Operation operation_copy(const Operation *operation);
void operation_clear(void *data);
bool operation_is_on_host(const Operation *operation);
hipError_t operation_run(Runtime *runtime, const Operation *operation);
/* Adds the operation to the stream's capture, puts it in the backlog, or runs it at once. */
hipError_t operation_submit(Runtime *runtime, hipStream_t handle, Operation operation);

/* channel.c */
hipError_t channel_open(Runtime *runtime);
/* Forgets a kernel's fault. */
void channel_reset(Runtime *runtime);
void channel_check_fault(Runtime *runtime);
/* Tells warps_watch that the program waits for the device. */
void channel_watch(const Runtime *runtime);
/* Whether the buffer is so full that it must be printed before any more work starts. */
bool channel_needs_printing(const Runtime *runtime);
/* Prints what kernels wrote. The queue must be idle. */
void channel_print(Runtime *runtime);

/* transfer.c */
/* Checks a copy or a fill, and notes in it how it must be run. */
hipError_t transfer_check(Runtime *runtime, Operation *operation);
/* If the host carries it out, the caller has waited for the work before it. */
hipError_t transfer_run(Runtime *runtime, const Operation *operation);
/* These two are for new memory, which no earlier work can be using. */
hipError_t transfer_upload(Runtime *runtime, void *to, const void *from, size_t size);
hipError_t transfer_zero(Runtime *runtime, void *to, size_t size);

/* image.c */
#define IMAGE_HEADER_WORDS 5
/* Reads the code and the manifest from an offload bundle or a bare SPIR-V file. */
hipError_t image_read(Module *module, const char *bytes, size_t size);
/* The instruction after `previous`, or the first after NULL. Returns NULL at the end. */
const uint32_t *image_next(GBytes *code, const uint32_t *previous);
/* The same for one opcode, before the first function. */
const uint32_t *image_next_of(GBytes *code, const uint32_t *previous, uint32_t opcode);
size_t image_length(const uint32_t *instruction);
/* A copy of the string that begins at this word of the instruction. */
char *image_string(const uint32_t *instruction, size_t word);

/* shader.c */
/* Makes the shader module of the kernel's file. */
hipError_t shader_create(const Device *device, const Kernel *kernel);

/* module.c */
Module *module_new(Runtime *runtime);
/* The image's size is SIZE_MAX if it is not known. */
hipError_t module_read(Module *module, const char *image, size_t size);
hipError_t module_find_kernel(Runtime *runtime, const void *host_function, Kernel **kernel);
hipError_t module_find_variable(Runtime *runtime, const void *host_variable, char **pointer,
                                size_t *size);
/* The kernel if this is a handle from hipModuleGetFunction, else NULL. */
Kernel *module_as_kernel(const Runtime *runtime, const void *handle);
const Kernel *module_numbered_kernel(const Runtime *runtime, uint32_t number);
/* The first value of a variable of the module, as a GVariant of this type. */
GVariant *module_read_variable(const Module *module, const char *name, const GVariantType *type);
const char *module_kernel_name(const Runtime *runtime, uint32_t hash);
/* Gives the module's variables their memory and their first values, if they lack them. */
hipError_t module_prepare_data(Runtime *runtime, Module *module);
void module_drop_data(Runtime *runtime, Module *module);
/* Destroys all that the module has on the device. The values of its managed variables are saved for
 * module_restore_managed. */
void module_leave_device(Runtime *runtime, Module *module);
hipError_t module_restore_managed(Runtime *runtime, Module *module);

/* pipeline.c */
hipError_t pipeline_create_layout(Runtime *runtime);
void pipeline_destroy_layout(Runtime *runtime);
hipError_t pipeline_get(Runtime *runtime, Kernel *kernel, dim3 block, size_t dynamic_shared,
                        Pipeline **pipeline);
hipError_t pipeline_compile(Runtime *runtime, const Kernel *kernel, Pipeline *pipeline);
/* Whether the device's own shared memory is enough for the launch. */
bool pipeline_fits(const Device *device, const Kernel *kernel, dim3 block, size_t dynamic_shared);

/* spill.c */

size_t spill_shared_limit(const Device *device);
/* The kernel's static shared memory, as it counts towards that limit. */
uint32_t spill_static_bytes(const Kernel *kernel);
/* Changes to the kernel's spilled copy if need be, and drops dynamic memory that is not used. */
hipError_t spill_choose_kernel(const Device *device, Kernel **kernel, dim3 block, size_t *dynamic);
/* For a spilled copy: gives the most blocks that one dispatch may have, and where their slices are.
 */
hipError_t spill_prepare(Runtime *runtime, const uint32_t blocks[3], uint32_t most[3],
                         uint64_t *address);
void pipeline_release_all(const Device *device, Module *module);

/* warps.c */
typedef struct {
    uint32_t size;           /* lanes in a warp */
    bool is_native;          /* a warp is a subgroup */
    bool loop_alone;         /* a warp may leave a loop before the block's other warps do */
    bool only_fence;         /* a warp's lanes keep step by a fence, with no barrier */
    bool is_watched;         /* the driver has no watchdog, so warps_watch stands in */
    dim3 workgroup;          /* the shape in which Vulkan runs the block */
    uint32_t exchange_bytes; /* shared memory for emulated shuffles */
} WarpPlan;

uint32_t warps_size(void);
WarpPlan warps_plan(const Device *device, const Kernel *kernel, dim3 block);
/* Call it now and then while the program waits for the device. Needs no lock. */
void warps_watch(HipChannel *channel);

/* launch.c */
typedef struct {
    Kernel *kernel;
    dim3 grid, block;
    size_t shared_bytes;
    void **values; /* pointers to the arguments */
    void **extra;  /* or else the arguments already packed, as hipModuleLaunchKernel takes them */
} Launch;

/* Checks the launch, and makes an operation whose arguments lie in `arguments`. */
hipError_t launch_prepare(Runtime *runtime, const Launch *launch,
                          char arguments[HIP_MAX_ARGUMENT_BYTES], Operation *operation);
/* Lowers the most blocks that a dispatch has along each axis, to at most `count` in all. */
void launch_limit_blocks(dim3 grid, uint32_t count, uint32_t most[3]);
hipError_t launch_dispatch(Runtime *runtime, const Dispatch *dispatch);

/* graph.c */
GArray *graph_new_operations(void);
void graph_append_operation(GArray *operations, const Operation *operation);
Graph *graph_new(void);
void graph_free(void *graph);
/* The node takes a reference to the operations, which do not change from then on. */
Node *graph_add_node(Graph *graph, GArray *operations);
hipError_t graph_check(const Runtime *runtime, const Graph *graph, bool is_executable);
/* Lists the nodes so that each follows those that it depends on. */
hipError_t graph_sort(const Graph *graph, GPtrArray *sorted);
/* Marks the module's kernels in all graphs as unloaded, for graph_check_loaded to refuse. */
void graph_forget_module(const Runtime *runtime, const Module *module);
hipError_t graph_check_loaded(const Operation *operation);

/* capture.c */
/* NULL unless the place is in a capture that has not ended. */
Capture *capture_of(CapturePlace *place);
hipError_t capture_add(CapturePlace *place, const Operation *operation);
/* Makes the work that is next added at `follower` depend on the work that came before `leader`. */
hipError_t capture_follow(CapturePlace *follower, const CapturePlace *leader);
void capture_leave(CapturePlace *place);
/* The same, and ends the capture if it began there. */
void capture_abandon(Runtime *runtime, CapturePlace *place);
void capture_end(void *data);
/* For HIP calls that are forbidden during a capture. Each of these fails only if such a capture is
 * under way, and then also invalidates that capture. */
hipError_t capture_refuse(CapturePlace *place, hipError_t code);
hipError_t capture_refuse_in_any_mode(Runtime *runtime, hipError_t code);
hipError_t capture_refuse_unless_relaxed(Runtime *runtime);

/* stream.c */
bool stream_is_null(hipStream_t handle);
hipError_t stream_find(Runtime *runtime, hipStream_t handle, Stream **stream);
/* How far the backlog must have come before the stream's next work may start. */
uint64_t stream_position(const Runtime *runtime, const Stream *stream);
void stream_follow(Runtime *runtime, Stream *stream, uint64_t position);
void stream_free(void *data);

/* event.c */
void event_free(void *event);
