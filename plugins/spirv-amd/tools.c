/* Clang stops at IR, and the generator makes the image from it: no assembler or linker follows. */
#include "codegen/track_lines.h"
#include "toolchains.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

const char *spirv_find_compiler(const gantry_call *call)
{
    (void)call;
    const char *own = GANTRY_LLVM_BINDIR "/clang";
    return access(own, X_OK) == 0 ? own : NULL;
}

void spirv_require_clang(const gantry_call *call, const char *purpose, int oldest, int newest)
{
    const gantry_services *core = call->core;
    int major = core->compiler_major(call);
    if (major >= oldest && major <= newest)
        return;
    const char *wanted = oldest == newest ? core->format(call, "%d", oldest)
                         : major < oldest ? core->format(call, "%d or later", oldest)
                                          : core->format(call, "%d or earlier", newest);
    core->error(call,
                "%s needs clang %s, and this is %s; install that, and name its folder with "
                "--llvm-path= or GANTRY_LLVM_PATH",
                purpose, wanted, core->compiler_name(call));
}

static const char *join_inputs(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    if (step->inputs[0] && step->inputs[0]->type != GANTRY_TYPE_OBJECT && !step->inputs[1])
        return step->inputs[0]->path;
    const char *joined = core->temporary(call, "bc");
    gantry_list *command = core->command(call, core->program(call, "llvm-link"));
    core->add_all(command, GANTRY_NAMES("-o", joined));
    for (const gantry_file *const *input = step->inputs; *input; input++)
        if ((*input)->path)
            core->add(command, (*input)->path);
    return joined;
}

/* The generator reads a temporary file. For its errors to name the user's source and line, it needs
 * the source's name and a command that compiles the source again with line numbers. */
static void add_source(const gantry_call *call, const gantry_step *step, gantry_list *command)
{
    const gantry_services *core = call->core;
    const gantry_file *input = step->inputs[0];
    if (!input || step->inputs[1] || !input->arg) {
        core->add(command, "--source=the linked device code");
        return;
    }
    if (strcmp(input->arg->value, input->path) == 0)
        return;
    core->add_format(command, "--source=%s", input->arg->value);
    /* The IR of HLSL and of relocatable code already has line numbers. */
    if (call->relocatable || strcmp(input->language, "hlsl") == 0)
        return;
    for (const char *const *word = core->recompile_command(call, input); word && *word; word++)
        core->add_format(command, "--recompile=%s", *word);
}

void spirv_add_hip_args(const gantry_call *call, const char *toolchain, gantry_list *args)
{
    const gantry_services *core = call->core;
    /* Earlier versions do not have the triple spirv64-amd-amdhsa. */
    spirv_require_clang(call, core->format(call, "--offload-arch=%s", call->arch), 19, INT_MAX);
    /* Only clang 22 leaves this IR unoptimised by itself. LLVM's optimiser takes a warp's lanes for
     * independent threads, so it must not run before the generator has ordered their accesses. */
    if (core->compiler_major(call) != 22)
        core->add_all(args, GANTRY_NAMES("-Xclang", "-disable-llvm-passes"));
    if (core->compiler_major(call) >= 23)
        core->add_all(
            args, GANTRY_NAMES("-include",
                               core->plugin_file(call, toolchain, "include/__gantry_unguarded.h")));
    /* An error at the link of relocatable code can then name its line. */
    if (call->relocatable && !core->value(call, "-emit-llvm") &&
        core->flag(call, "-use-spirv-backend", "-no-use-spirv-backend", true))
        core->add(args, TRACK_LINES);
}

gantry_list *spirv_generate(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    /* LLVM reads the bitcode of earlier versions, and promises nothing about later ones. */
    spirv_require_clang(call, "a SPIR-V generator that was built with LLVM " GANTRY_LLVM_MAJOR, 0,
                        (int)strtol(GANTRY_LLVM_MAJOR, NULL, 10));
    const char *input = join_inputs(call, step);
    gantry_list *command =
        core->command(call, core->plugin_file(call, call->toolchain->name, "codegen/gantry-spirv"));
    core->add_all(command, GANTRY_NAMES(input, "-o", step->output->path));
    if (step->output->type == GANTRY_TYPE_ASSEMBLY)
        core->add(command, "-S");
    for (const char *const *name = GANTRY_NAMES("--no-validate", "--spirv-version="); *name; name++)
        if (core->value(call, *name))
            core->add_format(command, "%s%s", *name, core->value(call, *name));
    add_source(call, step, command);
    return command;
}

static void build_kernel(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    if (core->flag(call, "-use-spirv-backend", "-no-use-spirv-backend", true)) {
        /* The IR names no target when none of the linked objects has device code. */
        core->add_format(spirv_generate(call, step), "--target=%s", call->triple);
        return;
    }
    const char *input = join_inputs(call, step);
    gantry_list *command = core->command(call, core->program(call, "llvm-spirv"));
    if (call->model == GANTRY_MODEL_HIP)
        core->add_all(command, GANTRY_NAMES("--spirv-max-version=1.6", "--spirv-ext=+all",
                                            "--spirv-allow-unknown-intrinsics",
                                            "--spirv-lower-const-expr", "--spirv-preserve-auxdata",
                                            "--spirv-debug-info-version=nonsemantic-shader-200"));
    if (step->output->type == GANTRY_TYPE_ASSEMBLY)
        core->add(command, "--spirv-tools-dis");
    core->add_all(command, GANTRY_NAMES(input, "-o", step->output->path));
}

const gantry_tool spirv_kernel_generator = {sizeof(gantry_tool), "SPIRV::Generator", build_kernel};

const gantry_tool *spirv_select_tool(const gantry_call *call, gantry_phase phase,
                                     const char *toolchain, const gantry_tool *generator)
{
    if (phase == GANTRY_PHASE_BACKEND || phase == GANTRY_PHASE_LINK)
        return generator;
    return phase == GANTRY_PHASE_ASSEMBLE
               ? NULL
               : call->core->base(call, toolchain)->select_tool(call, phase);
}

gantry_phase spirv_image_phase(const gantry_call *call)
{
    (void)call;
    return GANTRY_PHASE_BACKEND;
}

/* The runtime or driver that loads a module optimises it as a whole, so LTO would add nothing. */
gantry_lto spirv_lto_mode(const gantry_call *call, const gantry_lto *asked)
{
    (void)call, (void)asked;
    return GANTRY_LTO_NONE;
}

void spirv_no_device_libs(const gantry_call *call, const char *language, gantry_list *internal,
                          gantry_list *whole)
{
    (void)call, (void)language, (void)internal, (void)whole;
}

const char *spirv_parse_arch(const gantry_call *call, const char *text)
{
    gantry_list *known = call->core->new_list(call);
    call->toolchain->known_archs(call, known);
    return strcmp(call->core->items(known)[0], text) == 0 ? text : NULL;
}

const char *spirv_bundle_id(const gantry_call *call)
{
    return call->core->format(call, "hip-%s--%s", call->triple, call->arch);
}
