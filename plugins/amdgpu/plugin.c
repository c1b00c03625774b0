/* The toolchain for AMD GPUs. Clang's own defaults for the triple (PIC, hidden visibility, DWARF
 * version and so on) apply, since each compile goes through clang's driver. */
#include "amdgpu.h"

#include <stdlib.h>

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    if (phase == GANTRY_PHASE_LINK)
        return call->model == GANTRY_MODEL_DIRECT ? &amdgpu_direct_linker : &amdgpu_linker;
    if (phase == GANTRY_PHASE_PACK)
        return &amdgpu_packer;
    return phase == GANTRY_PHASE_ARCHIVE ? NULL : call->core->clang;
}

static void add_hip_args(const gantry_call *call, int wavefront_size, gantry_list *args)
{
    const gantry_services *core = call->core;
    const Rocm *rocm = rocm_find(call);
    /* An arch on the command line says more than the variable does. */
    if (!has_arg(call, "--offload-arch="))
        rocm_check_platform(call);
    if (rocm->hip_root)
        rocm_add_include_args(call, args);
    else if (!has_arg(call, "-nogpuinc"))
        core->error(call,
                    "cannot find HIP in %s; install it (Debian: libamdhip64-dev), give its root "
                    "with --rocm-path=, or pass -nogpuinc",
                    join(call, ", ", rocm->hip_places));
    mismatches_add_args(call, wavefront_size, args);
}

/* Given -fno-gpu-sanitize, clang drops all other options from a device's compile. */
static void drop_unwanted_sanitizers(const gantry_call *call)
{
    if (call->core->flag(call, "-fgpu-sanitize", "-fno-gpu-sanitize", true))
        return;
    FOR_EACH_NAMED (arg, call, "-fsanitize=", "-fno-gpu-sanitize")
        call->core->drop_arg(call, arg);
}

static void translate_args(const gantry_call *call, const char *language, gantry_list *args)
{
    (void)language;
    const gantry_services *core = call->core;
    if (call->model == GANTRY_MODEL_DIRECT) {
        core->add_format(args, "--target=%s", call->triple);
        if (*call->arch)
            core->add_format(args, "-mcpu=%s", call->arch);
    } else {
        core->add_format(args, "--offload-arch=%s", call->arch);
        drop_unwanted_sanitizers(call);
    }
    if (code_object_needs_option(call))
        core->add_format(args, "-mcode-object-version=%d", code_object_version(call));
    if (call->model == GANTRY_MODEL_HIP)
        add_hip_args(call, target_has_wave64(call) ? 64 : 32, args);
}

static void host_args(const gantry_call *call, gantry_list *args)
{
    if (call->model != GANTRY_MODEL_HIP)
        return;
    add_hip_args(call, 64, args);
    /* Otherwise clang warns about the sanitizers of a device that this compile does not have. */
    call->core->add(args, "-fno-gpu-sanitize");
}

static bool user_gives_runtime(const gantry_call *call)
{
    gantry_list *folders = call->core->new_list(call);
    add_parts(call, getenv("LIBRARY_PATH") ?: "", ":", folders);
    FOR_EACH_NAMED (arg, call, "-L")
        call->core->add(folders, arg->value);
    return find_in(call, call->core->items(folders), "libamdhip64.so");
}

static void link_args(const gantry_call *call, gantry_list *args)
{
    const gantry_services *core = call->core;
    if (call->model != GANTRY_MODEL_HIP || has_arg(call, "-no-hip-rt"))
        return;
    const Rocm *rocm = rocm_find(call);
    const char *folder = rocm->library_folder;
    if (folder)
        core->add_format(args, "-L%s", folder);
    /* The linker would take the runtime of any other ROCm that the system has. */
    else if (rocm->hip_root && !call->only_prints && !user_gives_runtime(call))
        core->error(call,
                    "HIP %s in %s has no libamdhip64.so; install its runtime, give the folder of "
                    "that with -L, or pass -no-hip-rt",
                    rocm->hip_version_text, rocm->hip_root);
    /* The dynamic loader would not find a runtime outside /usr/lib without a run path. */
    if (folder && core->flag(call, "-frtlib-add-rpath", "-fno-rtlib-add-rpath",
                             !starts_with(folder, "/usr/lib")))
        core->add_all(args, GANTRY_NAMES("-Xlinker", "-rpath", "-Xlinker", folder));
    core->add(args, "-lamdhip64");
}

static gantry_denormals denormal_mode(const gantry_call *call, gantry_float type)
{
    const gantry_arg *arg = call->core->last_arg(
        call, GANTRY_NAMES("-fgpu-flush-denormals-to-zero", "-fno-gpu-flush-denormals-to-zero",
                           "-cl-denorms-are-zero"));
    const char *for_all = call->core->value(call, "-fdenormal-fp-math=");
    bool flush = type == GANTRY_FLOAT_SINGLE &&
                 (arg ? !strstr(arg->name, "-fno-") : target_has_slow_denormals(call));
    if (for_all)
        flush = strstr(for_all, "preserve-sign") || strstr(for_all, "positive-zero");
    return flush ? GANTRY_DENORMALS_FLUSH : GANTRY_DENORMALS_KEEP;
}

static const char *bundle_id(const gantry_call *call)
{
    return call->core->format(call, "hipv4-%s--%s", call->triple, call->arch);
}

static const gantry_toolchain amdgpu = {
    .size = sizeof amdgpu,
    .name = "amdgpu",
    .select_tool = select_tool,
    .translate_args = translate_args,
    .device_libs = device_libs_list,
    .lto_mode = compiler_lto_mode,
    .denormal_mode = denormal_mode,
    .linkable_type = compiler_linkable_type,
    .bundle_id = bundle_id,
    .parse_arch = target_id_parse,
    .known_archs = target_id_list,
    .system_archs = target_id_list_system,
    .check_archs = target_id_check,
    .host_args = host_args,
    .link_args = link_args,
    .wrapper_args = linker_add_wrapper_args,
    .find_compiler = compiler_find,
    .rewrite_command = hipcc_rewrite,
    .describe = doctor_describe,
};

const gantry_plugin gantry_plugin_entry = {
    sizeof gantry_plugin_entry,
    GANTRY_ABI_MAJOR,
    GANTRY_ABI_MINOR,
    (const gantry_toolchain *const[]){&amdgpu, NULL},
};
