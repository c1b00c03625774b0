/* The link of relocatable device code in nvcc's form, with the same commands as nvcc's. nvlink
 * reads the device code out of the host's objects and libraries, once for each processor. The
 * results become a fat binary, and the toolkit's link.stub is compiled into an object that
 * registers it. */
#include "nvptx.h"

static void add_nvlink_inputs(const gantry_call *call, const gantry_step *step,
                              gantry_list *command)
{
    const gantry_services *core = call->core;
    /* A device has no options for the linker, but the host has. */
    const gantry_call *host = step->inputs[0]->target;
    for (const gantry_arg *const *arg = host->args; *arg; arg++)
        if (is_named(*arg, "-L"))
            core->add_format(command, "-L%s", (*arg)->value);
    for (const gantry_file *const *input = step->inputs; *input; input++) {
        const char *path = (*input)->path, *library = (*input)->arg->value;
        /* Device code cannot be linked against a shared library. */
        if (path && !equal(extension_of(path), ".so"))
            core->add(command, path);
        else if (!path && is_named((*input)->arg, "-l") && !starts_with(library, "cudart"))
            core->add_format(command, "-l%s", library);
    }
}

/* Gives fatbinary's option for the result, or "" for a virtual arch, which has none. */
static const char *link_processor(const gantry_call *call, const gantry_step *step,
                                  const char *processor, const char *registration)
{
    const gantry_services *core = call->core;
    gantry_list *command = core->command(call, toolkit_program(call, "nvlink"));
    core->add_format(command, "--arch=%s", processor);
    core->add_format(command, "--register-link-binaries=%s", registration);
    if (core->value(call, "-shared"))
        core->add(command, "--shared");
    add_values(call, "-Xcuda-nvlink", command);
    add_nvlink_inputs(call, step, command);
    if (archs_is_virtual(processor))
        return "";
    const char *cubin = core->temporary(call, "cubin");
    core->add_all(command, GANTRY_NAMES("-o", cubin));
    return core->format(call, "--image3=kind=elf,sm=%s,file=%s", archs_id(processor), cubin);
}

static void compile_stub(const gantry_call *call, const char *registration, const char *fat_binary,
                         const char *output)
{
    const gantry_services *core = call->core;
    const char *stub = toolkit_link_stub(call);
    gantry_list *command = core->command(call, core->program(call, "clang"));
    core->add_format(command, "--target=%s", call->host_triple);
    core->add_format(command, "-DREGISTERLINKBINARYFILE=\"%s\"", registration);
    core->add_format(command, "-DFATBINFILE=\"%s\"", fat_binary);
    core->add_format(command, "-I%s/include", toolkit_find(call)->root ?: "");
    for (const gantry_arg *const *arg = call->args; *arg; arg++)
        if (is_named(*arg, "--sysroot=") || is_named(*arg, "--sysroot") ||
            is_named(*arg, "--gcc-install-dir="))
            core->add_all(command, (*arg)->words);
    core->add_all(
        command, GANTRY_NAMES("-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__",
                              "-D__NV_EXTRA_INITIALIZATION=", "-D__NV_EXTRA_FINALIZATION=", "-fPIC",
                              "-w", "-c", "-o", output, "-x", "c++", stub));
}

static void build_device_link(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    const char *registration = core->temporary(call, "reg.c"),
               *fat_binary = core->temporary(call, "fatbin.c");
    gantry_list *processors = core->new_list(call), *images = core->new_list(call);
    for (const char *const *arch = call->archs; *arch; arch++)
        if (!archs_is_virtual(*arch))
            add_once(call, processors, core->format(call, "%.*s", (int)strcspn(*arch, ":"), *arch));
    /* With only virtual archs, the GPU's driver links the objects' PTX when the program starts. */
    if (!*core->items(processors))
        core->add(processors, call->archs[0]);
    for (const char *const *processor = core->items(processors); *processor; processor++) {
        const char *image = tools_check_processor(call, *processor)
                                ? link_processor(call, step, *processor, registration)
                                : "";
        if (*image)
            core->add(images, image);
    }
    gantry_list *command = core->command(call, toolkit_program(call, "fatbinary"));
    core->add_all(command, GANTRY_NAMES("-64", "-link", "--cmdline=--compile-only"));
    core->add_all(command, core->items(images));
    core->add_format(command, "--embedded-fatbin=%s", fat_binary);
    compile_stub(call, registration, fat_binary, step->output->path);
}

const gantry_tool device_linker = {sizeof device_linker, "NVPTX::DeviceLinker", build_device_link};
