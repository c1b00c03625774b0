/* The host's toolchain. Clang compiles, and clang's driver links, since it knows the system's
 * start files and libraries. */
#include "compiler.h"

static void build_link(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    gantry_list *command = core->command(call, core->program(call, "clang"));
    if (core->value(call, "--target="))
        core->add_format(command, "--target=%s", call->triple);
    if (core->add_link_args(call, step, command))
        core->add(command, "--driver-mode=g++");
    if (core->value(call, "-v"))
        core->add(command, "-v");
    core->add_all(command, GANTRY_NAMES("-Qunused-arguments", "-o", step->output->path));
}

static void build_archive(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    gantry_list *command = core->command(call, core->program(call, "llvm-ar"));
    /* Unlike "r", "q" keeps two members of one name. With "L", an input that is a library adds its
     * members rather than itself. */
    core->add_all(command, GANTRY_NAMES("qcsDL", step->output->path));
    for (const gantry_file *const *input = step->inputs; *input; input++)
        if ((*input)->path)
            core->add(command, (*input)->path);
}

static const gantry_tool linker = {sizeof linker, "GNU::Linker", build_link};
static const gantry_tool archiver = {sizeof archiver, "GNU::StaticLibTool", build_archive};

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    if (phase == GANTRY_PHASE_LINK)
        return &linker;
    return phase == GANTRY_PHASE_ARCHIVE ? &archiver : call->core->clang;
}

/* When OpenMP offloads to the host's processor, the system's linker links the device code. It may
 * be unable to read bitcode, so packages hold objects. */
static gantry_type linkable_type(const gantry_call *call)
{
    (void)call;
    return GANTRY_TYPE_OBJECT;
}

static const gantry_toolchain host_elf = {
    .size = sizeof host_elf,
    .name = "host-elf",
    .select_tool = select_tool,
    .linkable_type = linkable_type,
    .find_compiler = compiler_find,
    .describe = compiler_describe,
};

const gantry_plugin gantry_plugin_entry = {
    sizeof gantry_plugin_entry,
    GANTRY_ABI_MAJOR,
    GANTRY_ABI_MINOR,
    (const gantry_toolchain *const[]){&host_elf, NULL},
};
