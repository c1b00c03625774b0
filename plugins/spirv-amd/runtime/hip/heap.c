/* Allocations, found by any pointer into them. Small allocations are cut from shared ranges,
 * in powers of two, and are kept for reuse when freed. */
#include "sanitizers.h"

#define ALIGNMENT ((size_t)256)
#define LARGEST_SMALL (ALIGNMENT << (HEAP_SIZE_CLASSES - 1))
#define SHARED_RANGE_BYTES (4 * LARGEST_SMALL)
/* The unused bytes before and after each range. GPUs map memory in large pages, so programs that
 * read a little out of bounds work there, and the margin lets them work here too. */
#define MARGIN ((size_t)65536)

/* The tree's keys are the allocations themselves, in the order of their addresses. */
int heap_compare_starts(const void *left, const void *right)
{
    uintptr_t first = (uintptr_t)((const Allocation *)left)->pointer,
              second = (uintptr_t)((const Allocation *)right)->pointer;
    return (first > second) - (first < second);
}

/* Gives 0 if the two overlap, and otherwise the side of the allocation on which `wanted` lies. */
static int compare_ranges(const void *allocation, const void *wanted)
{
    int side = heap_compare_starts(wanted, allocation);
    const Allocation *lower = side < 0 ? wanted : allocation,
                     *upper = side < 0 ? allocation : wanted;
    return (uintptr_t)upper->pointer - (uintptr_t)lower->pointer < lower->size ? 0 : side;
}

void heap_init(Heap *heap)
{
    heap->allocations = g_tree_new(heap_compare_starts);
    heap->small_ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    heap->host_start = UINTPTR_MAX;
    guards_init(heap);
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
    g_tree_insert(heap->allocations, allocation, allocation);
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
    size_t capacity = owner == OWNER_PROGRAM ? guards_capacity(heap, size) : size;
    GQueue *pieces = capacity > LARGEST_SMALL ? &own : spares_for(heap, capacity, kind);
    if (g_queue_is_empty(pieces)) {
        size_t piece = capacity > LARGEST_SMALL ? capacity : ALIGNMENT << size_class(capacity);
        RETURN_IF_FAILED(
            cut_range(runtime, piece, MAX(SHARED_RANGE_BYTES / piece, 1), kind, pieces));
    }
    Allocation *allocation = g_queue_pop_head(pieces);
    Block *block = allocation->block;
    char *base = kind == MEMORY_DEVICE ? (char *)(uintptr_t)block->address : block->mapped;
    *allocation = (Allocation){.pointer = base + allocation->offset,
                               .size = size,
                               .capacity = capacity,
                               .kind = kind,
                               .block = block,
                               .offset = allocation->offset,
                               .range = allocation->range,
                               .internal = owner == OWNER_RUNTIME};
    insert(heap, allocation);
    if (kind == MEMORY_MANAGED)
        heap_expose(heap, allocation);
    if (capacity > size)
        guards_add(heap, allocation);
    hipError_t code = bounds_add(runtime, allocation);
    if (code == hipSuccess)
        *result = allocation;
    else
        heap_release(runtime, allocation);
    return code;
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

static void recycle(Runtime *runtime, Allocation *allocation)
{
    Heap *heap = &runtime->heap;
    if (allocation->block && !allocation->range) {
        g_queue_push_head(spares_for(heap, allocation->capacity, allocation->kind), allocation);
        return;
    }
    if (allocation->range)
        pool_give_back(&heap->pool, &runtime->device, *allocation->range);
    g_free(allocation->range);
    g_free(allocation);
}

static void recycle_expired(Runtime *runtime, bool all)
{
    for (Allocation *expired; (expired = guards_take_expired(&runtime->heap, all));)
        recycle(runtime, expired);
}

void heap_release(Runtime *runtime, Allocation *allocation)
{
    Heap *heap = &runtime->heap;
    g_tree_remove(heap->allocations, allocation);
    if (!allocation->is_freed)
        bounds_remove(runtime, allocation);
    pools_forget(allocation);
    heap->exposed_count -= allocation->exposed;
    if (allocation->kind == MEMORY_DEVICE)
        heap->device_bytes -= allocation->size;
    if (allocation->history)
        guards_quarantine(heap, allocation);
    else
        recycle(runtime, allocation);
    recycle_expired(runtime, false);
}

void heap_free(Runtime *runtime, Allocation *allocation)
{
    allocation->is_freed = true;
    bounds_remove(runtime, allocation);
    if (!allocation->holders)
        heap_release(runtime, allocation);
}

static gboolean list_program_memory(void *key G_GNUC_UNUSED, void *allocation, void *list)
{
    if (!((Allocation *)allocation)->internal)
        g_ptr_array_add(list, allocation);
    return FALSE;
}

void heap_release_program_memory(Runtime *runtime)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    g_tree_foreach(runtime->heap.allocations, list_program_memory, list);
    for (guint i = 0; i < list->len; i++)
        heap_release(runtime, list->pdata[i]);
    recycle_expired(runtime, true);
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

Allocation *heap_find_overlap(const Heap *heap, const void *pointer, size_t size)
{
    return g_tree_search(heap->allocations, compare_ranges,
                         &(Allocation){.pointer = (char *)pointer, .size = size});
}

Allocation *heap_find(const Heap *heap, const void *pointer)
{
    return heap_find_overlap(heap, pointer, 1);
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
