/* What the code generator, the device library and the runtime agree on for kernels that a sanitizer
 * checks. This file compiles as C and as OpenCL C. */
#pragma once

#include "abi.h"

/* A site is a checked access or barrier. The first value of this variable of the module is a
 * GVariant that lists them, counted from 1. Each has a HipAccess, a size that is 0 if it varies, an
 * alignment, and the lines that lead to it. If it is known to be in a variable, that variable's
 * description and size follow. */
#define HIP_SITES_VARIABLE "hip.sites"
#define HIP_SITE_TYPE "(uuusst)"
/* The size of dynamic shared memory, which each launch chooses. */
#define HIP_DYNAMIC_SIZE 0xffffffffffffffffu

enum HipAccess {
    HIP_ACCESS_READ,
    HIP_ACCESS_WRITE,
    HIP_ACCESS_ATOMIC_READ,
    HIP_ACCESS_ATOMIC_WRITE,
    HIP_ACCESS_ATOMIC_UPDATE,
    HIP_ACCESS_BARRIER,
};

enum HipFinding {
    HIP_FINDING_BAD_ADDRESS,     /* The detail is the address, or the offset in a variable. */
    HIP_FINDING_RACE,            /* The other access's tag, and above it the offset. */
    HIP_FINDING_UNWRITTEN,       /* The same, with no tag. */
    HIP_FINDING_PARTIAL_BARRIER, /* The mask of the lanes that are missing. */
    HIP_FINDING_COUNT,
};

/* A tag names an access: the thread's index in its block, three flags, and then the site. */
#define HIP_TAG_THREAD_MASK (HIP_MAX_BLOCK_SIZE - 1)
#define HIP_TAG_FIRST_FLAG HIP_MAX_BLOCK_SIZE
#define HIP_TAG_SITE_SHIFT 13

/* Debian 12's lavapipe pays for each store of a branch that no thread takes. So a kernel writes its
 * report as a few whole words. */
typedef struct {
    /* The finding, the site, and the low bits of the kernel's number. A thread claims the slot by
     * changing it from 0. */
    uint32_t key;
    /* A 1, the bytes of dynamic shared memory, and the rest of that number. It is written last. */
    uint32_t seal;
    uint64_t detail;
    uint64_t block_x_and_y;
    /* Above z: the thread's index in the block, and the block's width and height, each less 1. */
    uint64_t block_z_and_thread;
} HipReport;

#define HIP_THREAD_BITS 10
#define HIP_KEY_SITE_SHIFT 2
#define HIP_KEY_KERNEL_SHIFT 21
#define HIP_KEY_KERNEL_BITS (32 - HIP_KEY_KERNEL_SHIFT)
#define HIP_SEAL_KERNEL_SHIFT 19

#define HIP_REPORT_SLOTS 251
#define HIP_SINK_BYTES 65536

/* Allocations begin at multiples of a granule. The map of addresses has a number for each granule:
 * the bytes from its start to the end of its allocation, at most UINT32_MAX, or else 0. */
#define HIP_GRANULE_SHIFT 8
#define HIP_REGION_SHIFT 28
#define HIP_ADDRESS_BITS 48
#define HIP_REGION_GRANULES (1u << (HIP_REGION_SHIFT - HIP_GRANULE_SHIFT))
#define HIP_REGION_COUNT (1u << (HIP_ADDRESS_BITS - HIP_REGION_SHIFT))

typedef struct {
    uint32_t empty_region[HIP_REGION_GRANULES];
    /* The distance from this struct to each region's numbers. So 0 leads to `empty_region`. */
    uint64_t regions[HIP_REGION_COUNT];
    uint64_t sink[HIP_SINK_BYTES / sizeof(uint64_t)]; /* A bad access goes here instead. */
    HipReport reports[HIP_REPORT_SLOTS];
} HipChecks;

/* A block's epoch counts the barriers that it has passed, from 1. A stamp has an access's tag, and
 * above that its epoch. A cell has the stamps of a few bytes of shared memory. */
typedef struct {
    uint64_t write;
    uint64_t reads[2]; /* Of two different warps. */
    uint32_t value;    /* A hash of what was written. */
    uint32_t padding;
} HipCell;

typedef struct {
    uint32_t ended_lanes;
    uint32_t release_epoch, acquire_epoch; /* Of its last fence, and its last atomic read. */
    uint32_t padding;
} HipWarpShadow;

#define HIP_SHADOW_WARPS 128 /* The tests have warps of 8. */
#define HIP_SHADOW_CELLS 65536
/* A dispatch has at most this many blocks, so that each has a shadow of its own. */
#define HIP_SHADOW_BLOCKS 64

typedef struct {
    HipWarpShadow warps[HIP_SHADOW_WARPS];
    HipCell cells[HIP_SHADOW_CELLS + 1]; /* The last takes what lies in no shared variable. */
} HipShadow;
