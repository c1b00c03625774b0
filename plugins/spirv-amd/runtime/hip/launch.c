/* Launches: checks the shape, packs the arguments as the manifest says, and records one dispatch,
 * or several if the grid is beyond the device's limit. */
#include "sanitizers.h"

#define MAX_NESTED_LAUNCHES 16

typedef struct {
    dim3 grid;
    dim3 block;
    size_t shared_bytes;
    hipStream_t stream;
} Configuration;

/* A launch with `<<< >>>` pushes its configuration before its arguments are evaluated. Those may
 * launch kernels too, so the configurations form a stack. */
static _Thread_local struct {
    Configuration entries[MAX_NESTED_LAUNCHES];
    unsigned count;
} pushed;

static hipError_t check_shape(const Device *device, const Kernel *kernel, dim3 grid, dim3 block)
{
    const VkPhysicalDeviceLimits *limits = &device->properties.limits;
    uint32_t most = MIN(limits->maxComputeWorkGroupInvocations, kernel->max_threads);
    const uint32_t *sides = limits->maxComputeWorkGroupSize;
    if (!grid.x || !grid.y || !grid.z)
        return runtime_explain(hipErrorInvalidConfiguration,
                               "kernel '%s' was launched with no blocks", kernel->name);
    uint64_t threads = (uint64_t)block.x * block.y * block.z;
    if (block.x > sides[0] || block.y > sides[1] || block.z > sides[2] || !threads ||
        threads > most)
        return runtime_explain(hipErrorInvalidConfiguration,
                               "kernel '%s' cannot run in blocks of %u x %u x %u threads; the "
                               "limit is %u x %u x %u, and %u in all",
                               kernel->name, block.x, block.y, block.z, sides[0], sides[1],
                               sides[2], most);
    return hipSuccess;
}

/* Whether the pointer at this offset is an argument by itself, and not a member of a struct. A
 * struct often carries a host pointer that the kernel never follows. */
static bool is_whole_argument(const Kernel *kernel, uint32_t offset)
{
    for (gsize i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].offset == offset)
            return kernel->arguments[i].size == sizeof(void *);
    return false;
}

static hipError_t check_loaded_pointers(const Runtime *runtime, const Kernel *kernel,
                                        bool is_given_host_memory)
{
    if (runtime->device.shares_addresses || !(kernel->flags & HIP_KERNEL_LOADS_POINTERS) ||
        (!is_given_host_memory && !runtime->heap.exposed_count))
        return hipSuccess;
    return runtime_explain(hipErrorNotSupported,
                           "kernel '%s' loads pointers from memory while managed or mapped memory "
                           "is in use, and %s cannot follow host pointers; use hipMalloc, or "
                           "GANTRY_VULKAN_DEVICE=llvmpipe",
                           kernel->name, runtime->device.properties.deviceName);
}

/* On a device with addresses of its own, the program knows host memory by the host's address.
 * Arguments can be translated; a pointer that a kernel loads from memory cannot. */
static hipError_t translate_pointers(Runtime *runtime, const Kernel *kernel, char *arguments)
{
    const char *device_name = runtime->device.properties.deviceName;
    bool is_given_host_memory = false;
    for (gsize i = 0; i < kernel->pointer_count; i++) {
        char *slot = arguments + kernel->pointer_offsets[i];
        const char *pointer;
        memcpy((void *)&pointer, slot, sizeof pointer);
        if (!pointer)
            continue;
        const Allocation *allocation = heap_find_or_end(&runtime->heap, pointer);
        if (allocation && !allocation->block)
            allocation = NULL;
        if (!allocation && is_whole_argument(kernel, kernel->pointer_offsets[i]) &&
            !guards_find(&runtime->heap, pointer) && block_host_has_page(pointer))
            return runtime_explain(hipErrorInvalidDevicePointer,
                                   "kernel '%s' was given host memory that %s cannot address; "
                                   "allocate it with hipMalloc or hipHostMalloc",
                                   kernel->name, device_name);
        if (allocation && allocation->kind != MEMORY_DEVICE) {
            memcpy(slot, &(uint64_t){heap_device_address(allocation, pointer)}, sizeof(uint64_t));
            is_given_host_memory = true;
        }
    }
    return check_loaded_pointers(runtime, kernel, is_given_host_memory);
}

static hipError_t prepare_kernel_heap(Runtime *runtime)
{
    if (runtime->kernel_heap)
        return hipSuccess;
    Allocation *heap;
    RETURN_IF_FAILED(heap_allocate(runtime, sizeof(HipHeap), MEMORY_DEVICE, OWNER_RUNTIME, &heap));
    hipError_t code = transfer_zero(runtime, heap->pointer, offsetof(HipHeap, granules));
    return heap_publish(runtime, heap, code, &runtime->kernel_heap);
}

void launch_limit_blocks(dim3 grid, uint32_t count, uint32_t most[3])
{
    const uint32_t blocks[] = {grid.x, grid.y, grid.z};
    for (int axis = 0; axis < 3; axis++) {
        most[axis] = MIN(MIN(blocks[axis], most[axis]), count);
        count /= most[axis];
    }
}

hipError_t launch_dispatch(Runtime *runtime, const Dispatch *dispatch)
{
    const Kernel *kernel = dispatch->kernel;
    RETURN_IF_FAILED(runtime_fail(runtime->fault));
    /* In a graph or in the backlog, a pointer may have been stored since the launch was checked. */
    RETURN_IF_FAILED(check_loaded_pointers(runtime, kernel, false));
    RETURN_IF_FAILED(pipeline_compile(runtime, kernel, dispatch->pipeline));
    RETURN_IF_FAILED(module_prepare_data(runtime, kernel->module));
    if (kernel->flags & HIP_KERNEL_USES_HEAP)
        RETURN_IF_FAILED(prepare_kernel_heap(runtime));
    /* The arguments are copied, since another thread may be launching the same graph. */
    char arguments[HIP_MAX_ARGUMENT_BYTES];
    Dispatch part = *dispatch;
    if (kernel->argument_bytes)
        part.arguments = memcpy(arguments, dispatch->arguments, kernel->argument_bytes);

    uint32_t most[3];
    memcpy(most, runtime->device.properties.limits.maxComputeWorkGroupCount, sizeof most);
    const uint32_t blocks[] = {dispatch->grid.x, dispatch->grid.y, dispatch->grid.z};
    HipHiddenArguments hidden = {.data = heap_start_address(kernel->module->data),
                                 .channel = heap_start_address(runtime->channel),
                                 .heap = heap_start_address(runtime->kernel_heap)};
    if (kernel->flags & HIP_KERNEL_SPILLED)
        RETURN_IF_FAILED(spill_prepare(runtime, blocks, most, &hidden.spilled));
    RETURN_IF_FAILED(sanitizers_prepare(runtime, dispatch, &hidden, most));
    for (int axis = 0; axis < 3;) {
        uint32_t counts[3];
        for (int i = 0; i < 3; i++) {
            counts[i] = MIN(blocks[i] - hidden.first_block[i], most[i]);
            hidden.other_blocks[i] = blocks[i] - counts[i];
        }
        for (gsize i = 0; i < kernel->argument_count; i++) {
            HipArgument argument = kernel->arguments[i];
            if (argument.hidden_offset != HIP_NOT_HIDDEN)
                memcpy(arguments + argument.offset, (char *)&hidden + argument.hidden_offset,
                       argument.size);
        }
        VkCommandBuffer commands;
        RETURN_IF_FAILED(queue_begin_dispatch(runtime->queue, &part, &commands));
        vkCmdDispatch(commands, counts[0], counts[1], counts[2]);
        RETURN_IF_FAILED(queue_end(runtime->queue));
        /* Move to the next part of the grid along x, and at its end along y, and then z. */
        for (axis = 0; axis < 3 && (hidden.first_block[axis] += counts[axis]) == blocks[axis];)
            hidden.first_block[axis++] = 0;
    }
    return hipSuccess;
}

static hipError_t copy_packed(const Kernel *kernel, void **extra, char *arguments, bool *is_packed)
{
    const void *packed = NULL;
    size_t packed_size = 0;
    for (; extra && *extra != HIP_LAUNCH_PARAM_END; extra += 2) {
        REQUIRE_VALUE(extra[1]);
        if (*extra == HIP_LAUNCH_PARAM_BUFFER_POINTER)
            packed = extra[1];
        else if (*extra == HIP_LAUNCH_PARAM_BUFFER_SIZE)
            packed_size = *(size_t *)extra[1];
        else
            return runtime_fail(hipErrorInvalidValue);
    }
    if (packed)
        memcpy(arguments, packed, MIN(packed_size, kernel->argument_bytes));
    *is_packed = packed;
    return hipSuccess;
}

hipError_t launch_prepare(Runtime *runtime, const Launch *launch,
                          char arguments[HIP_MAX_ARGUMENT_BYTES], Operation *operation)
{
    Kernel *kernel = launch->kernel;
    RETURN_IF_FAILED(check_shape(&runtime->device, kernel, launch->grid, launch->block));
    size_t shared_bytes = launch->shared_bytes;
    RETURN_IF_FAILED(spill_choose_kernel(&runtime->device, &kernel, launch->block, &shared_bytes));
    REQUIRE(kernel->argument_bytes <= HIP_MAX_ARGUMENT_BYTES, hipErrorInvalidImage);
    memset(arguments, 0, kernel->argument_bytes);
    bool is_packed = false;
    RETURN_IF_FAILED(copy_packed(kernel, launch->extra, arguments, &is_packed));
    for (gsize i = 0; !is_packed && i < kernel->argument_count; i++) {
        HipArgument argument = kernel->arguments[i];
        if (argument.hidden_offset != HIP_NOT_HIDDEN)
            break;
        REQUIRE_VALUE(launch->values && launch->values[i]);
        memcpy(arguments + argument.offset, launch->values[i], argument.size);
    }
    if (!runtime->device.shares_addresses)
        RETURN_IF_FAILED(translate_pointers(runtime, kernel, arguments));

    RETURN_IF_FAILED(runtime_fail(runtime->fault));
    *operation = (Operation){OPERATION_DISPATCH, .dispatch = {kernel, .grid = launch->grid,
                                                              .shared_bytes = launch->shared_bytes,
                                                              .arguments = arguments}};
    return pipeline_get(runtime, kernel, launch->block, shared_bytes,
                        &operation->dispatch.pipeline);
}

static hipError_t submit(Runtime *runtime, const Launch *launch, hipStream_t stream)
{
    char arguments[HIP_MAX_ARGUMENT_BYTES];
    Operation operation;
    RETURN_IF_FAILED(launch_prepare(runtime, launch, arguments, &operation));
    return operation_submit(runtime, stream, operation);
}

hipError_t hipLaunchKernel(const void *function_address, dim3 numBlocks, dim3 dimBlocks,
                           void **args, size_t sharedMemBytes, hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    Launch launch = {
        .grid = numBlocks, .block = dimBlocks, .shared_bytes = sharedMemBytes, .values = args};
    RETURN_IF_FAILED(module_find_kernel(runtime, function_address, &launch.kernel));
    return submit(runtime, &launch, stream);
}

hipError_t hipExtLaunchKernel(const void *function_address, dim3 numBlocks, dim3 dimBlocks,
                              void **args, size_t sharedMemBytes, hipStream_t stream,
                              hipEvent_t startEvent, hipEvent_t stopEvent, int flags G_GNUC_UNUSED)
{
    if (startEvent)
        RETURN_IF_FAILED(hipEventRecord(startEvent, stream));
    RETURN_IF_FAILED(
        hipLaunchKernel(function_address, numBlocks, dimBlocks, args, sharedMemBytes, stream));
    return stopEvent ? hipEventRecord(stopEvent, stream) : hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned int gridDimX, unsigned int gridDimY,
                                 unsigned int gridDimZ, unsigned int blockDimX,
                                 unsigned int blockDimY, unsigned int blockDimZ,
                                 unsigned int sharedMemBytes, hipStream_t stream,
                                 void **kernelParams, void **extra)
{
    RUNTIME_ENTER(runtime);
    REQUIRE(f, hipErrorInvalidHandle);
    Launch launch = {f,
                     {gridDimX, gridDimY, gridDimZ},
                     {blockDimX, blockDimY, blockDimZ},
                     sharedMemBytes,
                     kernelParams,
                     extra};
    return submit(runtime, &launch, stream);
}

hipError_t __hipPushCallConfiguration(dim3 gridDim, dim3 blockDim, size_t sharedMem,
                                      hipStream_t stream)
{
    if (pushed.count == MAX_NESTED_LAUNCHES) {
        RUNTIME_ENTER(runtime);
        return runtime_explain(hipErrorNotSupported,
                               "launches are nested more than %d deep in each other's arguments",
                               MAX_NESTED_LAUNCHES);
    }
    pushed.entries[pushed.count++] = (Configuration){gridDim, blockDim, sharedMem, stream};
    return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *gridDim, dim3 *blockDim, size_t *sharedMem,
                                     hipStream_t *stream)
{
    bool is_missing = !pushed.count;
    Configuration configuration = is_missing ? (Configuration){0} : pushed.entries[--pushed.count];
    *gridDim = configuration.grid;
    *blockDim = configuration.block;
    *sharedMem = configuration.shared_bytes;
    *stream = configuration.stream;
    return is_missing ? runtime_fail(hipErrorMissingConfiguration) : hipSuccess;
}
