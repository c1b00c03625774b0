/* Hints about managed memory. That is host memory which the device reads in place, so a hint moves
 * nothing. It is kept for the program to ask about, and counts for the whole allocation. */
#include "runtime.h"

static hipError_t check_range(const void *pointer, size_t count, int device)
{
    REQUIRE_VALUE(pointer && count);
    REQUIRE(device == 0 || device == hipCpuDeviceId, hipErrorInvalidDevice);
    return hipSuccess;
}

static Place place_of(int device)
{
    return device == hipCpuDeviceId ? PLACE_HOST : PLACE_DEVICE;
}

static int device_at(Place place)
{
    return place == PLACE_HOST ? hipCpuDeviceId : place == PLACE_DEVICE ? 0 : hipInvalidDeviceId;
}

hipError_t hipMemAdvise(const void *dev_ptr, size_t count, hipMemoryAdvise advice, int device)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(check_range(dev_ptr, count, device));
    Allocation *allocation = heap_find(&runtime->heap, dev_ptr);
    if (!allocation)
        return hipSuccess;
    Advice *kept = &allocation->advice;
    switch (advice) {
    case hipMemAdviseSetReadMostly:
    case hipMemAdviseUnsetReadMostly:
        kept->is_read_mostly = advice == hipMemAdviseSetReadMostly;
        return hipSuccess;
    case hipMemAdviseSetPreferredLocation:
    case hipMemAdviseUnsetPreferredLocation:
        kept->preferred =
            advice == hipMemAdviseSetPreferredLocation ? place_of(device) : PLACE_NONE;
        return hipSuccess;
    case hipMemAdviseSetAccessedBy:
    case hipMemAdviseUnsetAccessedBy:
        kept->is_accessed_by[place_of(device)] = advice == hipMemAdviseSetAccessedBy;
        return hipSuccess;
    case hipMemAdviseSetCoarseGrain:
    case hipMemAdviseUnsetCoarseGrain:
        kept->is_coarse = advice == hipMemAdviseSetCoarseGrain;
        return hipSuccess;
    default:
        return runtime_fail(hipErrorInvalidValue);
    }
}

hipError_t hipMemPrefetchAsync(const void *dev_ptr, size_t count, int device, hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(stream_find(runtime, stream, &(Stream *){NULL}));
    RETURN_IF_FAILED(check_range(dev_ptr, count, device));
    Allocation *allocation = heap_find(&runtime->heap, dev_ptr);
    if (allocation)
        allocation->advice.prefetched = place_of(device);
    return hipSuccess;
}

hipError_t hipStreamAttachMemAsync(hipStream_t stream, void *dev_ptr, size_t length G_GNUC_UNUSED,
                                   unsigned int flags G_GNUC_UNUSED)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(dev_ptr);
    return stream_find(runtime, stream, &(Stream *){NULL});
}

static void list_users(const Advice *advice, int *devices, size_t count)
{
    size_t used = 0;
    for (Place place = PLACE_DEVICE; place < PLACE_COUNT && used < count; place++)
        if (advice->is_accessed_by[place])
            devices[used++] = device_at(place);
    while (used < count)
        devices[used++] = hipInvalidDeviceId;
}

static bool is_coarse(const Allocation *allocation)
{
    return allocation->kind == MEMORY_DEVICE || allocation->advice.is_coarse ||
           (allocation->kind == MEMORY_PINNED && (allocation->flags & hipHostMallocNonCoherent));
}

hipError_t hipMemRangeGetAttribute(void *data, size_t data_size, hipMemRangeAttribute attribute,
                                   const void *dev_ptr, size_t count)
{
    RUNTIME_ENTER(runtime);
    const Allocation *allocation = heap_find(&runtime->heap, dev_ptr);
    REQUIRE_VALUE(data && data_size >= sizeof(int) && count && allocation);
    int *value = data;
    switch (attribute) {
    case hipMemRangeAttributeReadMostly:
        *value = allocation->advice.is_read_mostly;
        return hipSuccess;
    case hipMemRangeAttributePreferredLocation:
        *value = device_at(allocation->advice.preferred);
        return hipSuccess;
    case hipMemRangeAttributeLastPrefetchLocation:
        *value = device_at(allocation->advice.prefetched);
        return hipSuccess;
    case hipMemRangeAttributeAccessedBy:
        list_users(&allocation->advice, value, data_size / sizeof *value);
        return hipSuccess;
    case hipMemRangeAttributeCoherencyMode:
        *value = is_coarse(allocation) ? hipMemRangeCoherencyModeCoarseGrain
                                       : hipMemRangeCoherencyModeFineGrain;
        return hipSuccess;
    default:
        return runtime_fail(hipErrorInvalidValue);
    }
}
