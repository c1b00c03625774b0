#include "models/models.h"

#include "clang/profile.h"
#include "clang/request.h"

const ClangModel *const offload_models[] = {&hip_model, &cuda_model, &openmp_model, NULL};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_MODEL(model)                                                                      \
    for (const ClangModel *const *model##_at = offload_models, *model; (model = *model##_at);      \
         model##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

const ClangModel *models_find(gantry_model id)
{
    FOR_EACH_MODEL (model)
        if (model->phases.id == id)
            return model;
    return NULL;
}

Vocabulary models_vocabulary(Arena *arena)
{
    GPtrArray *names = arena_list(arena);
    WORDS_ADD(names, "host", "direct");
    FOR_EACH_MODEL (model)
        words_add(names, model->name);
    return (Vocabulary){words_of(names), "clang"};
}

static bool is_asked(const Targets *targets, const ClangModel *model)
{
    return model->is_asked && model->is_asked(targets->context);
}

/* HIP and CUDA sources decide the model even under -fopenmp, which then serves only the host. */
static const ClangModel *model_of_sources(const Targets *targets)
{
    PlanContext *context = targets->context;
    const ClangModel *found = NULL;
    FOR_EACH_MODEL (model) {
        if (!found)
            found = offload_has_source(targets, &model->phases) ? model : NULL;
        else if (!model->enabling_option && offload_has_source(targets, &model->phases))
            fail(&context->error, "one command cannot compile both %s and %s; split it in two",
                 found->name, model->name);
        else if (is_asked(targets, model) && ARGS_HAVE(context->args, model->triples_option))
            fail(&context->error, "%s cannot go with %s sources; compile the %s sources apart",
                 model->triples_option, found->name, model->title);
    }
    return found;
}

/* The model of a link that has no source. --offload-arch= decides only if the objects do not. */
static const ClangModel *model_of_link(const Targets *targets)
{
    const PlanContext *context = targets->context;
    FOR_EACH_MODEL (model)
        if (is_asked(targets, model) || model->claims_link(targets))
            return model;
    const char *archs = args_value(context->args, "--offload-arch=");
    const char *arch = archs ? words_split(context->arena, archs, ",")->pdata[0] : NULL;
    FOR_EACH_MODEL (model)
        if (arch && !model->enabling_option &&
            registry_for_arch(context->registry, 1U << model->phases.id, arch))
            return model;
    return NULL;
}

static const ClangModel *choose_model(const Targets *targets)
{
    const Request *request = targets->request;
    const ClangModel *found = model_of_sources(targets);
    if (request->last_phase != GANTRY_PHASE_LINK || !request->inputs->len)
        return found;
    bool needs_libraries = request->relocatable;
    FOR_EACH_MODEL (model)
        needs_libraries |= is_asked(targets, model);
    linked_code_scan(targets, offload_models, needs_libraries);
    return found ?: model_of_link(targets);
}

bool models_choose_targets(Targets *targets)
{
    PlanContext *context = targets->context;
    if (context->error || !targets_choose_host(targets, args_value(context->args, "--target=")))
        return false;
    if (targets->host->call.model == GANTRY_MODEL_HOST)
        targets->model = (const Model *)choose_model(targets);
    /* Bundles and packages name the host as this clang spells it, so that its tools read them. */
    const char *triple = models_is_plain(targets) || ARGS_HAVE(context->args, "--target=")
                             ? NULL
                             : clang_default_triple(targets);
    if (triple)
        targets->host->call.triple = targets->host->call.host_triple = triple;
    if (!context->error && !models_is_plain(targets) && selectors_check(targets) &&
        request_check(targets->request) && targets->model && archs_choose(targets) &&
        model_of(targets)->refine)
        targets->model = &model_of(targets)->refine(targets)->phases;
    return !context->error;
}

bool models_is_plain(const Targets *targets)
{
    return (!targets->model && targets->host->call.model == GANTRY_MODEL_HOST) ||
           !targets->request->inputs->len ||
           args_last_with_flag(targets->context->args, OPTION_QUERY);
}

int models_add_link_args(const gantry_call *call, const gantry_step *step, gantry_list *list)
{
    const Targets *targets = target_of(call)->targets;
    const gantry_file *const *input = step->inputs;
    /* The result of a device link may come first, so that libraries can define what it needs. */
    if (*input && (*input)->target->model == GANTRY_MODEL_CUDA)
        words_add(list->items, (*input++)->path);
    bool has_runtime =
        targets->devices->len && !ARGS_HAVE(targets->context->args, "-r", "-nostdlib");
    /* The toolchains are asked first, since they may drop a library that the user named. */
    gantry_list *runtime = collector(targets->context, arena_list(targets->context->arena));
    if (has_runtime)
        FOR_EACH (const Target, device, devices_with_host_args(targets))
            device->call.toolchain->link_args(&device->call, runtime);
    FOR_EACH (const Arg, arg, target_of(call)->args) {
        if (*input && (*input)->arg == &arg->as &&
            g_hash_table_contains(target_of(call)->dropped, arg))
            input++;
        else if (*input && (*input)->arg == &arg->as && (*input)->path && (*input)->target == call)
            words_add(list->items, (*input++)->path);
        else if (*input && (*input)->arg == &arg->as && !(*input)->path)
            words_add_all(list->items, (*input++)->arg->words);
        else if (!arg_is_input(arg) &&
                 !(arg->flags & (OPTION_DRIVER | OPTION_OURS | OPTION_OFFLOAD)))
            words_add_all(list->items, arg->as.words);
    }
    for (; *input; input++)
        words_add(list->items, (*input)->path ?: "");
    if (targets->context->colour)
        words_add(list->items, "-fcolor-diagnostics");
    linker_wrapper_add_words(targets, list->items);
    if (!has_runtime)
        return false;
    words_add_all(list->items, words_of(runtime->items));
    FOR_EACH_MODEL (model)
        if (model->add_link_words && (model->phases.id == targets->model->id ||
                                      linked_packages_have(targets, model->phases.id)))
            model->add_link_words(targets, list->items);
    return model_of(targets)->needs_cxx_library;
}
