#include "plan/planner.h"

#include "plan/bind.h"
#include "plan/phases.h"

static const Model *const models[] = {&hip_model};

static void clear_error(void *planner)
{
    g_clear_error(&((Planner *)planner)->error);
}

Planner *planner_new(const Registry *registry, const GPtrArray *args, const char *self)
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

static void choose_model_from_sources(Planner *planner)
{
    FOR_EACH (const Input, input, planner->request.inputs) {
        for (size_t i = 0; input->path && i < G_N_ELEMENTS(models); i++) {
            if (!models[i]->claims(planner, input))
                continue;
            if (planner->model && planner->model != models[i])
                fail(&planner->error, "one command cannot compile both %s and %s; split it in two",
                     model_name(planner->model->id), model_name(models[i]->id));
            planner->model = models[i];
        }
    }
}

static bool links_hip(const Planner *planner)
{
    const unsigned hip = 1U << GANTRY_MODEL_HIP;
    const char *archs = args_value(planner->args, "--offload-arch=");
    const char *arch = archs ? words_split(planner->arena, archs, ",")->pdata[0] : NULL;
    arch = arch ?: planner->linked_arch;
    return ARGS_HAVE(planner->args, "--hip-link") ||
           (planner->request.relocatable && planner->linked_code->len) ||
           (arch && registry_for_arch(planner->registry, hip, arch));
}

bool planner_prepare(Planner *planner)
{
    const Request *request = &planner->request;
    if (!request_read(planner) || !targets_choose_host(planner))
        return false;
    if (planner->host->call.model == GANTRY_MODEL_HOST) {
        choose_model_from_sources(planner);
        if (request->last_phase == GANTRY_PHASE_LINK) {
            linked_code_scan(planner, request->relocatable);
            if (!planner->model && request->inputs->len && links_hip(planner))
                planner->model = &hip_model;
        }
    }
    if (!planner_is_plain(planner) && selectors_check(planner) && request_check(planner) &&
        planner->model)
        archs_choose(planner);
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
