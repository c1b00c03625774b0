/* Chooses the device libraries. The small oclc_ ones each define one constant that steers the math
 * library, and must agree with the compile's own flags. */
#include "amdgpu.h"

/* Up to these versions, clang links hip.bc and oclc_daz_opt whether or not ROCm needs them. */
#define LAST_CLANG_WITH_HIP_LIBRARY 20
#define LAST_CLANG_WITH_DAZ_LIBRARY 21

static void add(const gantry_call *call, gantry_list *list, const char *file, const char *advice)
{
    const Rocm *rocm = rocm_find(call);
    /* The usual libraries must all come from one folder. Those that the user names may be in any.
     */
    const char *const *places = rocm->bitcode_folder && !has_arg(call, "--hip-device-lib=")
                                    ? GANTRY_NAMES(rocm->bitcode_folder)
                                    : rocm->bitcode_places;
    const char *path = *file == '/' ? file_in(call, "", file + 1) : find_in(call, places, file);
    if (path)
        call->core->add(list, path);
    else
        call->core->error(call, "cannot find the device library '%s' in %s; %s", file,
                          join(call, ", ", places), advice);
}

static void add_library(const gantry_call *call, gantry_list *list, const char *name)
{
    add(call, list, call->core->format(call, "%s.bc", name),
        "install ROCm's device libraries (Debian: rocm-device-libs), give their folder with "
        "--rocm-device-lib-path=, or pass -nogpulib");
}

/* ROCm removes a control library once its other libraries stop reading the constant, so one that is
 * missing in all of its variants is not needed. */
static void add_control(const gantry_call *call, gantry_list *list, const char *name,
                        const char *variant, const char *advice)
{
    const char *folder = rocm_find(call)->bitcode_folder;
    const char *file = call->core->format(call, "oclc_%s_%s.bc", name, variant);
    if (file_in(call, folder, file) ||
        newest_match(call, folder, call->core->format(call, "oclc_%s_*.bc", name)))
        add(call, list, file, advice);
}

static void add_switch(const gantry_call *call, gantry_list *list, const char *name, bool on)
{
    add_control(call, list, name, on ? "on" : "off", "reinstall ROCm's device libraries");
}

static void add_controls(const gantry_call *call, gantry_list *list)
{
    const gantry_services *core = call->core;
    bool fast = has_arg(call, "-cl-fast-relaxed-math") ||
                core->flag(call, "-ffast-math", "-fno-fast-math", false);
    bool unsafe =
        has_arg(call, "-cl-unsafe-math-optimizations") ||
        core->flag(call, "-funsafe-math-optimizations", "-fno-unsafe-math-optimizations", false);
    bool finite = has_arg(call, "-cl-finite-math-only") ||
                  core->flag(call, "-ffinite-math-only", "-fno-finite-math-only", false);
    bool exact_sqrt = has_arg(call, "-cl-fp32-correctly-rounded-divide-sqrt") ||
                      core->flag(call, "-fhip-fp32-correctly-rounded-divide-sqrt",
                                 "-fno-hip-fp32-correctly-rounded-divide-sqrt",
                                 call->model != GANTRY_MODEL_DIRECT);
    if (core->compiler_major(call) <= LAST_CLANG_WITH_DAZ_LIBRARY ||
        mismatches_need(call, "oclc_daz_opt"))
        add_switch(call, list, "daz_opt",
                   call->toolchain->denormal_mode(call, GANTRY_FLOAT_SINGLE) ==
                       GANTRY_DENORMALS_FLUSH);
    add_switch(call, list, "unsafe_math", unsafe || fast);
    add_switch(call, list, "finite_only", finite || fast);
    add_switch(call, list, "correctly_rounded_sqrt", exact_sqrt);
    add_switch(call, list, "wavefrontsize64", target_has_wave64(call));
    add_control(
        call, list, "isa_version", call->processor + strlen("gfx"),
        core->format(
            call, "these libraries do not know %s, so give newer ones with --rocm-device-lib-path=",
            call->processor));
    add_control(
        call, list, "abi_version", core->format(call, "%d00", code_object_version(call)),
        "give newer libraries with --rocm-device-lib-path=, or lower -mcode-object-version=");
}

/* Whether ASan checks this target's code. If it was asked for and the target cannot have it, clang
 * gives the warning. */
bool sanitizes_addresses(const gantry_call *call)
{
    bool wanted = false;
    FOR_EACH_NAMED (arg, call, "-fsanitize=", "-fno-sanitize=") {
        bool on = equal(arg->name, "-fsanitize=");
        const char *names = call->core->format(call, ",%s,", arg->value);
        if (strstr(names, ",address,") || (!on && strstr(names, ",all,")))
            wanted = on;
    }
    return wanted && call->core->flag(call, "--offloadlib", "-nogpulib", true) &&
           strstr(call->arch, "xnack+") &&
           call->core->flag(call, "-fgpu-sanitize", "-fno-gpu-sanitize", true);
}

void device_libs_list(const gantry_call *call, const char *language, gantry_list *internal,
                      gantry_list *whole)
{
    bool opencl = call->model == GANTRY_MODEL_DIRECT;
    /* As in clang, plain C and C++ that are compiled for a device get no device libraries. */
    if (opencl && (equal(language, "c") || equal(language, "c++") || has_arg(call, "-nostdlib")))
        return;
    if (!*call->processor) {
        call->core->error(call, "the device libraries depend on the processor; pass -mcpu=, as in "
                                "-mcpu=gfx90a, or -nogpulib");
        return;
    }
    if (has_arg(call, "--hip-device-lib=")) {
        FOR_EACH_NAMED (arg, call, "--hip-device-lib=")
            add(call, internal, arg->value, "give its folder with --rocm-device-lib-path=");
        return;
    }
    bool sanitized = sanitizes_addresses(call);
    if (sanitized)
        add_library(call, whole, "asanrtl");
    if (opencl)
        add_library(call, internal, "opencl");
    else if (call->model == GANTRY_MODEL_HIP &&
             (call->core->compiler_major(call) <= LAST_CLANG_WITH_HIP_LIBRARY ||
              mismatches_need(call, "hip")) &&
             file_in(call, rocm_find(call)->bitcode_folder, "hip.bc"))
        add_library(call, internal, "hip");
    add_library(call, internal, "ocml");
    /* OpenMP's device runtime replaces ockl, but the sanitizer's runtime still calls ockl. */
    if (call->model != GANTRY_MODEL_OPENMP || sanitized)
        add_library(call, internal, "ockl");
    add_controls(call, internal);
    const char *instrumentation = call->core->value(call, "--gpu-instrument-lib=");
    if (instrumentation && *instrumentation)
        call->core->add(internal, instrumentation);
}
