/* How a launch runs its warps, and the watch on kernels whose threads wait for ever. The generator
 * emits both ways of running a warp, and specialization constants choose; see docs/warps.md. */
#include "runtime.h"

/* The subgroups of lavapipe, which stand in for warps in tests. */
#define TEST_WARP_SIZE 8
#define LONGEST_WATCH_INTERVAL (G_TIME_SPAN_SECOND / 4)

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

static bool needs_watching(const Device *device)
{
    return device_is_cpu(device) && g_strcmp0(g_getenv("GANTRY_VULKAN_WATCHDOG"), "0") != 0;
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
                     .is_watched = needs_watching(device)};
    /* Without maximal reconvergence, threads are sure to meet again only where the whole workgroup
     * takes the same path. */
    plan.loop_alone = is_native && device_reconverges(device);
    /* lavapipe takes a subgroup's barrier for the workgroup's, so warps that pass different numbers
     * of them fall out of step. It needs none, since a subgroup is one vector there. */
    plan.only_fence = plan.loop_alone && device_is_lavapipe(device);
    if (!is_native && (kernel->flags & HIP_KERNEL_SHUFFLES))
        plan.exchange_bytes = align_up(threads, HIP_WARP_SIZE) * sizeof(uint32_t);
    return plan;
}

/* Time counts only while the program waits for the device. Until then, a kernel may be waiting for
 * the program. */
void warps_watch(HipChannel *channel)
{
    static GMutex lock;
    static gint64 last_call, time_without_progress;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    HipWaiting *waiting = &channel->waiting;
    gint64 now = g_get_monotonic_time();
    time_without_progress += MIN(now - last_call, LONGEST_WATCH_INTERVAL);
    last_call = now;
    uint32_t running = g_atomic_int_get(&waiting->running_blocks);
    if (g_atomic_int_exchange(&waiting->has_progressed, false) || !running)
        time_without_progress = 0;
    else if ((uint32_t)g_atomic_int_get(&waiting->idle_blocks) < running)
        return;
    if (time_without_progress >= HIP_DEADLOCK_SECONDS * G_TIME_SPAN_SECOND)
        g_atomic_int_set(&waiting->give_up, true);
    g_atomic_int_set(&waiting->idle_blocks, 0);
    g_atomic_int_inc(&waiting->epoch);
}
