/* Copies and fills of pitched regions. What the host can reach, it moves itself. The rest goes
 * through the queue: directly between two buffers, else by way of a staging buffer that is emptied
 * whenever it fills. */
#include "sanitizers.h"

#define STAGING_BYTES ((size_t)16 << 20)
#define COPIES_PER_COMMAND 1024

/* One end of a transfer. */
typedef struct {
    Region region;
    const Allocation *allocation; /* NULL unless the memory is in a Vulkan buffer */
    bool host_visible;
    bool is_pageable; /* the program may reuse it as soon as its call returns */
} Side;

typedef struct {
    char *to;
    size_t staged_at;
    size_t size;
} Readback;

typedef struct {
    Runtime *runtime;
    Block *staging;
    VkBuffer from;
    VkBuffer to;
    VkBufferCopy copies[COPIES_PER_COMMAND];
    Readback readbacks[COPIES_PER_COMMAND];
    uint32_t count;
    size_t staged;
} Transfer;

static char *row_start(Region region, hipExtent extent, size_t row)
{
    return region.pointer + row / extent.height * region.slice_pitch +
           row % extent.height * region.row_pitch;
}

static size_t buffer_offset(const Side *side, const char *pointer)
{
    return side->allocation->offset + (pointer - side->allocation->pointer);
}

static hipError_t resolve(Runtime *runtime, Region region, hipExtent extent, bool named_host,
                          bool is_written, Side *side)
{
    REQUIRE_VALUE(region.pointer);
    REQUIRE(region.row_pitch >= extent.width, hipErrorInvalidPitchValue);
    bool shared = runtime->device.shares_addresses;
    const Allocation *allocation = heap_find(&runtime->heap, region.pointer);
    /* A GPU's addresses may coincide with the host's. If the copy's direction says that this end is
     * host memory, it is taken as host memory. */
    if (allocation && allocation->kind == MEMORY_DEVICE && named_host && !shared)
        allocation = NULL;
    size_t last = row_start(region, extent, extent.height * extent.depth - 1) - region.pointer;
    size_t room = allocation ? allocation->size - (region.pointer - allocation->pointer) : SIZE_MAX;
    bool overruns = extent.width > room || last > room - extent.width;
    bool is_nowhere = !allocation && !named_host && !block_host_has_page(region.pointer);
    if (overruns || is_nowhere ||
        (!allocation && (shared || !named_host) && guards_find(&runtime->heap, region.pointer)))
        reports_bad_transfer(&runtime->heap, region.pointer, last + extent.width, is_written);
    if (overruns)
        return runtime_explain(hipErrorInvalidValue,
                               "a copy or fill runs past the end of an allocation of %zu bytes",
                               allocation ? allocation->size : 0);
    if (is_nowhere)
        return runtime_explain(hipErrorInvalidValue,
                               "a copy or fill was given %p, which is in no allocation",
                               (void *)region.pointer);
    *side = (Side){
        .region = region,
        .allocation = allocation && allocation->block && !shared ? allocation : NULL,
        .host_visible = shared || !allocation || allocation->kind != MEMORY_DEVICE,
        .is_pageable = !allocation,
    };
    return hipSuccess;
}

static hipError_t flush_copies(Transfer *transfer)
{
    Runtime *runtime = transfer->runtime;
    if (!transfer->count)
        return hipSuccess;
    VkCommandBuffer commands;
    RETURN_IF_FAILED(queue_begin(runtime->queue, &commands));
    vkCmdCopyBuffer(commands, transfer->from, transfer->to, transfer->count, transfer->copies);
    RETURN_IF_FAILED(queue_end(runtime->queue));
    if (transfer->staged)
        RETURN_IF_FAILED(queue_finish(runtime->queue));
    for (uint32_t i = 0; i < transfer->count; i++) {
        Readback readback = transfer->readbacks[i];
        if (readback.to)
            memcpy(readback.to, transfer->staging->mapped + readback.staged_at, readback.size);
    }
    transfer->count = transfer->staged = 0;
    return hipSuccess;
}

static hipError_t queue_row(Transfer *transfer, const Side *to, char *to_row, const Side *from,
                            const char *from_row, size_t width)
{
    bool is_staged = !to->allocation || !from->allocation;
    for (size_t done = 0; done < width;) {
        size_t staged_at = transfer->staged;
        size_t size = is_staged ? MIN(width - done, STAGING_BYTES - staged_at) : width;
        if (!from->allocation)
            memcpy(transfer->staging->mapped + staged_at, from_row + done, size);
        transfer->readbacks[transfer->count] =
            (Readback){to->allocation ? NULL : to_row + done, staged_at, size};
        transfer->copies[transfer->count++] = (VkBufferCopy){
            .srcOffset = from->allocation ? buffer_offset(from, from_row + done) : staged_at,
            .dstOffset = to->allocation ? buffer_offset(to, to_row + done) : staged_at,
            .size = size};
        transfer->staged += is_staged ? size : 0;
        done += size;
        if (transfer->count == COPIES_PER_COMMAND || transfer->staged == STAGING_BYTES)
            RETURN_IF_FAILED(flush_copies(transfer));
    }
    return hipSuccess;
}

static hipError_t queue_rows(Transfer *transfer, const Side *to, const Side *from, hipExtent extent)
{
    transfer->from = (from->allocation ? from->allocation->block : transfer->staging)->buffer;
    transfer->to = (to->allocation ? to->allocation->block : transfer->staging)->buffer;
    transfer->count = transfer->staged = 0;
    for (size_t row = 0; row < extent.height * extent.depth; row++)
        RETURN_IF_FAILED(queue_row(transfer, to, row_start(to->region, extent, row), from,
                                   row_start(from->region, extent, row), extent.width));
    return flush_copies(transfer);
}

/* Other threads may copy while this one waits, so each copy has a staging buffer of its own. The
 * runtime keeps one buffer for the next copy. */
static hipError_t copy_through_queue(Runtime *runtime, const Side *to, const Side *from,
                                     hipExtent extent)
{
    g_autofree Transfer *transfer = g_new(Transfer, 1);
    transfer->runtime = runtime;
    if (to->allocation && from->allocation)
        return queue_rows(transfer, to, from, extent);
    transfer->staging = g_steal_pointer(&runtime->staging);
    if (!transfer->staging)
        REQUIRE_SUCCESS(block_new_buffer, &runtime->device, STAGING_BYTES, true,
                        &transfer->staging);
    hipError_t code = queue_rows(transfer, to, from, extent);
    if (runtime->staging)
        block_free(&runtime->device, runtime->staging);
    runtime->staging = transfer->staging;
    return code;
}

/* A kernel on a separate device cannot follow a host pointer, so launches must know of any. */
static void note_host_pointers(Heap *heap, Region to, Region from, hipExtent extent)
{
    for (size_t row = 0; row < extent.height * extent.depth; row++) {
        size_t skipped = -(uintptr_t)row_start(to, extent, row) % sizeof(void *);
        if (skipped < extent.width)
            heap_expose_stored(heap, row_start(from, extent, row) + skipped,
                               extent.width - skipped);
    }
}

static void fill_host(char *row, uint32_t pattern, size_t size)
{
    if (pattern == (pattern & 0xff) * 0x01010101u) {
        memset(row, (int)(pattern & 0xff), size);
        return;
    }
    size_t whole = size - size % sizeof pattern;
    for (size_t done = 0; done < whole; done += sizeof pattern)
        memcpy(row + done, &pattern, sizeof pattern);
    memcpy(row + whole, &pattern, size - whole);
}

/* vkCmdFillBuffer takes whole words only; any other fill is a copy of one row made by the host. */
static hipError_t fill_through_queue(Runtime *runtime, const Side *to, uint32_t pattern,
                                     hipExtent extent)
{
    size_t offset = buffer_offset(to, to->region.pointer);
    if (extent.height * extent.depth == 1 && (offset | extent.width) % sizeof pattern == 0) {
        VkCommandBuffer commands;
        RETURN_IF_FAILED(queue_begin(runtime->queue, &commands));
        vkCmdFillBuffer(commands, to->allocation->block->buffer, offset, extent.width, pattern);
        return queue_end(runtime->queue);
    }
    g_autofree char *row = g_try_malloc(extent.width);
    REQUIRE(row, hipErrorOutOfMemory);
    fill_host(row, pattern, extent.width);
    return copy_through_queue(runtime, to, &(Side){.region.pointer = row}, extent);
}

static bool is_empty(hipExtent extent)
{
    return !extent.width || !extent.height || !extent.depth;
}

static hipError_t resolve_both(Runtime *runtime, const Operation *operation, Side *to, Side *from)
{
    hipMemcpyKind kind =
        operation->kind == OPERATION_COPY ? operation->direction : hipMemcpyDefault;
    REQUIRE((unsigned)kind <= hipMemcpyDefault, hipErrorInvalidMemcpyDirection);
    *to = *from = (Side){.host_visible = true};
    if (is_empty(operation->extent))
        return hipSuccess;
    bool both_host = kind == hipMemcpyHostToHost;
    RETURN_IF_FAILED(resolve(runtime, operation->to, operation->extent,
                             both_host || kind == hipMemcpyDeviceToHost, true, to));
    if (operation->kind == OPERATION_FILL)
        return hipSuccess;
    return resolve(runtime, operation->from, operation->extent,
                   both_host || kind == hipMemcpyHostToDevice, false, from);
}

hipError_t transfer_check(Runtime *runtime, Operation *operation)
{
    Side to, from;
    RETURN_IF_FAILED(resolve_both(runtime, operation, &to, &from));
    operation->is_host_transfer = to.host_visible && from.host_visible;
    operation->blocks_caller |= !operation->is_in_graph && (to.is_pageable || from.is_pageable);
    return hipSuccess;
}

hipError_t transfer_run(Runtime *runtime, const Operation *operation)
{
    Side to, from;
    hipExtent extent = operation->extent;
    bool is_fill = operation->kind == OPERATION_FILL;
    RETURN_IF_FAILED(resolve_both(runtime, operation, &to, &from));
    if (is_empty(extent))
        return hipSuccess;
    if (is_fill && !to.host_visible)
        return fill_through_queue(runtime, &to, operation->pattern, extent);
    if (!to.host_visible && from.host_visible)
        note_host_pointers(&runtime->heap, to.region, from.region, extent);
    if (!to.host_visible || !from.host_visible)
        return copy_through_queue(runtime, &to, &from, extent);
    for (size_t row = 0; row < extent.height * extent.depth; row++) {
        char *start = row_start(to.region, extent, row);
        if (is_fill)
            fill_host(start, operation->pattern, extent.width);
        else
            memmove(start, row_start(from.region, extent, row), extent.width);
    }
    return hipSuccess;
}

hipError_t transfer_upload(Runtime *runtime, void *to, const void *from, size_t size)
{
    return transfer_run(runtime, &(Operation){OPERATION_COPY, .to = {to, size, 0},
                                              .from = {(char *)from, size, 0},
                                              .extent = make_hipExtent(size, 1, 1),
                                              .direction = hipMemcpyHostToDevice});
}

hipError_t transfer_zero(Runtime *runtime, void *to, size_t size)
{
    return transfer_run(runtime, &(Operation){OPERATION_FILL, .to = {to, size, 0},
                                              .extent = make_hipExtent(size, 1, 1)});
}
