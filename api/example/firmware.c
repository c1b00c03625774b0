/* An example plugin. It builds firmware for a bare RISC-V core, of the kind that controls an
 * accelerator: a flat image that starts with the function `_start`.
 *
 *     gantry --target=riscv32-firmware -mcpu=rv32imac --load-address=0x80000000 main.c -o main.bin
 *
 * Clang compiles, as it does by default. The plugin adds the flags, and a tool for the link. The
 * manifest lists the archs, which is enough for the driver to check them and to suggest one. */
#include <gantry/plugin.h>

#include <stdlib.h>
#include <string.h>

static void translate_args(const gantry_call *call, const char *language, gantry_list *args)
{
    (void)language;
    const gantry_services *core = call->core;
    const char *arch = *call->arch ? call->arch : "rv32imac";
    core->add(args, "--target=riscv32-unknown-elf");
    core->add_format(args, "-march=%s", arch);
    core->add(args, strchr(arch, 'f') ? "-mabi=ilp32f" : "-mabi=ilp32");
    /* A section for each function lets the linker put _start first and drop what is unused. */
    core->add_all(args, GANTRY_NAMES("-ffreestanding", "-ffunction-sections", "-fdata-sections"));
}

static unsigned long long load_address(const gantry_call *call)
{
    const char *text = call->core->value(call, "--load-address=");
    if (!text)
        return 0;
    char *end;
    unsigned long long address = strtoull(text, &end, 0);
    if (end == text || *end || address > UINT32_MAX || address % 4)
        call->core->error(call, "--load-address= is '%s'; give a 32-bit multiple of 4", text);
    return address;
}

/* This only describes two commands. The driver runs them, caches the result and cleans up. */
static void build_image(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    const char *program = core->temporary(call, "elf");

    gantry_list *link = core->command(call, core->program(call, "ld.lld"));
    core->add_format(link, "--defsym=load_address=%#llx", load_address(call));
    core->add_all(link, GANTRY_NAMES("-T", core->plugin_file(call, "firmware", "firmware.ld"),
                                     "--gc-sections", "-o", program));
    for (const gantry_file *const *input = step->inputs; *input; input++) {
        if ((*input)->path)
            core->add(link, (*input)->path);
        else
            core->error(call, "firmware takes no '%s'; name objects and libraries by their paths",
                        (*input)->arg->words[0]);
    }

    gantry_list *flatten = core->command(call, core->program(call, "llvm-objcopy"));
    core->add_all(flatten, GANTRY_NAMES("-O", "binary", program, step->output->path));
}

static const gantry_tool linker = {sizeof linker, "firmware::Linker", build_image};

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    if (phase == GANTRY_PHASE_LINK)
        return &linker;
    /* With no `extends` in the manifest, the base is the driver's defaults. */
    return call->core->base(call, "firmware")->select_tool(call, phase);
}

static void describe(const gantry_call *call, gantry_report report, gantry_list *lines)
{
    const char *lld = report == GANTRY_REPORT_DOCTOR ? call->core->program(call, "ld.lld") : NULL;
    if (lld)
        call->core->add_format(lines, "linker: %s", lld);
}

static const gantry_toolchain firmware = {
    .size = sizeof firmware,
    .name = "firmware",
    .select_tool = select_tool,
    .translate_args = translate_args,
    .describe = describe,
};

const gantry_plugin gantry_plugin_entry = {
    .size = sizeof gantry_plugin_entry,
    .abi_major = GANTRY_ABI_MAJOR,
    .abi_minor = GANTRY_ABI_MINOR,
    .toolchains = (const gantry_toolchain *const[]){&firmware, NULL},
};
