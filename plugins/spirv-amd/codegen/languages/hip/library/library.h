/* HIP's device library, in OpenCL C. A function named hip_NAME stands in for HIP's __NAME or for
 * LLVM's llvm.NAME (see prepare.c). What threads do together comes down to the five hip_sync calls,
 * which stay opaque through optimisation; syncs.c then gives them their bodies from sync.cl. */
#pragma once

#include "../../../vulkan/primitives.h"
#include "state.h"

#define TEXT(token) #token
#define SPEC_CONSTANT(name, id)                                                                    \
    uint name(uint default_value) __asm__("vulkan.spec." TEXT(id) "." #name)

SPEC_CONSTANT(warp_size, HIP_CONSTANT_WARP_SIZE);
SPEC_CONSTANT(block_size_x, HIP_CONSTANT_BLOCK_X);
SPEC_CONSTANT(block_size_y, HIP_CONSTANT_BLOCK_Y);
SPEC_CONSTANT(block_size_z, HIP_CONSTANT_BLOCK_Z);

/* It differs from HIP_WARP_SIZE only in tests. */
#define WARP_SIZE warp_size(HIP_WARP_SIZE)
/* The block's, which may not have the workgroup's shape. */
#define BLOCK_SIZE(axis)                                                                           \
    ((axis) == 0 ? block_size_x(1) : (axis) == 1 ? block_size_y(1) : block_size_z(1))

uint vulkan_group_count(uint axis) __asm__(INPUT_NUM_WORKGROUPS);
uint vulkan_group_id(uint axis) __asm__(INPUT_WORKGROUP_ID);
uint vulkan_local_id(uint axis) __asm__(INPUT_LOCAL_ID);
uint vulkan_local_index(uint unused) __asm__(INPUT_LOCAL_INDEX);
global HipChannel *hidden_channel(void) __asm__("vulkan.hidden.channel");

uint hip_ockl_lane_u32(void);

/* A thread that does not take part counts as passing zeroes. */
uint hip_sync_shuffle(uint value, uint lane);
uint hip_sync_ballot(uint predicate);
uint hip_sync_barrier_sum(uint value);
void hip_sync_warp(void);
void hip_sync_barrier(void);

/* Every body takes these first, whether or not it needs them. */
#define SYNC_STATE local uint *exchange, local uint *sums, private HipThreadState *state
#define PASS_STATE exchange, sums, state

uint hip_body_ballot(SYNC_STATE, uint predicate);
uint hip_body_barrier_sum(SYNC_STATE, uint value);
uint hip_any_in_block(SYNC_STATE, bool predicate);
uint hip_or_in_block(SYNC_STATE, uint bits);

/* The hash of the running kernel's name. */
uint hip_kernel_hash(void);
void hip_raise(enum HipFault fault);

/* A fence for the block. Clang can give only the single-thread scope on this library's target, and
 * the generator widens that scope to the workgroup. */
#define BLOCK_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#define ATOMIC(operation, scope, ...)                                                              \
    __scoped_atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED, scope)
#define DEVICE_ATOMIC(operation, ...) ATOMIC(operation, __MEMORY_SCOPE_DEVICE, __VA_ARGS__)
