/* The toolchain for NVIDIA GPUs. It is built as a third party's plugin would be, with only the C
 * library and <gantry/plugin.h>. */
#include "nvptx.h"

#include <limits.h>

/* Archs that need at most PTX 4.2 work with the version that clang writes with no toolkit. */
#define OLDEST_PTX_OF_CLANG 42
/* Clang warns about a toolkit that it does not know. Up to this version the warning is needless. */
#define NEWEST_TESTED CUDA_VERSION(13, 0)

/* The newest toolkit that a clang knows, and the version of PTX that it writes for that. It treats
 * any later toolkit in the same way. */
typedef struct {
    int clang, cuda, ptx;
} Limits;

static Limits limits_of_clang(const gantry_call *call)
{
    static const Limits known[] = {
        {18, CUDA_VERSION(12, 3), 83}, {19, CUDA_VERSION(12, 5), 85}, {20, CUDA_VERSION(12, 8), 87},
        {21, CUDA_VERSION(12, 8), 87}, {22, CUDA_VERSION(12, 9), 88}, {23, CUDA_VERSION(13, 2), 92},
    };
    for (size_t i = 0; i < COUNT(known); i++)
        if (known[i].clang == call->core->compiler_major(call))
            return known[i];
    return (Limits){0, INT_MAX, INT_MAX};
}

static bool uses_libraries(const gantry_call *call)
{
    return call->core->flag(call, "--offloadlib", "-nogpulib", true);
}

static bool uses_headers(const gantry_call *call)
{
    return call->model == GANTRY_MODEL_CUDA &&
           call->core->flag(call, "--offload-inc", "-nogpuinc", true);
}

static void add_toolkit_args(const gantry_call *call, gantry_list *args)
{
    const gantry_services *core = call->core;
    const Toolkit *toolkit = toolkit_find(call);
    /* With no toolkit, a path that holds none keeps clang from searching by itself. */
    core->add_format(args, "--cuda-path=%s", toolkit->root ?: "/dev/null");
    if (toolkit->version <= NEWEST_TESTED)
        core->add(args, "-Wno-unknown-cuda-version");
}

static void add_cuda_args(const gantry_call *call, gantry_list *args)
{
    const gantry_services *core = call->core;
    core->add_format(args, "--offload-arch=%s", archs_compiled(call, call->arch));
    /* Each call of clang gets one arch, so its own __CUDA_ARCH_LIST__ would hold only that.
     * Before version 22, clang does not have that macro. */
    if (call->archs[0] && call->archs[1] && core->compiler_major(call) >= 22) {
        core->add(args, "-U__CUDA_ARCH_LIST__");
        core->add_format(args, "-D__CUDA_ARCH_LIST__=%s", archs_macro(call, call->archs));
    }
    if (!uses_headers(call) || !toolkit_require(call, "its headers", "pass -nogpuinc"))
        return;
    /* Clang does not look where CUDA 13 has moved Thrust, CUB and libcu++. */
    if (toolkit_cccl(call))
        core->add_all(args, GANTRY_NAMES("-idirafter", toolkit_cccl(call)));
    /* This folder stands in for a header that CUDA 13 no longer has. */
    if (toolkit_find(call)->version >= CUDA_VERSION(13, 0) && core->compiler_major(call) < 22)
        core->add_all(
            args, GANTRY_NAMES("-idirafter", core->plugin_file(call, "nvptx", "include/cuda13")));
}

/* Under -S, clang links no library into OpenMP's device code. */
static bool links_libdevice(const gantry_call *call)
{
    return call->model == GANTRY_MODEL_CUDA ||
           (call->model == GANTRY_MODEL_OPENMP && !call->core->value(call, "-S"));
}

/* Clang takes PTX's version from the toolkit. With none, or one that it does not know, that version
 * can be too old for the arch. */
static void add_ptx_version(const gantry_call *call, gantry_list *args)
{
    const Toolkit *toolkit = toolkit_find(call);
    int needed = archs_oldest_ptx(archs_compiled(call, call->arch));
    Limits limits = limits_of_clang(call);
    if (toolkit->root ? toolkit->version > limits.cuda && needed > limits.ptx
                      : needed > OLDEST_PTX_OF_CLANG)
        call->core->add_format(args, "--cuda-feature=+ptx%d", needed);
}

static void translate_args(const gantry_call *call, const char *language, gantry_list *args)
{
    (void)language;
    const gantry_services *core = call->core;
    add_toolkit_args(call, args);
    add_ptx_version(call, args);
    if (call->model == GANTRY_MODEL_DIRECT) {
        core->add_format(args, "--target=%s", call->triple);
        if (*call->arch)
            core->add_format(args, "-march=%s", call->arch);
    } else if (call->model == GANTRY_MODEL_CUDA) {
        add_cuda_args(call, args);
    } else {
        core->add_format(args, "--offload-arch=%s", call->arch);
    }
    /* The version decides how kernels are launched. Clang passes it to a device's compile only if
     * it links libdevice itself. */
    int version = toolkit_find(call)->version, newest = limits_of_clang(call).cuda;
    version = version < newest ? version : newest;
    if (version && links_libdevice(call) && (uses_libraries(call) || uses_headers(call)))
        core->add_all(args,
                      GANTRY_NAMES("-Xclang", core->format(call, "-target-sdk-version=%d.%d",
                                                           version / 1000, version % 1000 / 10)));
}

static void device_libs(const gantry_call *call, const char *language, gantry_list *internal,
                        gantry_list *whole)
{
    (void)language, (void)whole;
    if (!links_libdevice(call) || !toolkit_require(call, "libdevice", "pass -nogpulib"))
        return;
    call->core->add(internal, toolkit_find(call)->libdevice);
    /* Under LTO, the link brings in OpenMP's runtime instead. */
    if (call->model == GANTRY_MODEL_OPENMP && call->lto == GANTRY_LTO_NONE)
        call->core->add(internal, toolkit_openmp_runtime(call));
}

/* Without -fgpu-rdc, CUDA has no device link that could optimise. */
static gantry_lto lto_mode(const gantry_call *call, const gantry_lto *asked)
{
    bool links = call->model != GANTRY_MODEL_CUDA || leaves_packages(call);
    return asked && links ? *asked : GANTRY_LTO_NONE;
}

static gantry_denormals denormal_mode(const gantry_call *call, gantry_float type)
{
    const gantry_services *core = call->core;
    bool flush = call->model == GANTRY_MODEL_CUDA
                     ? core->flag(call, "-fgpu-flush-denormals-to-zero",
                                  "-fno-gpu-flush-denormals-to-zero", false)
                     : core->value(call, "-cl-denorms-are-zero") != NULL;
    return type == GANTRY_FLOAT_SINGLE && flush ? GANTRY_DENORMALS_FLUSH : GANTRY_DENORMALS_KEEP;
}

static gantry_phase image_phase(const gantry_call *call)
{
    if (call->model != GANTRY_MODEL_CUDA)
        return GANTRY_PHASE_LINK;
    return archs_is_virtual(call->arch) ? GANTRY_PHASE_BACKEND : GANTRY_PHASE_ASSEMBLE;
}

static gantry_type linkable_type(const gantry_call *call)
{
    (void)call;
    return GANTRY_TYPE_OBJECT;
}

static void host_args(const gantry_call *call, gantry_list *args)
{
    add_toolkit_args(call, args);
    if (call->model == GANTRY_MODEL_CUDA)
        add_cuda_args(call, args);
}

/* Two copies of the runtime in one program would not share its state. */
static bool names_runtime(const gantry_call *call)
{
    for (const gantry_arg *const *arg = call->args; *arg; arg++)
        if (is_named(*arg, "-l") ? starts_with((*arg)->value, "cudart")
                                 : is_named(*arg, "") && strstr((*arg)->value, "libcudart"))
            return true;
    return false;
}

static void link_args(const gantry_call *call, gantry_list *args)
{
    const gantry_services *core = call->core;
    const Toolkit *toolkit = toolkit_find(call);
    const char *kind = core->value(call, "--cudart=") ?: "static";
    bool shared = equal(kind, "shared"), none = equal(kind, "none");
    if (!shared && !none && !equal(kind, "static"))
        core->error(call, "invalid value in '--cudart=%s'; use static, shared or none", kind);
    if (call->model != GANTRY_MODEL_CUDA || none || !toolkit->root)
        return;
    const char *folder = toolkit->library_folder;
    if (folder)
        core->add_format(args, "-L%s", folder);
    if (!names_runtime(call))
        core->add(args, shared ? "-lcudart" : "-lcudart_static");
    if (folder && core->flag(call, "-frtlib-add-rpath", "-fno-rtlib-add-rpath", shared))
        core->add_all(args, GANTRY_NAMES("-Xlinker", "-rpath", "-Xlinker", folder));
    core->add_all(args, GANTRY_NAMES("-ldl", "-lrt", "-lpthread"));
}

static void wrapper_args(const gantry_call *call, gantry_list *args)
{
    const gantry_services *core = call->core;
    gantry_list *compiler = core->new_list(call);
    add_toolkit_args(call, compiler);
    for (const gantry_arg *const *arg = call->args; *arg; arg++)
        if (is_named(*arg, "-Xcuda-ptxas") || is_named(*arg, "--ptxas-path="))
            core->add_all(compiler, (*arg)->words);
    for (const char *const *word = core->items(compiler); *word; word++)
        core->add_format(args, "--device-compiler=%s=%s", call->triple, *word);
    if (toolkit_find(call)->root)
        core->add_format(args, "--cuda-path=%s", toolkit_find(call)->root);
}

static const gantry_toolchain nvptx = {
    .size = sizeof nvptx,
    .name = "nvptx",
    .select_tool = tools_select,
    .translate_args = translate_args,
    .device_libs = device_libs,
    .lto_mode = lto_mode,
    .denormal_mode = denormal_mode,
    .image_phase = image_phase,
    .linkable_type = linkable_type,
    .parse_arch = archs_parse,
    .known_archs = archs_list,
    .system_archs = archs_list_system,
    .host_args = host_args,
    .link_args = link_args,
    .wrapper_args = wrapper_args,
    .describe = toolkit_describe,
    .rewrite_words = nvcc_rewrite,
};

const gantry_plugin gantry_plugin_entry = {
    sizeof gantry_plugin_entry,
    GANTRY_ABI_MAJOR,
    GANTRY_ABI_MINOR,
    (const gantry_toolchain *const[]){&nvptx, NULL},
};
