/* Allocations, found by any pointer into them. Drivers allow few memory objects, so small
 * allocations are cut from shared blocks, in powers of two, and are kept for reuse when freed. */
#include "runtime.h"

#define ALIGNMENT ((size_t)256)
#define LARGEST_SMALL (ALIGNMENT << (HEAP_SIZE_CLASSES - 1))
#define SHARED_BLOCK_BYTES (4 * LARGEST_SMALL)
/* GPUs map memory in large pages, and programs that read a little out of bounds rely on it. */
#define MARGIN ((size_t)65536)

static int compare_pointers(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void heap_init(Heap *heap)
{
    heap->allocations = g_tree_new(compare_pointers);
}

static unsigned size_class(size_t size)
{
    return size <= ALIGNMENT ? 0 : g_bit_storage((size - 1) / ALIGNMENT);
}

static GQueue *spares_for(Heap *heap, size_t size, MemoryKind kind)
{
    return &heap->spare[kind != MEMORY_DEVICE][size_class(size)];
}

/* Makes a block for `count` allocations of `size` bytes, and adds them to `pieces`. */
static hipError_t cut_block(Runtime *runtime, size_t size, size_t count, MemoryKind kind,
                            GQueue *pieces)
{
    Block *block;
    RETURN_IF_FAILED(
        block_new(&runtime->device, size * count + 2 * MARGIN, kind != MEMORY_DEVICE, &block));
    size_t first = align_up(block->address + MARGIN, ALIGNMENT) - block->address;
    for (size_t i = 0; i < count; i++) {
        Allocation *piece = g_new(Allocation, 1);
        *piece = (Allocation){.block = block, .offset = first + i * size};
        g_queue_push_tail(pieces, piece);
    }
    return hipSuccess;
}

hipError_t heap_allocate(Runtime *runtime, size_t size, MemoryKind kind, Allocation **result)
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
            cut_block(runtime, piece, MAX(SHARED_BLOCK_BYTES / piece, 1), kind, pieces));
    }
    Allocation *allocation = g_queue_pop_head(pieces);
    Block *block = allocation->block;
    char *base = kind == MEMORY_DEVICE ? (char *)(uintptr_t)block->address : block->mapped;
    *allocation = (Allocation){.pointer = base + allocation->offset,
                               .size = size,
                               .kind = kind,
                               .block = block,
                               .offset = allocation->offset};
    g_tree_insert(heap->allocations, allocation->pointer, allocation);
    if (kind == MEMORY_DEVICE)
        heap->device_bytes += size;
    if (kind == MEMORY_MANAGED)
        heap_expose(heap, allocation);
    *result = allocation;
    return hipSuccess;
}

hipError_t heap_allocate_internal(Runtime *runtime, size_t size, MemoryKind kind,
                                  Allocation **result)
{
    RETURN_IF_FAILED(heap_allocate(runtime, size, kind, result));
    (*result)->internal = true;
    return hipSuccess;
}

Allocation *heap_register(Heap *heap, void *pointer, size_t size)
{
    Allocation *allocation = g_new(Allocation, 1);
    *allocation = (Allocation){.pointer = pointer, .size = size, .kind = MEMORY_REGISTERED};
    g_tree_insert(heap->allocations, pointer, allocation);
    return allocation;
}

void heap_expose(Heap *heap, Allocation *allocation)
{
    heap->exposed_count += !allocation->exposed;
    allocation->exposed = true;
}

void heap_release(Runtime *runtime, Allocation *allocation)
{
    Heap *heap = &runtime->heap;
    g_tree_remove(heap->allocations, allocation->pointer);
    heap->exposed_count -= allocation->exposed;
    if (allocation->kind == MEMORY_DEVICE)
        heap->device_bytes -= allocation->size;
    if (allocation->block && allocation->size <= LARGEST_SMALL) {
        g_queue_push_head(spares_for(heap, allocation->size, allocation->kind), allocation);
        return;
    }
    if (allocation->block)
        block_free(&runtime->device, allocation->block);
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

Allocation *heap_find(const Heap *heap, const void *pointer)
{
    GTreeNode *above = g_tree_upper_bound(heap->allocations, pointer);
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(heap->allocations);
    Allocation *allocation = node ? g_tree_node_value(node) : NULL;
    if (allocation && (uintptr_t)pointer - (uintptr_t)allocation->pointer < allocation->size)
        return allocation;
    return NULL;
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
