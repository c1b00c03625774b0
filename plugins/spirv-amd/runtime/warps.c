/* How a launch runs its warps, and the watch on kernels whose threads wait for ever. The generator
 * emits both ways of running a warp, and specialization constants choose; see docs/warps.md. */
#include "runtime.h"

/* The subgroups of lavapipe, which stand in for warps in tests. */
#define TEST_WARP_SIZE 8

uint32_t warps_size(void)
{
    return g_strcmp0(g_getenv("GANTRY_VULKAN_WARP_SIZE"), G_STRINGIFY(TEST_WARP_SIZE)) == 0
               ? TEST_WARP_SIZE
               : HIP_WARP_SIZE;
}

static bool has_subgroups_of(const Device *device, uint32_t size)
{
    return device->v13.minSubgroupSize <= size && size <= device->v13.maxSubgroupSize &&
           (device->v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT);
}

WarpPlan warps_plan(const Device *device, const Kernel *kernel, dim3 block)
{
    uint32_t size = warps_size(), threads = block.x * block.y * block.z;
    /* Vulkan promises full subgroups only if they tile the workgroup's first dimension. A kernel
     * that works out its own thread indices can run any block as a single row. */
    dim3 workgroup = kernel->flags & HIP_KERNEL_TAKES_BLOCK_SHAPE ? (dim3){threads, 1, 1} : block;
    bool is_native = (kernel->flags & HIP_KERNEL_USES_WARPS) && has_subgroups_of(device, size) &&
                     workgroup.x % size == 0 &&
                     workgroup.x <= device->properties.limits.maxComputeWorkGroupSize[0] &&
                     threads / size <= device->v13.maxComputeWorkgroupSubgroups;
    WarpPlan plan = {.size = size,
                     .is_native = is_native,
                     .workgroup = is_native ? workgroup : block,
                     .is_watched = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU};
    /* Without maximal reconvergence, threads are sure to meet again only where the whole workgroup
     * takes the same path. */
    plan.loop_alone = is_native && device_reconverges(device);
    if (!is_native && (kernel->flags & HIP_KERNEL_SHUFFLES))
        plan.exchange_bytes = align_up(threads, HIP_WARP_SIZE) * sizeof(uint32_t);
    return plan;
}

void warps_watch(HipChannel *channel)
{
    static GMutex lock;
    static uint32_t seen_wakeups;
    static gint64 stuck_since;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    HipWaiting *waiting = &channel->waiting;
    gint64 now = g_get_monotonic_time();
    uint32_t wakeups = g_atomic_int_get(&waiting->wakeups);
    if (wakeups != seen_wakeups || g_atomic_int_get(&waiting->busy_blocks) ||
        !g_atomic_int_get(&waiting->idle_blocks))
        stuck_since = 0;
    else if (!stuck_since)
        stuck_since = now;
    else if (now - stuck_since >= HIP_DEADLOCK_SECONDS * G_TIME_SPAN_SECOND)
        g_atomic_int_set(&waiting->give_up, true);
    seen_wakeups = wakeups;
}
