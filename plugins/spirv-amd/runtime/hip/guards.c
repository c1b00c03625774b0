/* The heap under the address sanitizer. A red zone follows each of the program's allocations, so
 * that an overrun does not land in the next one. Freed memory is not reused for a while, so that a
 * stale pointer does not either. */
#include "sanitizers.h"

#include <execinfo.h>

#define SMALLEST_RED_ZONE ((size_t)4 << 10)
#define LARGEST_RED_ZONE ((size_t)16 << 20)
#define QUARANTINE_BYTES ((size_t)256 << 20)

Stack stack_here(void)
{
    Stack stack;
    stack.count = backtrace(stack.frames, STACK_DEPTH);
    return stack;
}

void guards_init(Heap *heap)
{
    if (host_has_address_sanitizer())
        heap->guarded = g_tree_new(heap_compare_starts);
}

size_t guards_capacity(const Heap *heap, size_t size)
{
    return heap->guarded ? size + CLAMP(size, SMALLEST_RED_ZONE, LARGEST_RED_ZONE) : size;
}

/* The host's own sanitizer then checks the host's accesses to pinned and managed memory. */
static void poison_from(const Allocation *allocation, size_t offset, bool is_poisoned)
{
    if (allocation->kind != MEMORY_DEVICE)
        host_poison(allocation->pointer + offset, allocation->capacity - offset, is_poisoned);
}

void guards_add(Heap *heap, Allocation *allocation)
{
    allocation->history = g_new(History, 1);
    *allocation->history = (History){.allocation = stack_here()};
    g_tree_insert(heap->guarded, allocation, allocation);
    poison_from(allocation, allocation->size, true);
}

void guards_note_free(Allocation *allocation)
{
    if (allocation->history)
        allocation->history->release = stack_here();
}

void guards_quarantine(Heap *heap, Allocation *allocation)
{
    allocation->is_freed = true;
    poison_from(allocation, 0, true);
    g_queue_push_tail(&heap->quarantine, allocation);
    heap->quarantined_bytes += allocation->capacity;
}

Allocation *guards_take_expired(Heap *heap, bool all)
{
    bool is_full = heap->quarantined_bytes > QUARANTINE_BYTES && heap->quarantine.length > 1;
    Allocation *allocation = all || is_full ? g_queue_pop_head(&heap->quarantine) : NULL;
    if (!allocation)
        return NULL;
    heap->quarantined_bytes -= allocation->capacity;
    g_tree_remove(heap->guarded, allocation);
    poison_from(allocation, 0, false);
    g_free(g_steal_pointer(&allocation->history));
    return allocation;
}

static int compare_with_red_zone(const void *data, const void *pointer)
{
    const Allocation *allocation = data;
    uintptr_t start = (uintptr_t)allocation->pointer, wanted = (uintptr_t)pointer;
    return wanted < start ? -1 : wanted - start >= allocation->capacity;
}

Allocation *guards_find(const Heap *heap, const char *pointer)
{
    return heap->guarded ? g_tree_search(heap->guarded, compare_with_red_zone, pointer) : NULL;
}
