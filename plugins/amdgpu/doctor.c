/* What -v and --doctor say about ROCm. */
#include "amdgpu.h"

static void describe_bitcode(const gantry_call *call, const Rocm *rocm, gantry_list *lines)
{
    const gantry_services *core = call->core;
    if (!rocm->bitcode_folder) {
        core->add_format(lines,
                         "missing: device libraries, looked for in %s; install them (Debian: "
                         "rocm-device-libs), or set HIP_DEVICE_LIB_PATH",
                         join(call, ", ", rocm->bitcode_places));
        return;
    }
    gantry_list *known = core->new_list(call), *served = core->new_list(call);
    target_id_list(call, known);
    for (const char *const *arch = core->items(known); *arch; arch++)
        if (file_in(call, rocm->bitcode_folder,
                    core->format(call, "oclc_isa_version_%s.bc", *arch + strlen("gfx"))) ||
            !newest_match(call, rocm->bitcode_folder, "oclc_isa_version_*"))
            core->add(served, *arch);
    core->add_format(lines, "device libraries: %s", rocm->bitcode_folder);
    core->add_format(lines, "archs that they serve: %s", join(call, " ", core->items(served)));
    core->add_format(lines, "code object version: %d", code_object_version(call));
}

/* CMake finds ROCm's root by running -v -print-targets, and then needs the package hip-lang under
 * that root. */
static const char *reported_root(const gantry_call *call, const Rocm *rocm)
{
    bool for_cmake = equal(call->core->value(call, "-print-") ?: "", "targets");
    return for_cmake && mismatches_need(call, "hip-lang")
               ? call->core->plugin_file(call, "amdgpu", "cmake")
               : rocm->hip_root;
}

void doctor_describe(const gantry_call *call, gantry_report report, gantry_list *lines)
{
    const gantry_services *core = call->core;
    const Rocm *rocm = rocm_find(call);
    if (report == GANTRY_REPORT_VERBOSE) {
        if (rocm->hip_root)
            core->add_format(lines, "Found HIP installation: %s, version %s",
                             reported_root(call, rocm), rocm->hip_version_text);
        return;
    }
    if (rocm->hip_root)
        core->add_format(lines, "HIP %s: %s", rocm->hip_version_text, rocm->hip_root);
    else
        core->add_format(lines,
                         "missing: HIP, looked for in %s; install it (Debian: libamdhip64-dev), or "
                         "set ROCM_PATH",
                         join(call, ", ", rocm->hip_places));
    if (rocm->library_folder)
        core->add_format(lines, "runtime: %s/libamdhip64.so", rocm->library_folder);
    else if (rocm->hip_root)
        core->add(lines,
                  "missing: libamdhip64.so; install it (Debian: libamdhip64-dev) to link programs");
    describe_bitcode(call, rocm, lines);
    mismatches_describe(call, lines);

    const char *linker = core->program(call, "lld");
    if (linker)
        core->add_format(lines, "linker: %s", linker);
    const char *const *found = target_id_probe(call);
    core->add_format(lines, "GPUs: %s",
                     *found ? join(call, " ", found)
                            : "none, so name the archs with --offload-arch=");
}
