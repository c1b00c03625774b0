// One runtime serves programs that were built with the headers of any version of HIP.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for major in 6 7; do mkdir -p $major/share/hip $major/include/hip && cd $major \
// RUN:   && printf 'HIP_VERSION_MAJOR=%%s\nHIP_VERSION_MINOR=2\nHIP_VERSION_PATCH=9\n' $major > share/hip/version \
// RUN:   && (sed 's/^/#define /; s/=/ /' share/hip/version && echo "#define HIP_VERSION ${major}0200009") > include/hip/hip_version.h \
// RUN:   && cp %S/Inputs/hip6.h include/hip/hip_runtime_api.h && cd .. || exit 1; done
//
// RUN: %hip %s -o installed && %lavapipe ./installed > installed.txt
// RUN: %hip --rocm-path=6 -DMAJOR=6 %s -o six && %lavapipe ./six | diff installed.txt -
//
// The link need not be told the version, and one program may hold objects of two versions.
// RUN: %hip --rocm-path=7 -DMAJOR=7 -c %s -o seven.o && %hip -DONLY_POINTERS -c %s -o pointers.o
// RUN: %hip seven.o pointers.o -o mixed && %lavapipe ./mixed | diff installed.txt -
//
// An object from another compiler has the version of the others, or else that of the link.
// RUN: clang++ -x c++ -I6/include -DMAJOR=6 -c %s -o plain.o
// RUN: %hip --rocm-path=6 plain.o -o linked && %lavapipe ./linked | diff installed.txt -
// RUN: clang++ -x c++ -I6/include -DONLY_POINTERS -fPIC -c %s -o part.o && %hip --rocm-path=6 -shared part.o -o part.so
// RUN: %lavapipe env LD_PRELOAD=./part.so ./installed | diff installed.txt -
// RUN: touch empty.hip && %hip --rocm-path=6 -c empty.hip
// RUN: %hip plain.o empty.o -lamdhip64 -o beside && %lavapipe ./beside | diff installed.txt -
//
// Recording the version does not stop the host's headers from being precompiled.
// RUN: echo '#include <hip/hip_runtime_api.h>' > edited.hip
// RUN: for name in a b c; do echo "int $name;" >> edited.hip && env GANTRY_CACHE_DIR=%t/cache \
// RUN:   %hip --rocm-path=6 -c edited.hip --explain 2> log || exit 1; done
// RUN: grep 'host.*reused a preamble' log
#include <hip/hip_runtime_api.h>

#include <assert.h>
#include <stdio.h>

#ifdef MAJOR
static_assert(HIP_VERSION_MAJOR == MAJOR, "these are not the chosen ROCm's headers");
#endif

static int type_of(const void *pointer)
{
    hipPointerAttribute_t attributes;
    int type = -1;
    if (hipPointerGetAttributes(&attributes, pointer) == hipSuccess)
        memcpy(&type, &attributes, sizeof type);
    return type;
}

__attribute__((constructor)) static void test_pointers()
{
    void *device, *pinned, *managed;
    assert(!hipMalloc(&device, 4) && !hipHostMalloc(&pinned, 4, 0) && !hipMallocManaged(&managed, 4, 1));
    assert(type_of(device) == hipMemoryTypeDevice && type_of(pinned) == hipMemoryTypeHost);
#if HIP_VERSION >= 50300000
    assert(type_of(managed) == hipMemoryTypeManaged);
#else
    assert(type_of(managed) == hipMemoryTypeHost);
#endif
#if HIP_VERSION_MAJOR >= 6
    assert(type_of(&device) == hipMemoryTypeUnregistered);
#else
    assert(type_of(&device) == -1);
#endif
}

#ifndef ONLY_POINTERS
#define SHOW(member) printf(#member " %zu\n", (size_t)p.member)

static void test_additions(const hipDeviceProp_t &p)
{
#if HIP_VERSION >= 60200000
    assert(p.sharedMemPerMultiprocessor == p.sharedMemPerBlock && p.sharedMemPerBlockOptin == p.sharedMemPerBlock);
    assert(p.regsPerMultiprocessor == p.regsPerBlock && p.maxBlocksPerMultiProcessor > 0);
    assert(p.unifiedAddressing == 1 && p.hostRegisterSupported == 1);
    assert(p.hostNativeAtomicSupported == 1 && p.canUseHostPointerForRegisteredMem == 1);
    int value;
    assert(!hipDeviceGetAttribute(&value, hipDeviceAttributeWallClockRate, 0) && value > 0);
    assert(!hipDeviceGetAttribute(&value, hipDeviceAttributeVirtualMemoryManagementSupported, 0) && !value);
    assert(!hipDeviceSetLimit(hipLimitMallocHeapSize, 8 << 20));
    assert(hipDeviceSetLimit(hipLimitMallocHeapSize, 1 << 30) == hipErrorInvalidValue);

    int *pair;
    assert(!hipMallocManaged((void **)&pair, 2 * sizeof *pair, 1));
    pair[0] = 7;
    assert(!hipMemcpyAsync(pair + 1, pair, sizeof *pair, hipMemcpyDeviceToDeviceNoCU, hipStreamLegacy));
    assert(!hipStreamSynchronize(hipStreamLegacy) && pair[1] == 7);
#endif
}

int main()
{
    hipDeviceProp_t pair[2], &p = pair[0];
    memset(pair, 0x55, sizeof pair);
    assert(!hipGetDeviceProperties(&p, 0) && p.asicRevision == 0 && pair[1].name[0] == 0x55);
    assert(!strcmp(p.gcnArchName, "vulkan") && p.warpSize == 32 && p.maxThreadsPerBlock == 1024);
    puts(p.name);
    SHOW(totalGlobalMem), SHOW(sharedMemPerBlock), SHOW(regsPerBlock), SHOW(memPitch);
    SHOW(maxThreadsDim[0]), SHOW(maxThreadsDim[1]), SHOW(maxThreadsDim[2]), SHOW(maxGridSize[0]);
    SHOW(maxGridSize[1]), SHOW(maxGridSize[2]), SHOW(clockRate), SHOW(totalConstMem), SHOW(major);
    SHOW(minor), SHOW(textureAlignment), SHOW(texturePitchAlignment), SHOW(multiProcessorCount);
    SHOW(kernelExecTimeoutEnabled), SHOW(integrated), SHOW(canMapHostMemory), SHOW(memoryClockRate);
    SHOW(memoryBusWidth), SHOW(l2CacheSize), SHOW(maxThreadsPerMultiProcessor), SHOW(managedMemory);
    SHOW(pageableMemoryAccess), SHOW(concurrentManagedAccess), SHOW(directManagedMemAccessFromHost);
    SHOW(pageableMemoryAccessUsesHostPageTables), SHOW(maxSharedMemoryPerMultiProcessor);
    SHOW(clockInstructionRate), SHOW(arch.hasGlobalInt32Atomics);

    int device = -1, version;
    assert(!hipChooseDevice(&device, &p) && device == 0);
    assert(!hipRuntimeGetVersion(&version) && version == HIP_VERSION);
    test_additions(p);
}
#endif
