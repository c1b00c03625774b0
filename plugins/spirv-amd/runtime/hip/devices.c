/* HIP's calls that choose the device, ask single facts about it, and change its settings. */
#include "runtime.h"

hipError_t hipGetDeviceCount(int *count)
{
    REQUIRE_VALUE(count);
    *count = 0;
    RUNTIME_ENTER(runtime);
    *count = 1;
    return hipSuccess;
}

hipError_t hipSetDevice(int deviceId)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_DEVICE(deviceId);
    return hipSuccess;
}

hipError_t hipDeviceGet(hipDevice_t *device, int ordinal)
{
    REQUIRE_VALUE(device);
    RETURN_IF_FAILED(hipSetDevice(ordinal));
    *device = ordinal;
    return hipSuccess;
}

hipError_t hipGetDevice(int *deviceId)
{
    return hipDeviceGet(deviceId, 0);
}

hipError_t hipDeviceGetName(char *name, int len, hipDevice_t device)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(name && len > 0);
    REQUIRE_DEVICE(device);
    g_strlcpy(name, runtime->device.properties.deviceName, len);
    return hipSuccess;
}

hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(uuid);
    REQUIRE_DEVICE(device);
    memcpy(uuid->bytes, runtime->device.v11.deviceUUID, sizeof uuid->bytes);
    return hipSuccess;
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device)
{
    REQUIRE_VALUE(bytes);
    REQUIRE_DEVICE(device);
    return hipMemGetInfo(NULL, bytes);
}

hipError_t hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device)
{
    RETURN_IF_FAILED(
        hipDeviceGetAttribute(major, hipDeviceAttributeComputeCapabilityMajor, device));
    return hipDeviceGetAttribute(minor, hipDeviceAttributeComputeCapabilityMinor, device);
}

hipError_t hipDeviceCanAccessPeer(int *canAccessPeer, int deviceId, int peerDeviceId)
{
    REQUIRE_VALUE(canAccessPeer);
    REQUIRE_DEVICE(deviceId | peerDeviceId);
    *canAccessPeer = 0;
    return hipSuccess;
}

/* The one device has no peer, and may not be its own. */
hipError_t hipDeviceEnablePeerAccess(int peerDeviceId G_GNUC_UNUSED,
                                     unsigned int flags G_GNUC_UNUSED)
{
    return runtime_fail(hipErrorInvalidDevice);
}

hipError_t hipDeviceDisablePeerAccess(int peerDeviceId G_GNUC_UNUSED)
{
    return runtime_fail(hipErrorPeerAccessNotEnabled);
}

hipError_t hipDeviceGetLimit(size_t *pValue, enum hipLimit_t limit)
{
    REQUIRE_VALUE(pValue);
    REQUIRE(limit == hipLimitPrintfFifoSize || limit == hipLimitMallocHeapSize,
            hipErrorUnsupportedLimit);
    *pValue = limit == hipLimitPrintfFifoSize ? HIP_CHANNEL_WORDS * sizeof(uint64_t)
                                              : HIP_HEAP_GRANULES * sizeof(HipHeapGranule);
    return hipSuccess;
}

/* The two buffers have fixed sizes, so this only checks that they are large enough. Kernels have
 * no stack, so they need no limit for one. */
hipError_t hipDeviceSetLimit(enum hipLimit_t limit, size_t value)
{
    size_t most = SIZE_MAX;
    if (limit != LIMIT_STACK_SIZE)
        RETURN_IF_FAILED(hipDeviceGetLimit(&most, limit));
    RUNTIME_ENTER(runtime);
    return value <= most
               ? hipSuccess
               : runtime_explain(hipErrorInvalidValue, "limit %d cannot exceed %zu bytes on Vulkan",
                                 limit, most);
}

hipError_t hipSetDeviceFlags(unsigned flags)
{
    RUNTIME_ENTER(runtime);
    runtime->device_flags = flags;
    return hipSuccess;
}

hipError_t hipGetDeviceFlags(unsigned int *flags)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(flags);
    *flags = runtime->device_flags;
    return hipSuccess;
}

hipError_t hipDeviceSetCacheConfig(hipFuncCache_t cacheConfig)
{
    RUNTIME_ENTER(runtime);
    runtime->cache_config = cacheConfig;
    return hipSuccess;
}

hipError_t hipDeviceGetCacheConfig(hipFuncCache_t *cacheConfig)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(cacheConfig);
    *cacheConfig = runtime->cache_config;
    return hipSuccess;
}

hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig config)
{
    REQUIRE_VALUE((unsigned)config <= hipSharedMemBankSizeEightByte);
    return hipSuccess;
}

hipError_t hipDeviceGetSharedMemConfig(hipSharedMemConfig *pConfig)
{
    REQUIRE_VALUE(pConfig);
    *pConfig = hipSharedMemBankSizeFourByte;
    return hipSuccess;
}
