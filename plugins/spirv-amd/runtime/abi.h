/* What the code generator, the device library and the runtime agree on.
 *
 * An image is a Vulkan SPIR-V module whose OpStrings carry a manifest. The module's variables live
 * in one buffer, its data, which begins with a HipDataHeader. Each kernel gets the data's address
 * among its hidden arguments, and reaches the host through the channel that the header names.
 * This file compiles as C and as OpenCL C. */
#pragma once

#include <stdint.h>

#define HIP_WARP_SIZE 32
#define HIP_MAX_BLOCK_SIZE 1024
#define HIP_PUSH_CONSTANT_BYTES 128
/* The range of a uniform buffer that every device allows. */
#define HIP_MAX_ARGUMENT_BYTES 16384

/* The manifest is a GVariant in base64, cut into OpStrings that each begin with the prefix. */
#define HIP_MANIFEST_PREFIX "gantry.hip:"
/* Offset and size of each argument; offsets of the pointers among them; offset of the hidden
 * arguments; bytes of static shared memory; most threads a block; HipKernelFlags. */
#define HIP_MANIFEST_KERNEL "(a(uu)auuuuu)"
/* Size of the data; its first bytes, the rest being zero; offsets of the 64-bit words to which its
 * address is added; offset and size of each variable; the kernels. */
#define HIP_MANIFEST_TYPE "(tayata{s(tt)}a{s" HIP_MANIFEST_KERNEL "})"

enum HipKernelFlags {
    HIP_KERNEL_DYNAMIC_SHARED = 1 << 0,
    HIP_KERNEL_SHUFFLES = 1 << 1,
    HIP_KERNEL_USES_WARPS = 1 << 2,
    HIP_KERNEL_LOADS_POINTERS = 1 << 3,
    HIP_KERNEL_USES_HEAP = 1 << 4,
};

/* Specialization constants, after 0 to 2 for the block's size. */
enum HipConstant {
    HIP_CONSTANT_DYNAMIC_SHARED_BYTES = 8,
    HIP_CONSTANT_SHUFFLE_BYTES,
    HIP_CONSTANT_NATIVE_WARPS,
    HIP_CONSTANT_CHECK_LOOPS,
    HIP_CONSTANT_END,
};

/* A grid beyond the device's limit runs as several dispatches, each told where it stands. */
typedef struct {
    uint64_t data;
    uint32_t first_block[3];
    uint32_t other_blocks[3];
} HipHiddenArguments;

typedef struct {
    uint64_t channel;
    uint64_t heap;
} HipDataHeader;

enum HipFault { HIP_FAULT_NONE, HIP_FAULT_TRAP, HIP_FAULT_ASSERT, HIP_FAULT_LOOP_CUT };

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
