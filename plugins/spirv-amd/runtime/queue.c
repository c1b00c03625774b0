/* The one in-order queue. Commands gather in numbered batches, which reuse a small ring of command
 * buffers, so memory stays constant however many are launched. A batch goes to the driver at once
 * if the device is idle, and otherwise when it is full, when someone waits for it, or when a
 * helper thread sees the device run dry. A timeline semaphore counts the completed batches. */
#include "runtime.h"

#define RING_SIZE 4
#define BATCH_COMMANDS 1024
#define BATCH_ARGUMENT_BYTES (4 * HIP_MAX_ARGUMENT_BYTES)

typedef struct {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueryPool queries;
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
    VkDescriptorSet argument_set;
    Batch ring[RING_SIZE];
    uint64_t submitted;
    uint64_t retired;
    bool recording; /* batch `submitted + 1` is open */
    GThread *helper;
    GCond batch_waiting;
};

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

static hipError_t submit(Queue *queue)
{
    if (!queue->recording)
        return hipSuccess;
    Batch *batch = open_batch(queue);
    queue->recording = false;
    record_barrier(batch->commands, VK_PIPELINE_STAGE_HOST_BIT);
    REQUIRE_VULKAN(vkEndCommandBuffer(batch->commands));
    VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .pNext =
            &(VkTimelineSemaphoreSubmitInfo){
                .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                .signalSemaphoreValueCount = 1,
                .pSignalSemaphoreValues = &(uint64_t){queue->submitted + 1},
            },
        .commandBufferCount = 1,
        .pCommandBuffers = &batch->commands,
        .signalSemaphoreCount = 1,
        .pSignalSemaphores = &queue->timeline,
    };
    REQUIRE_VULKAN(vkQueueSubmit(queue->handle, 1, &info, VK_NULL_HANDLE));
    queue->submitted++;
    return hipSuccess;
}

/* Needs no lock. */
static VkResult wait_for_batch(const Queue *queue, uint64_t batch)
{
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &queue->timeline,
                                .pValues = &batch};
    return vkWaitSemaphores(queue->device, &info, UINT64_MAX);
}

static VkResult wait_unlocked(const Queue *queue, uint64_t batch)
{
    g_mutex_unlock(&queue->runtime->lock);
    VkResult result = wait_for_batch(queue, batch);
    g_mutex_lock(&queue->runtime->lock);
    return result;
}

/* Collects the results of the batches up to `complete`. */
static hipError_t retire(Queue *queue, uint64_t complete)
{
    if (queue->retired >= complete)
        return hipSuccess;
    while (queue->retired < complete) {
        Batch *batch = &queue->ring[++queue->retired % RING_SIZE];
        if (!batch->timestamp)
            continue;
        uint64_t *ticks = &batch->timestamp->ticks;
        REQUIRE_VULKAN(vkGetQueryPoolResults(queue->device, batch->queries, 0, 1, sizeof *ticks,
                                             ticks, sizeof *ticks,
                                             VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
        g_rc_box_release(g_steal_pointer(&batch->timestamp));
    }
    if (queue->retired == queue->submitted)
        channel_print(queue->runtime);
    channel_check_fault(queue->runtime);
    return hipSuccess;
}

static hipError_t retire_completed(Queue *queue)
{
    if (queue->retired == queue->submitted)
        return hipSuccess;
    uint64_t complete;
    REQUIRE_VULKAN(vkGetSemaphoreCounterValue(queue->device, queue->timeline, &complete));
    return retire(queue, complete);
}

static hipError_t retire_through(Queue *queue, uint64_t batch)
{
    if (queue->retired < batch)
        REQUIRE_VULKAN(wait_for_batch(queue, batch));
    return retire(queue, batch);
}

static void *submit_when_idle(void *data)
{
    Queue *queue = data;
    g_autoptr(Runtime) runtime = runtime_lock();
    for (hipError_t code = hipSuccess; code == hipSuccess;) {
        while (!queue->recording)
            g_cond_wait(&queue->batch_waiting, &runtime->lock);
        uint64_t running = queue->submitted;
        code = runtime_check_vulkan(wait_unlocked(queue, running));
        if (code == hipSuccess && queue->submitted == running)
            code = submit(queue);
        runtime->fault = runtime->fault ?: code;
    }
    return NULL;
}

hipError_t queue_begin(Queue *queue, VkCommandBuffer *commands)
{
    Batch *batch = open_batch(queue);
    *commands = batch->commands;
    if (queue->recording) {
        record_barrier(batch->commands, 0);
        return hipSuccess;
    }
    if (queue->submitted >= RING_SIZE)
        RETURN_IF_FAILED(retire_through(queue, queue->submitted + 1 - RING_SIZE));
    REQUIRE_VULKAN(vkResetCommandPool(queue->device, batch->pool, 0));
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    REQUIRE_VULKAN(vkBeginCommandBuffer(batch->commands, &info));
    batch->command_count = 0;
    batch->argument_bytes = 0;
    batch->bound = VK_NULL_HANDLE;
    queue->recording = true;
    return hipSuccess;
}

hipError_t queue_begin_dispatch(Queue *queue, VkPipeline pipeline, const void *arguments,
                                uint32_t size, VkCommandBuffer *commands)
{
    RETURN_IF_FAILED(queue_begin(queue, commands));
    Batch *batch = open_batch(queue);
    VkPipelineLayout layout = queue->runtime->pipeline_layout;
    if (batch->bound != pipeline)
        vkCmdBindPipeline(*commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    batch->bound = pipeline;
    if (size <= HIP_PUSH_CONSTANT_BYTES) {
        vkCmdPushConstants(*commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, size, arguments);
        return hipSuccess;
    }
    uint32_t offset = (batch - queue->ring) * BATCH_ARGUMENT_BYTES + batch->argument_bytes;
    memcpy(queue->arguments->mapped + offset, arguments, size);
    batch->argument_bytes +=
        align_up(size, queue->runtime->device.properties.limits.minUniformBufferOffsetAlignment);
    vkCmdBindDescriptorSets(*commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1,
                            &queue->argument_set, 1, &offset);
    return hipSuccess;
}

hipError_t queue_end(Queue *queue)
{
    Batch *batch = open_batch(queue);
    if (++batch->command_count == BATCH_COMMANDS ||
        batch->argument_bytes > BATCH_ARGUMENT_BYTES - HIP_MAX_ARGUMENT_BYTES)
        return submit(queue);
    if (batch->command_count > 1)
        return hipSuccess;
    RETURN_IF_FAILED(retire_completed(queue));
    if (queue->retired == queue->submitted)
        return submit(queue);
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
    vkCmdResetQueryPool(commands, batch->queries, 0, 1);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, batch->queries, 0);
    batch->timestamp = g_rc_box_acquire(timestamp);
    timestamp->batch = queue_last_batch(queue);
    /* Waiting for the mark must not mean waiting for what is launched after it. */
    return submit(queue);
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
        RETURN_IF_FAILED(submit(queue));
    if (batch > queue->retired)
        REQUIRE_VULKAN(wait_unlocked(queue, batch));
    RETURN_IF_FAILED(retire(queue, batch));
    return runtime_fail(queue->runtime->fault);
}

hipError_t queue_drain(Queue *queue)
{
    RETURN_IF_FAILED(submit(queue));
    return retire_through(queue, queue->submitted);
}

hipError_t queue_finish(Queue *queue)
{
    RETURN_IF_FAILED(queue_drain(queue));
    return runtime_fail(queue->runtime->fault);
}

static hipError_t create_batch(const Device *device, Batch *batch)
{
    VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                         .queueFamilyIndex = device->queue_family};
    REQUIRE_VULKAN(vkCreateCommandPool(device->handle, &pool_info, NULL, &batch->pool));
    VkCommandBufferAllocateInfo buffer_info = {.sType =
                                                   VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandPool = batch->pool,
                                               .commandBufferCount = 1};
    REQUIRE_VULKAN(vkAllocateCommandBuffers(device->handle, &buffer_info, &batch->commands));
    VkQueryPoolCreateInfo query_info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = 1};
    return runtime_check_vulkan(
        vkCreateQueryPool(device->handle, &query_info, NULL, &batch->queries));
}

/* Arguments too large for push constants go in one uniform buffer, at a dynamic offset. */
static hipError_t create_argument_buffer(Runtime *runtime, Queue *queue)
{
    RETURN_IF_FAILED(block_new_buffer(&runtime->device, RING_SIZE * BATCH_ARGUMENT_BYTES, true,
                                      &queue->arguments));
    VkDescriptorPoolCreateInfo pool_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = 1,
        .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1}};
    VkDescriptorSetAllocateInfo set_info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &runtime->argument_layout};
    REQUIRE_VULKAN(
        vkCreateDescriptorPool(queue->device, &pool_info, NULL, &set_info.descriptorPool));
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

hipError_t queue_open(Runtime *runtime)
{
    Queue *queue = runtime->queue = g_new0(Queue, 1);
    queue->runtime = runtime;
    queue->device = runtime->device.handle;
    vkGetDeviceQueue(queue->device, runtime->device.queue_family, 0, &queue->handle);
    VkSemaphoreCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
        .pNext = &(VkSemaphoreTypeCreateInfo){.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                              .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE}};
    REQUIRE_VULKAN(vkCreateSemaphore(queue->device, &info, NULL, &queue->timeline));
    for (int i = 0; i < RING_SIZE; i++)
        RETURN_IF_FAILED(create_batch(&runtime->device, &queue->ring[i]));
    return create_argument_buffer(runtime, queue);
}
