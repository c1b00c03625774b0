/* How a checked kernel tells the host what it has found. The generator turns each call of
 * hip.check.NAME into one of hip_check_NAME, with the thread's state first; see sanitize.c. */
#include "library.h"

#include "checks.h"

global HipChecks *hidden_checks(void) __asm__("vulkan.hidden.checks");
uint kernel_number(void) __asm__("vulkan.hidden.kernel_number");
uint hip_body_local_id(uint axis);
ulong hip_ockl_get_group_id(uint axis);

void hip_check_begin(CHECK_STATE)
{
    uint row = hip_body_local_id(2) * BLOCK_SIZE(1) + hip_body_local_id(1);
    *state = (HipCheckState){.epoch = 1, .thread = row * BLOCK_SIZE(0) + hip_body_local_id(0)};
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
    uint key = (kernel_number() << 20 ^ site) * HIP_FINDING_COUNT + finding, none = 0;
    global HipReport *report = &hidden_checks()->reports[key % HIP_REPORT_SLOTS];
    if (!DEVICE_ATOMIC(compare_exchange_n, &report->key, &none, key, false, __ATOMIC_RELAXED))
        return;
    report->kernel_number = kernel_number();
    report->finding = finding;
    report->site = site;
    report->dynamic_shared_bytes = dynamic_shared_bytes();
    report->block[0] = hip_ockl_get_group_id(0);
    report->block[1] = hip_ockl_get_group_id(1);
    report->block[2] = hip_ockl_get_group_id(2);
    report->block_width = BLOCK_SIZE(0);
    report->block_height = BLOCK_SIZE(1);
    report->thread = state->thread;
    report->detail = state->details[finding];
    __scoped_atomic_store_n(&report->is_complete, true, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}
