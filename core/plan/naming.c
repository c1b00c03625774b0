/* The names of outputs, which are clang's. */
#include "plan/bind.h"

static const char *extension(const Node *node, gantry_type type)
{
    Planner *planner = node->target->planner;
    bool lto = node->type_name && g_str_has_prefix(node->type_name, "lto-");
    const Language *language = node->source->language;
    const Arg *front_end = planner->request.front_end_action;
    if (front_end)
        return arg_is(front_end, "--analyze") ? "plist" : front_end->as.name + strlen("-emit-");
    switch (type) {
    case GANTRY_TYPE_PREPROCESSED:
        return language_extension(
            planner->arena,
            language_named(planner->arena, language->preprocessed ?: language->name));
    case GANTRY_TYPE_BITCODE:
        return lto ? "o" : "bc";
    case GANTRY_TYPE_IR_TEXT:
        return lto ? "s" : "ll";
    case GANTRY_TYPE_ASSEMBLY:
        return "s";
    case GANTRY_TYPE_IMAGE:
        return node->target->call.model == GANTRY_MODEL_DIRECT ? "o" : "out";
    case GANTRY_TYPE_FAT_BINARY:
        return planner->model->fat_binary_extension;
    default:
        return "o";
    }
}

static const char *source_name(const Node *node)
{
    return path_base(node->source->arg->as.value);
}

const char *name_temporary(const Node *node, const Target *target, gantry_type type)
{
    Planner *planner = target->planner;
    const char *stem = path_without_extension(planner->arena, source_name(node));
    bool for_arch = target != node->target ? target_is_device(target) : node->arch && *node->arch;
    /* A name may hold 255 bytes. */
    stem = arena_format(planner->arena, "%.100s%s%s", stem, for_arch ? "-" : "",
                        for_arch ? target->call.arch : "");
    return planner_temporary(planner, stem, extension(node, type));
}

const char *name_kept(const Node *node, gantry_type type, bool final)
{
    const Planner *planner = node->target->planner;
    const Request *request = &planner->request;
    Arena *arena = planner->arena;
    const char *triple = node->target->call.triple, *suffix = "";
    if (target_is_device(node->target))
        suffix = arena_format(arena, "-%s-%s%s%s", model_name(planner->model->id), triple,
                              node->arch && *node->arch ? "-" : "", node->arch ?: "");
    else if (!final && node->side)
        suffix = arena_format(arena, "-host-%s", triple);

    const char *folder = "";
    if (!final && request->save_temps)
        folder = request->save_temps;
    else if (!final && request->output)
        folder = path_before_base(arena, request->output);
    if (type == GANTRY_TYPE_IMAGE && node->phase == GANTRY_PHASE_LINK && request->relocatable)
        return arena_format(arena, "%sa.out%s", folder, suffix);
    const char *stem = source_name(node);
    if (type != GANTRY_TYPE_FAT_BINARY)
        stem = path_without_extension(arena, stem);
    return arena_format(arena, "%s%s%s.%s", folder, stem, suffix, extension(node, type));
}

const char *name_final(const Node *node)
{
    const Request *request = &node->target->planner->request;
    if (request->output)
        return request->output;
    if (request->last_phase == GANTRY_PHASE_PREPROCESS)
        return "-";
    if (request->last_phase == GANTRY_PHASE_LINK && !target_is_device(node->target))
        return "a.out";
    return name_kept(node, node->type, true);
}

static void check_output(Planner *planner, GHashTable *inputs, GHashTable *outputs,
                         const char *path)
{
    if (!path || g_str_equal(path, "-") || g_str_has_prefix(path, planner->plan.scratch))
        return;
    const char *identity = file_identity(planner->arena, path);
    const char *input = identity ? g_hash_table_lookup(inputs, identity) : NULL;
    if (input)
        fail(&planner->error, "the output '%s' would overwrite the input '%s'; name another", path,
             input);
    if (!g_hash_table_add(outputs, (void *)path) && !g_str_has_prefix(path, "/dev/"))
        fail(&planner->error, "two outputs would be called '%s'; compile their sources apart",
             path);
}

void outputs_check(Planner *planner)
{
    GHashTable *inputs = arena_table(planner->arena), *outputs = arena_table(planner->arena);
    FOR_EACH (const Input, input, planner->request.inputs) {
        const char *identity = file_identity(planner->arena, input->path);
        if (identity)
            g_hash_table_insert(inputs, (void *)identity, (void *)input->path);
    }
    FOR_EACH (const Job, job, planner->plan.jobs)
        check_output(planner, inputs, outputs, job->destination ?: job->output);
    check_output(planner, inputs, outputs, args_value(planner->args, "--trace="));
}
