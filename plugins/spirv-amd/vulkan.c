/* --target=spirv-unknown-vulkan1.N-compute: OpenCL C, HLSL and IR to a Vulkan compute module. */
#include "toolchains.h"

#include <unistd.h>

/* Clang's spir64 claims every extension, which would send portable code down paths that Vulkan
 * cannot follow. */
#define EXTENSIONS                                                                                 \
    "-cl-ext=-all,+cl_khr_fp64,+cl_khr_fp16,+cl_khr_byte_addressable_store,"                       \
    "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,"                     \
    "+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"                       \
    "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+cl_khr_subgroups,"                 \
    "+cl_clang_storage_class_specifiers,+__opencl_c_fp64,+__opencl_c_int64,"                       \
    "+__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables,"                \
    "+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst,"                           \
    "+__opencl_c_atomic_scope_device,+__opencl_c_subgroups,"                                       \
    "+__opencl_c_work_group_collective_functions"

/* Devices differ in which modes they let a shader ask for, so the module asks for one only if an
 * option demands it. -cl-denorms-are-zero does not: it merely allows flushing, as Vulkan does by
 * default. */
static gantry_denormals denormal_mode(const gantry_call *call, gantry_float type)
{
    const char *const *for_single = GANTRY_NAMES(
        "-fdenormal-fp-math=", "-fdenormal-fp-math-f32=", "-fgpu-flush-denormals-to-zero",
        "-fno-gpu-flush-denormals-to-zero");
    const gantry_arg *last = call->core->last_arg(
        call, type == GANTRY_FLOAT_SINGLE ? for_single : GANTRY_NAMES("-fdenormal-fp-math="));
    if (!last || strstr(last->value, "dynamic"))
        return GANTRY_DENORMALS_ANY;
    return strncmp(last->value, "ieee", strlen("ieee")) == 0 || strstr(last->name, "-fno-")
               ? GANTRY_DENORMALS_KEEP
               : GANTRY_DENORMALS_FLUSH;
}

static void build(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    gantry_list *command = spirv_generate(call, step);
    core->add_format(command, "--target=%s", call->triple);
    if (strcmp(core->value(call, "-O") ?: "", "0") == 0 || core->value(call, "-cl-opt-disable"))
        core->add(command, "-O0");
    static const char *const modes[] = {[GANTRY_DENORMALS_KEEP] = "preserve",
                                        [GANTRY_DENORMALS_FLUSH] = "flush",
                                        [GANTRY_DENORMALS_ANY] = "any"};
    core->add_format(command, "--denormals=%s,%s",
                     modes[call->toolchain->denormal_mode(call, GANTRY_FLOAT_SINGLE)],
                     modes[call->toolchain->denormal_mode(call, GANTRY_FLOAT_OTHER)]);
    if (core->value(call, "--reflect="))
        core->add_format(command, "--reflect=%s",
                         core->side_output(call, core->value(call, "--reflect=")));
}

static const gantry_tool generator = {sizeof generator, "SPIRV::Generator", build};

static void build_front_end(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    const gantry_file *input = step->inputs[0];
    core->clang->build(call, step);
    if (strcmp(input->language, "hlsl") == 0 && step->last_phase > GANTRY_PHASE_PREPROCESS)
        core->wrap_command(call, core->plugin_file(call, vulkan_toolchain.name,
                                                   "codegen/languages/hlsl/gantry-hlsl"));
}

/* Clang, which gantry-hlsl runs if the source is HLSL. */
static const gantry_tool front_end = {sizeof front_end, "clang", build_front_end};

static bool has_hlsl(const gantry_call *call)
{
    for (const gantry_arg *const *arg = call->args; *arg; arg++) {
        const char *name = (*arg)->name, *value = (*arg)->value;
        if (*name ? strcmp(name, "-x") == 0 && strcmp(value, "hlsl") == 0
                  : strcmp(strrchr(value, '.') ?: "", ".hlsl") == 0)
            return true;
    }
    return false;
}

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    if ((phase == GANTRY_PHASE_PREPROCESS || phase == GANTRY_PHASE_COMPILE) && has_hlsl(call))
        return &front_end;
    return spirv_select_tool(call, phase, vulkan_toolchain.name, &generator);
}

static void add_hlsl_args(const gantry_call *call, gantry_list *args)
{
    const gantry_services *core = call->core;
    const char *prelude = core->plugin_file(call, vulkan_toolchain.name, "codegen/languages/hlsl");
    /* A repair for one clang's fault would spoil the code of a clang that is right. */
    if (access(core->format(call, "%s/gantry-hlsl", prelude), X_OK) != 0)
        core->error(call, "this Gantry was built without HLSL; build it with LLVM 22 and its "
                          "libclang (-Dhlsl=enabled)");
    else
        spirv_require_clang(call, "HLSL", 22, 22);
    core->add_format(args, "--target=%s", call->triple);
    /* Last in the search, so that clang's own hlsl.h is used where there is one. */
    core->add_all(args, GANTRY_NAMES("-idirafter", prelude, "-include",
                                     core->format(call, "%s/repairs.h", prelude)));
    /* The IR's types alone do not tell how a cbuffer is packed. */
    core->add_all(args, GANTRY_NAMES("-Xclang", "-debug-info-kind=unused-types"));
    /* A static variable is the thread's own, so its first use needs no lock. */
    core->add(args, "-fno-threadsafe-statics");
    if (strcmp(core->value(call, "-fmatrix-memory-layout=") ?: "", "row-major") == 0)
        core->add(args, "-D__GANTRY_ROW_MAJOR");
    /* -w would also silence the warnings that repairs.h makes errors. */
    for (const gantry_arg *const *arg = call->args; *arg; arg++) {
        if (strcmp((*arg)->name, "-w") == 0) {
            core->drop_arg(call, *arg);
            core->add(args, "-Wno-everything");
        }
    }
    /* For HLSL, clang's driver turns -E into a compile. */
    if (core->value(call, "-E"))
        core->add_all(args, GANTRY_NAMES("-Xclang", "-E"));
    /* HLSL implies fast math to clang, under which `best = INFINITY` is undefined. */
    if (!core->flag(call, "-ffast-math", "-fno-fast-math", false))
        core->add_all(args, GANTRY_NAMES("-Xclang", "-fno-fast-math"));
    if (core->value(call, "--enable-16bit-types"))
        core->add_all(
            args, GANTRY_NAMES("-Xclang", "-fnative-half-type", "-Xclang", "-fnative-int16-type"));
}

static void translate_args(const gantry_call *call, const char *language, gantry_list *args)
{
    if (strcmp(language, "hlsl") == 0)
        add_hlsl_args(call, args);
    else
        call->core->add_all(args, GANTRY_NAMES("--target=spir64", "-U__IMAGE_SUPPORT__",
                                               "-cl-kernel-arg-info", "-Xclang", EXTENSIONS));
    /* The generator optimises, once it has linked the built-in functions. */
    call->core->add_all(args, GANTRY_NAMES("-Xclang", "-disable-llvm-passes"));
    call->core->add(args, KEEP_BLOCK_NAMES);
}

const gantry_toolchain vulkan_toolchain = {
    .size = sizeof(gantry_toolchain),
    .name = "spirv-vulkan",
    .select_tool = select_tool,
    .denormal_mode = denormal_mode,
    .translate_args = translate_args,
    .lto_mode = spirv_lto_mode,
    .image_phase = spirv_image_phase,
    .find_compiler = spirv_find_compiler,
};
