#include "clang/request.h"

#include "formats/paths.h"
#include "clang/languages.h"

#include <sys/stat.h>
#include <unistd.h>

static gantry_phase last_phase(const ArgList *args)
{
    if (ARGS_HAVE(args, "-E", "-M", "-MM"))
        return GANTRY_PHASE_PREPROCESS;
    if (ARGS_HAVE(args, "-fsyntax-only"))
        return GANTRY_PHASE_COMPILE;
    if (args_last_with_flag(args, OPTION_FRONT_END))
        return GANTRY_PHASE_ASSEMBLE;
    if (ARGS_HAVE(args, "-S"))
        return GANTRY_PHASE_BACKEND;
    return ARGS_HAVE(args, "-c") ? GANTRY_PHASE_ASSEMBLE : GANTRY_PHASE_LINK;
}

static GPtrArray *read_inputs(PlanContext *context, bool linking)
{
    GPtrArray *inputs = arena_list(context->arena);
    const Language *given = NULL;
    FOR_EACH (const Arg, arg, context->args) {
        if (arg_is(arg, "-x"))
            given = g_str_equal(arg->as.value, "none")
                        ? NULL
                        : language_named(context->arena, arg->as.value);
        bool for_linker = arg_is(arg, "-l") || arg_is(arg, "-Wl,") || arg_is(arg, "-Xlinker");
        if (!arg_is_input(arg) && !(linking && for_linker))
            continue;
        Input *input = ARENA_NEW(context->arena, Input);
        input->arg = arg;
        input->path = for_linker ? NULL : arg->as.value;
        input->language = language_of_file(input->path ?: "");
        /* An object or a library after -x is never source code, whatever clang makes of it. */
        bool binary = words_contain(WORDS("o", "a", "so"), path_extension(arg->as.value));
        if (given && input->path && !binary) {
            input->language = given;
            input->language_given = true;
        }
        g_ptr_array_add(inputs, input);
    }
    return inputs;
}

static const char *save_temps_prefix(PlanContext *context, const char *output)
{
    const Arg *arg = args_last(context->args, WORDS("-save-temps", "-save-temps="));
    if (!arg)
        return NULL;
    if (!words_contain(WORDS("", "cwd", "obj"), arg->as.value))
        fail(&context->error, "invalid value in '%s'; use cwd or obj", arg->as.words[0]);
    const char *folder = args_value(context->args, "--save-temps-dir=");
    if (folder)
        return g_str_equal(folder, ".") ? "" : arena_format(context->arena, "%s/", folder);
    if (!g_str_equal(arg->as.value, "obj") || !output)
        return "";
    return path_before_base(context->arena, output);
}

/* A precompiled header fits one target only, and the build system expects one file. */
static bool writes_precompiled_header(const ArgList *args)
{
    FOR_EACH (const Arg, arg, args)
        if (arg_is(arg, "-Xclang") && g_str_equal(arg->as.value, "-emit-pch"))
            return true;
    return false;
}

Request request_read(PlanContext *context)
{
    const ArgList *args = context->args;
    const Arg *side = args_last(
        args, WORDS("--offload-host-only", "--offload-device-only", "--offload-host-device"));
    const Arg *only_dependencies = args_last(args, WORDS("-M", "-MM"));
    Request request = {
        .last_phase = last_phase(args),
        .output = args_value(args, "-o"),
        .context = context,
        .front_end_only = args_last_with_flag(args, OPTION_FRONT_END),
        .dependencies_only = only_dependencies,
        .emit_ir = ARGS_HAVE(args, "-emit-llvm"),
        .host_only = arg_is(side, "--offload-host-only") || writes_precompiled_header(args),
        .device_only = arg_is(side, "--offload-device-only"),
        .relocatable = args_flag(args, "-fgpu-rdc", "-fno-gpu-rdc", false),
        .static_library = ARGS_HAVE(args, "--emit-static-lib"),
        .only_prints = ARGS_HAVE(args, "-###", "-ccc-print-phases", "-ccc-print-bindings"),
        .verbose = ARGS_HAVE(args, "-v"),
        .side_outputs = writes_precompiled_header(args),
    };
    /* --analyze and -emit-ast give one file, so they serve one side. */
    request.host_only |= request.front_end_only && !request.device_only;
    FOR_EACH (const Arg, arg, args)
        request.side_outputs |= ((arg->inner ?: arg)->flags & OPTION_SIDE_OUTPUT) != 0;
    request.save_temps = save_temps_prefix(context, request.output);
    request.inputs = read_inputs(context, request.last_phase == GANTRY_PHASE_LINK);
    return request;
}

bool request_check(const Request *request)
{
    PlanContext *context = request->context;
    FOR_EACH (const Input, input, request->inputs) {
        struct stat status;
        if (!input->path)
            continue;
        if (g_str_equal(input->path, "-")) {
            if (!input->language_given)
                return fail(&context->error, "-x is needed when the input is standard input");
        } else if (access(input->path, R_OK) != 0 || stat(input->path, &status) != 0) {
            return fail_errno(&context->error, "cannot read '%s'", input->path);
        } else if (S_ISDIR(status.st_mode)) {
            return fail(&context->error, "'%s' is a folder; name the files in it", input->path);
        } else if (g_str_equal(input->path, "/dev/stdin") || S_ISFIFO(status.st_mode)) {
            return fail(
                &context->error,
                "'%s' can be read only once, and every pass needs it; pipe it to - with -x instead",
                input->path);
        }
    }
    if (request->emit_ir && request->last_phase == GANTRY_PHASE_LINK && !request->device_only)
        return fail(&context->error, "-emit-llvm cannot be used when linking; add -c or -S");
    if (request->output && !*request->output)
        return fail(&context->error, "the output's name is empty");
    return !context->error;
}
