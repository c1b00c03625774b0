/* Builds the call of clang for one target. The toolchain's words come first and the user's after
 * them; device libraries, denormals and LTO are always said outright. */
#include "clang/tool.h"

#include "clang/family.h"
#include "clang/machine_options.h"
#include "clang/profile.h"

#include <unistd.h>

static bool has_precompiled_twin(Arena *arena, const char *header)
{
    return access(arena_format(arena, "%s.pch", header), F_OK) == 0 ||
           access(arena_format(arena, "%s.gch", header), F_OK) == 0;
}

static bool is_included(const ArgList *args, const char *header)
{
    FOR_EACH (const Arg, arg, args)
        if ((arg_is(arg, "-include") || arg_is(arg, "-Xclang")) &&
            g_str_equal(arg->as.value, header))
            return true;
    return false;
}

/* A precompiled header fits one target only, so each pass takes the header's text instead. That
 * goes into the pass's own preamble, and loses no speed. */
static void replace_precompiled(const Target *target, const char *precompiled, GPtrArray *words)
{
    const Targets *targets = target->targets;
    const char *header = path_without_extension(targets->context->arena, precompiled);
    if (is_included(target->args, header))
        return;
    if (access(header, F_OK) != 0)
        fail(&targets->context->error,
             "'%s' is precompiled for one target and cannot serve both host and devices; pass "
             "-include with its header instead",
             precompiled);
    WORDS_ADD(words, "-Xclang", "-include", "-Xclang", header);
}

static void add_user_words(const Target *target, bool offloaded, GPtrArray *words)
{
    bool one_of_two_sides = offloaded && target_is_device(target);
    const ArgList *args = one_of_two_sides ? machine_options_by_side(target) : target->args;
    /* Clang rejects an option such as -mavx2 if no job of the call uses it. Here that job is the
     * host's, which is another call. */
    if (one_of_two_sides)
        words_add(words, "--start-no-unused-arguments");
    for (const Arg *const *at = args->pdata; *at; at++) {
        const Arg *arg = *at;
        if (arg_is_input(arg) || arg->flags & (OPTION_DRIVER | OPTION_OURS | OPTION_LINK_ONLY) ||
            g_hash_table_contains(target->dropped, arg))
            continue;
        if (offloaded && arg_is(arg, "-include-pch"))
            replace_precompiled(target, arg->as.value, words);
        else if (offloaded && arg_is(arg, "-Xclang") && arg_is(at[1], "-Xclang") &&
                 g_str_equal(arg->as.value, "-include-pch"))
            replace_precompiled(target, (*++at)->as.value, words);
        else if (offloaded && arg_is(arg, "-include") &&
                 has_precompiled_twin(target->context->arena, arg->as.value))
            WORDS_ADD(words, "-Xclang", "-include", "-Xclang", arg->as.value);
        else
            words_add_all(words, arg->as.words);
    }
    if (one_of_two_sides)
        words_add(words, "--end-no-unused-arguments");
}

static void add_denormal_words(const Target *target, GPtrArray *words)
{
    static const char *const modes[] = {"ieee,ieee", "preserve-sign,preserve-sign"};
    static const char *const options[] = {[GANTRY_FLOAT_SINGLE] = "-fdenormal-fp-math-f32=",
                                          [GANTRY_FLOAT_OTHER] = "-fdenormal-fp-math="};
    if (ARGS_HAVE(target->args, options[0], options[1]))
        return;
    for (int type = GANTRY_FLOAT_OTHER; type >= GANTRY_FLOAT_SINGLE; type--) {
        bool flush = target->call.toolchain->denormal_mode(&target->call, (gantry_float)type) ==
                     GANTRY_DENORMALS_FLUSH;
        WORDS_ADD(words, "-Xclang",
                  arena_format(target->context->arena, "%s%s", options[type], modes[flush]));
    }
}

static void add_device_words(const Target *target, const char *language, GPtrArray *words)
{
    static const char *const lto_words[2][3] = {
        {"-fno-lto", "-flto=full", "-flto=thin"},
        {"-fno-offload-lto", "-foffload-lto=full", "-foffload-lto=thin"},
    };
    const Targets *targets = target->targets;
    add_denormal_words(target, words);
    words_add(words, lto_words[target_is_device(target)][target->call.lto]);
    GPtrArray *internal = arena_list(targets->context->arena),
              *whole = arena_list(targets->context->arena);
    if (targets->request->last_phase > GANTRY_PHASE_COMPILE &&
        args_flag(target->args, "--offloadlib", "-nogpulib", true))
        target->call.toolchain->device_libs(&target->call, language,
                                            collector(targets->context, internal),
                                            collector(targets->context, whole));
    FOR_EACH (const char, library, whole)
        WORDS_ADD(words, "-Xclang", "-mlink-bitcode-file", "-Xclang", library);
    FOR_EACH (const char, library, internal)
        WORDS_ADD(words, "-Xclang", "-mlink-builtin-bitcode", "-Xclang", library);
}

static GPtrArray *make_common_words(Target *target, const Input *source)
{
    const Targets *targets = target->targets;
    const gantry_call *call = &target->call;
    bool offloaded = targets_claim(targets, source);
    GPtrArray *words = arena_list(targets->context->arena);
    const char *host_triple = args_value(targets->context->args, "--target=");
    if (host_triple && call->model != GANTRY_MODEL_DIRECT)
        words_add(words, arena_format(targets->context->arena, "--target=%s", host_triple));
    if (offloaded)
        model_of(targets)->add_clang_words(target, words);
    call->toolchain->translate_args(call, source->language->name,
                                    collector(targets->context, words));
    if (offloaded && !target_is_device(target))
        FOR_EACH (const Target, device, devices_with_host_args(targets))
            device->call.toolchain->host_args(&device->call, collector(targets->context, words));
    if (targets->context->colour)
        words_add(words, "-fcolor-diagnostics");
    add_user_words(target, offloaded, words);
    /* A command for nvcc may mix C with CUDA, and its -std= is then for the C++ sources alone. */
    if (targets->model && g_str_equal(source->language->name, "c"))
        for (guint i = words->len; i-- > 0;)
            if (g_str_has_prefix(words->pdata[i], "-std=c++"))
                g_ptr_array_remove_index(words, i);
    /* What one side has no use for, the other may need. */
    words_add(words, clang_profile(targets)->hides_wrong_processor
                         ? "-Wno-unused-command-line-argument"
                         : "-Qunused-arguments");
    if (offloaded || call->model == GANTRY_MODEL_DIRECT)
        words_add(words, "-nogpulib");
    if (call->model != GANTRY_MODEL_HOST && source->language->type != GANTRY_TYPE_ASSEMBLY)
        add_device_words(target, source->language->name, words);
    if (targets->request->verbose)
        words_add(words, "-v");
    return words;
}

static void add_start_words(Target *target, const Input *source, GPtrArray *words)
{
    PlanContext *context = target->context;
    /* A command may have thousands of sources, which all start alike. */
    g_autofree char *key =
        g_strdup_printf("driver: words %p %s", (void *)target, source->language->name);
    GPtrArray **common = (GPtrArray **)context_memory(context, key, sizeof(void *));
    if (!*common)
        *common = make_common_words(target, source);
    words_add_all(words, words_of(*common));
    const char *unit_id = unit_id_of(target->targets, source);
    if (unit_id && !target_is_device(target) && clang_profile(target->targets)->host_loses_unit_id)
        words_add(words, "-Xclang");
    if (unit_id)
        words_add(words, arena_format(context->arena, "-cuid=%s", unit_id));
    else if (targets_claim(target->targets, source))
        words_add(words, "-fuse-cuid=none");
}

GPtrArray *clang_start_words(Target *target, const Input *source)
{
    GPtrArray *words = arena_list(target->context->arena);
    words_add(words, clang_profile(target->targets)->path ?: "");
    add_start_words(target, source, words);
    return words;
}

Words clang_recompile_command(const gantry_call *call, const gantry_file *input)
{
    Target *target = target_of(call);
    const File *file = (const File *)input;
    const Input *source = file->source;
    if (!file->producer || !source || source->language->type != GANTRY_TYPE_SOURCE ||
        g_str_equal(source->path, "-"))
        return NULL;
    GPtrArray *words = clang_start_words(target, source);
    WORDS_ADD(words, "-c", "-emit-llvm", "-x", source->language->name, source->path);
    return words_of(words);
}

void clang_add_compile_args(const gantry_call *call, gantry_list *args)
{
    add_user_words(target_of(call), false, args->items);
}

void clang_add_language(const Input *source, GPtrArray *words)
{
    if (source->language_given || source->language->model != GANTRY_MODEL_HOST)
        WORDS_ADD(words, "-x", source->language->name);
}

static void add_input(Command *command, const File *input)
{
    if (!input->producer)
        clang_add_language(input->source, command->argv);
    words_add(command->argv, input->as.path);
    command->reads_stdin = g_str_equal(input->as.path, "-");
}

static Words mode_words(const Request *request, gantry_type type, bool lto)
{
    static const char *const list_only[] = {"-E", "-w", "-o", "/dev/null", NULL};
    static const char *const check[] = {"-fsyntax-only", NULL}, *const preprocess[] = {"-E", NULL};
    static const char *const bitcode[] = {"-c", "-emit-llvm", NULL}, *const object[] = {"-c", NULL};
    static const char *const ir[] = {"-S", "-emit-llvm", NULL}, *const assembly[] = {"-S", NULL};
    if (request->last_phase == GANTRY_PHASE_PREPROCESS)
        return request->dependencies_only ? list_only : preprocess;
    switch (type) {
    case GANTRY_TYPE_NONE:
        return check;
    case GANTRY_TYPE_BITCODE:
        return lto ? object : bitcode;
    case GANTRY_TYPE_IR_TEXT:
        return lto ? assembly : ir;
    case GANTRY_TYPE_ASSEMBLY:
        return assembly;
    default:
        return object;
    }
}

static void add_output_words(const Target *target, const gantry_step *step, GPtrArray *words)
{
    const Targets *targets = target->targets;
    const Request *request = targets->request;
    const ClangModel *model =
        targets_claim(targets, ((const File *)step->inputs[0])->source) ? model_of(targets) : NULL;
    if (model && model->add_mode_words && model->add_mode_words(target, step, words))
        return;
    bool lto = target->call.lto != GANTRY_LTO_NONE && !target_is_device(target) &&
               !request->emit_ir && step->last_phase > GANTRY_PHASE_COMPILE;
    words_add_all(words, mode_words(request, step->output->type, lto));
    if (model)
        model->add_step_words(target, step, words);
    /* Clang would take preprocessed OpenCL or HLSL for plain C, so there only the output is kept.
     */
    if (request->save_temps && !words_contain(WORDS("cl", "clcpp", "hlsl"), step->output->language))
        words_add(words, *request->save_temps ? "-save-temps=obj" : "-save-temps");
    if (step->output->path)
        WORDS_ADD(words, "-o", step->output->path);
}

static void build_clang(const gantry_call *call, const gantry_step *step)
{
    Target *target = target_of(call);
    const Targets *targets = target->targets;
    const Request *request = targets->request;
    const File *input = (const File *)step->inputs[0];
    const char *depfile = depfiles_request(call, step);
    Command *command =
        binder_add_command(target->context->binder, clang_profile(targets)->path ?: "");
    add_start_words(target, input->source, command->argv);
    add_output_words(target, step, command->argv);
    if (depfile)
        depfiles_add_words(target->context, depfile, command->argv);
    add_input(command, input);

    CompileDetails *details = command->details = ARENA_NEW(target->context->arena, CompileDetails);
    *details = (CompileDetails){input->as.path, step->output->path, depfile,
                                .depends_on_inodes = !input->producer &&
                                                     targets_claim(targets, input->source) &&
                                                     model_of(targets)->names_files_by_inode};
    if (input->as.type == GANTRY_TYPE_SOURCE && request->last_phase > GANTRY_PHASE_PREPROCESS &&
        !command->reads_stdin && !request->save_temps && !request->side_outputs &&
        !request->verbose)
        command->run = compile_run;
    if (command->run && target_is_device(target) && !input->producer && !step->inputs[1])
        details->member = family_join(target, input->source);
    Job *job = binder_of(call)->job;
    job->output_is_optional = true;
    job->cacheable &= !command->reads_stdin && !details->depends_on_inodes;
}

const gantry_tool clang_tool = {sizeof(gantry_tool), "clang", build_clang};
