/* Parks warps that must wait, and lets them go on in a later round (see lockstep.c). On a device
 * with no watchdog it also tells the host whether the block is getting anywhere (see polling.c). */
#include "library.h"

SPEC_CONSTANT(watches_waiting, HIP_CONSTANT_WATCH_WAITING);

enum WarpStatus { RUNNING, YIELDING, AT_BARRIER, RELEASED };

/* What the threads tell each other at the end of a round. */
enum RoundFlags { LIVE = 1, POLLING = 2, PROGRESS = 4, UNDECIDED = 8, GIVING_UP = 16 };

static uint park_if_any(SYNC_STATE, bool is_here, enum WarpStatus status, uint wanted, uint site)
{
    if (!hip_body_ballot(PASS_STATE, is_here))
        return wanted;
    state->status = status;
    state->site = site;
    return wanted | HIP_PARKED;
}

/* A released warp goes on only when the walk comes back to where it was parked. If it went on
 * sooner, a lane that waits for a loop's next iteration would run ahead of its warp. */
static uint resume(private HipThreadState *state, uint wanted, uint site)
{
    if (state->status != RELEASED || state->site != site)
        return wanted;
    state->status = RUNNING;
    return wanted & ~HIP_PARKED;
}

/* This and the next return what the thread wants now, which is still `site` if it may pass. */
uint hip_body_yield(SYNC_STATE, uint wanted, uint site)
{
    return park_if_any(PASS_STATE, wanted == site, YIELDING, resume(state, wanted, site), site);
}

static void count_votes(SYNC_STATE)
{
    state->tally = hip_body_barrier_sum(PASS_STATE, state->vote);
    state->vote = 0;
}

uint hip_body_arrive(SYNC_STATE, uint wanted, uint site, uint exit, uint counts, uint vote)
{
    bool is_here = wanted == site;
    wanted = resume(state, wanted, site);
    if (is_here)
        state->vote = vote;
    if (hip_any_in_block(PASS_STATE, !is_here && (wanted & ~HIP_PARKED) != exit))
        return park_if_any(PASS_STATE, is_here, AT_BARRIER, wanted, site);
    if (counts)
        count_votes(PASS_STATE);
    return wanted;
}

uint hip_body_tally(SYNC_STATE)
{
    return state->tally;
}

/* `change` is 1 as a block that polls begins, and -1 as it ends. */
void hip_body_count_block(SYNC_STATE, uint change)
{
    if (!watches_waiting(0) || vulkan_local_index(0))
        return;
    DEVICE_ATOMIC(fetch_add, &hidden_channel()->waiting.running_blocks, change);
    DEVICE_ATOMIC(store_n, &hidden_channel()->waiting.has_progressed, true);
}

/* What an inner loop gets done is no progress while a loop around it only repeats itself. */
void hip_body_note_iteration(SYNC_STATE, uint depth, uint is_repeat)
{
    uint outer_loops = state->repeating_loops & (1u << depth) - 1;
    state->repeating_loops = outer_loops | is_repeat << depth;
    state->is_mid_iteration |= outer_loops != 0;
    state->has_repeated |= !outer_loops & is_repeat;
    state->has_progressed |= !outer_loops & !is_repeat;
}

static uint watchdog_flags(private HipThreadState *state)
{
    bool gives_up =
        !vulkan_local_index(0) && DEVICE_ATOMIC(load_n, &hidden_channel()->waiting.give_up);
    return state->has_progressed * PROGRESS | gives_up * GIVING_UP |
           (state->is_mid_iteration & !state->has_repeated) * UNDECIDED;
}

static void report_to_host(private HipThreadState *state, uint flags)
{
    if (!(flags & (PROGRESS | GIVING_UP)) && (flags & UNDECIDED))
        return;
    state->has_progressed = state->has_repeated = state->is_mid_iteration = false;
    if (vulkan_local_index(0))
        return;
    global HipWaiting *waiting = &hidden_channel()->waiting;
    uint epoch = DEVICE_ATOMIC(load_n, &waiting->epoch);
    if (flags & GIVING_UP) {
        hip_raise(HIP_FAULT_DEADLOCK);
    } else if (flags & PROGRESS) {
        DEVICE_ATOMIC(store_n, &waiting->has_progressed, true);
    } else if (state->reported_epoch != epoch) {
        state->reported_epoch = epoch;
        DEVICE_ATOMIC(fetch_add, &waiting->idle_blocks, 1);
    }
}

/* Each warp has now ended, yielded or reached a barrier. Returns whether another round is due. */
uint hip_body_end_round(SYNC_STATE, uint is_live, uint counts, uint polls)
{
    bool watches = polls && watches_waiting(0);
    uint flags = is_live * LIVE | (state->status == YIELDING) * POLLING;
    flags = hip_or_in_block(PASS_STATE, watches ? flags | watchdog_flags(state) : flags);
    bool all_have_arrived = !(flags & POLLING);
    if (state->status == YIELDING || (state->status == AT_BARRIER && all_have_arrived))
        state->status = RELEASED;
    if (counts && all_have_arrived)
        count_votes(PASS_STATE);
    if (watches && (flags & (POLLING | GIVING_UP)))
        report_to_host(state, flags);
    return (flags & (LIVE | GIVING_UP)) == LIVE;
}
