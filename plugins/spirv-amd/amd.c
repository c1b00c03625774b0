/* --offload-arch=amdgcnspirv: SPIR-V that AMD's runtime finishes when it loads it. The runtime also
 * links the device libraries. */
#include "toolchains.h"

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    return spirv_select_tool(call, phase, amd_toolchain.name, &spirv_kernel_generator);
}

static void translate_args(const gantry_call *call, const char *language, gantry_list *args)
{
    spirv_add_hip_args(call, amd_toolchain.name, args);
    call->core->base(call, amd_toolchain.name)->translate_args(call, language, args);
}

static void known_archs(const gantry_call *call, gantry_list *archs)
{
    call->core->add(archs, "amdgcnspirv");
}

static void describe(const gantry_call *call, gantry_report report, gantry_list *lines)
{
    if (report == GANTRY_REPORT_VERBOSE)
        call->core->base(call, amd_toolchain.name)->describe(call, report, lines);
}

const gantry_toolchain amd_toolchain = {
    .size = sizeof(gantry_toolchain),
    .name = "spirv-amd",
    .select_tool = select_tool,
    .translate_args = translate_args,
    .device_libs = spirv_no_device_libs,
    .lto_mode = spirv_lto_mode,
    .image_phase = spirv_image_phase,
    .bundle_id = spirv_bundle_id,
    .parse_arch = spirv_parse_arch,
    .known_archs = known_archs,
    .describe = describe,
};
