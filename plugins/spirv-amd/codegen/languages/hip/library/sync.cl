/* The bodies of the hip_sync calls, which all threads of a block reach together (see lockstep.c).
 * Where a subgroup is a warp they are subgroup operations; elsewhere they pass values through
 * shared memory. Either way each holds a barrier, since hazards.c counts on it to order memory. */
#include "library.h"

#define SCOPE_WORKGROUP 2
#define SCOPE_SUBGROUP 3
#define BITS_IN_WORD 32

SPEC_CONSTANT(native_warps, HIP_CONSTANT_NATIVE_WARPS);
SPEC_CONSTANT(warps_loop_alone, HIP_CONSTANT_WARPS_LOOP_ALONE);
SPEC_CONSTANT(warps_only_fence, HIP_CONSTANT_WARPS_ONLY_FENCE);
SPEC_CONSTANT(check_loops, HIP_CONSTANT_CHECK_LOOPS);

uint vulkan_subgroup_id(uint unused) __asm__(INPUT_SUBGROUP_ID);
uint vulkan_subgroup_lane(uint unused) __asm__(INPUT_SUBGROUP_LANE);
void vulkan_barrier(uint scope, uint memory) __asm__("vulkan.barrier");
uint subgroup_shuffle(uint scope, uint value, uint lane) __asm__(OP_SUBGROUP_SHUFFLE "u32");
uint4 subgroup_ballot(uint scope, bool predicate) __asm__(OP_SUBGROUP_BALLOT "u32");

/* Vulkan does not say which threads make up a subgroup, so the subgroups number the threads. */
uint hip_body_local_id(uint axis)
{
    if (!native_warps(0))
        return vulkan_local_id(axis);
    uint index = vulkan_subgroup_id(0) * WARP_SIZE + vulkan_subgroup_lane(0);
    uint row = index / BLOCK_SIZE(0);
    return axis == 0   ? index % BLOCK_SIZE(0)
           : axis == 1 ? row % BLOCK_SIZE(1)
                       : row / BLOCK_SIZE(1);
}

/* The first of each 32 threads writes one column of the row. */
static void set_sums(local uint *row, uint value)
{
    uint index = vulkan_local_index(0);
    if (index % BITS_IN_WORD == 0)
        row[index / BITS_IN_WORD] = value;
}

void hip_body_begin(SYNC_STATE, uint borrows)
{
    *state = (HipThreadState){.borrows = borrows};
    if (borrows)
        return;
    set_sums(sums, 0);
    set_sums(sums + HIP_SUM_COLUMNS, 0);
    vulkan_barrier(SCOPE_WORKGROUP, BARRIER_WORKGROUP_MEMORY);
}

static local uint *open_sum(SYNC_STATE, uint column)
{
    if (state->borrows) {
        vulkan_barrier(SCOPE_WORKGROUP, BARRIER_WORKGROUP_MEMORY);
        if (vulkan_local_index(0) % BITS_IN_WORD == 0)
            state->saved = sums[vulkan_local_index(0) / BITS_IN_WORD];
        set_sums(sums, 0);
        vulkan_barrier(SCOPE_WORKGROUP, BARRIER_WORKGROUP_MEMORY);
    }
    return sums + state->turn * HIP_SUM_COLUMNS + column;
}

/* Three rows take turns, so that one barrier is enough: while this sum is read, and the next is
 * perhaps begun, the row of the one before is cleared. */
static uint close_sum(SYNC_STATE, local uint *sum)
{
    vulkan_barrier(SCOPE_WORKGROUP, BARRIER_ALL_MEMORY);
    if (state->borrows) {
        uint result = *sum;
        vulkan_barrier(SCOPE_WORKGROUP, BARRIER_WORKGROUP_MEMORY);
        set_sums(sums, state->saved);
        vulkan_barrier(SCOPE_WORKGROUP, BARRIER_WORKGROUP_MEMORY);
        return result;
    }
    set_sums(sums + (state->turn ? state->turn - 1 : HIP_SUM_ROWS - 1) * HIP_SUM_COLUMNS, 0);
    state->turn = state->turn == HIP_SUM_ROWS - 1 ? 0 : state->turn + 1;
    return *sum;
}

static uint or_in_column(SYNC_STATE, uint column, uint bits)
{
    local uint *sum = open_sum(PASS_STATE, column);
    if (bits)
        ATOMIC(fetch_or, __MEMORY_SCOPE_WRKGRP, sum, bits);
    return close_sum(PASS_STATE, sum);
}

uint hip_or_in_block(SYNC_STATE, uint bits)
{
    return or_in_column(PASS_STATE, 0, bits);
}

uint hip_any_in_block(SYNC_STATE, bool predicate)
{
    local uint *sum = open_sum(PASS_STATE, 0);
    if (predicate)
        ATOMIC(store_n, __MEMORY_SCOPE_WRKGRP, sum, 1);
    return close_sum(PASS_STATE, sum);
}

uint hip_body_barrier_sum(SYNC_STATE, uint value)
{
    local uint *sum = open_sum(PASS_STATE, 0);
    if (value)
        ATOMIC(fetch_add, __MEMORY_SCOPE_WRKGRP, sum, value);
    return close_sum(PASS_STATE, sum);
}

static void sync_subgroup(void)
{
    if (warps_only_fence(0))
        BLOCK_FENCE();
    else
        vulkan_barrier(SCOPE_SUBGROUP, BARRIER_ALL_MEMORY);
}

static uint native_ballot(uint predicate)
{
    sync_subgroup();
    return subgroup_ballot(SCOPE_SUBGROUP, predicate).x;
}

uint hip_body_ballot(SYNC_STATE, uint predicate)
{
    if (native_warps(0))
        return native_ballot(predicate);
    uint index = vulkan_local_index(0), bit = index % BITS_IN_WORD;
    uint word = or_in_column(PASS_STATE, index / BITS_IN_WORD, predicate << bit);
    return word >> (bit & -WARP_SIZE) & ~0u >> (BITS_IN_WORD - WARP_SIZE);
}

/* Whether any of the threads that must go round a loop together passes 1. */
uint hip_body_any(SYNC_STATE, uint predicate, uint spans_block)
{
    if (warps_loop_alone(0) && !spans_block)
        return native_ballot(predicate);
    return hip_any_in_block(PASS_STATE, predicate);
}

uint hip_body_shuffle(SYNC_STATE, uint value, uint lane)
{
    if (native_warps(0)) {
        sync_subgroup();
        return subgroup_shuffle(SCOPE_SUBGROUP, value, lane);
    }
    uint index = vulkan_local_index(0);
    uint source = index - index % WARP_SIZE + lane;
    exchange[index] = value;
    vulkan_barrier(SCOPE_WORKGROUP, BARRIER_ALL_MEMORY);
    uint result = exchange[source];
    vulkan_barrier(SCOPE_WORKGROUP, BARRIER_WORKGROUP_MEMORY);
    return source < BLOCK_SIZE(0) * BLOCK_SIZE(1) * BLOCK_SIZE(2) ? result : 0;
}

void hip_body_barrier(SYNC_STATE)
{
    vulkan_barrier(SCOPE_WORKGROUP, BARRIER_ALL_MEMORY);
}

void hip_body_warp(SYNC_STATE)
{
    if (native_warps(0))
        sync_subgroup();
    else
        vulkan_barrier(SCOPE_WORKGROUP, BARRIER_ALL_MEMORY);
}

/* The bodies for a kernel whose syncs only keep the lanes of each row in step. In a block whose
 * rows are one thread, as Kokkos launches for a plain range, they fold away. */
void hip_body_row_begin(SYNC_STATE, uint borrows)
{
    if (BLOCK_SIZE(0) > 1)
        hip_body_begin(PASS_STATE, borrows);
}

uint hip_body_row_any(SYNC_STATE, uint predicate, uint spans_block)
{
    return BLOCK_SIZE(0) > 1 ? hip_body_any(PASS_STATE, predicate, spans_block) : predicate;
}

void hip_body_row_warp(SYNC_STATE)
{
    if (BLOCK_SIZE(0) > 1)
        hip_body_warp(PASS_STATE);
}

/* Old versions of lavapipe give all of a thread's loops one budget of iterations, and once it is
 * spent leave every loop after its first. So a short loop at the kernel's end tells if it was. */
void hip_body_check_loops(SYNC_STATE)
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
