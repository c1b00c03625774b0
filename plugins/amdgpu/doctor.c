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
        if (find_in(call, GANTRY_NAMES(rocm->bitcode_folder),
                    core->format(call, "oclc_isa_version_%s.bc", *arch + strlen("gfx"))))
            core->add(served, *arch);
    core->add_format(lines, "device libraries: %s", rocm->bitcode_folder);
    core->add_format(lines, "archs that they serve: %s", join(call, " ", core->items(served)));
    core->add_format(lines, "code object version: %d", code_object_version(call));
}

void doctor_describe(const gantry_call *call, gantry_report report, gantry_list *lines)
{
    const gantry_services *core = call->core;
    const Rocm *rocm = rocm_find(call);
    if (report == GANTRY_REPORT_VERBOSE) {
        if (rocm->hip_root)
            core->add_format(lines, "Found HIP installation: %s, version %s", rocm->hip_root,
                             rocm->hip_version_text);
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

    gantry_list *found = core->new_list(call);
    const char *linker = core->program(call, "lld");
    if (linker)
        core->add_format(lines, "linker: %s", linker);
    bool any = core->probe(call, GANTRY_NAMES(core->program(call, "amdgpu-arch")), found) &&
               *core->items(found);
    core->add_format(lines, "GPUs: %s",
                     any ? join(call, " ", core->items(found))
                         : "none, so name the archs with --offload-arch=");
}
