/* A toolchain whose compiler is gcc. */
#include <gantry/plugin.h>

static void add_inputs(const gantry_call *call, const gantry_step *step, gantry_list *command)
{
    for (const gantry_file *const *input = step->inputs; *input; input++)
        call->core->add_all(command,
                            (*input)->path ? GANTRY_NAMES((*input)->path) : (*input)->arg->words);
}

static void build_compile(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    const char *depfile = core->depfile(call, step);
    gantry_list *gcc = core->command(call, core->program(call, "gcc"));
    core->add_compile_args(call, gcc);
    core->add(gcc, step->last_phase == GANTRY_PHASE_PREPROCESS ? "-E"
                   : step->last_phase == GANTRY_PHASE_COMPILE  ? "-fsyntax-only"
                   : step->last_phase == GANTRY_PHASE_BACKEND  ? "-S"
                                                               : "-c");
    if (depfile)
        core->add_all(gcc, GANTRY_NAMES("-MD", "-MT", "rule", "-MF", depfile));
    core->add_all(gcc, GANTRY_NAMES("-o", step->output->path ? step->output->path : "/dev/null"));
    add_inputs(call, step, gcc);
}

static void build_link(const gantry_call *call, const gantry_step *step)
{
    gantry_list *gcc = call->core->command(call, call->core->program(call, "gcc"));
    call->core->add_all(gcc, GANTRY_NAMES("-o", step->output->path));
    add_inputs(call, step, gcc);
}

static const gantry_tool compiler = {sizeof compiler, "gcc::Compiler", build_compile};
static const gantry_tool linker = {sizeof linker, "gcc::Linker", build_link};

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    (void)call;
    return phase <= GANTRY_PHASE_ASSEMBLE ? &compiler : phase == GANTRY_PHASE_LINK ? &linker : NULL;
}

static const gantry_toolchain toolchain = {
    .size = sizeof toolchain, .name = "gcc", .select_tool = select_tool};

const gantry_plugin gantry_plugin_entry = {
    .size = sizeof gantry_plugin_entry,
    .abi_major = GANTRY_ABI_MAJOR,
    .abi_minor = GANTRY_ABI_MINOR,
    .toolchains = (const gantry_toolchain *const[]){&toolchain, NULL},
};
