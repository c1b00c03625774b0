/* What a program may ask about a kernel: its attributes, and how many blocks of it fit at once. */
#include "runtime.h"

#define PREFERRED_BLOCK_SIZE 256

hipError_t hipFuncGetAttributes(struct hipFuncAttributes *attr, const void *func)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(attr);
    Kernel *kernel;
    RETURN_IF_FAILED(module_find_kernel(runtime, func, &kernel));
    Properties device = properties_describe(&runtime->device);
    uint32_t max_threads = MIN(kernel->max_threads, (uint32_t)device.max_threads);
    uint64_t used = spill_static_bytes(kernel);
    *attr = (hipFuncAttributes){
        .maxThreadsPerBlock = (int)max_threads,
        .sharedSizeBytes = used,
        .maxDynamicSharedSizeBytes = (int)(device.shared_bytes - MIN(used, device.shared_bytes)),
        .binaryVersion = device.major * 10,
        .ptxVersion = device.major * 10,
    };
    return hipSuccess;
}

/* Vulkan has nothing to tune, so the next three functions only check their arguments. */
hipError_t hipFuncSetCacheConfig(const void *func, hipFuncCache_t config)
{
    REQUIRE_VALUE((unsigned)config <= hipFuncCachePreferEqual);
    return hipFuncGetAttributes(&(hipFuncAttributes){0}, func);
}

hipError_t hipFuncSetSharedMemConfig(const void *func, hipSharedMemConfig config)
{
    RETURN_IF_FAILED(hipDeviceSetSharedMemConfig(config));
    return hipFuncGetAttributes(&(hipFuncAttributes){0}, func);
}

hipError_t hipFuncSetAttribute(const void *func, hipFuncAttribute attr, int value)
{
    REQUIRE_VALUE(attr <= hipFuncAttributePreferredSharedMemoryCarveout && value >= -1);
    return hipFuncGetAttributes(&(hipFuncAttributes){0}, func);
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *f,
                                                        int blockSize, size_t dynSharedMemPerBlk)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(numBlocks && blockSize > 0);
    Kernel *kernel;
    RETURN_IF_FAILED(module_find_kernel(runtime, f, &kernel));
    Properties device = properties_describe(&runtime->device);
    uint64_t shared = dynSharedMemPerBlk + spill_static_bytes(kernel);
    size_t by_threads = device.max_threads / align_up(blockSize, HIP_WARP_SIZE);
    size_t by_memory = device.shared_bytes / MAX(shared, 1);
    by_threads = MIN(by_threads, (size_t)device.blocks_per_unit);
    *numBlocks = (uint32_t)blockSize > kernel->max_threads ? 0 : (int)MIN(by_threads, by_memory);
    return hipSuccess;
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, const void *f,
                                                                 int blockSize,
                                                                 size_t dynSharedMemPerBlk,
                                                                 unsigned int flags G_GNUC_UNUSED)
{
    return hipOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, f, blockSize,
                                                        dynSharedMemPerBlk);
}

hipError_t hipOccupancyMaxPotentialBlockSize(int *gridSize, int *blockSize, const void *f,
                                             size_t dynSharedMemPerBlk, int blockSizeLimit)
{
    REQUIRE_VALUE(gridSize && blockSize && blockSizeLimit >= 0);
    hipFuncAttributes kernel;
    RETURN_IF_FAILED(hipFuncGetAttributes(&kernel, f));
    int limit = MIN(kernel.maxThreadsPerBlock, blockSizeLimit ? blockSizeLimit : INT_MAX);
    *blockSize = MIN(limit, PREFERRED_BLOCK_SIZE);
    int units;
    RETURN_IF_FAILED(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
    RETURN_IF_FAILED(
        hipOccupancyMaxActiveBlocksPerMultiprocessor(gridSize, f, *blockSize, dynSharedMemPerBlk));
    *gridSize *= units;
    return hipSuccess;
}
