/* The map by which a checked kernel tells whether an address is in an allocation. It has two
 * levels, so that a look-up is two loads and no loop; checks.h has the format. */
#include "sanitizers.h"

#define GRANULE ((uint64_t)1 << HIP_GRANULE_SHIFT)

static void free_region(void *block)
{
    block_free(&runtime_get()->device, block);
}

static uint32_t region_of(uint64_t address)
{
    return (address >> HIP_REGION_SHIFT) % HIP_REGION_COUNT;
}

static hipError_t open_region(Runtime *runtime, uint32_t index)
{
    Sanitizers *sanitizers = &runtime->sanitizers;
    if (g_hash_table_contains(sanitizers->regions, GUINT_TO_POINTER(index)))
        return hipSuccess;
    Block *region;
    RETURN_IF_FAILED(
        sanitizers_new_block(runtime, HIP_REGION_GRANULES * sizeof(uint32_t), &region));
    g_hash_table_insert(sanitizers->regions, GUINT_TO_POINTER(index), region);
    ((HipChecks *)sanitizers->checks->mapped)->regions[index] =
        region->address - sanitizers->checks->address;
    return hipSuccess;
}

/* Sets the granules from `start` to `end`. Where two allocations share one, the later end counts.
 */
static void mark(const Sanitizers *sanitizers, uint64_t start, uint64_t end, bool is_allocated)
{
    for (uint64_t address = start / GRANULE * GRANULE; address < end;) {
        const Block *region =
            g_hash_table_lookup(sanitizers->regions, GUINT_TO_POINTER(region_of(address)));
        if (!region)
            return;
        uint32_t *rooms = (uint32_t *)region->mapped;
        for (size_t i = address / GRANULE % HIP_REGION_GRANULES;
             i < HIP_REGION_GRANULES && address < end; i++, address += GRANULE)
            rooms[i] = is_allocated ? MAX(rooms[i], MIN(end - address, UINT32_MAX)) : 0;
    }
}

static uint64_t start_of(const Allocation *allocation)
{
    return allocation->block ? heap_start_address(allocation) : (uintptr_t)allocation->pointer;
}

static bool is_mapped(const Runtime *runtime, const Allocation *allocation)
{
    return runtime->sanitizers.checks && (allocation->block || runtime->device.shares_addresses);
}

hipError_t bounds_add(Runtime *runtime, const Allocation *allocation)
{
    if (!is_mapped(runtime, allocation) || allocation->is_freed)
        return hipSuccess;
    uint64_t start = start_of(allocation), end = start + allocation->size;
    for (uint32_t index = region_of(start); index <= region_of(end); index++)
        RETURN_IF_FAILED(open_region(runtime, index));
    mark(&runtime->sanitizers, start, end, true);
    return hipSuccess;
}

void bounds_remove(Runtime *runtime, const Allocation *allocation)
{
    if (!is_mapped(runtime, allocation))
        return;
    uint64_t start = start_of(allocation), end = start + allocation->size;
    /* Registered memory may share its first and last granules with other registered memory. */
    if (!allocation->block) {
        size_t before = start % GRANULE, after = -end % GRANULE;
        if (before && heap_find_overlap(&runtime->heap, allocation->pointer - before, before))
            start = align_up(start, GRANULE);
        if (after &&
            heap_find_overlap(&runtime->heap, allocation->pointer + allocation->size, after))
            end -= end % GRANULE;
    }
    mark(&runtime->sanitizers, start, end, false);
}

static gboolean add_existing(void *key G_GNUC_UNUSED, void *allocation, void *code)
{
    return (*(hipError_t *)code = bounds_add(runtime_get(), allocation)) != hipSuccess;
}

hipError_t bounds_open(Runtime *runtime)
{
    Sanitizers *sanitizers = &runtime->sanitizers;
    if (sanitizers->checks)
        return hipSuccess;
    RETURN_IF_FAILED(sanitizers_new_block(runtime, sizeof(HipChecks), &sanitizers->checks));
    sanitizers->regions = g_hash_table_new_full(NULL, NULL, NULL, free_region);
    hipError_t code = hipSuccess;
    g_tree_foreach(runtime->heap.allocations, add_existing, &code);
    if (code != hipSuccess)
        sanitizers_close(runtime);
    return code;
}
