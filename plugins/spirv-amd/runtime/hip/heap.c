/* Allocations, found by any pointer into them. Small allocations are cut from shared ranges,
 * in powers of two, and are kept for reuse when freed. */
#include "runtime.h"

#define ALIGNMENT ((size_t)256)
#define LARGEST_SMALL (ALIGNMENT << (HEAP_SIZE_CLASSES - 1))
#define SHARED_RANGE_BYTES (4 * LARGEST_SMALL)
/* The unused bytes before and after each range. GPUs map memory in large pages, so programs that
 * read a little out of bounds work there, and the margin lets them work here too. */
#define MARGIN ((size_t)65536)

static int compare_pointers(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void heap_init(Heap *heap)
{
    heap->allocations = g_tree_new(compare_pointers);
    heap->small_ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    heap->host_start = UINTPTR_MAX;
}

static unsigned size_class(size_t size)
{
    return size <= ALIGNMENT ? 0 : g_bit_storage((size - 1) / ALIGNMENT);
}

static GQueue *spares_for(Heap *heap, size_t size, MemoryKind kind)
{
    return &heap->spare[kind != MEMORY_DEVICE][size_class(size)];
}

/* Takes a range for `count` allocations of `size` bytes, and adds them to `pieces`. */
static hipError_t cut_range(Runtime *runtime, size_t size, size_t count, MemoryKind kind,
                            GQueue *pieces)
{
    Heap *heap = &runtime->heap;
    Range range;
    REQUIRE_SUCCESS(pool_take, &heap->pool, &runtime->device, size * count + 2 * MARGIN,
                    kind != MEMORY_DEVICE, &range);
    uint64_t address = range.block->address;
    size_t first = align_up(address + range.offset + MARGIN, ALIGNMENT) - address;
    if (size <= LARGEST_SMALL)
        g_array_append_val(heap->small_ranges, range);
    for (size_t i = 0; i < count; i++) {
        Allocation *piece = g_new(Allocation, 1);
        *piece =
            (Allocation){.block = range.block,
                         .offset = first + i * size,
                         .range = size > LARGEST_SMALL ? g_memdup2(&range, sizeof range) : NULL};
        g_queue_push_tail(pieces, piece);
    }
    return hipSuccess;
}

static void insert(Heap *heap, Allocation *allocation)
{
    g_tree_insert(heap->allocations, allocation->pointer, allocation);
    if (allocation->kind == MEMORY_DEVICE) {
        heap->device_bytes += allocation->size;
    } else if (!allocation->internal) {
        heap->host_start = MIN(heap->host_start, (uintptr_t)allocation->pointer);
        heap->host_end = MAX(heap->host_end, (uintptr_t)allocation->pointer + allocation->size);
    }
}

hipError_t heap_allocate(Runtime *runtime, size_t size, MemoryKind kind, Owner owner,
                         Allocation **result)
{
    Heap *heap = &runtime->heap;
    if (size > G_MAXSSIZE ||
        (kind == MEMORY_DEVICE && size + heap->device_bytes > device_memory_size(&runtime->device)))
        return runtime_explain(hipErrorOutOfMemory, "cannot allocate %zu bytes on %s", size,
                               runtime->device.properties.deviceName);
    GQueue own = G_QUEUE_INIT;
    GQueue *pieces = size > LARGEST_SMALL ? &own : spares_for(heap, size, kind);
    if (g_queue_is_empty(pieces)) {
        size_t piece = size > LARGEST_SMALL ? size : ALIGNMENT << size_class(size);
        RETURN_IF_FAILED(
            cut_range(runtime, piece, MAX(SHARED_RANGE_BYTES / piece, 1), kind, pieces));
    }
    Allocation *allocation = g_queue_pop_head(pieces);
    Block *block = allocation->block;
    char *base = kind == MEMORY_DEVICE ? (char *)(uintptr_t)block->address : block->mapped;
    *allocation = (Allocation){.pointer = base + allocation->offset,
                               .size = size,
                               .kind = kind,
                               .block = block,
                               .offset = allocation->offset,
                               .range = allocation->range,
                               .internal = owner == OWNER_RUNTIME};
    insert(heap, allocation);
    if (kind == MEMORY_MANAGED)
        heap_expose(heap, allocation);
    *result = allocation;
    return hipSuccess;
}

hipError_t heap_publish(Runtime *runtime, Allocation *allocation, hipError_t code,
                        Allocation **place)
{
    if (code == hipSuccess && !*place) {
        *place = allocation;
    } else {
        queue_finish(runtime->queue);
        heap_release(runtime, allocation);
    }
    return code;
}

Allocation *heap_register(Heap *heap, void *pointer, size_t size)
{
    Allocation *allocation = g_new(Allocation, 1);
    *allocation = (Allocation){.pointer = pointer, .size = size, .kind = MEMORY_REGISTERED};
    insert(heap, allocation);
    return allocation;
}

void heap_expose(Heap *heap, Allocation *allocation)
{
    heap->exposed_count += !allocation->exposed;
    allocation->exposed = true;
}

void heap_expose_stored(Heap *heap, const char *bytes, size_t size)
{
    const uintptr_t start = heap->host_start, end = heap->host_end;
    for (size_t done = 0; start <= end && done + sizeof(uintptr_t) <= size;
         done += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, bytes + done, sizeof word);
        Allocation *target =
            word - start <= end - start ? heap_find_or_end(heap, (char *)word) : NULL;
        if (target && target->kind != MEMORY_DEVICE && !target->internal)
            heap_expose(heap, target);
    }
}

void heap_release(Runtime *runtime, Allocation *allocation)
{
    Heap *heap = &runtime->heap;
    g_tree_remove(heap->allocations, allocation->pointer);
    heap->exposed_count -= allocation->exposed;
    if (allocation->kind == MEMORY_DEVICE)
        heap->device_bytes -= allocation->size;
    if (allocation->block && !allocation->range) {
        g_queue_push_head(spares_for(heap, allocation->size, allocation->kind), allocation);
        return;
    }
    if (allocation->range)
        pool_give_back(&heap->pool, &runtime->device, *allocation->range);
    g_free(allocation->range);
    g_free(allocation);
}

void heap_release_program_memory(Runtime *runtime)
{
    GTree *tree = runtime->heap.allocations;
    for (GTreeNode *node = g_tree_node_first(tree); node;) {
        Allocation *allocation = g_tree_node_value(node);
        const char *pointer = allocation->pointer;
        if (!allocation->internal)
            heap_release(runtime, allocation);
        node = g_tree_upper_bound(tree, pointer);
    }
}

void heap_close(Runtime *runtime)
{
    Heap *heap = &runtime->heap;
    for (size_t i = 0; i < G_N_ELEMENTS(heap->spare); i++)
        for (size_t j = 0; j < HEAP_SIZE_CLASSES; j++)
            g_queue_clear_full(&heap->spare[i][j], g_free);
    for (guint i = 0; i < heap->small_ranges->len; i++)
        pool_give_back(&heap->pool, &runtime->device, g_array_index(heap->small_ranges, Range, i));
    g_array_set_size(heap->small_ranges, 0);
}

/* The free memory that hipMemGetInfo reports. Some programs allocate all of it at once, so it is no
 * more than one buffer can hold. Others measure their own use by it, so it falls with each
 * allocation, down to half of that limit. */
size_t heap_available(const Runtime *runtime)
{
    size_t used = runtime->heap.device_bytes;
    size_t unused = device_memory_size(&runtime->device) - used;
    if (runtime->device.shares_addresses)
        return unused;
    size_t largest = device_largest_buffer(&runtime->device) - 2 * MARGIN;
    return MIN(unused, largest - MIN(used, largest / 2));
}

Allocation *heap_find(const Heap *heap, const void *pointer)
{
    GTreeNode *above = g_tree_upper_bound(heap->allocations, pointer);
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(heap->allocations);
    Allocation *allocation = node ? g_tree_node_value(node) : NULL;
    if (allocation && (uintptr_t)pointer - (uintptr_t)allocation->pointer < allocation->size)
        return allocation;
    return NULL;
}

Allocation *heap_find_or_end(const Heap *heap, const char *pointer)
{
    return heap_find(heap, pointer) ?: heap_find(heap, pointer - 1);
}

uint64_t heap_device_address(const Allocation *allocation, const void *pointer)
{
    return allocation->block->address + allocation->offset +
           ((const char *)pointer - allocation->pointer);
}

uint64_t heap_start_address(const Allocation *allocation)
{
    return allocation ? heap_device_address(allocation, allocation->pointer) : 0;
}
