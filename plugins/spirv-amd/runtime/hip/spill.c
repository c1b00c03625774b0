/* Gives a block HIP_SHARED_BYTES of shared memory on a device that has less. A launch that does not
 * fit runs the generator's spilled copy of the kernel, which keeps that memory in a slice of device
 * memory for each block. Launches never overlap, so one set of slices serves them all. */
#include "runtime.h"

/* A grid of more blocks runs as several dispatches. */
#define SLICE_COUNT 256

static Kernel *find_spilled_copy(const Kernel *kernel)
{
    g_autofree char *name = g_strconcat(kernel->name, HIP_SPILLED_SUFFIX, NULL);
    return g_hash_table_lookup(kernel->module->kernels, name);
}

size_t spill_shared_limit(const Device *device)
{
    return MAX(device->properties.limits.maxComputeSharedMemorySize, HIP_SHARED_BYTES);
}

uint32_t spill_static_bytes(const Kernel *kernel)
{
    return (find_spilled_copy(kernel) ?: kernel)->shared_bytes;
}

hipError_t spill_choose_kernel(const Device *device, Kernel **kernel, dim3 block, size_t *dynamic)
{
    if (pipeline_fits(device, *kernel, block, *dynamic))
        return hipSuccess;
    uint32_t fixed = spill_static_bytes(*kernel);
    if (fixed > HIP_SHARED_BYTES || *dynamic > HIP_SHARED_BYTES - fixed)
        return runtime_explain(hipErrorLaunchOutOfResources,
                               "kernel '%s' needs %u bytes of static and %zu of dynamic shared "
                               "memory, and a block has %d in all",
                               (*kernel)->name, fixed, *dynamic, HIP_SHARED_BYTES);
    *kernel = find_spilled_copy(*kernel) ?: *kernel;
    if (!((*kernel)->flags & HIP_KERNEL_DYNAMIC_SHARED))
        *dynamic = 0;
    return hipSuccess;
}

hipError_t spill_prepare(Runtime *runtime, const uint32_t blocks[3], uint32_t most[3],
                         uint64_t *address)
{
    /* An AMD GPU forgives a read a little outside shared memory, and programs do make such reads.
     * So there is spare room at each end, which also lets the slices be aligned to their size. */
    if (!runtime->spilled)
        RETURN_IF_FAILED(heap_allocate(runtime, (size_t)(SLICE_COUNT + 3) * HIP_SHARED_BYTES,
                                       MEMORY_DEVICE, OWNER_RUNTIME, &runtime->spilled));
    *address = align_up(heap_start_address(runtime->spilled), HIP_SHARED_BYTES) + HIP_SHARED_BYTES;
    launch_limit_blocks((dim3){blocks[0], blocks[1], blocks[2]}, SLICE_COUNT, most);
    return hipSuccess;
}
