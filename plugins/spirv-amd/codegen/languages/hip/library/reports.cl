/* How a checked kernel tells the host what it has found. The generator turns each call of
 * hip.check.NAME into one of hip_check_NAME, with the thread's state first; see sanitize.c. */
#include "library.h"

#include "checks.h"

SPEC_CONSTANT(check_loops, HIP_CONSTANT_CHECK_LOOPS);

global HipChecks *hidden_checks(void) __asm__("vulkan.hidden.checks");
uint kernel_number(void) __asm__("vulkan.hidden.kernel_number");
uint hip_body_local_id(uint axis);
ulong hip_ockl_get_group_id(uint axis);

void hip_check_begin(CHECK_STATE)
{
    uint row = hip_body_local_id(2) * BLOCK_SIZE(1) + hip_body_local_id(1);
    state->thread = row * BLOCK_SIZE(0) + hip_body_local_id(0);
    state->epoch = 1;
}

/* Clearing the whole state at once would leave its unused parts in memory, which is slow. */
void hip_check_start_finding(CHECK_STATE, uint finding)
{
    state->sites[finding] = 0;
    state->details[finding] = 0;
}

void hip_check_address(CHECK_STATE, uint is_valid, uint site, ulong address)
{
    note_finding(state, !is_valid, HIP_FINDING_BAD_ADDRESS, site, address);
}

/* Of all threads that have found the same, the first writes the report. */
void hip_check_report(CHECK_STATE, uint finding)
{
    uint site = state->sites[finding];
    if (!site)
        return;
    uint key = kernel_number() << HIP_KEY_KERNEL_SHIFT | site << HIP_KEY_SITE_SHIFT | finding;
    uint none = 0;
    global HipReport *report = &hidden_checks()->reports[key % HIP_REPORT_SLOTS];
    if (!DEVICE_ATOMIC(compare_exchange_n, &report->key, &none, key, false, __ATOMIC_RELAXED))
        return;
    uint shape = BLOCK_SIZE(1) - 1 << HIP_THREAD_BITS | BLOCK_SIZE(0) - 1;
    report->detail = state->details[finding];
    report->block_x_and_y = hip_ockl_get_group_id(1) << 32 | hip_ockl_get_group_id(0);
    report->block_z_and_thread =
        (ulong)(shape << HIP_THREAD_BITS | state->thread) << 32 | hip_ockl_get_group_id(2);
    uint seal = kernel_number() >> HIP_KEY_KERNEL_BITS << HIP_SEAL_KERNEL_SHIFT |
                dynamic_shared_bytes() << 1 | 1;
    __scoped_atomic_store_n(&report->seal, seal, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}

/* A driver that cuts loops short needs none of this, since its kernels always end. */
void hip_check_report_in_loop(CHECK_STATE, uint finding)
{
    if (!check_loops(0))
        hip_check_report(state, finding);
}
