/* The thread sanitizer's work in a kernel. Each block has a shadow in device memory, with the last
 * write and reads of each cell of its shared memory. Two accesses race if different warps make them
 * in one epoch, and one writes. The order in which the device happens to run them plays no part.
 *
 * Warps update the shadow with no lock. If two do so at once, a race may be missed, but since a
 * stamp is one word, none is made up. */
#include "library.h"

#include "checks.h"

#define SCOPE_WORKGROUP 2
#define ALL_MEMORY 3
#define BITS_IN_WORD 32

enum TagFlags {
    TAG_ATOMIC = HIP_TAG_FIRST_FLAG,
    TAG_HAS_VALUE = TAG_ATOMIC << 1,
    TAG_AGREED = TAG_ATOMIC << 2, /* Several warps have written this same value. */
};

/* The stamp of a write that races with nothing. */
#define LONG_AGO 1ul

global HipShadow *hidden_shadows(void) __asm__("vulkan.hidden.shadows");
void vulkan_barrier(uint scope, uint memory) __asm__("vulkan.barrier");

static global HipShadow *shadow(void)
{
    uint row = vulkan_group_id(2) * vulkan_group_count(1) + vulkan_group_id(1);
    return hidden_shadows() + (row * vulkan_group_count(0) + vulkan_group_id(0));
}

static uint block_threads(void)
{
    return BLOCK_SIZE(0) * BLOCK_SIZE(1) * BLOCK_SIZE(2);
}

static global HipWarpShadow *warp_of(uint tag)
{
    return &shadow()->warps[(tag & HIP_TAG_THREAD_MASK) / WARP_SIZE];
}

void hip_check_clear(CHECK_STATE, uint cell_count)
{
    if (state->thread % WARP_SIZE == 0)
        *warp_of(state->thread) = (HipWarpShadow){0};
    cell_count = cell_count < HIP_SHADOW_CELLS ? cell_count : HIP_SHADOW_CELLS;
#pragma nounroll
    for (uint i = state->thread; i < cell_count; i += block_threads()) {
        global HipCell *cell = &shadow()->cells[i];
        cell->write = cell->reads[0] = cell->reads[1] = 0;
    }
    vulkan_barrier(SCOPE_WORKGROUP, ALL_MEMORY);
}

static bool is_now(CHECK_STATE, ulong stamp)
{
    return (uint)(stamp >> 32) == state->epoch;
}

static bool is_concurrent(CHECK_STATE, ulong stamp)
{
    return is_now(state, stamp) &
           ((((uint)stamp ^ state->thread) & HIP_TAG_THREAD_MASK) >= WARP_SIZE);
}

/* Warps may also keep order by a lock or a flag. They are trusted to do so if, in this epoch, one
 * has passed a fence and the other has looked for another thread's write. */
static bool take_turns(CHECK_STATE, uint other_tag)
{
    global HipWarpShadow *own = warp_of(state->thread), *other = warp_of(other_tag);
    uint now = state->epoch;
    return (other->release_epoch == now & own->acquire_epoch == now) |
           (own->release_epoch == now & other->acquire_epoch == now);
}

/* Returns the tag of a write that races with this read, or 0. */
static uint record_read(CHECK_STATE, global HipCell *cell, ulong write, ulong stamp, uint use)
{
    uint harmless = TAG_AGREED | (use & HIP_USE_ATOMIC ? TAG_ATOMIC : 0);
    if (!(use & HIP_USE_ATOMIC))
        cell->reads[is_concurrent(state, cell->reads[0])] = stamp;
    return is_concurrent(state, write) & !((uint)write & harmless) ? (uint)write : 0;
}

/* Returns the tag of an access that races with this write, or 0. */
static uint record_write(CHECK_STATE, global HipCell *cell, ulong write, ulong stamp, uint use,
                         uint value)
{
    ulong first = cell->reads[0], second = cell->reads[1];
    uint other = is_concurrent(state, first)    ? (uint)first
                 : is_concurrent(state, second) ? (uint)second
                                                : 0;
    if (use & HIP_USE_ATOMIC) {
        /* A plain write stays, since it races with the atomics of other warps. */
        bool is_plain = is_now(state, write) & !((uint)write & TAG_ATOMIC);
        cell->write = is_plain ? write : stamp;
        return is_plain & is_concurrent(state, write) ? (uint)write : other;
    }
    bool agrees = false;
    if (use & HIP_USE_HAS_VALUE) {
        bool is_shared =
            is_concurrent(state, write) | (is_now(state, write) & ((uint)write & TAG_AGREED) != 0);
        agrees = is_shared & ((uint)write & TAG_HAS_VALUE) != 0 & cell->value == value;
        cell->value = value;
    }
    cell->write = agrees ? write | TAG_AGREED : stamp;
    return agrees ? 0 : is_concurrent(state, write) ? (uint)write : other;
}

/* Returns whether the cell had been written. */
static inline __attribute__((always_inline)) bool visit(CHECK_STATE, uint site, uint offset,
                                                        uint index, uint use, uint value)
{
    bool is_shared = index < HIP_SHADOW_CELLS;
    global HipCell *cell = &shadow()->cells[is_shared ? index : HIP_SHADOW_CELLS];
    if (use & HIP_USE_UNCHECKED) {
        cell->write = LONG_AGO;
        return true;
    }
    uint tag = site << HIP_TAG_SITE_SHIFT | state->thread |
               (use & HIP_USE_ATOMIC ? TAG_ATOMIC : 0) |
               (use & HIP_USE_HAS_VALUE ? TAG_HAS_VALUE : 0);
    ulong stamp = (ulong)state->epoch << 32 | tag, write = cell->write;
    uint other = use & HIP_USE_WRITES ? record_write(state, cell, write, stamp, use, value)
                                      : record_read(state, cell, write, stamp, use);
    bool races = is_shared & other != 0;
    if ((use & HIP_USE_AMID_FENCES) && races)
        races = !take_turns(state, other);
    note_finding(state, races, HIP_FINDING_RACE, site, (ulong)offset << 32 | other);
    return !is_shared | write != 0;
}

static void note_unwritten(CHECK_STATE, bool is_written, uint site, uint offset, uint use)
{
    if (use & HIP_USE_READS)
        note_finding(state, !is_written, HIP_FINDING_UNWRITTEN, site, (ulong)offset << 32);
}

void hip_check_cell(CHECK_STATE, uint site, uint offset, uint index, uint use, uint value)
{
    note_unwritten(state, visit(state, site, offset, index, use, value), site, offset, use);
}

/* A struct may be copied with its padding, so one written cell is enough. */
void hip_check_cells(CHECK_STATE, uint site, uint offset, uint index, uint use, uint value,
                     uint count)
{
    bool is_written = !count | index >= HIP_SHADOW_CELLS;
#pragma nounroll
    for (uint i = 0; i < count & index < HIP_SHADOW_CELLS; i++, index++)
        is_written |= visit(state, site, offset, index, use, value);
    note_unwritten(state, is_written, site, offset, use);
}

void hip_check_release(CHECK_STATE)
{
    warp_of(state->thread)->release_epoch = state->epoch;
}

void hip_check_acquire(CHECK_STATE)
{
    warp_of(state->thread)->acquire_epoch = state->epoch;
}

void hip_check_end_lane(CHECK_STATE, uint is_ending)
{
    if (is_ending)
        DEVICE_ATOMIC(fetch_or, &warp_of(state->thread)->ended_lanes,
                      1u << state->thread % WARP_SIZE);
}

/* `present` has the lanes of the warp that have come to the barrier. */
void hip_check_barrier(CHECK_STATE, uint site, uint present)
{
    uint rest = block_threads() - (state->thread - state->thread % WARP_SIZE);
    uint missing = ~0u >> (BITS_IN_WORD - (rest < WARP_SIZE ? rest : WARP_SIZE)) & ~present;
    if (missing) {
        missing &= ~DEVICE_ATOMIC(load_n, &warp_of(state->thread)->ended_lanes);
        note_finding(state, missing != 0, HIP_FINDING_PARTIAL_BARRIER, site, missing);
    }
    state->epoch++;
}
