/* HIP's device library, in OpenCL C. A function named hip_NAME stands in for HIP's __NAME or for
 * LLVM's llvm.NAME (see prepare.c). What threads do together comes down to the five hip_sync calls,
 * which stay opaque through optimisation; lower.c then gives them their bodies from sync.cl. */
#pragma once

#include "../../../runtime/abi.h"

#define TEXT(token) #token
#define SPEC_CONSTANT(name, id)                                                                    \
    uint name(uint default_value) __asm__("vulkan.spec." TEXT(id) "." #name)

SPEC_CONSTANT(native_warps, HIP_CONSTANT_NATIVE_WARPS);
SPEC_CONSTANT(check_loops, HIP_CONSTANT_CHECK_LOOPS);

uint vulkan_group_count(uint axis) __asm__("vulkan.input.24");
uint vulkan_group_size(uint axis) __asm__("vulkan.input.25");
uint vulkan_group_id(uint axis) __asm__("vulkan.input.26");
uint vulkan_local_id(uint axis) __asm__("vulkan.input.27");
global HipChannel *hidden_channel(void) __asm__("vulkan.hidden.channel");

/* A thread that does not take part counts as passing zeroes. */
uint hip_sync_shuffle(uint value, uint lane);
uint hip_sync_ballot(uint predicate);
uint hip_sync_block_sum(uint value);
void hip_sync_warp(void);
void hip_sync_block(void);

/* The hash of the running kernel's name. */
uint hip_kernel_hash(void);
void hip_raise(enum HipFault fault);

#define ATOMIC(operation, scope, ...)                                                              \
    __scoped_atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED, scope)
#define DEVICE_ATOMIC(operation, ...) ATOMIC(operation, __MEMORY_SCOPE_DEVICE, __VA_ARGS__)
