/* The device as HIP describes it. Vulkan does not tell clocks, registers or the number of compute
 * units; programs divide by them and size grids from them, so they get plausible values. */
#include "sanitizers.h"

#define NOMINAL_KILOHERTZ 1000000
#define NOMINAL_GPU_UNITS 32
/* A CPU runs one block a core. Programs whose blocks wait for each other launch as many as the
 * multiprocessors have threads for, which is four each at the usual 256 threads a block. */
#define CORES_PER_UNIT 4

/* HIP 6 rearranged hipDeviceProp_t and renamed the calls that take it. The runtime fills in either
 * layout, whichever the headers that it was built with have. */
typedef enum { LAYOUT_HIP_5, LAYOUT_HIP_6, LAYOUT_COUNT } Layout;

static const size_t layout_sizes[LAYOUT_COUNT] = {792, 1472};

#define NONE (-1)
#define ATTRIBUTE(name) hipDeviceAttribute##name
#define ROW(member, attribute, in_hip_5, in_hip_6)                                                 \
    {                                                                                              \
        offsetof(Properties, member), sizeof(((Properties *)NULL)->member), attribute,             \
        {                                                                                          \
            in_hip_5, in_hip_6                                                                     \
        }                                                                                          \
    }

/* Where a program finds each member of Properties: under an attribute, and at an offset in each
 * layout. The rest of a layout is zero. */
static const struct {
    size_t offset;
    size_t size;
    int attribute;
    int offset_in[LAYOUT_COUNT];
} rows[] = {
    ROW(name, NONE, 0, 0),
    ROW(uuid, NONE, NONE, 256),
    ROW(arch_name, NONE, 396, 1160),
    ROW(arch, NONE, 356, 1428),
    ROW(major, ATTRIBUTE(ComputeCapabilityMajor), 328, 360),
    ROW(memory_bytes, ATTRIBUTE(TotalGlobalMem), 256, 288),
    ROW(constant_bytes, ATTRIBUTE(TotalConstantMemory), 320, 352),
    ROW(shared_bytes, ATTRIBUTE(MaxSharedMemoryPerBlock), 264, 296),
    ROW(shared_bytes, ATTRIBUTE(MaxSharedMemoryPerMultiprocessor), 376, 1416),
    ROW(shared_bytes, ATTRIBUTE(SharedMemPerMultiprocessor), NONE, 640),
    ROW(shared_bytes, ATTRIBUTE(SharedMemPerBlockOptin), NONE, 696),
    ROW(max_pitch, ATTRIBUTE(MaxPitch), 712, 312),
    ROW(texture_alignment, ATTRIBUTE(TextureAlignment), 720, 368),
    ROW(texture_alignment, ATTRIBUTE(TexturePitchAlignment), 728, 376),
    ROW(registers, ATTRIBUTE(MaxRegistersPerBlock), 272, 304),
    ROW(registers, ATTRIBUTE(MaxRegistersPerMultiprocessor), NONE, 648),
    ROW(warp_size, ATTRIBUTE(WarpSize), 276, 308),
    ROW(max_threads, ATTRIBUTE(MaxThreadsPerBlock), 280, 320),
    ROW(max_threads, ATTRIBUTE(MaxThreadsPerMultiProcessor), 344, 624),
    ROW(max_block[0], ATTRIBUTE(MaxBlockDimX), 284, 324),
    ROW(max_block[1], ATTRIBUTE(MaxBlockDimY), 288, 328),
    ROW(max_block[2], ATTRIBUTE(MaxBlockDimZ), 292, 332),
    ROW(max_grid, ATTRIBUTE(MaxGridDimX), 296, 336),
    ROW(max_grid, ATTRIBUTE(MaxGridDimY), 300, 340),
    ROW(max_grid, ATTRIBUTE(MaxGridDimZ), 304, 344),
    ROW(units, ATTRIBUTE(MultiprocessorCount), 336, 388),
    ROW(units, ATTRIBUTE(PhysicalMultiProcessorCount), NONE, NONE),
    ROW(blocks_per_unit, ATTRIBUTE(MaxBlocksPerMultiProcessor), NONE, 712),
    ROW(kilohertz, ATTRIBUTE(ClockRate), 308, 348),
    ROW(kilohertz, ATTRIBUTE(ClockInstructionRate), 352, 1424),
    ROW(kilohertz, ATTRIBUTE_WALL_CLOCK_RATE, NONE, NONE),
    ROW(memory_kilohertz, ATTRIBUTE(MemoryClockRate), 312, 608),
    ROW(memory_bus_width, ATTRIBUTE(MemoryBusWidth), 316, 612),
    ROW(cache_bytes, ATTRIBUTE(L2CacheSize), 340, 616),
    ROW(is_integrated, ATTRIBUTE(Integrated), 652, 396),
    ROW(has_watchdog, ATTRIBUTE(KernelExecTimeout), 736, 392),
    ROW(maps_host_memory, ATTRIBUTE(CanMapHostMemory), 388, 400),
    ROW(maps_host_memory, ATTRIBUTE(UnifiedAddressing), NONE, 604),
    ROW(maps_host_memory, ATTRIBUTE(ManagedMemory), 772, 652),
    ROW(maps_host_memory, ATTRIBUTE(DirectManagedMemAccessFromHost), 776, 708),
    ROW(maps_host_memory, ATTRIBUTE_HOST_REGISTER_SUPPORTED, NONE, 728),
    ROW(has_pools, ATTRIBUTE(MemoryPoolsSupported), NONE, 744),
    ROW(shares_addresses, ATTRIBUTE(ConcurrentManagedAccess), 780, 676),
    ROW(reads_pageable, ATTRIBUTE(PageableMemoryAccess), 784, 672),
    ROW(reads_pageable, ATTRIBUTE(PageableMemoryAccessUsesHostPageTables), 788, 704),
    ROW(shares_addresses, ATTRIBUTE(CanUseHostPointerForRegisteredMem), NONE, 684),
    ROW(shares_addresses, ATTRIBUTE(HostNativeAtomicSupported), NONE, 664),
};

static const int zero_attributes[] = {
    ATTRIBUTE(AsicRevision),
    ATTRIBUTE(CanUseStreamWaitValue),
    ATTRIBUTE(ComputeCapabilityMinor),
    ATTRIBUTE(ComputeMode),
    ATTRIBUTE(ConcurrentKernels),
    ATTRIBUTE(CooperativeLaunch),
    ATTRIBUTE(CooperativeMultiDeviceLaunch),
    ATTRIBUTE(DeviceOverlap),
    ATTRIBUTE(EccEnabled),
    ATTRIBUTE(ImageSupport),
    ATTRIBUTE(IsLargeBar),
    ATTRIBUTE(IsMultiGpuBoard),
    ATTRIBUTE(PciBusId),
    ATTRIBUTE(PciDeviceId),
    ATTRIBUTE(PciDomainID),
    ATTRIBUTE_VIRTUAL_MEMORY_SUPPORTED,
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

/* Programs divide differences of clock64() by this. Vulkan does not tell the rate of the device's
 * clock, but drivers read the counter of their timestamps for it. */
static int clock_kilohertz(const Device *device)
{
    double rate = 1e6 / device->properties.limits.timestampPeriod;
    return device->features.clock.shaderDeviceClock && rate >= 1 && rate < INT_MAX
               ? (int)rate
               : NOMINAL_KILOHERTZ;
}

Properties properties_describe(const Device *device)
{
    const VkPhysicalDeviceLimits *limits = &device->properties.limits;
    bool is_cpu = device_is_cpu(device);
    int cores = (int)g_get_num_processors();
    Properties properties = {
        .arch_name = "vulkan",
        .arch = describe_arch(&device->features),
        /* Programs test for the capability that brought the features they use. */
        .major = 6,
        .memory_bytes = device_memory_size(device),
        .constant_bytes = MIN(device_memory_size(device), INT_MAX),
        .shared_bytes = spill_shared_limit(device),
        .max_pitch = INT_MAX,
        .texture_alignment = 256,
        .registers = 65536,
        .warp_size = (int)warps_size(),
        .max_threads = MIN(limits->maxComputeWorkGroupInvocations, HIP_MAX_BLOCK_SIZE),
        .max_grid = INT_MAX,
        .units = is_cpu ? MAX(cores / CORES_PER_UNIT, 1) : NOMINAL_GPU_UNITS,
        .blocks_per_unit = is_cpu ? MIN(cores, CORES_PER_UNIT) : HIP_MAX_BLOCK_SIZE / HIP_WARP_SIZE,
        .kilohertz = clock_kilohertz(device),
        .memory_kilohertz = NOMINAL_KILOHERTZ,
        .memory_bus_width = 128,
        .cache_bytes = 1 << 20,
        .is_integrated = device->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .has_watchdog = !is_cpu,
        .maps_host_memory = true,
        .reads_pageable = device->shares_addresses && !host_has_address_sanitizer(),
        .has_pools = true,
        .shares_addresses = device->shares_addresses,
    };
    g_strlcpy(properties.name, device->properties.deviceName, sizeof properties.name);
    memcpy(properties.uuid.bytes, device->v11.deviceUUID, sizeof properties.uuid.bytes);
    for (int axis = 0; axis < 3; axis++)
        properties.max_block[axis] =
            MIN(limits->maxComputeWorkGroupSize[axis], (uint32_t)properties.max_threads);
    return properties;
}

static hipError_t fill_layout(void *result, int ordinal, Layout layout)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(result);
    REQUIRE_DEVICE(ordinal);
    Properties properties = properties_describe(&runtime->device);
    memset(result, 0, layout_sizes[layout]);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].offset_in[layout] != NONE)
            memcpy((char *)result + rows[i].offset_in[layout], (char *)&properties + rows[i].offset,
                   rows[i].size);
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId)
{
    return fill_layout(prop, deviceId, LAYOUT_HIP_5);
}

hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_t *prop, int deviceId)
{
    return fill_layout(prop, deviceId, LAYOUT_HIP_6);
}

hipError_t hipChooseDevice(int *device, const hipDeviceProp_t *prop)
{
    REQUIRE_VALUE(prop);
    return hipGetDevice(device);
}

RUNTIME_ALIAS(hipGetDevicePropertiesR0000, hipGetDeviceProperties);
RUNTIME_ALIAS(hipChooseDeviceR0000, hipChooseDevice);
RUNTIME_ALIAS(hipChooseDeviceR0600, hipChooseDevice);

hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(pi);
    REQUIRE_DEVICE(deviceId);
    Properties properties = properties_describe(&runtime->device);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i].attribute == NONE || rows[i].attribute != (int)attr)
            continue;
        const void *member = (char *)&properties + rows[i].offset;
        *pi = rows[i].size == sizeof(int) ? *(const int *)member
                                          : (int)MIN(*(const size_t *)member, INT_MAX);
        return hipSuccess;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(zero_attributes); i++) {
        if (zero_attributes[i] == (int)attr) {
            *pi = 0;
            return hipSuccess;
        }
    }
    return runtime_explain(hipErrorNotSupported, "device attribute %d has no meaning on Vulkan",
                           attr);
}
