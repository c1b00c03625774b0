/* The device as HIP describes it. Vulkan does not tell clocks, registers or the number of compute
 * units; programs divide by them and size grids from them, so they get plausible values. */
#include "runtime.h"

#define NOMINAL_KILOHERTZ 1000000
#define NOMINAL_GPU_UNITS 32
/* A CPU runs one block a core. Programs whose blocks wait for each other launch as many as the
 * multiprocessors have threads for, which is four each at the usual 256 threads a block. */
#define CORES_PER_UNIT 4

#define ATTRIBUTE(name, member)                                                                    \
    {hipDeviceAttribute##name, offsetof(hipDeviceProp_t, member),                                  \
     sizeof(((hipDeviceProp_t *)NULL)->member)}

static const struct {
    hipDeviceAttribute_t attribute;
    size_t offset;
    size_t size;
} attributes[] = {
    ATTRIBUTE(AsicRevision, asicRevision),
    ATTRIBUTE(CanMapHostMemory, canMapHostMemory),
    ATTRIBUTE(CanUseHostPointerForRegisteredMem, pageableMemoryAccess),
    ATTRIBUTE(ClockInstructionRate, clockInstructionRate),
    ATTRIBUTE(ClockRate, clockRate),
    ATTRIBUTE(ComputeCapabilityMajor, major),
    ATTRIBUTE(ComputeCapabilityMinor, minor),
    ATTRIBUTE(ComputeMode, computeMode),
    ATTRIBUTE(ConcurrentKernels, concurrentKernels),
    ATTRIBUTE(ConcurrentManagedAccess, concurrentManagedAccess),
    ATTRIBUTE(CooperativeLaunch, cooperativeLaunch),
    ATTRIBUTE(CooperativeMultiDeviceLaunch, cooperativeMultiDeviceLaunch),
    ATTRIBUTE(DirectManagedMemAccessFromHost, directManagedMemAccessFromHost),
    ATTRIBUTE(EccEnabled, ECCEnabled),
    ATTRIBUTE(DeviceOverlap, concurrentKernels),
    ATTRIBUTE(HostNativeAtomicSupported, pageableMemoryAccess),
    ATTRIBUTE(Integrated, integrated),
    ATTRIBUTE(IsLargeBar, isLargeBar),
    ATTRIBUTE(IsMultiGpuBoard, isMultiGpuBoard),
    ATTRIBUTE(KernelExecTimeout, kernelExecTimeoutEnabled),
    ATTRIBUTE(L2CacheSize, l2CacheSize),
    ATTRIBUTE(ManagedMemory, managedMemory),
    ATTRIBUTE(MaxBlockDimX, maxThreadsDim[0]),
    ATTRIBUTE(MaxBlockDimY, maxThreadsDim[1]),
    ATTRIBUTE(MaxBlockDimZ, maxThreadsDim[2]),
    ATTRIBUTE(MaxGridDimX, maxGridSize[0]),
    ATTRIBUTE(MaxGridDimY, maxGridSize[1]),
    ATTRIBUTE(MaxGridDimZ, maxGridSize[2]),
    ATTRIBUTE(MaxPitch, memPitch),
    ATTRIBUTE(MaxRegistersPerBlock, regsPerBlock),
    ATTRIBUTE(MaxRegistersPerMultiprocessor, regsPerBlock),
    ATTRIBUTE(MaxSharedMemoryPerBlock, sharedMemPerBlock),
    ATTRIBUTE(MaxSharedMemoryPerMultiprocessor, maxSharedMemoryPerMultiProcessor),
    ATTRIBUTE(MaxThreadsPerBlock, maxThreadsPerBlock),
    ATTRIBUTE(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor),
    ATTRIBUTE(MemoryBusWidth, memoryBusWidth),
    ATTRIBUTE(MemoryClockRate, memoryClockRate),
    ATTRIBUTE(MultiprocessorCount, multiProcessorCount),
    ATTRIBUTE(PageableMemoryAccess, pageableMemoryAccess),
    ATTRIBUTE(PageableMemoryAccessUsesHostPageTables, pageableMemoryAccessUsesHostPageTables),
    ATTRIBUTE(PciBusId, pciBusID),
    ATTRIBUTE(PciDeviceId, pciDeviceID),
    ATTRIBUTE(PciDomainID, pciDomainID),
    ATTRIBUTE(PhysicalMultiProcessorCount, multiProcessorCount),
    ATTRIBUTE(SharedMemPerBlockOptin, sharedMemPerBlock),
    ATTRIBUTE(SharedMemPerMultiprocessor, maxSharedMemoryPerMultiProcessor),
    ATTRIBUTE(TextureAlignment, textureAlignment),
    ATTRIBUTE(TexturePitchAlignment, texturePitchAlignment),
    ATTRIBUTE(TotalConstantMemory, totalConstMem),
    ATTRIBUTE(TotalGlobalMem, totalGlobalMem),
    ATTRIBUTE(UnifiedAddressing, canMapHostMemory),
    ATTRIBUTE(WarpSize, warpSize),
};

static hipDeviceArch_t describe_arch(const DeviceFeatures *features)
{
    return (hipDeviceArch_t){
        .hasGlobalInt32Atomics = 1,
        .hasGlobalFloatAtomicExch = 1,
        .hasSharedInt32Atomics = 1,
        .hasSharedFloatAtomicExch = 1,
        .hasFloatAtomicAdd = 1,
        .hasGlobalInt64Atomics = features->v12.shaderBufferInt64Atomics,
        .hasSharedInt64Atomics = features->v12.shaderSharedInt64Atomics,
        .hasDoubles = features->core.features.shaderFloat64,
        .hasWarpVote = 1,
        .hasWarpBallot = 1,
        .hasWarpShuffle = 1,
        .hasFunnelShift = 1,
        .hasSyncThreadsExt = 1,
        .has3dGrid = 1,
    };
}

unsigned properties_blocks_per_unit(const Device *device)
{
    return device_is_cpu(device) ? MIN(g_get_num_processors(), CORES_PER_UNIT)
                                 : HIP_MAX_BLOCK_SIZE / HIP_WARP_SIZE;
}

/* Programs divide differences of clock64() by this. Vulkan does not tell the rate of the device's
 * clock, but drivers read the counter of their timestamps for it. */
static int clock_kilohertz(const Device *device)
{
    double rate = 1e6 / device->properties.limits.timestampPeriod;
    return device->features.clock.shaderDeviceClock && rate >= 1 && rate < INT_MAX
               ? (int)rate
               : NOMINAL_KILOHERTZ;
}

hipDeviceProp_t properties_describe(const Device *device)
{
    const VkPhysicalDeviceLimits *limits = &device->properties.limits;
    VkPhysicalDeviceType type = device->properties.deviceType;
    int max_threads = MIN(limits->maxComputeWorkGroupInvocations, HIP_MAX_BLOCK_SIZE);
    hipDeviceProp_t properties = {
        .gcnArchName = "vulkan",
        .totalGlobalMem = device_memory_size(device),
        .totalConstMem = MIN(device_memory_size(device), INT_MAX),
        .sharedMemPerBlock = limits->maxComputeSharedMemorySize,
        .maxSharedMemoryPerMultiProcessor = limits->maxComputeSharedMemorySize,
        .regsPerBlock = 65536,
        .warpSize = (int)warps_size(),
        .maxThreadsPerBlock = max_threads,
        .maxThreadsPerMultiProcessor = max_threads,
        .maxGridSize = {INT_MAX, INT_MAX, INT_MAX},
        .clockRate = clock_kilohertz(device),
        .clockInstructionRate = clock_kilohertz(device),
        .memoryClockRate = NOMINAL_KILOHERTZ,
        .memoryBusWidth = 128,
        .l2CacheSize = 1 << 20,
        /* Programs test for the capability that brought the features they use. */
        .major = 6,
        .multiProcessorCount = type == VK_PHYSICAL_DEVICE_TYPE_CPU
                                   ? MAX((int)g_get_num_processors() / CORES_PER_UNIT, 1)
                                   : NOMINAL_GPU_UNITS,
        .arch = describe_arch(&device->features),
        .integrated = type != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .kernelExecTimeoutEnabled = type != VK_PHYSICAL_DEVICE_TYPE_CPU,
        .memPitch = INT_MAX,
        .textureAlignment = 256,
        .texturePitchAlignment = 256,
        .canMapHostMemory = 1,
        .managedMemory = 1,
        .directManagedMemAccessFromHost = 1,
        .concurrentManagedAccess = device->shares_addresses,
        .pageableMemoryAccess = device->shares_addresses,
        .pageableMemoryAccessUsesHostPageTables = device->shares_addresses,
    };
    g_strlcpy(properties.name, device->properties.deviceName, sizeof properties.name);
    for (int axis = 0; axis < 3; axis++)
        properties.maxThreadsDim[axis] =
            MIN(limits->maxComputeWorkGroupSize[axis], (uint32_t)max_threads);
    return properties;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(prop);
    REQUIRE_DEVICE(deviceId);
    *prop = properties_describe(&runtime->device);
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(pi);
    REQUIRE_DEVICE(deviceId);
    hipDeviceProp_t properties = properties_describe(&runtime->device);
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        if (attributes[i].attribute != attr)
            continue;
        const void *member = (char *)&properties + attributes[i].offset;
        *pi = attributes[i].size == sizeof(int) ? *(const int *)member
                                                : (int)MIN(*(const size_t *)member, INT_MAX);
        return hipSuccess;
    }
    if (attr != hipDeviceAttributeMemoryPoolsSupported && attr != hipDeviceAttributeImageSupport &&
        attr != hipDeviceAttributeCanUseStreamWaitValue)
        return runtime_explain(hipErrorNotSupported, "device attribute %d has no meaning on Vulkan",
                               attr);
    *pi = 0;
    return hipSuccess;
}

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

hipError_t hipChooseDevice(int *device, const hipDeviceProp_t *prop)
{
    REQUIRE_VALUE(prop);
    return hipGetDevice(device);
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

hipError_t hipRuntimeGetVersion(int *runtimeVersion)
{
    REQUIRE_VALUE(runtimeVersion);
    *runtimeVersion = HIP_VERSION;
    return hipSuccess;
}

hipError_t hipDriverGetVersion(int *driverVersion)
{
    return hipRuntimeGetVersion(driverVersion);
}
