/* --target=spirv64: OpenCL C and IR to Kernel SPIR-V. */
#include "toolchains.h"

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    return spirv_select_tool(call, phase, opencl_toolchain.name, &spirv_kernel_generator);
}

static void translate_args(const gantry_call *call, const char *language, gantry_list *args)
{
    (void)language;
    call->core->add_format(args, "--target=%s", call->triple);
}

const gantry_toolchain opencl_toolchain = {
    .size = sizeof(gantry_toolchain),
    .name = "spirv-opencl",
    .select_tool = select_tool,
    .translate_args = translate_args,
    .lto_mode = spirv_lto_mode,
    .image_phase = spirv_image_phase,
    .find_compiler = spirv_find_compiler,
};
