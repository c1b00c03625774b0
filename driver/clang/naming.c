/* The names of outputs, which are clang's. */
#include "clang/tool.h"

#include "formats/paths.h"
#include "clang/languages.h"

static const char *extension(const Node *node)
{
    const Targets *targets = node->target->targets;
    const Language *language = node->source->language;
    const Arg *front_end = targets->request->front_end_only
                               ? args_last_with_flag(targets->context->args, OPTION_FRONT_END)
                               : NULL;
    if (front_end)
        return arg_is(front_end, "--analyze") ? "plist" : front_end->as.name + strlen("-emit-");
    switch (node->type) {
    case GANTRY_TYPE_PREPROCESSED:
        return language_extension(
            targets->context->arena,
            language_named(targets->context->arena, language->preprocessed ?: language->name));
    case GANTRY_TYPE_BITCODE:
        return node->for_lto ? "o" : "bc";
    case GANTRY_TYPE_IR_TEXT:
        return node->for_lto ? "s" : "ll";
    case GANTRY_TYPE_ASSEMBLY:
        return "s";
    case GANTRY_TYPE_IMAGE:
        return node->target->call.model == GANTRY_MODEL_DIRECT ? "o" : "out";
    case GANTRY_TYPE_FAT_BINARY:
        return model_of(targets)->fat_binary_extension;
    default:
        return "o";
    }
}

static const char *source_name(const Node *node)
{
    return path_base(node->source->arg->as.value);
}

static const char *name_temporary(const Node *node)
{
    const Targets *targets = node->target->targets;
    const char *stem = path_without_extension(targets->context->arena, source_name(node));
    const char *arch = node_arch(node);
    /* A name may hold 255 bytes. */
    stem = arena_format(targets->context->arena, "%.100s%s%s", stem, arch ? "-" : "", arch ?: "");
    return context_temporary(targets->context, stem, extension(node));
}

static const char *name_kept(const Node *node, bool final)
{
    const Targets *targets = node->target->targets;
    const Request *request = targets->request;
    Arena *arena = targets->context->arena;
    const char *triple = node->target->call.triple, *suffix = "";
    if (target_is_device(node->target))
        suffix = arena_format(arena, "-%s-%s%s%s", model_of(targets)->name, triple,
                              node_arch(node) ? "-" : "", node_arch(node) ?: "");
    else if (!final && node->side)
        suffix = arena_format(arena, "-host-%s", triple);

    const char *folder = "";
    if (!final && request->save_temps)
        folder = request->save_temps;
    else if (!final && request->output)
        folder = path_before_base(arena, request->output);
    if (node->type == GANTRY_TYPE_IMAGE && node->phase == GANTRY_PHASE_LINK && request->relocatable)
        return arena_format(arena, "%sa.out%s", folder, suffix);
    const char *stem = source_name(node);
    if (node->type != GANTRY_TYPE_FAT_BINARY)
        stem = path_without_extension(arena, stem);
    return arena_format(arena, "%s%s%s.%s", folder, stem, suffix, extension(node));
}

const char *name_by_pattern(const Targets *targets, const Input *source)
{
    Arena *arena = targets->context->arena;
    const char *pattern = args_value(targets->context->args, "--output-pattern=");
    const char *mark = pattern ? strrchr(pattern, '%') : NULL;
    if (!mark)
        return pattern;
    return arena_format(arena, "%.*s%s%s", (int)(mark - pattern), pattern,
                        path_without_extension(arena, path_base(source->path)), mark + 1);
}

const char *name_output(const Node *node, OutputName which)
{
    if (which != NAME_FINAL)
        return which == NAME_KEPT ? name_kept(node, false) : name_temporary(node);
    const Request *request = node->target->targets->request;
    if (request->output)
        return request->output;
    if (request->last_phase == GANTRY_PHASE_PREPROCESS)
        return "-";
    if (request->last_phase == GANTRY_PHASE_LINK && !target_is_device(node->target))
        return "a.out";
    return name_by_pattern(node->target->targets, node->source) ?: name_kept(node, true);
}

static void check_output(const Targets *targets, GHashTable *inputs, GHashTable *outputs,
                         const char *path)
{
    if (!path || g_str_equal(path, "-") || g_str_has_prefix(path, targets->context->scratch))
        return;
    const char *identity = file_identity(targets->context->arena, path);
    const char *input = identity ? g_hash_table_lookup(inputs, identity) : NULL;
    if (input)
        fail(&targets->context->error,
             "the output '%s' would overwrite the input '%s'; name another", path, input);
    if (!g_hash_table_add(outputs, (void *)path) && !g_str_has_prefix(path, "/dev/"))
        fail(&targets->context->error,
             "two outputs would be called '%s'; compile their sources apart", path);
}

void outputs_check(const Binder *binder)
{
    const Targets *targets = binder->targets;
    Arena *arena = targets->context->arena;
    GHashTable *inputs = arena_table(arena), *outputs = arena_table(arena);
    FOR_EACH (const Input, input, targets->request->inputs) {
        const char *identity = file_identity(arena, input->path);
        if (identity)
            g_hash_table_insert(inputs, (void *)identity, (void *)input->path);
    }
    FOR_EACH (const Job, job, binder->plan.jobs)
        check_output(targets, inputs, outputs, job->destination ?: job->output);
    check_output(targets, inputs, outputs, args_value(targets->context->args, "--trace="));
}
