/* What versions.hip needs of hip_runtime_api.h, with the names, layouts and values that it has from
 * HIP 6 on. */
#pragma once

#include <hip/hip_version.h>
#include <string.h>

#define hipGetDeviceProperties hipGetDevicePropertiesR0600
#define hipChooseDevice hipChooseDeviceR0600
#define hipStreamLegacy ((hipStream_t)1)

enum hipError_t { hipSuccess, hipErrorInvalidValue };
enum hipMemoryType {
    hipMemoryTypeUnregistered,
    hipMemoryTypeHost,
    hipMemoryTypeDevice,
    hipMemoryTypeManaged
};
enum hipMemcpyKind { hipMemcpyDeviceToDeviceNoCU = 1024 };
enum hipLimit_t { hipLimitMallocHeapSize = 2 };
enum hipDeviceAttribute_t {
    hipDeviceAttributeVirtualMemoryManagementSupported = 89,
    hipDeviceAttributeWallClockRate = 10017
};
typedef struct ihipStream_t *hipStream_t;

struct hipDeviceProp_t {
    char name[256], uuid[16], luid[12];
    size_t totalGlobalMem, sharedMemPerBlock;
    int regsPerBlock, warpSize;
    size_t memPitch;
    int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], clockRate;
    size_t totalConstMem;
    int major, minor;
    size_t textureAlignment, texturePitchAlignment;
    int deviceOverlap, multiProcessorCount, kernelExecTimeoutEnabled, integrated, canMapHostMemory;
    int computeMode, texture_and_surface_limits[40];
    size_t surfaceAlignment;
    int concurrentKernels, ECCEnabled, pci[3], tccDriver, asyncEngineCount, unifiedAddressing;
    int memoryClockRate, memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize;
    int maxThreadsPerMultiProcessor, priorities_and_caches[3];
    size_t sharedMemPerMultiprocessor;
    int regsPerMultiprocessor, managedMemory, board[2], hostNativeAtomicSupported, precision_ratio;
    int pageableMemoryAccess, concurrentManagedAccess, computePreemptionSupported;
    int canUseHostPointerForRegisteredMem, cooperative_launches[2];
    size_t sharedMemPerBlockOptin;
    int pageableMemoryAccessUsesHostPageTables, directManagedMemAccessFromHost;
    int maxBlocksPerMultiProcessor, accessPolicyMaxWindowSize;
    size_t reservedSharedMemPerBlock;
    int hostRegisterSupported, other_features[12], reserved[95];
    char gcnArchName[256];
    size_t maxSharedMemoryPerMultiProcessor;
    int clockInstructionRate;
    struct {
        unsigned hasGlobalInt32Atomics : 1;
    } arch;
    unsigned *flush_registers[2];
    int unmatched_launches[4], isLargeBar, asicRevision;
};

struct hipPointerAttribute_t {
    hipMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
    int isManaged;
    unsigned allocationFlags;
};

extern "C" {
hipError_t hipGetDeviceProperties(hipDeviceProp_t *, int);
hipError_t hipChooseDevice(int *, const hipDeviceProp_t *);
hipError_t hipDeviceGetAttribute(int *, hipDeviceAttribute_t, int);
hipError_t hipDeviceSetLimit(hipLimit_t, size_t);
hipError_t hipRuntimeGetVersion(int *);
hipError_t hipMalloc(void **, size_t);
hipError_t hipHostMalloc(void **, size_t, unsigned);
hipError_t hipMallocManaged(void **, size_t, unsigned);
hipError_t hipMemcpyAsync(void *, const void *, size_t, hipMemcpyKind, hipStream_t);
hipError_t hipStreamSynchronize(hipStream_t);
hipError_t hipPointerGetAttributes(hipPointerAttribute_t *, const void *);
}
