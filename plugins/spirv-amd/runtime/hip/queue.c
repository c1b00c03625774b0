/* The one in-order queue. Commands go in numbered batches, which reuse a ring of command buffers,
 * so memory stays bounded however many are launched. A timeline semaphore counts the completed
 * batches.
 *
 * A GPU's watchdog times each submit as a whole, so there every command is a batch. On a CPU, a
 * batch goes to the driver at once if the device is idle, and otherwise when it is full, when
 * someone waits for it, or when a helper thread sees that the device is idle. */
#include "sanitizers.h"

#define RING_SIZE 256
#define CPU_BATCH_COMMANDS 1024
#define MOST_PENDING_COMMANDS (4 * CPU_BATCH_COMMANDS)
/* The most dispatches that may print before the queue waits for the device. Their output shares one
 * buffer, which can be emptied only while the device is idle. */
#define MOST_PRINTING_DISPATCHES 16
#define BATCH_ARGUMENT_BYTES (4 * HIP_MAX_ARGUMENT_BYTES)
/* After the arguments, the device writes the quark of each kernel that it begins. */
#define KERNEL_QUARK_OFFSET (RING_SIZE * BATCH_ARGUMENT_BYTES)
#define WAIT_NANOSECONDS 20000000

typedef struct {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueryPool queries;
} Recorder;

typedef struct {
    Recorder *recorder;
    Timestamp *timestamp; /* of the mark that ends the batch, if one does */
    unsigned command_count;
    uint32_t argument_bytes;
    VkPipeline bound;
} Batch;

struct Queue {
    Runtime *runtime;
    VkDevice device;
    VkQueue handle;
    VkSemaphore timeline;
    Block *arguments;
    VkDescriptorPool argument_pool;
    VkDescriptorSet argument_set;
    Batch ring[RING_SIZE];
    GPtrArray *spare_recorders;
    uint64_t submitted;
    uint64_t retired;
    unsigned pending_commands;    /* submitted, and not retired */
    unsigned printing_dispatches; /* since the output was last printed */
    bool recording;               /* batch `submitted + 1` is open */
    GQuark last_kernel;
    hipError_t failure;
    unsigned waiters; /* threads in the driver, without the lock */
    GThread *helper;
    GCond batch_waiting;
    GCond waiter_left;
};

/* Checks a Vulkan call. Work may have been lost with a call that failed, so the queue is then
 * broken and takes no more. */
#define REQUIRE_QUEUE(queue, call) RETURN_IF_FAILED(check(queue, call))

static hipError_t check(Queue *queue, VkResult result)
{
    if (result < VK_SUCCESS && queue->failure == hipSuccess) {
        queue->failure = runtime_check_vulkan(result);
        queue->runtime->fault = queue->runtime->fault ?: queue->failure;
    }
    return runtime_fail(queue->failure);
}

bool queue_is_broken(const Queue *queue)
{
    return queue->failure != hipSuccess;
}

const char *queue_running_kernel(const Queue *queue)
{
    if (!queue || !queue->arguments)
        return NULL;
    return g_quark_to_string(*(volatile GQuark *)(queue->arguments->mapped + KERNEL_QUARK_OFFSET));
}

static Batch *open_batch(Queue *queue)
{
    return &queue->ring[(queue->submitted + 1) % RING_SIZE];
}

uint64_t queue_last_batch(const Queue *queue)
{
    return queue->submitted + queue->recording;
}

static void record_barrier(VkCommandBuffer commands, VkPipelineStageFlags later_stages)
{
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
    };
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | later_stages, 0, 1, &barrier, 0, NULL,
                         0, NULL);
}

hipError_t queue_flush(Queue *queue)
{
    if (!queue->recording || queue_is_broken(queue))
        return runtime_fail(queue->failure);
    Batch *batch = open_batch(queue);
    record_barrier(batch->recorder->commands, VK_PIPELINE_STAGE_HOST_BIT);
    REQUIRE_QUEUE(queue, vkEndCommandBuffer(batch->recorder->commands));
    VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .pNext =
            &(VkTimelineSemaphoreSubmitInfo){
                .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                .signalSemaphoreValueCount = 1,
                .pSignalSemaphoreValues = &(uint64_t){queue->submitted + 1},
            },
        .commandBufferCount = 1,
        .pCommandBuffers = &batch->recorder->commands,
        .signalSemaphoreCount = 1,
        .pSignalSemaphores = &queue->timeline,
    };
    REQUIRE_QUEUE(queue, vkQueueSubmit(queue->handle, 1, &info, VK_NULL_HANDLE));
    queue->recording = false;
    queue->submitted++;
    queue->pending_commands += batch->command_count;
    return hipSuccess;
}

static VkResult wait_a_while(Queue *queue, uint64_t batch, bool releases_loader)
{
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &queue->timeline,
                                .pValues = &batch};
    queue->waiters++;
    runtime_unlock(queue->runtime);
    LoaderLock released = releases_loader ? loader_lock_release() : (LoaderLock){0};
    VkResult result = vkWaitSemaphores(queue->device, &info, WAIT_NANOSECONDS);
    loader_lock_restore(&released);
    runtime_lock();
    queue->waiters--;
    if (queue_is_broken(queue))
        g_cond_broadcast(&queue->waiter_left);
    return result;
}

static hipError_t wait_for_batch(Queue *queue, uint64_t batch, bool is_program_waiting)
{
    for (bool is_slow = false; !queue_is_broken(queue) && queue->retired < batch; is_slow = true) {
        if (is_slow && is_program_waiting)
            channel_watch(queue->runtime);
        VkResult result =
            wait_a_while(queue, batch, is_slow && device_is_cpu(&queue->runtime->device));
        if (result != VK_TIMEOUT)
            return check(queue, result);
    }
    return runtime_fail(queue->failure);
}

static hipError_t retire_next(Queue *queue)
{
    Batch *batch = &queue->ring[(queue->retired + 1) % RING_SIZE];
    if (batch->timestamp) {
        uint64_t *ticks = &batch->timestamp->ticks;
        REQUIRE_QUEUE(queue,
                      vkGetQueryPoolResults(queue->device, batch->recorder->queries, 0, 1,
                                            sizeof *ticks, ticks, sizeof *ticks,
                                            VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
        g_rc_box_release(g_steal_pointer(&batch->timestamp));
    }
    REQUIRE_QUEUE(queue, vkResetCommandPool(queue->device, batch->recorder->pool, 0));
    g_ptr_array_add(queue->spare_recorders, g_steal_pointer(&batch->recorder));
    queue->pending_commands -= batch->command_count;
    queue->retired++;
    return hipSuccess;
}

/* Collects the results of the batches up to `complete`. */
static hipError_t retire(Queue *queue, uint64_t complete)
{
    if (queue->retired >= complete)
        return hipSuccess;
    while (queue->retired < complete)
        RETURN_IF_FAILED(retire_next(queue));
    if (queue->retired == queue->submitted) {
        channel_print(queue->runtime);
        queue->printing_dispatches = 0;
    }
    reports_collect(queue->runtime, queue->retired == queue->submitted);
    channel_check_fault(queue->runtime);
    return hipSuccess;
}

static hipError_t retire_completed(Queue *queue)
{
    if (queue->retired == queue->submitted || queue_is_broken(queue))
        return runtime_fail(queue->failure);
    uint64_t complete;
    REQUIRE_QUEUE(queue, vkGetSemaphoreCounterValue(queue->device, queue->timeline, &complete));
    return retire(queue, MIN(complete, queue->submitted));
}

static hipError_t retire_through(Queue *queue, uint64_t batch)
{
    RETURN_IF_FAILED(wait_for_batch(queue, batch, true));
    return retire(queue, batch);
}

static void *submit_when_idle(void *data)
{
    Queue *queue = data;
    g_autoptr(Runtime) runtime = runtime_lock();
    for (;;) {
        while (!queue->recording || queue_is_broken(queue))
            runtime_wait(runtime, &queue->batch_waiting, G_MAXINT64);
        uint64_t running = queue->submitted;
        if (wait_for_batch(queue, running, false) == hipSuccess && queue->submitted == running)
            queue_flush(queue);
    }
    return NULL;
}

static bool has_room(const Queue *queue)
{
    uint64_t pending = queue->submitted - queue->retired;
    return !pending || (pending < RING_SIZE && queue->pending_commands < MOST_PENDING_COMMANDS &&
                        queue->printing_dispatches < MOST_PRINTING_DISPATCHES &&
                        !channel_needs_printing(queue->runtime));
}

static hipError_t add_recorder(Queue *queue)
{
    Recorder *recorder = g_new0(Recorder, 1);
    g_ptr_array_add(queue->spare_recorders, recorder);
    VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                         .queueFamilyIndex = queue->runtime->device.queue_family};
    REQUIRE_QUEUE(queue, vkCreateCommandPool(queue->device, &pool_info, NULL, &recorder->pool));
    VkCommandBufferAllocateInfo buffer_info = {.sType =
                                                   VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandPool = recorder->pool,
                                               .commandBufferCount = 1};
    REQUIRE_QUEUE(queue,
                  vkAllocateCommandBuffers(queue->device, &buffer_info, &recorder->commands));
    VkQueryPoolCreateInfo query_info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = 1};
    return check(queue, vkCreateQueryPool(queue->device, &query_info, NULL, &recorder->queries));
}

hipError_t queue_begin(Queue *queue, VkCommandBuffer *commands)
{
    while (!queue->recording && !has_room(queue))
        RETURN_IF_FAILED(retire_through(queue, queue->retired + 1));
    RETURN_IF_FAILED(runtime_fail(queue->failure));
    Batch *batch = open_batch(queue);
    if (queue->recording) {
        *commands = batch->recorder->commands;
        record_barrier(*commands, 0);
        return hipSuccess;
    }
    GPtrArray *spare = queue->spare_recorders;
    if (!spare->len)
        RETURN_IF_FAILED(add_recorder(queue));
    *batch = (Batch){.recorder = g_ptr_array_steal_index(spare, spare->len - 1)};
    *commands = batch->recorder->commands;
    queue->recording = true;
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return check(queue, vkBeginCommandBuffer(*commands, &info));
}

hipError_t queue_begin_dispatch(Queue *queue, const Dispatch *dispatch, VkCommandBuffer *commands)
{
    RETURN_IF_FAILED(queue_begin(queue, commands));
    Batch *batch = open_batch(queue);
    const Kernel *kernel = dispatch->kernel;
    if (queue->last_kernel != kernel->quark)
        vkCmdFillBuffer(*commands, queue->arguments->buffer, KERNEL_QUARK_OFFSET, sizeof(GQuark),
                        kernel->quark);
    queue->last_kernel = kernel->quark;
    queue->printing_dispatches += (kernel->flags & HIP_KERNEL_PRINTS) != 0;
    if (batch->bound != dispatch->pipeline->handle)
        vkCmdBindPipeline(*commands, VK_PIPELINE_BIND_POINT_COMPUTE, dispatch->pipeline->handle);
    batch->bound = dispatch->pipeline->handle;

    VkPipelineLayout layout = queue->runtime->pipeline_layout;
    uint32_t size = kernel->argument_bytes;
    if (size <= HIP_PUSH_CONSTANT_BYTES) {
        if (size)
            vkCmdPushConstants(*commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, size,
                               dispatch->arguments);
        return hipSuccess;
    }
    uint32_t offset = (batch - queue->ring) * BATCH_ARGUMENT_BYTES + batch->argument_bytes;
    memcpy(queue->arguments->mapped + offset, dispatch->arguments, size);
    batch->argument_bytes +=
        align_up(size, queue->runtime->device.properties.limits.minUniformBufferOffsetAlignment);
    vkCmdBindDescriptorSets(*commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1,
                            &queue->argument_set, 1, &offset);
    return hipSuccess;
}

hipError_t queue_end(Queue *queue)
{
    Batch *batch = open_batch(queue);
    if (++batch->command_count == CPU_BATCH_COMMANDS || !queue->runtime->device.shares_addresses ||
        queue->printing_dispatches >= MOST_PRINTING_DISPATCHES ||
        batch->argument_bytes > BATCH_ARGUMENT_BYTES - HIP_MAX_ARGUMENT_BYTES)
        return queue_flush(queue);
    if (batch->command_count > 1)
        return hipSuccess;
    RETURN_IF_FAILED(retire_completed(queue));
    if (queue->retired == queue->submitted)
        return queue_flush(queue);
    if (!queue->helper)
        queue->helper = g_thread_new("gantry-hip", submit_when_idle, queue);
    g_cond_signal(&queue->batch_waiting);
    return hipSuccess;
}

hipError_t queue_mark(Queue *queue, Timestamp *timestamp)
{
    VkCommandBuffer commands;
    RETURN_IF_FAILED(queue_begin(queue, &commands));
    Batch *batch = open_batch(queue);
    VkQueryPool queries = batch->recorder->queries;
    vkCmdResetQueryPool(commands, queries, 0, 1);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, 0);
    batch->timestamp = g_rc_box_acquire(timestamp);
    timestamp->batch = queue_last_batch(queue);
    /* Waiting for the mark must not mean waiting for what is launched after it. */
    return queue_flush(queue);
}

bool queue_is_idle(Queue *queue)
{
    return queue_is_broken(queue) || retire_completed(queue) != hipSuccess ||
           queue->retired == queue_last_batch(queue);
}

hipError_t queue_poll(Queue *queue, uint64_t batch)
{
    RETURN_IF_FAILED(retire_completed(queue));
    RETURN_IF_FAILED(runtime_fail(queue->runtime->fault));
    return queue->retired >= batch ? hipSuccess : hipErrorNotReady;
}

hipError_t queue_wait(Queue *queue, uint64_t batch)
{
    if (batch > queue->submitted)
        RETURN_IF_FAILED(queue_flush(queue));
    RETURN_IF_FAILED(retire_through(queue, batch));
    return runtime_fail(queue->runtime->fault);
}

hipError_t queue_finish(Queue *queue)
{
    return queue_wait(queue, queue_last_batch(queue));
}

/* Arguments too large for push constants go in one uniform buffer, at a dynamic offset. */
static hipError_t create_argument_buffer(Runtime *runtime, Queue *queue)
{
    REQUIRE_SUCCESS(block_new_buffer, &runtime->device, KERNEL_QUARK_OFFSET + sizeof(GQuark), true,
                    &queue->arguments);
    *(GQuark *)(queue->arguments->mapped + KERNEL_QUARK_OFFSET) = queue->last_kernel = 0;
    VkDescriptorPoolCreateInfo pool_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = 1,
        .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1}};
    REQUIRE_VULKAN(vkCreateDescriptorPool(queue->device, &pool_info, NULL, &queue->argument_pool));
    VkDescriptorSetAllocateInfo set_info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorPool = queue->argument_pool,
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &runtime->argument_layout};
    REQUIRE_VULKAN(vkAllocateDescriptorSets(queue->device, &set_info, &queue->argument_set));
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = queue->argument_set,
                                  .descriptorCount = 1,
                                  .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
                                  .pBufferInfo = &(VkDescriptorBufferInfo){
                                      queue->arguments->buffer, 0, HIP_MAX_ARGUMENT_BYTES}};
    vkUpdateDescriptorSets(queue->device, 1, &write, 0, NULL);
    return hipSuccess;
}

/* A queue that is opened again keeps its helper thread, and goes on counting its batches. */
hipError_t queue_open(Runtime *runtime)
{
    Queue *queue = runtime->queue = runtime->queue ?: g_new0(Queue, 1);
    queue->runtime = runtime;
    queue->device = runtime->device.handle;
    queue->spare_recorders = g_ptr_array_new_with_free_func(g_free);
    vkGetDeviceQueue(queue->device, runtime->device.queue_family, 0, &queue->handle);
    VkSemaphoreCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
        .pNext = &(VkSemaphoreTypeCreateInfo){.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                              .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
                                              .initialValue = queue->submitted}};
    REQUIRE_VULKAN(vkCreateSemaphore(queue->device, &info, NULL, &queue->timeline));
    RETURN_IF_FAILED(create_argument_buffer(runtime, queue));
    queue->failure = hipSuccess;
    return hipSuccess;
}

/* Only a broken queue is closed. The threads that wait for it soon fail and leave, and no new
 * thread starts to wait. */
void queue_close(Queue *queue)
{
    while (queue->waiters)
        runtime_await(queue->runtime, &queue->waiter_left);
    vkQueueWaitIdle(queue->handle);
    for (Batch *batch = queue->ring; batch < queue->ring + RING_SIZE; batch++) {
        if (batch->recorder)
            g_ptr_array_add(queue->spare_recorders, g_steal_pointer(&batch->recorder));
        g_clear_pointer(&batch->timestamp, g_rc_box_release);
    }
    for (guint i = 0; i < queue->spare_recorders->len; i++) {
        const Recorder *recorder = queue->spare_recorders->pdata[i];
        vkDestroyQueryPool(queue->device, recorder->queries, NULL);
        vkDestroyCommandPool(queue->device, recorder->pool, NULL);
    }
    g_ptr_array_unref(queue->spare_recorders);
    vkDestroyDescriptorPool(queue->device, queue->argument_pool, NULL);
    vkDestroySemaphore(queue->device, queue->timeline, NULL);
    block_free(&queue->runtime->device, g_steal_pointer(&queue->arguments));
    queue->retired = queue->submitted = queue_last_batch(queue);
    queue->recording = false;
    queue->pending_commands = 0;
}
