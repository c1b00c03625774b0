/* What each thread keeps for the sanitizers. This file compiles as C and as OpenCL C. */
#pragma once

#include "../../../../common/checks.h"

/* A thread notes its first finding of each kind with no branch, and reports it later. */
typedef struct {
    uint64_t details[HIP_FINDING_COUNT];
    uint32_t sites[HIP_FINDING_COUNT]; /* 0 for none. */
    uint32_t epoch;
    uint32_t thread;
} HipCheckState;

/* How a shared access takes part in the search for races. */
enum HipUseFlags {
    HIP_USE_READS = 1 << 0,
    HIP_USE_WRITES = 1 << 1,
    HIP_USE_ATOMIC = 1 << 2,
    HIP_USE_HAS_VALUE = 1 << 3,   /* The hash of what it writes is known. */
    HIP_USE_AMID_FENCES = 1 << 4, /* The kernel has fences, by which warps may take turns. */
    HIP_USE_UNCHECKED = 1 << 5,
};

#ifdef __OPENCL_C_VERSION__
#define CHECK_STATE                                                                                \
  private                                                                                          \
    HipCheckState *state

uint dynamic_shared_bytes(void) __asm__("vulkan.hidden.dynamic_shared_bytes");

static inline void note_finding(CHECK_STATE, bool is_found, enum HipFinding finding, uint site,
                                ulong detail)
{
    bool is_first = is_found & !state->sites[finding];
    state->sites[finding] = is_first ? site : state->sites[finding];
    state->details[finding] = is_first ? detail : state->details[finding];
}
#endif
