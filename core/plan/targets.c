/* Makes targets: a loaded toolchain, one arch, and that target's view of the arguments. */
#include "plan/planner.h"

bool target_is_device(const Target *target)
{
    return target->call.model != GANTRY_MODEL_HOST && target->call.model != GANTRY_MODEL_DIRECT;
}

static void choose_lto(Target *target)
{
    const Arg *arg =
        target_is_device(target)
            ? args_last(target->args, WORDS("-foffload-lto", "-foffload-lto=", "-fno-offload-lto"))
            : args_last(target->args, WORDS("-flto", "-flto=", "-fno-lto"));
    gantry_lto asked = GANTRY_LTO_FULL;
    if (arg && (g_str_has_prefix(arg->as.name, "-fno-") || g_str_equal(arg->as.value, "none")))
        asked = GANTRY_LTO_NONE;
    else if (arg && g_str_equal(arg->as.value, "thin"))
        asked = GANTRY_LTO_THIN;
    else if (arg_is(arg, "-foffload-lto=") && !g_str_equal(arg->as.value, "full"))
        fail(&target->planner->error, "invalid value in '%s'; use full, thin or none",
             arg->as.words[0]);
    target->call.lto = target->call.toolchain->lto_mode(&target->call, arg ? &asked : NULL);
}

static void set_arch(Target *target, const char *arch)
{
    target->call.arch = arch;
    target->call.processor = arena_copy_length(target->planner->arena, arch, strcspn(arch, ":"));
    target->args = selectors_apply(target);
    target->call.args = (const gantry_arg *const *)target->args->pdata;
    choose_lto(target);
}

Target *target_new(Planner *planner, const ToolchainEntry *entry, gantry_model model,
                   const char *triple, const char *arch)
{
    const Toolchain *toolchain = loader_load(planner->loader, entry, &planner->error);
    if (!toolchain)
        return NULL;
    Target *target = ARENA_NEW(planner->arena, Target);
    *target = (Target){
        .call = {.size = sizeof(gantry_call),
                 .core = &core_services,
                 .handle = target,
                 .toolchain = &toolchain->slots,
                 .model = model,
                 .triple = triple,
                 .host_triple = planner->host ? planner->host->call.triple : triple,
                 .relocatable = planner->request.relocatable,
                 .only_prints = planner->request.only_prints,
                 .args = (const gantry_arg *const *)planner->args->pdata,
                 .archs = words_of(arena_list(planner->arena))},
        .planner = planner,
        .toolchain = toolchain,
        .dropped = arena_own(planner->arena, g_hash_table_new(NULL, NULL),
                             (GDestroyNotify)g_hash_table_unref),
        .clang_words = arena_table(planner->arena),
    };
    set_arch(target, arch);
    return target;
}

const char *target_parse_arch(Target *target, const char *text)
{
    Planner *planner = target->planner;
    const char *arch = target->call.toolchain->parse_arch(&target->call, text);
    if (arch || planner->error)
        return planner->error ? NULL : arch;
    GPtrArray *known = arena_list(planner->arena);
    target->call.toolchain->known_archs(&target->call, collector(planner, known));
    const char *processor = arena_copy_length(planner->arena, text, strcspn(text, ":"));
    const char *nearest = words_nearest(words_of(known), processor);
    fail(&planner->error, "unknown arch '%s' for %s%s", text, target->call.triple,
         nearest ? arena_format(planner->arena, "; did you mean '%s'?", nearest) : "");
    return NULL;
}

static void choose_direct_arch(Target *target)
{
    Planner *planner = target->planner;
    const ToolchainEntry *entry = target->toolchain->entry;
    const Arg *arg = args_last(target->args, WORDS("-mcpu=", "-march="));
    if (!arg || !entry->archs->len)
        return;
    const char *text = arg->as.value;
    if (g_str_equal(text, "native")) {
        GPtrArray *found = arena_list(planner->arena);
        target->call.toolchain->system_archs(&target->call, collector(planner, found));
        text = found->pdata[0];
    }
    const char *arch = text ? target_parse_arch(target, text) : NULL;
    if (arch)
        set_arch(target, arch);
    else
        fail(&planner->error, "'%s' found no device; name the arch", arg->as.words[0]);
    /* The toolchain names the arch itself, canonical and never "native". */
    FOR_EACH (const Arg, each, target->args)
        if (arg_is(each, "-mcpu=") || arg_is(each, "-march="))
            g_hash_table_add(target->dropped, (void *)each);
}

bool targets_choose_host(Planner *planner)
{
    const Registry *registry = planner->registry;
    const unsigned host = 1U << GANTRY_MODEL_HOST;
    const char *triple = args_value(planner->args, "--target=");
    const ToolchainEntry *entry = NULL;
    if (triple) {
        entry = registry_for_triple(registry, 1U << GANTRY_MODEL_DIRECT, triple);
        if (entry) {
            planner->host = target_new(planner, entry, GANTRY_MODEL_DIRECT, triple, "");
            if (planner->host)
                choose_direct_arch(planner->host);
            return !planner->error;
        }
        entry = registry_for_triple(registry, host, triple);
    } else {
        entry = registry_for_model(registry, GANTRY_MODEL_HOST);
    }
    if (!entry)
        return registry_fail_unserved(
            registry, triple ? arena_format(planner->arena, "target '%s'", triple) : "the host",
            &planner->error);
    planner->host =
        target_new(planner, entry, GANTRY_MODEL_HOST, triple ?: entry->triples->pdata[0] ?: "", "");
    return !planner->error;
}

GPtrArray *targets_by_triple(const Planner *planner)
{
    GPtrArray *firsts = arena_list(planner->arena);
    GHashTable *triples = arena_table(planner->arena);
    FOR_EACH (Target, device, planner->devices)
        if (g_hash_table_add(triples, (void *)device->call.triple))
            g_ptr_array_add(firsts, device);
    return firsts;
}

static Target *with_host_args(const Target *device)
{
    const Planner *planner = device->planner;
    Target *view = ARENA_NEW(planner->arena, Target);
    *view = *device;
    view->call.handle = view;
    view->args = planner->host->args;
    view->call.args = planner->host->call.args;
    view->dropped = planner->host->dropped;
    return view;
}

GPtrArray *targets_with_host_args(const Planner *planner)
{
    GPtrArray *views = arena_list(planner->arena);
    if (planner->model->id != GANTRY_MODEL_OPENMP)
        g_ptr_array_add(views, with_host_args(target_most_basic(planner->devices)));
    else
        FOR_EACH (const Target, device, targets_by_triple(planner))
            g_ptr_array_add(views, with_host_args(device));
    return views;
}

Target *target_most_basic(const GPtrArray *targets)
{
    FOR_EACH (Target, target, targets)
        if (!target->toolchain->base)
            return target;
    return targets->pdata[0];
}
