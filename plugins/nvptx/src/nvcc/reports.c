/* What nvcc says about itself. Build systems read these lines, so their form is nvcc's. */
#include "nvcc.h"

#include <stdlib.h>

static void add_version(const gantry_call *call, gantry_list *lines)
{
    if (!toolkit_require(call, "its version", "set CUDA_PATH"))
        return;
    const char *version = toolkit_version_text(call);
    /* CMake knows nvcc by these words. */
    call->core->add(
        lines,
        "gantry-nvcc compiles with clang, and stands in for nvcc: NVIDIA (R) Cuda compiler driver");
    call->core->add_format(lines, "Cuda compilation tools, release %s, V%s.0", version, version);
}

static void add_help(const gantry_call *call, gantry_list *lines)
{
    const gantry_services *core = call->core;
    core->add(lines,
              "Usage: gantry-nvcc [options] file...\n\n"
              "It takes nvcc's options, which `nvcc --help` describes, and compiles with clang.\n");
    for (const NvccOption *option = nvcc_options; option->name; option++) {
        const char *names = core->format(call, "%s (%s)", option->name, option->short_name);
        core->add_format(lines, "  %-47s  %s%s", names,
                         option->use == REFUSED   ? "refused: "
                         : option->use == NO_NEED ? "has no effect"
                                                  : "translated",
                         option->use == REFUSED ? option->text : "");
    }
}

static void add_archs(const gantry_call *call, bool as_virtual, bool as_real, gantry_list *lines)
{
    for (const char *const *arch = gencode_supported(call); *arch; arch++) {
        if (as_virtual && as_real)
            call->core->add_format(lines, "arch=compute_%s,code=%s", archs_id(*arch), *arch);
        else
            call->core->add_format(lines, "%s_%s", as_real ? "sm" : "compute", archs_id(*arch));
    }
}

bool reports_answer(const Command *command, gantry_list *lines)
{
    bool lists_virtual = command_value(command, "--list-gpu-arch");
    bool lists_real = command_value(command, "--list-gpu-code");
    if (command_value(command, "--help"))
        add_help(command->call, lines);
    else if (command_value(command, "--version"))
        add_version(command->call, lines);
    else if (lists_virtual || lists_real)
        add_archs(command->call, lists_virtual, lists_real, lines);
    else
        return false;
    return true;
}

/* CMake finds the toolkit by TOP, and its default arch by "-arch compute_". It takes the last line
 * that holds the text of LIBRARIES for the host's link, and links with that line's first word. */
void reports_add_settings(const Command *command, gantry_list *lines)
{
    const gantry_call *call = command->call;
    const gantry_services *core = call->core;
    const char *root = toolkit_find(call)->root;
    gantry_list *folders = core->new_list(call), *libraries = core->new_list(call);
    if (!root)
        return;
    translate_add_library_folders(call, folders);
    translate_add_runtime(command, libraries);
    /* The two spaces keep the commands that the driver prints later from holding this text. */
    const char *folder_text =
        core->format(call, "\"%s\"  ", join(call, "\"  \"", core->items(folders)));
    core->add_format(lines, "#$ TOP=%s", root);
    core->add_format(lines, "#$ NVVMIR_LIBRARY_DIR=%s/nvvm/libdevice", root);
    core->add_format(lines, "#$ PATH=%s/bin:%s", root, getenv("PATH") ?: "");
    core->add_format(lines, "#$ INCLUDES=\"-I%s/include\"", root);
    if (toolkit_cccl(call))
        core->add_format(lines, "#$ SYSTEM_INCLUDES=\"-isystem\" \"%s\"", toolkit_cccl(call));
    core->add_format(lines, "#$ LIBRARIES=%s", folder_text);
    core->add_format(lines, "#$ default: -arch compute_%s", archs_id(DEFAULT_ARCH));
    core->add_format(lines, "#$ \"%s\" %s%s", host_compiler(command) ?: core->program(call, "clang++") ?: "",
                     folder_text, join(call, " ", core->items(libraries)));
}
