/* The commands that link device code into code objects with lld, and pack those into a fat
 * binary. */
#include "amdgpu.h"

#include <stdlib.h>

/* The first HIP runtime that loads compressed bundles. It reads format 2, as later ones do. */
#define COMPRESSION_SINCE HIP_VERSION(6, 2)

/* An option that steers clang's back end, and lld's spelling of it, to which the option's value is
 * appended. It has no effect if `opposite` comes later. */
typedef struct {
    const char *option;
    const char *for_linker;
    const char *opposite;
} BackEndOption;

static const BackEndOption back_end_options[] = {
    {"-ffunction-sections", "-plugin-opt=-function-sections=1", "-fno-function-sections"},
    {"-fdata-sections", "-plugin-opt=-data-sections=1", "-fno-data-sections"},
    {"-fstack-size-section", "-plugin-opt=-stack-size-section", "-fno-stack-size-section"},
    {"-femulated-tls", "-plugin-opt=-emulated-tls", "-fno-emulated-tls"},
    {"-fglobal-isel", "-plugin-opt=-global-isel=1", "-fno-global-isel"},
    {"-fexperimental-call-graph-section", "-plugin-opt=-call-graph-section",
     "-fno-experimental-call-graph-section"},
    {"-fdiagnostics-show-hotness", "-plugin-opt=opt-remarks-with-hotness",
     "-fno-diagnostics-show-hotness"},
    {"-fprofile-sample-use=", "-plugin-opt=sample-profile=", "-fno-profile-sample-use"},
    {"-fcrash-diagnostics-dir=", "-plugin-opt=-crash-diagnostics-dir=", NULL},
    {"-ftime-report", "-plugin-opt=-time-passes", NULL},
    {"-flto-jobs=", "-plugin-opt=jobs=", NULL},
    {"-fpass-plugin=", "--load-pass-plugin=", NULL},
    {"--hipstdpar", "-plugin-opt=-amdgpu-enable-hipstdpar", NULL},
    {"-gdwarf-aranges", "-plugin-opt=-generate-arange-section", NULL},
    {"-ggdb", "-plugin-opt=-debugger-tune=gdb", "-glldb"},
    {"-glldb", "-plugin-opt=-debugger-tune=lldb", "-ggdb"},
    {"-gz", "--compress-debug-sections=zlib", "-gz="},
    {"-gz=", "--compress-debug-sections=", "-gz"},
    {"-Rpass=", "-plugin-opt=-pass-remarks=", NULL},
    {"-Rpass-missed=", "-plugin-opt=-pass-remarks-missed=", NULL},
    {"-Rpass-analysis=", "-plugin-opt=-pass-remarks-analysis=", NULL},
};

static void add_back_end_options(const gantry_call *call, gantry_list *command)
{
    for (size_t i = 0; i < COUNT(back_end_options); i++) {
        const BackEndOption *row = &back_end_options[i];
        const gantry_arg *arg = call->core->last_arg(call, GANTRY_NAMES(row->option));
        if (arg && arg == call->core->last_arg(call, GANTRY_NAMES(row->option, row->opposite)))
            call->core->add_format(command, "%s%s", row->for_linker, arg->value);
    }
}

static void add_optimisation(const gantry_call *call, gantry_list *command)
{
    static const char *const levels[][2] = {{"", "1"},  {"g", "1"},    {"s", "2"},
                                            {"z", "2"}, {"fast", "3"}, {"4", "3"}};
    const char *level = call->core->value(call, "-O");
    if (!level)
        return;
    for (size_t i = 0; i < COUNT(levels); i++)
        if (equal(level, levels[i][0]))
            level = levels[i][1];
    call->core->add_format(command, "-plugin-opt=O%s", level);
    call->core->add_format(command, "--lto-CGO%s", level);
}

static void add_features(const gantry_call *call, gantry_list *command)
{
    const gantry_services *core = call->core;
    gantry_list *features = core->new_list(call);
    for (const char *colon = strchr(call->arch, ':'); colon; colon = strchr(colon + 1, ':')) {
        int length = (int)strcspn(colon + 1, "+-");
        core->add_format(features, "%c%.*s", colon[1 + length], length, colon + 1);
    }
    if (core->flag(call, "-mwavefrontsize64", "-mno-wavefrontsize64", false))
        core->add(features, "+wavefrontsize64");
    if (core->flag(call, "-mamdgpu-precise-memory-op", "-mno-amdgpu-precise-memory-op", false))
        core->add(features, "+precise-memory");
    for (const char *const *on =
             GANTRY_NAMES("-mcumode", "-mno-cumode", "-mtgsplit", "-mno-tgsplit");
         *on; on += 2)
        if (core->last_arg(call, GANTRY_NAMES(on[0], on[1])))
            core->add_format(features, "%c%s", core->flag(call, on[0], on[1], false) ? '+' : '-',
                             *on + strlen("-m"));
    if (*core->items(features))
        core->add_format(command, "-plugin-opt=-mattr=%s", join(call, ",", core->items(features)));
}

/* Where the inputs are bitcode, lld generates the code, so it needs the options that clang's back
 * end would get. */
static void add_code_generation(const gantry_call *call, gantry_list *command)
{
    const gantry_services *core = call->core;
    if (call->lto != GANTRY_LTO_NONE || has_arg(call, "-emit-llvm"))
        compiler_check_lld_reads_bitcode(call);
    if (*call->processor)
        core->add_format(command, "-plugin-opt=mcpu=%s", call->processor);
    add_optimisation(call, command);
    add_back_end_options(call, command);
    add_features(call, command);
    FOR_EACH_NAMED (arg, call, "-mllvm", "-mllvm=")
        if (call->model == GANTRY_MODEL_DIRECT || compiler_gives_lld_mllvm(call))
            core->add_format(command, "-plugin-opt=%s", arg->value);
    if (core->last_arg(call, GANTRY_NAMES("-save-temps", "-save-temps=")))
        core->add(command, "-save-temps");
}

static void add_linker_args(const gantry_call *call, gantry_list *command)
{
    const gantry_services *core = call->core;
    FOR_EACH_NAMED (arg, call, "-l", "-L", "-Wl,", "-Xlinker", "-Xoffload-linker") {
        if (equal(arg->name, "-l") || equal(arg->name, "-L"))
            core->add_format(command, "%s%s", arg->name, arg->value);
        else if (equal(arg->name, "-Wl,"))
            add_parts(call, arg->value, ",", command);
        else if (starts_with(arg->words[1], "-mllvm="))
            core->add_format(command, "-plugin-opt=%s", strchr(arg->words[1], '=') + 1);
        else
            core->add(command, arg->words[1]);
    }
}

static void add_files(const gantry_call *call, const gantry_step *step, gantry_list *command)
{
    call->core->add_all(command, GANTRY_NAMES("-o", step->output->path));
    for (const gantry_file *const *input = step->inputs; *input; input++)
        if ((*input)->path)
            call->core->add(command, (*input)->path);
}

static void build_link(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    gantry_list *command = core->command(call, core->program(call, "lld"));
    core->add_all(
        command, GANTRY_NAMES("-flavor", "gnu", "-m", "elf64_amdgpu", "--no-undefined", "-shared"));
    compiler_add_lld_options(call, command);
    if (call->lto == GANTRY_LTO_THIN)
        compiler_add_thin_lto_options(call, command);
    if (has_arg(call, "-flto-partitions="))
        core->add_format(command, "--lto-partitions=%s", core->value(call, "-flto-partitions="));
    add_code_generation(call, command);
    /* A kernel in a static library may be used only by host code, which this link does not see. */
    core->add(command, "--whole-archive");
    add_linker_args(call, command);
    add_files(call, step, command);
    core->add(command, "--no-whole-archive");
}

static void build_direct_link(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    gantry_list *command = core->command(call, core->program(call, "ld.lld"));
    core->add_all(command, has_arg(call, "-r") ? GANTRY_NAMES("-r")
                                               : GANTRY_NAMES("--no-undefined", "-shared"));
    if (call->lto == GANTRY_LTO_THIN)
        compiler_add_thin_lto_options(call, command);
    add_code_generation(call, command);
    add_files(call, step, command);
    add_linker_args(call, command);
    if (has_arg(call, "-stdlib"))
        core->add_all(command, GANTRY_NAMES("-lc", "-lm"));
}

static bool compresses(const gantry_call *call)
{
    return call->core->flag(call, "--offload-compress", "--no-offload-compress", false);
}

/* Sets the format for the command that was started last: the bundler, or the linker wrapper, which
 * runs the bundler. */
static void choose_compressed_format(const gantry_call *call)
{
    const char *variable = "COMPRESSED_BUNDLE_FORMAT_VERSION";
    const Rocm *rocm = rocm_find(call);
    if (rocm->hip_root && rocm->hip_version < COMPRESSION_SINCE)
        call->core->error(call,
                          "the HIP %s runtime in %s cannot load compressed fat binaries; drop "
                          "--offload-compress, or give HIP 6.2 or later with --hip-path=",
                          rocm->hip_version_text, rocm->hip_root);
    /* Compression levels came just before format 2. */
    else if (!compiler_accepts(call, "--offload-compression-level=1"))
        call->core->error(call,
                          "%s compresses fat binaries in a format that HIP runtimes cannot load; "
                          "drop --offload-compress, or use clang 19 or later",
                          call->core->compiler_name(call));
    call->core->set_environment(call, variable, getenv(variable) ?: "2");
}

static void build_compressed(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    gantry_list *command = core->command(call, core->program(call, "clang-offload-bundler"));
    gantry_list *ids = core->new_list(call);
    choose_compressed_format(call);
    core->add_all(command,
                  GANTRY_NAMES("-type=o", "-bundle-align=4096", "--compress", "-input=/dev/null"));
    core->add(ids, GANTRY_EMPTY_HOST_ID);
    for (const gantry_file *const *input = step->inputs; *input; input++) {
        const gantry_call *device = (*input)->target;
        core->add(ids, device->toolchain->bundle_id(device));
        core->add_format(command, "-input=%s", (*input)->path);
    }
    core->add_format(command, "-targets=%s", join(call, ",", core->items(ids)));
    core->add_format(command, "-output=%s", step->output->path);
    if (has_arg(call, "--offload-compression-level="))
        core->add_format(command, "--compression-level=%s",
                         core->value(call, "--offload-compression-level="));
}

static void build_pack(const gantry_call *call, const gantry_step *step)
{
    if (compresses(call))
        build_compressed(call, step);
    else
        call->core->bundler->build(call, step);
}

void linker_add_wrapper_args(const gantry_call *call, gantry_list *args)
{
    const gantry_services *core = call->core;
    if (call->lto != GANTRY_LTO_NONE)
        compiler_check_lld_reads_bitcode(call);
    core->add_format(args, "--device-compiler=%s=-mcode-object-version=%d", call->triple,
                     code_object_version(call));
    if (call->model != GANTRY_MODEL_HIP)
        return;
    const char *partitions = compiler_lld_option(call, "--lto-partitions=");
    if (partitions && !has_arg(call, "-flto-partitions="))
        core->add_format(args, "--device-compiler=%s=-flto-partitions%s", call->triple,
                         strchr(partitions, '='));
    if (compresses(call)) {
        choose_compressed_format(call);
        core->add(args, "--compress");
    }
}

const gantry_tool amdgpu_linker = {sizeof(gantry_tool), "AMDGCN::Linker", build_link};
const gantry_tool amdgpu_direct_linker = {sizeof(gantry_tool), "amdgpu::Linker", build_direct_link};
const gantry_tool amdgpu_packer = {sizeof(gantry_tool), "AMDGCN::Linker", build_pack};
