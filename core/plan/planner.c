#include "plan/planner.h"

#include "plan/offload.h"

/* Those that have a language of their own. */
static const Model *const language_models[] = {&hip_model, &cuda_model};

static void clear_error(void *planner)
{
    g_clear_error(&((Planner *)planner)->error);
}

Planner *planner_new(const Registry *registry, const ArgList *args, const char *self)
{
    Arena *arena = registry->arena;
    Planner *planner = ARENA_NEW(arena, Planner);
    *planner = (Planner){
        .arena = arena,
        .registry = registry,
        .loader = loader_new(registry, &default_slots),
        .args = args,
        .self = self,
        .warnings = arena_list(arena),
        .plugin_memory = arena_table(arena),
        .programs = arena_table(arena),
        .devices = arena_list(arena),
        .linked_code = arena_list(arena),
        .packages = arena_list(arena),
        .roots = arena_list(arena),
        .bindings = arena_list(arena),
        .depfiles = arena_list(arena),
        .plan.jobs = arena_list(arena),
    };
    return arena_own(arena, planner, clear_error);
}

bool planner_claims(const Planner *planner, const Input *input)
{
    return planner->model && input->path && planner->model->claims(planner, input);
}

static bool any_source_for(const Planner *planner, const Model *model)
{
    FOR_EACH (const Input, input, planner->request.inputs)
        if (input->path && model->claims(planner, input))
            return true;
    return false;
}

static const Model *model_of_sources(Planner *planner)
{
    const Model *found = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(language_models); i++) {
        if (!any_source_for(planner, language_models[i]))
            continue;
        if (found)
            fail(&planner->error, "one command cannot compile both %s and %s; split it in two",
                 model_name(found->id), model_name(language_models[i]->id));
        found = language_models[i];
    }
    if (found && planner->request.openmp && ARGS_HAVE(planner->args, "-fopenmp-targets="))
        fail(&planner->error,
             "-fopenmp-targets= cannot go with %s sources; compile the OpenMP sources apart",
             model_name(found->id));
    return found ?: any_source_for(planner, &openmp_model) ? &openmp_model : NULL;
}

/* What the objects hold says more than the options do. */
static const Model *model_of_link(const Planner *planner)
{
    const unsigned hip = 1U << GANTRY_MODEL_HIP, cuda = 1U << GANTRY_MODEL_CUDA;
    if (ARGS_HAVE(planner->args, "--hip-link") || packages_have(planner, GANTRY_MODEL_HIP) ||
        (planner->request.relocatable && planner->linked_code->len) ||
        (planner->linked_arch && registry_for_arch(planner->registry, hip, planner->linked_arch)))
        return &hip_model;
    if ((planner->links_cuda || packages_have(planner, GANTRY_MODEL_CUDA)) &&
        registry_for_model(planner->registry, GANTRY_MODEL_CUDA))
        return &cuda_model;
    if (packages_have(planner, GANTRY_MODEL_OPENMP) || planner->request.openmp)
        return &openmp_model;
    const char *archs = args_value(planner->args, "--offload-arch=");
    const char *arch = archs ? words_split(planner->arena, archs, ",")->pdata[0] : NULL;
    if (arch && registry_for_arch(planner->registry, hip, arch))
        return &hip_model;
    return arch && registry_for_arch(planner->registry, cuda, arch) ? &cuda_model : NULL;
}

static void choose_model(Planner *planner)
{
    Request *request = &planner->request;
    request->openmp = openmp_is_asked(planner) && !ARGS_HAVE(planner->args, "--hip-link");
    planner->model = model_of_sources(planner);
    if (request->last_phase == GANTRY_PHASE_LINK && request->inputs->len) {
        linked_code_scan(planner, request->relocatable || request->openmp);
        /* A partial link joins the packages as they are, unless an option asks for more. */
        if (ARGS_HAVE(planner->args, "-r")) {
            g_ptr_array_set_size(planner->packages, 0);
            planner->links_cuda = false;
        }
        planner->model = planner->model ?: model_of_link(planner);
    }
    if (planner->model == &cuda_model) {
        request->new_driver =
            args_flag(planner->args, "--offload-new-driver", "--no-offload-new-driver", true);
        planner->model = cuda_refine(planner);
    }
}

bool planner_prepare(Planner *planner)
{
    if (!request_read(planner) || !targets_choose_host(planner))
        return false;
    if (planner->host->call.model == GANTRY_MODEL_HOST)
        choose_model(planner);
    if (!planner->error && !planner_is_plain(planner) && selectors_check(planner) &&
        request_check(planner) && planner->model && archs_choose(planner) &&
        planner->model == &hip_model && packages_serve_hip(planner))
        planner->model = &packaged_hip_model;
    return !planner->error;
}

bool planner_is_plain(const Planner *planner)
{
    return (!planner->model && planner->host->call.model == GANTRY_MODEL_HOST) ||
           !planner->request.inputs->len || args_last_with_flag(planner->args, OPTION_QUERY);
}

bool planner_add_phases(Planner *planner)
{
    if (planner->model)
        planner->model->add_phases(planner);
    else
        phases_add_direct(planner);
    return !planner->error;
}

bool planner_add_jobs(Planner *planner)
{
    const char *name =
        arena_format(planner->arena, "gantry-%08x%08x", g_random_int(), g_random_int());
    planner->plan.scratch = arena_take(
        planner->arena, g_canonicalize_filename(
                            arena_format(planner->arena, "%s/%s", g_get_tmp_dir(), name), NULL));
    if (planner->model)
        unit_ids_assign(planner);
    bind_roots(planner);
    dependencies_add_jobs(planner);
    outputs_check(planner);
    return !planner->error;
}
