/* The bodies of the hip_sync calls, which all threads of a block reach together (see lockstep.c).
 * Where a subgroup is a warp they are subgroup operations; elsewhere they pass values through
 * shared memory. All take the same three arguments first, whether or not they need them. */
#include "library.h"

#define SCOPE_WORKGROUP 2
#define SCOPE_SUBGROUP 3
#define ALL_MEMORY 3
#define SHARED_MEMORY 1

uint vulkan_local_index(uint unused) __asm__("vulkan.input.29");
uint vulkan_subgroup_id(uint unused) __asm__("vulkan.input.40");
uint vulkan_subgroup_lane(uint unused) __asm__("vulkan.input.41");
void vulkan_barrier(uint scope, uint memory) __asm__("vulkan.barrier");
uint subgroup_shuffle(uint scope, uint value, uint lane) __asm__("vulkan.op.345.65.vvv.u32");
uint4 subgroup_ballot(uint scope, bool predicate) __asm__("vulkan.op.339.64.vv.u32");

#define SYNC_STATE local uint *exchange, local uint *sums, private uint *turn

static uint block_size(void)
{
    return vulkan_group_size(0) * vulkan_group_size(1) * vulkan_group_size(2);
}

/* Vulkan does not say which threads make up a subgroup, so the subgroups number the threads. */
uint hip_body_local_id(uint axis)
{
    if (!native_warps(0))
        return vulkan_local_id(axis);
    uint index = vulkan_subgroup_id(0) * HIP_WARP_SIZE + vulkan_subgroup_lane(0);
    uint row = index / vulkan_group_size(0);
    return axis == 0   ? index % vulkan_group_size(0)
           : axis == 1 ? row % vulkan_group_size(1)
                       : row / vulkan_group_size(1);
}

static void clear_sums(local uint *row)
{
    uint index = vulkan_local_index(0);
    if (index % HIP_WARP_SIZE == 0)
        row[index / HIP_WARP_SIZE] = 0;
}

void hip_body_begin_sums(SYNC_STATE)
{
    *turn = 0;
    clear_sums(sums);
    clear_sums(sums + HIP_SUM_COLUMNS);
    vulkan_barrier(SCOPE_WORKGROUP, SHARED_MEMORY);
}

/* Three rows take turns, so that one barrier is enough: while this sum is read, and the next is
 * perhaps begun, the row of the one before is cleared. */
static uint sum(local uint *sums, private uint *turn, uint column, uint value)
{
    local uint *slot = sums + *turn * HIP_SUM_COLUMNS + column;
    if (value)
        ATOMIC(fetch_add, __MEMORY_SCOPE_WRKGRP, slot, value);
    vulkan_barrier(SCOPE_WORKGROUP, ALL_MEMORY);
    clear_sums(sums + (*turn ? *turn - 1 : HIP_SUM_ROWS - 1) * HIP_SUM_COLUMNS);
    *turn = *turn == HIP_SUM_ROWS - 1 ? 0 : *turn + 1;
    return *slot;
}

uint hip_body_block_sum(SYNC_STATE, uint value)
{
    return sum(sums, turn, 0, value);
}

uint hip_body_ballot(SYNC_STATE, uint predicate)
{
    if (native_warps(0))
        return subgroup_ballot(SCOPE_SUBGROUP, predicate).x;
    uint index = vulkan_local_index(0);
    return sum(sums, turn, index / HIP_WARP_SIZE, predicate << index % HIP_WARP_SIZE);
}

/* Whether any of the threads that must keep step with this one passes 1. */
uint hip_body_any(SYNC_STATE, uint predicate)
{
    if (native_warps(0))
        return subgroup_ballot(SCOPE_SUBGROUP, predicate).x;
    return sum(sums, turn, 0, predicate);
}

uint hip_body_shuffle(SYNC_STATE, uint value, uint lane)
{
    if (native_warps(0))
        return subgroup_shuffle(SCOPE_SUBGROUP, value, lane);
    uint index = vulkan_local_index(0);
    uint source = index - index % HIP_WARP_SIZE + lane;
    exchange[index] = value;
    vulkan_barrier(SCOPE_WORKGROUP, ALL_MEMORY);
    uint result = exchange[source];
    vulkan_barrier(SCOPE_WORKGROUP, SHARED_MEMORY);
    return source < block_size() ? result : 0;
}

void hip_body_block(SYNC_STATE)
{
    vulkan_barrier(SCOPE_WORKGROUP, ALL_MEMORY);
}

void hip_body_warp(SYNC_STATE)
{
    if (native_warps(0))
        vulkan_barrier(SCOPE_SUBGROUP, ALL_MEMORY);
    else
        vulkan_barrier(SCOPE_WORKGROUP, ALL_MEMORY);
}

/* Old versions of lavapipe give all of a thread's loops one budget of iterations, and once it is
 * spent leave every loop after its first. So a short loop at the kernel's end tells if it was. */
void hip_body_check_loops(void)
{
    if (!check_loops(0))
        return;
    uint wanted = hidden_channel()->canary_trips;
    uint trips = 0;
    while (++trips < *(volatile global uint *)&hidden_channel()->canary_trips)
        ;
    if (trips < wanted)
        hip_raise(HIP_FAULT_LOOP_CUT);
}
