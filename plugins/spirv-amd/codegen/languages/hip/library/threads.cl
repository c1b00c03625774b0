/* Where a thread stands, and what it does with its warp and its block. */
#include "library.h"

#define FOR_EACH_AXIS(macro) macro(x, 0) macro(y, 1) macro(z, 2)

#define DECLARE_HIDDEN(name, axis)                                                                 \
    uint first_block_##name(void) __asm__("vulkan.hidden.first_block_" #name);                     \
    uint other_blocks_##name(void) __asm__("vulkan.hidden.other_blocks_" #name);
FOR_EACH_AXIS(DECLARE_HIDDEN)
#define ON_AXIS(name, axis) ((axis) == 0 ? name##_x() : (axis) == 1 ? name##_y() : name##_z())

ulong vulkan_read_clock(uint scope) __asm__(OP_READ_CLOCK "u64");
uint vulkan_memory_kind(const void *pointer) __asm__("vulkan.memory_kind");

ulong hip_ockl_get_local_id(uint axis)
{
    return vulkan_local_id(axis);
}

ulong hip_ockl_get_local_size(uint axis)
{
    return BLOCK_SIZE(axis);
}

ulong hip_ockl_get_group_id(uint axis)
{
    return vulkan_group_id(axis) + ON_AXIS(first_block, axis);
}

ulong hip_ockl_get_num_groups(uint axis)
{
    return vulkan_group_count(axis) + ON_AXIS(other_blocks, axis);
}

ulong hip_ockl_get_global_size(uint axis)
{
    return hip_ockl_get_num_groups(axis) * BLOCK_SIZE(axis);
}

ulong hip_ockl_get_global_id(uint axis)
{
    return hip_ockl_get_group_id(axis) * BLOCK_SIZE(axis) + vulkan_local_id(axis);
}

#define DEFINE_IDS(name, axis)                                                                     \
    uint hip_amdgcn_workitem_id_##name(void)                                                       \
    {                                                                                              \
        return vulkan_local_id(axis);                                                              \
    }                                                                                              \
    uint hip_amdgcn_workgroup_id_##name(void)                                                      \
    {                                                                                              \
        return hip_ockl_get_group_id(axis);                                                        \
    }
FOR_EACH_AXIS(DEFINE_IDS)

uint hip_ockl_lane_u32(void)
{
    uint row = vulkan_local_id(2) * BLOCK_SIZE(1) + vulkan_local_id(1);
    return (row * BLOCK_SIZE(0) + vulkan_local_id(0)) % WARP_SIZE;
}

uint hip_amdgcn_wavefrontsize(void)
{
    return WARP_SIZE;
}

uint hip_amdgcn_mbcnt_lo(uint mask, uint addend)
{
    uint lane = hip_ockl_lane_u32();
    return addend + (mask == ~0u ? lane : __builtin_popcount(mask & ((1u << lane) - 1)));
}

uint hip_amdgcn_mbcnt_hi(uint mask, uint addend)
{
    return addend;
}

uint hip_ockl_activelane_u32(void)
{
    return hip_amdgcn_mbcnt_lo(hip_sync_ballot(1), 0);
}

/* HIP's shuffles would quietly give another lane's value to code that expects 64. */
void hip_check_shuffle(int lanes, int width, bool is_mask)
{
    if (lanes >= WARP_SIZE && (is_mask || width > WARP_SIZE))
        hip_raise(HIP_FAULT_WIDE_WARP);
}

uint hip_amdgcn_ballot_i32(bool predicate)
{
    return hip_sync_ballot(predicate);
}

ulong hip_amdgcn_ballot_i64(bool predicate)
{
    return hip_sync_ballot(predicate);
}

/* The comparison is an LLVMIntPredicate. */
ulong hip_amdgcn_icmp_i64_i32(uint left, uint right, uint comparison)
{
    int signed_left = left, signed_right = right;
    bool holds[] = {(left == right),
                    (left != right),
                    (left > right),
                    (left >= right),
                    (left < right),
                    (left <= right),
                    (signed_left > signed_right),
                    (signed_left >= signed_right),
                    (signed_left < signed_right),
                    (signed_left <= signed_right)};
    return hip_sync_ballot(holds[comparison - 32]);
}

bool hip_ockl_wfany_i32(int predicate)
{
    return hip_sync_ballot(predicate != 0) != 0;
}

bool hip_ockl_wfall_i32(int predicate)
{
    return hip_sync_ballot(predicate == 0) == 0;
}

int hip_ockl_wgred_add_i32(int value)
{
    return hip_sync_barrier_sum(value);
}

/* HIP passes these two only 0 and 1. */
int hip_ockl_wgred_or_i32(int predicate)
{
    return hip_sync_barrier_sum(predicate) != 0;
}

int hip_ockl_wgred_and_i32(int predicate)
{
    return hip_sync_barrier_sum(!predicate) == 0;
}

void hip_amdgcn_s_barrier(void)
{
    hip_sync_barrier();
}

void hip_amdgcn_wave_barrier(void)
{
    hip_sync_warp();
}

/* Headers before HIP 5.7 call this for every fence. Later ones use LLVM's instruction. */
void hip_atomic_work_item_fence(uint flags, uint order, uint scope)
{
    if (scope == __OPENCL_MEMORY_SCOPE_WORK_GROUP)
        BLOCK_FENCE();
    else
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/* A wait for the thread's earlier accesses to complete. */
void hip_amdgcn_s_waitcnt(uint counters)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void hip_ockl_atomic_add_noret_f32(float *address, float value)
{
    DEVICE_ATOMIC(fetch_add, address, value);
}

bool hip_amdgcn_is_shared(const private void *pointer)
{
    return vulkan_memory_kind(pointer) == 3;
}

bool hip_amdgcn_is_private(const private void *pointer)
{
    return vulkan_memory_kind(pointer) == 0;
}

ulong hip_readcyclecounter(void)
{
    return vulkan_read_clock(3);
}

ulong hip_amdgcn_s_memtime(void)
{
    return hip_readcyclecounter();
}

ulong hip_amdgcn_s_memrealtime(void)
{
    return hip_readcyclecounter();
}

/* Only a hint to the scheduler. */
void hip_amdgcn_s_sleep(uint duration)
{
}
