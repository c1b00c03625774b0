/* HIP's calls that allocate, free and describe memory. */
#include "sanitizers.h"

#define PITCH_ALIGNMENT 256

static hipError_t allocate(void **pointer, size_t size, MemoryKind kind, unsigned flags)
{
    REQUIRE_VALUE(pointer);
    *pointer = NULL;
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(capture_refuse_unless_relaxed(runtime));
    if (!size)
        return hipSuccess;
    Allocation *allocation;
    RETURN_IF_FAILED(heap_allocate(runtime, size, kind, OWNER_PROGRAM, &allocation));
    allocation->flags = flags;
    *pointer = allocation->pointer;
    return hipSuccess;
}

hipError_t memory_find_to_release(Runtime *runtime, void *pointer, bool registered,
                                  Allocation **result)
{
    const Allocation *allocation = *result = heap_find(&runtime->heap, pointer);
    if (!allocation)
        reports_double_free(&runtime->heap, pointer);
    REQUIRE(allocation && allocation->pointer == pointer && !allocation->internal &&
                (allocation->kind == MEMORY_REGISTERED) == registered,
            registered ? hipErrorHostMemoryNotRegistered : hipErrorInvalidValue);
    return hipSuccess;
}

hipError_t memory_release(Runtime *runtime, void *pointer, bool registered)
{
    Allocation *allocation;
    RETURN_IF_FAILED(memory_find_to_release(runtime, pointer, registered, &allocation));
    REQUIRE_VALUE(!allocation->is_freed);
    heap_free(runtime, allocation);
    return hipSuccess;
}

static hipError_t release(void *pointer, bool registered)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(capture_refuse_unless_relaxed(runtime));
    if (!pointer && !registered)
        return hipSuccess;
    Allocation *allocation;
    RETURN_IF_FAILED(memory_find_to_release(runtime, pointer, registered, &allocation));
    guards_note_free(allocation);
    hipError_t status = runtime_finish(runtime);
    return memory_release(runtime, pointer, registered) ?: status;
}

/* Copies the record, since another thread may free the allocation once the lock is gone. */
static hipError_t describe(const void *pointer, Allocation *description)
{
    RUNTIME_ENTER(runtime);
    const Allocation *allocation = heap_find(&runtime->heap, pointer);
    REQUIRE_VALUE(allocation);
    *description = *allocation;
    return hipSuccess;
}

hipError_t hipMalloc(void **ptr, size_t size)
{
    return allocate(ptr, size, MEMORY_DEVICE, 0);
}

hipError_t hipExtMallocWithFlags(void **ptr, size_t sizeBytes, unsigned int flags)
{
    return allocate(ptr, sizeBytes, flags ? MEMORY_MANAGED : MEMORY_DEVICE, flags);
}

hipError_t hipMalloc3D(hipPitchedPtr *pitchedDevPtr, hipExtent extent)
{
    REQUIRE_VALUE(pitchedDevPtr);
    size_t pitch = align_up(extent.width, PITCH_ALIGNMENT);
    size_t size = 0;
    REQUIRE(pitch >= extent.width && g_size_checked_mul(&size, pitch, extent.height) &&
                g_size_checked_mul(&size, size, extent.depth),
            hipErrorOutOfMemory);
    *pitchedDevPtr = make_hipPitchedPtr(NULL, pitch, extent.width, extent.height);
    return hipMalloc(&pitchedDevPtr->ptr, size);
}

hipError_t hipMallocPitch(void **ptr, size_t *pitch, size_t width, size_t height)
{
    REQUIRE_VALUE(ptr && pitch);
    hipPitchedPtr pitched = {0};
    hipError_t code = hipMalloc3D(&pitched, make_hipExtent(width, height, 1));
    *ptr = pitched.ptr;
    *pitch = pitched.pitch;
    return code;
}

hipError_t hipMemAllocPitch(hipDeviceptr_t *dptr, size_t *pitch, size_t widthInBytes, size_t height,
                            unsigned int elementSizeBytes G_GNUC_UNUSED)
{
    return hipMallocPitch(dptr, pitch, widthInBytes, height);
}

hipError_t hipHostMalloc(void **ptr, size_t size, unsigned int flags)
{
    return allocate(ptr, size, MEMORY_PINNED, flags);
}

hipError_t hipHostAlloc(void **ptr, size_t size, unsigned int flags)
{
    return hipHostMalloc(ptr, size, flags);
}

RUNTIME_ALIAS(hipExtHostAlloc, hipHostMalloc);

hipError_t hipMallocHost(void **ptr, size_t size)
{
    return hipHostMalloc(ptr, size, hipHostMallocDefault);
}

hipError_t hipMemAllocHost(void **ptr, size_t size)
{
    return hipHostMalloc(ptr, size, hipHostMallocDefault);
}

hipError_t hipMallocManaged(void **dev_ptr, size_t size, unsigned int flags)
{
    REQUIRE_VALUE(flags == hipMemAttachGlobal || flags == hipMemAttachHost);
    return allocate(dev_ptr, size, MEMORY_MANAGED, flags);
}

hipError_t hipFree(void *ptr)
{
    return release(ptr, false);
}

hipError_t hipHostFree(void *ptr)
{
    return hipFree(ptr);
}

hipError_t hipFreeHost(void *ptr)
{
    return hipFree(ptr);
}

hipError_t hipHostRegister(void *hostPtr, size_t sizeBytes, unsigned int flags)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(capture_refuse_unless_relaxed(runtime));
    REQUIRE_VALUE(hostPtr && sizeBytes);
    REQUIRE(!heap_find_overlap(&runtime->heap, hostPtr, sizeBytes),
            hipErrorHostMemoryAlreadyRegistered);
    Allocation *allocation = heap_register(&runtime->heap, hostPtr, sizeBytes);
    allocation->flags = flags;
    return bounds_add(runtime, allocation);
}

hipError_t hipHostUnregister(void *hostPtr)
{
    return release(hostPtr, true);
}

hipError_t hipHostGetDevicePointer(void **devPtr, void *hstPtr, unsigned int flags)
{
    RUNTIME_ENTER(runtime);
    Allocation *allocation = heap_find(&runtime->heap, hstPtr);
    REQUIRE_VALUE(devPtr && !flags && allocation && allocation->kind != MEMORY_DEVICE);
    if (!allocation->block && !runtime->device.shares_addresses)
        return runtime_explain(hipErrorNotSupported,
                               "%s cannot address registered host memory; use hipHostMalloc",
                               runtime->device.properties.deviceName);
    heap_expose(&runtime->heap, allocation);
    *devPtr = hstPtr;
    return hipSuccess;
}

hipError_t hipHostGetFlags(unsigned int *flagsPtr, void *hostPtr)
{
    Allocation allocation;
    RETURN_IF_FAILED(describe(hostPtr, &allocation));
    REQUIRE_VALUE(flagsPtr && allocation.kind != MEMORY_DEVICE);
    *flagsPtr = allocation.flags;
    return hipSuccess;
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *pbase, size_t *psize, hipDeviceptr_t dptr)
{
    Allocation allocation;
    RETURN_IF_FAILED(describe(dptr, &allocation));
    if (pbase)
        *pbase = allocation.pointer;
    if (psize)
        *psize = allocation.size;
    return hipSuccess;
}

hipError_t hipMemPtrGetInfo(void *ptr, size_t *size)
{
    return hipMemGetAddressRange(NULL, size, ptr);
}

hipError_t hipMemGetInfo(size_t *free, size_t *total)
{
    RUNTIME_ENTER(runtime);
    if (free)
        *free = heap_available(runtime);
    if (total)
        *total = device_memory_size(&runtime->device);
    return hipSuccess;
}
