/* Checks each slot against its description in <gantry/plugin.h>, under each model that the
 * toolchain serves. Slots that just answer a question are called directly. The others are checked
 * by planning a real command. */
#include "check.h"

#include <unistd.h>

static const char *const phase_names[] = {"PREPROCESS", "COMPILE", "BACKEND", "ASSEMBLE",
                                          "LINK",       "ARCHIVE", "PACK"};

static const char *model_name(const gantry_call *call)
{
    return context_model_name(target_of(call)->context, call->model);
}

/* The models that have a language of their own, and put a fat binary into each object. */
static bool has_fat_binary(gantry_model id)
{
    return models_find(id) && !models_find(id)->packaged;
}

/* Calls a slot. It notes the slot's name first, for the report if the call crashes or hangs. */
#define ASK(check, target, slot, ...)                                                              \
    (check_begin((check), "in " #slot " for model %s", model_name(&(target)->call)),               \
     (target)->call.toolchain->slot(__VA_ARGS__))

/* An error from a slot is only a warning here, since it most often means that this machine lacks
 * something. Returns whether there was one. */
static bool slot_refused(Check *check, const Targets *targets)
{
    if (!targets->context->error)
        return false;
    check_warning(check, "stopped while %s: %s", check->activity, targets->context->error->message);
    g_clear_error(&targets->context->error);
    return true;
}

static void check_arch(Check *check, Target *target, const char *source, const char *arch)
{
    const Targets *targets = target->targets;
    const ToolchainEntry *entry = target->toolchain->entry;
    if (registry_for_arch(targets->context->registry, entry->models, arch) != entry)
        check_error(check, "%s has '%s', which the manifest's `archs` do not match", source, arch);
    const char *canonical = ASK(check, target, parse_arch, &target->call, arch);
    if (!canonical || targets->context->error)
        check_error(check, "%s has '%s', which parse_arch refuses", source, arch);
    else if (g_strcmp0(ASK(check, target, parse_arch, &target->call, canonical), canonical) != 0)
        check_error(check, "parse_arch gives '%s', and then does not keep it as it is", canonical);
    g_clear_error(&targets->context->error);
}

/* Gives an arch to check the other slots with. */
static const char *check_archs(Check *check, Target *target)
{
    const ToolchainEntry *entry = target->toolchain->entry;
    GPtrArray *known = arena_list(target->context->arena);
    ASK(check, target, known_archs, &target->call, collector(target->context, known));
    slot_refused(check, target->targets);
    if (!entry->archs->len) {
        if (has_fat_binary(target->call.model))
            check_error(check, "--offload-arch= cannot reach it, since it has no `archs`");
        return "";
    }
    FOR_EACH (const char, arch, known)
        check_arch(check, target, "known_archs", arch);
    if (entry->default_arch)
        check_arch(check, target, "default_arch", entry->default_arch);
    if (!known->len)
        check_error(check, "it knows no arch; fill known_archs, or list them in `archs`");
    if (ASK(check, target, parse_arch, &target->call, "no such arch") && !target->context->error)
        check_error(check, "parse_arch takes any text; give NULL for an unknown arch");
    g_clear_error(&target->context->error);
    return entry->default_arch ?: known->pdata[0] ?: "";
}

static void check_tools(Check *check, Target *target)
{
    const gantry_call *call = &target->call;
    gantry_phase image = ASK(check, target, image_phase, call);
    if (image < GANTRY_PHASE_BACKEND || image > GANTRY_PHASE_LINK) {
        check_error(check, "image_phase must give GANTRY_PHASE_BACKEND, _ASSEMBLE or _LINK");
        return;
    }
    bool packs = has_fat_binary(call->model);
    /* LLVM's linker wrapper links the device code in packages. */
    gantry_phase last = models_find(call->model) && !packs ? GANTRY_PHASE_BACKEND : image;
    for (gantry_phase phase = GANTRY_PHASE_PREPROCESS; phase <= GANTRY_PHASE_PACK; phase++) {
        const gantry_tool *tool = ASK(check, target, select_tool, call, phase);
        if (tool && (tool->size < sizeof *tool || !tool->name || !tool->build))
            check_error(check, "the tool for GANTRY_PHASE_%s lacks its size, name or build",
                        phase_names[phase]);
        if (!tool && (phase <= last || (packs && phase == GANTRY_PHASE_PACK)))
            check_error(check, "select_tool has no tool for GANTRY_PHASE_%s, which model %s needs",
                        phase_names[phase], model_name(call));
    }
}

static void check_answers(Check *check, Target *target)
{
    const gantry_call *call = &target->call;
    for (gantry_lto asked = GANTRY_LTO_NONE; asked <= GANTRY_LTO_THIN; asked++)
        if (ASK(check, target, lto_mode, call, &asked) > GANTRY_LTO_THIN)
            check_error(check, "lto_mode gives no gantry_lto when asked for mode %u", asked);
    g_clear_error(&target->context->error);
    for (gantry_float type = GANTRY_FLOAT_SINGLE; type <= GANTRY_FLOAT_OTHER; type++)
        if (ASK(check, target, denormal_mode, call, type) > GANTRY_DENORMALS_ANY)
            check_error(check, "denormal_mode gives no gantry_denormals for type %u", type);
    gantry_type linkable = ASK(check, target, linkable_type, call);
    if (linkable != GANTRY_TYPE_BITCODE && linkable != GANTRY_TYPE_OBJECT)
        check_error(check, "linkable_type must give GANTRY_TYPE_BITCODE or _OBJECT");
    const char *id = ASK(check, target, bundle_id, call);
    if (!id || !*id || strchr(id, ','))
        check_error(check, "bundle_id must give a name, with no comma");

    /* These answer for this machine, so any answer will do. */
    gantry_list *ignored = call->core->new_list(call);
    ASK(check, target, system_archs, call, ignored);
    ASK(check, target, describe, call, GANTRY_REPORT_VERBOSE, ignored);
    ASK(check, target, describe, call, GANTRY_REPORT_DOCTOR, ignored);
    if (target->toolchain->entry->personality) {
        ASK(check, target, rewrite_command, call, ignored, ignored);
        ASK(check, target, rewrite_words, call, WORDS("--help"), NULL, ignored, ignored);
    }
    const char *compiler = ASK(check, target, find_compiler, call);
    if (compiler && access(compiler, X_OK) != 0)
        check_error(check, "find_compiler gives '%s', which is no program", compiler);
    g_clear_error(&target->context->error);
}

static const char *language_of(gantry_model model)
{
    return has_fat_binary(model) ? models_find(model)->name : "c";
}

static void check_compile_inputs(Check *check, Target *target)
{
    const Targets *targets = target->targets;
    const gantry_call *call = &target->call;
    GPtrArray *words = arena_list(targets->context->arena),
              *libraries = arena_list(targets->context->arena);
    ASK(check, target, translate_args, call, language_of(call->model),
        collector(targets->context, words));
    if (slot_refused(check, targets))
        return;
    bool selects = false;
    FOR_EACH (const char, word, words)
        selects |= g_str_has_prefix(word, "--target=") || g_str_equal(word, "-target");
    if (call->model == GANTRY_MODEL_DIRECT && !selects &&
        call->toolchain->select_tool(call, GANTRY_PHASE_COMPILE) == call->core->clang)
        check_error(check, "translate_args adds no --target=, so clang would compile for the host");

    gantry_list *list = collector(targets->context, libraries);
    ASK(check, target, device_libs, call, language_of(call->model), list, list);
    if (!slot_refused(check, targets))
        FOR_EACH (const char, library, libraries)
            if (access(library, R_OK) != 0)
                check_error(check, "device_libs gives '%s', which cannot be read", library);
}

static void check_job(Check *check, const Job *job)
{
    bool writes = !job->output;
    FOR_EACH (const Command, command, job->commands) {
        const char *program = command->argv->pdata[0];
        g_autofree char *found = g_find_program_in_path(program);
        if (!found)
            check_warning(check, "'%s' runs '%s', which is not installed", job->label, program);
        writes |= g_strcmp0(command->stdout_path, job->output) == 0;
        FOR_EACH (const char, word, command->argv)
            writes |= job->output && strstr(word, job->output);
    }
    if (!writes)
        check_error(check, "no command of '%s' names step->output->path", job->label);
}

static void check_plan(Check *check, const gantry_call *call)
{
    Arena *arena = check->driver.arena;
    GPtrArray *words = arena_list(arena);
    bool direct = call->model == GANTRY_MODEL_DIRECT;
    if (direct)
        words_add(words, arena_format(arena, "--target=%s", call->triple));
    if (*call->arch)
        words_add(words,
                  arena_format(arena, direct ? "-mcpu=%s" : "--offload-arch=%s", call->arch));
    const ClangModel *model = models_find(call->model);
    if (model && model->enabling_option)
        WORDS_ADD(words, model->enabling_option,
                  arena_format(arena, "%s%s", model->triples_option, call->triple));
    WORDS_ADD(words, "-###", "-x", language_of(call->model), "/dev/null");

    check_begin(check, "planning `gantry %s`", words_join(arena, " ", words_of(words)));
    Targets *targets = check_start_planning(check, words_of(words));
    Graph graph;
    const Plan *plan = models_choose_targets(targets) && graph_build(targets, &graph)
                           ? planning_finish(&graph)
                           : NULL;
    if (!slot_refused(check, targets) && plan)
        FOR_EACH (const Job, job, plan->jobs)
            check_job(check, job);
}

static Target *new_target(Check *check, const ToolchainEntry *entry, gantry_model model,
                          const char *arch)
{
    Targets *targets = check_start_planning(check, WORDS("-###"));
    check_begin(check, "in lto_mode, with no mode asked for");
    if (model != GANTRY_MODEL_DIRECT)
        targets_choose_host(targets, args_value(targets->context->args, "--target="));
    Target *target = target_new(targets, entry, model, entry->triples->pdata[0], arch);
    if (target && target->call.lto > GANTRY_LTO_THIN)
        fail(&targets->context->error, "lto_mode gives no gantry_lto");
    if (targets->context->error)
        check_error(check, "%s", targets->context->error->message);
    return targets->context->error ? NULL : target;
}

/* This stops after the first model with an error, since each further model would repeat it. */
void check_slots(Check *check, const ToolchainEntry *entry)
{
    unsigned errors = check->errors;
    for (gantry_model model = GANTRY_MODEL_HOST; check->driver.registry->vocabulary.models[model];
         model++) {
        if (!(entry->models & (1U << model)) || check->errors > errors)
            continue;
        Target *target = new_target(check, entry, model, "");
        if (!target || !(target = new_target(check, entry, model, check_archs(check, target))))
            return;
        check_tools(check, target);
        check_answers(check, target);
        unsigned warnings = check->warnings;
        check_compile_inputs(check, target);
        if (model != GANTRY_MODEL_HOST && check->errors == errors && check->warnings == warnings)
            check_plan(check, &target->call);
    }
}
