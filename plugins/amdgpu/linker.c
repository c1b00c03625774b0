/* lld makes code objects, and the bundler a fat binary of them. */
#include "amdgpu.h"

/* The first HIP runtimes that load compressed bundles of formats 2 and 3. */
#define COMPRESSION_SINCE HIP_VERSION(6, 2)
#define COMPRESSION_3_SINCE HIP_VERSION(7, 0)

/* A pair of options that switch one thing, and what lld gets when it is on. */
static const char *const switches[][3] = {
    {"-ffunction-sections", "-fno-function-sections", "-plugin-opt=-function-sections=1"},
    {"-fdata-sections", "-fno-data-sections", "-plugin-opt=-data-sections=1"},
    {"-hipstdpar", "", "-plugin-opt=-amdgpu-enable-hipstdpar"},
    {"--hipstdpar", "", "-plugin-opt=-amdgpu-enable-hipstdpar"},
};

/* An option with a value, and what goes before that value for lld. */
static const char *const valued[][2] = {
    {"-Rpass=", "-plugin-opt=-pass-remarks="},
    {"-Rpass-missed=", "-plugin-opt=-pass-remarks-missed="},
    {"-Rpass-analysis=", "-plugin-opt=-pass-remarks-analysis="},
    {"-flto-jobs=", "-plugin-opt=jobs="},
    {"-fpass-plugin=", "--load-pass-plugin="},
    {"-gz=", "--compress-debug-sections="},
};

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
    for (const char *const *name = GANTRY_NAMES("cumode", "tgsplit"); *name; name++) {
        const char *on = core->format(call, "-m%s", *name);
        const gantry_arg *arg =
            core->last_arg(call, GANTRY_NAMES(on, core->format(call, "-mno-%s", *name)));
        if (arg)
            core->add_format(features, "%c%s", equal(arg->name, on) ? '+' : '-', *name);
    }
    if (*core->items(features))
        core->add_format(command, "-plugin-opt=-mattr=%s", join(call, ",", core->items(features)));
}

/* Where the inputs are bitcode, lld is the back end, and needs all that clang's would get. */
static void add_code_generation(const gantry_call *call, gantry_list *command)
{
    const gantry_services *core = call->core;
    if (*call->processor)
        core->add_format(command, "-plugin-opt=mcpu=%s", call->processor);
    add_optimisation(call, command);
    if (call->lto == GANTRY_LTO_THIN)
        core->add_all(command,
                      GANTRY_NAMES("-plugin-opt=thinlto", "-plugin-opt=-force-import-all",
                                   "-plugin-opt=-avail-extern-to-local",
                                   "-plugin-opt=-avail-extern-gv-in-addrspace-to-local=3"));
    for (size_t i = 0; i < COUNT(switches); i++)
        if (core->flag(call, switches[i][0], switches[i][1], false) &&
            has_arg(call, switches[i][0]))
            core->add(command, switches[i][2]);
    for (size_t i = 0; i < COUNT(valued); i++)
        if (has_arg(call, valued[i][0]))
            core->add_format(command, "%s%s", valued[i][1], core->value(call, valued[i][0]));
    if (has_arg(call, "-gz"))
        core->add(command, "--compress-debug-sections=zlib");
    add_features(call, command);
    FOR_EACH_ARG (arg, call)
        if (equal(arg->name, "-mllvm") || equal(arg->name, "-mllvm="))
            core->add_format(command, "-plugin-opt=%s", arg->value);
    if (core->last_arg(call, GANTRY_NAMES("-save-temps", "-save-temps=")))
        core->add(command, "-save-temps");
}

static void add_linker_arg(const gantry_call *call, const gantry_arg *arg, gantry_list *command)
{
    const gantry_services *core = call->core;
    if (equal(arg->name, "-Xoffload-linker") || equal(arg->name, "-Xlinker")) {
        const char *word = arg->words[1];
        bool for_llvm = strncmp(word, "-mllvm=", strlen("-mllvm=")) == 0;
        core->add(command,
                  for_llvm ? core->format(call, "-plugin-opt=%s", strchr(word, '=') + 1) : word);
    } else if (equal(arg->name, "-l") || equal(arg->name, "-L")) {
        core->add_format(command, "%s%s", arg->name, arg->value);
    } else if (equal(arg->name, "-Wl,")) {
        for (const char *rest = arg->value; *rest; rest += *rest == ',') {
            int length = (int)strcspn(rest, ",");
            core->add_format(command, "%.*s", length, rest);
            rest += length;
        }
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
    core->add_all(command, GANTRY_NAMES("-flavor", "gnu", "-m", "elf64_amdgpu", "--no-undefined",
                                        "-shared", "-plugin-opt=-amdgpu-internalize-symbols"));
    core->add_format(command, "--lto-partitions=%s", core->value(call, "-flto-partitions=") ?: "8");
    add_code_generation(call, command);
    /* Only the host's code may refer to a library's kernel, and lld cannot see that. */
    core->add(command, "--whole-archive");
    FOR_EACH_ARG (arg, call)
        add_linker_arg(call, arg, command);
    add_files(call, step, command);
    core->add(command, "--no-whole-archive");
}

static void build_direct_link(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    gantry_list *command = core->command(call, core->program(call, "ld.lld"));
    core->add_all(command, has_arg(call, "-r") ? GANTRY_NAMES("-r")
                                               : GANTRY_NAMES("--no-undefined", "-shared"));
    add_code_generation(call, command);
    add_files(call, step, command);
    FOR_EACH_ARG (arg, call)
        add_linker_arg(call, arg, command);
}

static void build_compressed(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    const Rocm *rocm = rocm_find(call);
    if (rocm->hip_root && rocm->hip_version < COMPRESSION_SINCE) {
        core->error(call,
                    "the HIP %s runtime in %s cannot load compressed fat binaries; drop "
                    "--offload-compress, or give HIP 6.2 or later with --hip-path=",
                    rocm->hip_version_text, rocm->hip_root);
        return;
    }
    gantry_list *command = core->command(call, core->program(call, "clang-offload-bundler"));
    gantry_list *ids = core->new_list(call);
    core->set_environment(call, "COMPRESSED_BUNDLE_FORMAT_VERSION",
                          rocm->hip_version < COMPRESSION_3_SINCE ? "2" : "3");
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
    if (call->core->flag(call, "--offload-compress", "--no-offload-compress", false))
        build_compressed(call, step);
    else
        call->core->bundler->build(call, step);
}

const gantry_tool amdgpu_linker = {sizeof(gantry_tool), "AMDGCN::Linker", build_link};
const gantry_tool amdgpu_direct_linker = {sizeof(gantry_tool), "amdgpu::Linker", build_direct_link};
const gantry_tool amdgpu_packer = {sizeof(gantry_tool), "AMDGCN::Linker", build_pack};
