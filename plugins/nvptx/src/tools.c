/* ptxas turns PTX into a cubin, and fatbinary packs those. Both get the options that clang's driver
 * would give them, so the code is the same. */
#include "nvptx.h"

typedef enum { DEBUG_NONE, DEBUG_LINES, DEBUG_FULL } Debug;

/* ptxas has full debug information only for code that it does not optimise. */
static Debug debug_level(const gantry_call *call)
{
    const gantry_services *core = call->core;
    /* These options set the amount of debug information. Other -g options only change its form. */
    const gantry_arg *arg = core->last_arg(
        call, GANTRY_NAMES("-g0", "-ggdb0", "-g", "-g1", "-g2", "-g3", "-ggdb", "-ggdb1", "-ggdb2",
                           "-ggdb3", "-glldb", "-gsce", "-gdbx", "-gdwarf", "-gmlt", "-gdwarf-2",
                           "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gline-tables-only",
                           "-gline-directives-only", "-gfull", "-gused"));
    if (!arg)
        return core->value(call, "-fsave-optimization-record") ? DEBUG_LINES : DEBUG_NONE;
    if (is_named(arg, "-g0") || is_named(arg, "-ggdb0"))
        return DEBUG_NONE;
    bool unoptimised =
        equal(core->value(call, "-O") ?: "0", "0") ||
        core->flag(call, "--cuda-noopt-device-debug", "--no-cuda-noopt-device-debug", false);
    return unoptimised && !is_named(arg, "-gline-directives-only") ? DEBUG_FULL : DEBUG_LINES;
}

static const char *optimisation(const gantry_call *call)
{
    static const char *const levels[][2] = {{"0", "-O0"}, {"", "-O1"},  {"1", "-O1"},
                                            {"3", "-O3"}, {"4", "-O3"}, {"fast", "-O3"}};
    const char *level = call->core->value(call, "-O") ?: "0";
    for (size_t i = 0; i < COUNT(levels); i++)
        if (equal(level, levels[i][0]))
            return levels[i][1];
    return "-O2";
}

/* ptxas warns if it gets two levels. */
static bool is_given_level(const gantry_call *call)
{
    for (const gantry_arg *const *arg = call->args; *arg; arg++)
        if (is_named(*arg, "-Xcuda-ptxas") &&
            (starts_with((*arg)->value, "-O") || starts_with((*arg)->value, "--opt-level") ||
             starts_with((*arg)->value, "--Ofast-compile")))
            return true;
    return false;
}

bool tools_check_processor(const gantry_call *call, const char *processor)
{
    const char *problem = call->only_prints ? NULL : archs_toolkit_problem(call, processor);
    if (!*processor)
        call->core->error(call, "ptxas needs a processor; add -march=sm_90, say, or stop with -S");
    else if (problem)
        call->core->error(call, "the CUDA toolkit %s in %s %s with --cuda-path=",
                          toolkit_version_text(call), toolkit_find(call)->root, problem);
    return *processor && !problem;
}

/* Before version 22, LLVM's linker wrapper gives fatbinary an option that CUDA 13 has removed. */
static void check_wrapper(const gantry_call *call)
{
    if (call->model == GANTRY_MODEL_CUDA && leaves_packages(call) && !call->only_prints &&
        toolkit_find(call)->version >= CUDA_VERSION(13, 0) && call->core->compiler_major(call) < 22)
        call->core->error(call,
                          "%s cannot link relocatable device code with CUDA %s; use clang 22 or "
                          "later, or gantry-nvcc -rdc=true",
                          call->core->compiler_name(call), toolkit_version_text(call));
}

static void build_cubin(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    const char *given = core->value(call, "--ptxas-path=");
    if (!given && !tools_check_processor(call, call->processor))
        return;
    check_wrapper(call);
    gantry_list *command = core->command(call, given ?: toolkit_program(call, "ptxas"));
    core->add(command, "-m64");
    Debug debug = debug_level(call);
    if (debug == DEBUG_FULL)
        core->add_all(command, GANTRY_NAMES("-g", "--dont-merge-basicblocks", "--return-at-end"));
    else if (!is_given_level(call))
        core->add(command, optimisation(call));
    if (debug == DEBUG_LINES)
        core->add(command, "-lineinfo");
    if (core->value(call, "-v"))
        core->add(command, "-v");
    core->add_all(command, GANTRY_NAMES("--gpu-name", call->processor, "--output-file",
                                        step->output->path, step->inputs[0]->path));
    add_values(call, "-Xcuda-ptxas", command);
    if (call->model != GANTRY_MODEL_CUDA || call->relocatable)
        core->add(command, "-c");
}

/* With no arch named, the program should run on whatever GPU there is, which takes PTX. */
static bool includes_ptx(const gantry_call *call)
{
    bool include = !call->core->value(call, "--offload-arch=") || !uses_new_driver(call);
    for (const gantry_arg *const *at = call->args; *at; at++) {
        const gantry_arg *arg = *at;
        if ((is_named(arg, "--cuda-include-ptx=") || is_named(arg, "--no-cuda-include-ptx=")) &&
            (equal(arg->value, "all") || equal(arg->value, call->arch)))
            include = is_named(arg, "--cuda-include-ptx=");
    }
    return include || archs_is_virtual(call->arch);
}

static void build_fat_binary(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    gantry_list *command = core->command(call, toolkit_program(call, "fatbinary"));
    core->add_all(command, GANTRY_NAMES("-64", "--create", step->output->path));
    if (debug_level(call) == DEBUG_FULL)
        core->add(command, "-g");
    for (const gantry_file *const *at = step->inputs; *at; at++) {
        const gantry_file *input = *at;
        const gantry_call *device = input->target;
        bool is_ptx = input->type == GANTRY_TYPE_ASSEMBLY;
        if (!is_ptx || includes_ptx(device))
            core->add_format(
                command, "--image3=kind=%s,sm=%s,file=%s", is_ptx ? "ptx" : "elf",
                archs_id(is_ptx ? archs_compiled(call, device->arch) : device->processor),
                input->path);
    }
    add_values(call, "-Xcuda-fatbinary", command);
}

/* The link for --target=nvptx64. It goes through clang's driver, whose wrapper around nvlink adds
 * libraries and LTO. */
static void build_link(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    if (!tools_check_processor(call, call->processor) ||
        (!call->only_prints && !toolkit_require(call, "nvlink", "add -c")))
        return;
    gantry_list *command = core->command(call, core->program(call, "clang"));
    call->toolchain->translate_args(call, "", command);
    core->add_link_args(call, step, command);
    core->add_all(command, GANTRY_NAMES("-Qunused-arguments", "-o", step->output->path));
}

static const gantry_tool assembler = {sizeof assembler, "NVPTX::Assembler", build_cubin};
static const gantry_tool packer = {sizeof packer, "NVPTX::Linker", build_fat_binary};
static const gantry_tool linker = {sizeof linker, "NVPTX::Linker", build_link};

const gantry_tool *tools_select(const gantry_call *call, gantry_phase phase)
{
    switch (phase) {
    case GANTRY_PHASE_ASSEMBLE:
        return &assembler;
    case GANTRY_PHASE_PACK:
        return &packer;
    case GANTRY_PHASE_LINK:
        return call->model == GANTRY_MODEL_CUDA ? &device_linker : &linker;
    case GANTRY_PHASE_ARCHIVE:
        return NULL;
    default:
        return call->core->clang;
    }
}
