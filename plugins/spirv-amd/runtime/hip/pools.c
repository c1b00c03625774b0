/* Memory that is allocated and freed in a stream's order, and its pools. The heap already reuses
 * memory, so a pool holds none: it only counts what was taken through it, and keeps its settings.
 *
 * Memory that a capture allocates has one address for all launches of the graph. Each launch
 * allocates it anew, and it goes back to the heap once it is freed and the graph is gone. */
#include "sanitizers.h"

#define ATTRIBUTE_COUNT (hipMemPoolAttrUsedMemHigh + 1)

/* It is reference-counted, since its allocations may outlive its handle. */
struct ihipMemPoolHandle_t {
    uint64_t attributes[ATTRIBUTE_COUNT];
    size_t most_bytes; /* 0 for no limit */
};

static MemoryPool *pool_new(Runtime *runtime, size_t most_bytes)
{
    MemoryPool *pool = g_rc_box_new(MemoryPool);
    *pool = (MemoryPool){{[hipMemPoolReuseFollowEventDependencies] = true,
                          [hipMemPoolReuseAllowOpportunistic] = true,
                          [hipMemPoolReuseAllowInternalDependencies] = true},
                         most_bytes};
    g_hash_table_add(runtime->pools, pool);
    return pool;
}

static MemoryPool *default_pool(Runtime *runtime)
{
    return runtime->default_pool = runtime->default_pool ?: pool_new(runtime, 0);
}

static MemoryPool *current_pool(Runtime *runtime)
{
    return runtime->chosen_pool ?: default_pool(runtime);
}

static hipError_t pool_check(const Runtime *runtime, const MemoryPool *pool)
{
    REQUIRE_VALUE(g_hash_table_contains(runtime->pools, pool));
    return hipSuccess;
}

static void set_used(MemoryPool *pool, uint64_t used)
{
    uint64_t *values = pool->attributes;
    values[hipMemPoolAttrUsedMemCurrent] = values[hipMemPoolAttrReservedMemCurrent] = used;
    values[hipMemPoolAttrUsedMemHigh] = MAX(values[hipMemPoolAttrUsedMemHigh], used);
    values[hipMemPoolAttrReservedMemHigh] = MAX(values[hipMemPoolAttrReservedMemHigh], used);
}

void pools_forget(Allocation *allocation)
{
    MemoryPool *pool = g_steal_pointer(&allocation->pool);
    if (!pool)
        return;
    set_used(pool, pool->attributes[hipMemPoolAttrUsedMemCurrent] - allocation->size);
    g_rc_box_release(pool);
}

static hipError_t allocate_in_graph(Runtime *runtime, Stream *stream, Allocation *allocation)
{
    hipError_t code =
        capture_add(&stream->place, &(Operation){OPERATION_ALLOCATE, .allocation = allocation});
    heap_free(runtime, allocation);
    return code;
}

static hipError_t allocate(Runtime *runtime, void **pointer, size_t size, MemoryPool *pool,
                           hipStream_t handle)
{
    REQUIRE_VALUE(pointer);
    *pointer = NULL;
    Stream *stream;
    RETURN_IF_FAILED(stream_find(runtime, handle, &stream));
    RETURN_IF_FAILED(pool_check(runtime, pool));
    if (!size)
        return hipSuccess;
    uint64_t used = pool->attributes[hipMemPoolAttrUsedMemCurrent];
    REQUIRE(!pool->most_bytes || size <= pool->most_bytes - used, hipErrorOutOfMemory);
    Allocation *allocation;
    RETURN_IF_FAILED(heap_allocate(runtime, size, MEMORY_DEVICE, OWNER_PROGRAM, &allocation));
    if (capture_of(&stream->place)) {
        RETURN_IF_FAILED(allocate_in_graph(runtime, stream, allocation));
    } else {
        allocation->pool = g_rc_box_acquire(pool);
        set_used(pool, used + size);
    }
    *pointer = allocation->pointer;
    return hipSuccess;
}

hipError_t hipMallocAsync(void **dev_ptr, size_t size, hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    return allocate(runtime, dev_ptr, size, current_pool(runtime), stream);
}

hipError_t hipMallocFromPoolAsync(void **dev_ptr, size_t size, hipMemPool_t mem_pool,
                                  hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    return allocate(runtime, dev_ptr, size, mem_pool, stream);
}

hipError_t hipFreeAsync(void *dev_ptr, hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    if (!dev_ptr)
        return stream_find(runtime, stream, &(Stream *){NULL});
    Allocation *allocation;
    RETURN_IF_FAILED(memory_find_to_release(runtime, dev_ptr, false, &allocation));
    guards_note_free(allocation);
    /* A loop that allocates and frees would run ahead and fill the memory, so the call waits,
     * unless that means waiting for a callback. */
    Operation operation = {OPERATION_FREE, .blocks_caller = !runtime->backlog.callbacks,
                           .to.pointer = dev_ptr};
    return operation_submit(runtime, stream, operation);
}

static hipError_t check_location(const hipMemLocation *location)
{
    REQUIRE_VALUE(location && location->type == hipMemLocationTypeDevice && location->id == 0);
    return hipSuccess;
}

hipError_t hipMemPoolCreate(hipMemPool_t *mem_pool, const hipMemPoolProps *pool_props)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(mem_pool && pool_props && pool_props->allocType == hipMemAllocationTypePinned);
    RETURN_IF_FAILED(check_location(&pool_props->location));
    if (pool_props->handleTypes != hipMemHandleTypeNone)
        return runtime_explain(hipErrorNotSupported,
                               "a memory pool cannot be shared with another process on Vulkan");
    /* HIP 6 has `maxSize` here, where earlier versions have reserved bytes that must be zero. */
    size_t most_bytes;
    memcpy(&most_bytes,
           (const char *)pool_props + offsetof(hipMemPoolProps, win32SecurityAttributes) +
               sizeof(void *),
           sizeof most_bytes);
    *mem_pool = pool_new(runtime, most_bytes);
    return hipSuccess;
}

hipError_t hipMemPoolDestroy(hipMemPool_t mem_pool)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(mem_pool != runtime->default_pool &&
                  g_hash_table_remove(runtime->pools, mem_pool));
    if (runtime->chosen_pool == mem_pool)
        runtime->chosen_pool = NULL;
    return hipSuccess;
}

static hipError_t get_pool(hipMemPool_t *result, int device, MemoryPool *(*which)(Runtime *))
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(result);
    REQUIRE_DEVICE(device);
    *result = which(runtime);
    return hipSuccess;
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t *mem_pool, int device)
{
    return get_pool(mem_pool, device, default_pool);
}

hipError_t hipDeviceGetMemPool(hipMemPool_t *mem_pool, int device)
{
    return get_pool(mem_pool, device, current_pool);
}

hipError_t hipDeviceSetMemPool(int device, hipMemPool_t mem_pool)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_DEVICE(device);
    RETURN_IF_FAILED(pool_check(runtime, mem_pool));
    runtime->chosen_pool = mem_pool;
    return hipSuccess;
}

hipError_t hipMemPoolTrimTo(hipMemPool_t mem_pool, size_t min_bytes_to_hold G_GNUC_UNUSED)
{
    RUNTIME_ENTER(runtime);
    return pool_check(runtime, mem_pool);
}

static bool is_switch(hipMemPoolAttr attribute)
{
    return attribute < hipMemPoolAttrReleaseThreshold;
}

hipError_t hipMemPoolGetAttribute(hipMemPool_t mem_pool, hipMemPoolAttr attr, void *value)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(pool_check(runtime, mem_pool));
    REQUIRE_VALUE(value && attr && attr < ATTRIBUTE_COUNT);
    if (is_switch(attr))
        *(int *)value = (int)mem_pool->attributes[attr];
    else
        *(uint64_t *)value = mem_pool->attributes[attr];
    return hipSuccess;
}

hipError_t hipMemPoolSetAttribute(hipMemPool_t mem_pool, hipMemPoolAttr attr, void *value)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(pool_check(runtime, mem_pool));
    REQUIRE_VALUE(value && attr);
    uint64_t given = is_switch(attr) ? *(int *)value != 0 : *(uint64_t *)value;
    bool is_peak = attr == hipMemPoolAttrReservedMemHigh || attr == hipMemPoolAttrUsedMemHigh;
    REQUIRE_VALUE(attr <= hipMemPoolAttrReleaseThreshold || (is_peak && !given));
    mem_pool->attributes[attr] = given;
    return hipSuccess;
}

/* The one device owns every pool, and cannot be denied access to its own. */
hipError_t hipMemPoolSetAccess(hipMemPool_t mem_pool, const hipMemAccessDesc *desc_list,
                               size_t count)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(desc_list || !count);
    for (size_t i = 0; i < count; i++) {
        RETURN_IF_FAILED(check_location(&desc_list[i].location));
        REQUIRE(desc_list[i].flags == hipMemAccessFlagsProtReadWrite, hipErrorInvalidDevice);
    }
    return pool_check(runtime, mem_pool);
}

hipError_t hipMemPoolGetAccess(hipMemAccessFlags *flags, hipMemPool_t mem_pool,
                               hipMemLocation *location)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(flags);
    RETURN_IF_FAILED(pool_check(runtime, mem_pool));
    RETURN_IF_FAILED(check_location(location));
    *flags = hipMemAccessFlagsProtReadWrite;
    return hipSuccess;
}
