/* What the code generator, the device library and the runtime agree on.
 *
 * An image is a Vulkan SPIR-V module whose OpStrings carry a manifest. The module's variables live
 * in one buffer, its data. Among its hidden arguments a kernel gets that buffer's address, and that
 * of the channel by which it reaches the host.
 * This file compiles as C and as OpenCL C. */
#pragma once

#ifdef __OPENCL_C_VERSION__
typedef uint uint32_t;
typedef ulong uint64_t;
#else
#include <stdint.h>
#endif

#define HIP_WARP_SIZE 32
#define HIP_MAX_BLOCK_SIZE 1024
/* The shared memory that a block may have. A kernel in which that may not fit a device has a copy,
 * named with this suffix, that keeps it in device memory: a slice of this size for each block. */
#define HIP_SHARED_BYTES 65536
#define HIP_SPILLED_SUFFIX ".spilled"
/* The shared words in which a block counts votes. */
#define HIP_SUM_ROWS 3
#define HIP_SUM_COLUMNS (HIP_MAX_BLOCK_SIZE / HIP_WARP_SIZE)
#define HIP_PUSH_CONSTANT_BYTES 128
/* The range of a uniform buffer that every device allows. */
#define HIP_MAX_ARGUMENT_BYTES 16384

/* The manifest is a GVariant in base64, cut into OpStrings that each begin "gantry.hip.VERSION:",
 * or "gantry.hip:" in version 1. The version rises when code needs something of the runtime that an
 * earlier one does not give. Version 2 has the layout of version 1, and more flags, constants and
 * members of the channel. Version 3 adds the sanitizers' hidden arguments, and a module without
 * those still states 2. A runtime reads every version up to its own. */
#define HIP_MANIFEST_PREFIX "gantry.hip"
#define HIP_MANIFEST_VERSION 3
#define HIP_UNCHECKED_MANIFEST_VERSION 2
/* A HipArgument for each argument; offsets of the pointers among them; bytes of all; bytes of
 * static shared memory; most threads a block; HipKernelFlags. */
#define HIP_MANIFEST_KERNEL "(a(uuu)auuuuu)"
/* Offset, size and first value, which is empty when it is zero. */
#define HIP_MANIFEST_VARIABLE "(ttay)"
/* Size of the data; offsets of the 64-bit words to which its address is added; variables; kernels.
 */
#define HIP_MANIFEST_TYPE "(tata{s" HIP_MANIFEST_VARIABLE "}a{s" HIP_MANIFEST_KERNEL "})"

#define HIP_NOT_HIDDEN 0xffffffffu

typedef struct {
    uint32_t offset;
    uint32_t size;
    uint32_t hidden_offset; /* in HipHiddenArguments, or HIP_NOT_HIDDEN */
} HipArgument;

enum HipKernelFlags {
    HIP_KERNEL_DYNAMIC_SHARED = 1 << 0,
    HIP_KERNEL_SHUFFLES = 1 << 1,
    HIP_KERNEL_USES_WARPS = 1 << 2,
    HIP_KERNEL_LOADS_POINTERS = 1 << 3,
    HIP_KERNEL_USES_HEAP = 1 << 4,
    /* It reads blockDim from HIP_CONSTANT_BLOCK_X and on, whatever the workgroup's shape. */
    HIP_KERNEL_TAKES_BLOCK_SHAPE = 1 << 5,
    /* It is such a copy, and its static shared memory is that of the slice. */
    HIP_KERNEL_SPILLED = 1 << 6,
    /* Its compiler flags ask for denormals to be flushed to zero. */
    HIP_KERNEL_FLUSHES_FLOAT = 1 << 16,
    HIP_KERNEL_FLUSHES_HALF_AND_DOUBLE = 1 << 17,
    HIP_KERNEL_PRINTS = 1 << 18,
};

/* Specialization constants, after 0 to 2 for the block's size. */
#define HIP_CONSTANT_DYNAMIC_SHARED_BYTES 3
#define HIP_CONSTANT_SHUFFLE_BYTES 4
#define HIP_CONSTANT_NATIVE_WARPS 5
#define HIP_CONSTANT_CHECK_LOOPS 6
#define HIP_CONSTANT_WARP_SIZE 20
#define HIP_CONSTANT_WARPS_LOOP_ALONE 21
#define HIP_CONSTANT_WATCH_WAITING 22
#define HIP_CONSTANT_BLOCK_X 23
#define HIP_CONSTANT_BLOCK_Y 24
#define HIP_CONSTANT_BLOCK_Z 25
#define HIP_CONSTANT_WARPS_ONLY_FENCE 26
#define HIP_CONSTANT_GUARD_IDLE_LOADS 999 /* the Vulkan flavour's own */

/* A grid beyond the device's limit runs as several dispatches, each told where it stands. */
typedef struct {
    uint64_t data;
    uint64_t channel;
    uint64_t heap;
    uint32_t first_block[3];
    uint32_t other_blocks[3];
    uint64_t spilled; /* the first block's slice of shared memory */
    /* From version 3, for kernels that a sanitizer checks; see checks.h. */
    uint64_t checks;
    uint64_t shadows;
    uint32_t kernel_number;
    uint32_t dynamic_shared_bytes;
} HipHiddenArguments;

enum HipFault {
    HIP_FAULT_NONE,
    HIP_FAULT_TRAP,
    HIP_FAULT_ASSERT,
    HIP_FAULT_LOOP_CUT,
    HIP_FAULT_WIDE_WARP,
    HIP_FAULT_DEADLOCK,
};

#define HIP_DEADLOCK_SECONDS 5

/* The running blocks of kernels that poll memory. A block is idle while its threads only repeat
 * themselves, and says so once in each epoch. The host begins an epoch when all have, and sets
 * `give_up` after HIP_DEADLOCK_SECONDS without progress. */
typedef struct {
    uint32_t running_blocks;
    uint32_t idle_blocks;
    uint32_t epoch;
    uint32_t has_progressed;
    uint32_t give_up;
} HipWaiting;

#define HIP_CHANNEL_WORDS (4u << 20)

/* A printf call appends several records, which its message number ties together. */
typedef struct {
    uint32_t fault;
    uint32_t fault_kernel; /* g_str_hash of its name */
    uint32_t canary_trips;
    uint32_t last_message;
    uint32_t used_words;
    uint32_t overflowed;
    uint64_t words[HIP_CHANNEL_WORDS];
    HipWaiting waiting;
} HipChannel;

enum HipRecordFlags {
    HIP_RECORD_STRING = 1 << 0, /* else 64-bit values */
    HIP_RECORD_LAST = 1 << 1,
    HIP_RECORD_STDERR = 1 << 2,
};

/* Its payload follows, padded to whole words. */
typedef struct {
    uint32_t message;
    uint32_t flags;
    uint64_t bytes;
} HipRecord;

#define HIP_HEAP_GRANULES (4u << 20)
#define HIP_HEAP_CLASSES 23

/* Device-side malloc. A chunk is a header granule and a power of two of granules. */
typedef struct {
    uint32_t size_class;
    uint32_t next_free;
    uint64_t padding;
} HipHeapGranule;

typedef struct {
    /* Low half: the first free chunk's payload, or 0. High half: a count of changes, against ABA.
     */
    uint64_t free_lists[HIP_HEAP_CLASSES];
    uint64_t used_granules;
    HipHeapGranule granules[HIP_HEAP_GRANULES];
} HipHeap;
