#include "plan/model.h"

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
        fail(&target->context->error, "invalid value in '%s'; use full, thin or none",
             arg->as.words[0]);
    target->call.lto = target->call.toolchain->lto_mode(&target->call, arg ? &asked : NULL);
}

static void set_arch(Target *target, const char *arch)
{
    target->call.arch = arch;
    target->call.processor = arena_copy_length(target->context->arena, arch, strcspn(arch, ":"));
    target->args = target->context->hooks->select_args(target);
    target->call.args = (const gantry_arg *const *)target->args->pdata;
    choose_lto(target);
}

Target *target_new(const Targets *targets, const ToolchainEntry *entry, gantry_model model,
                   const char *triple, const char *arch)
{
    PlanContext *context = targets->context;
    const Toolchain *toolchain = loader_load(&context->loader, entry, &context->error);
    if (!toolchain)
        return NULL;
    Target *target = ARENA_NEW(context->arena, Target);
    *target = (Target){
        .call = {.size = sizeof(gantry_call),
                 .core = &context->services,
                 .handle = target,
                 .toolchain = &toolchain->slots,
                 .model = model,
                 .triple = triple,
                 .host_triple = targets->host ? targets->host->call.triple : triple,
                 .relocatable = targets->request->relocatable,
                 .only_prints = targets->request->only_prints,
                 .args = (const gantry_arg *const *)context->args->pdata,
                 .archs = words_of(arena_list(context->arena))},
        .context = context,
        .targets = targets,
        .toolchain = toolchain,
        .dropped = arena_set(context->arena),
    };
    set_arch(target, arch);
    return target;
}

const char *target_parse_arch(Target *target, const char *text)
{
    PlanContext *context = target->context;
    const char *arch = target->call.toolchain->parse_arch(&target->call, text);
    if (arch || context->error)
        return context->error ? NULL : arch;
    GPtrArray *known = arena_list(context->arena);
    target->call.toolchain->known_archs(&target->call, collector(context, known));
    const char *processor = arena_copy_length(context->arena, text, strcspn(text, ":"));
    const char *nearest = words_nearest(words_of(known), processor);
    const char *source =
        target->arch_source
            ? arena_format(context->arena, " in %s; a newer GPU needs a newer compiler",
                           target->arch_source)
            : "";
    fail(&context->error, "unknown arch '%s' for %s%s%s", text, target->call.triple, source,
         nearest ? arena_format(context->arena, "; did you mean '%s'?", nearest) : "");
    return NULL;
}

static void choose_direct_arch(Target *target)
{
    PlanContext *context = target->context;
    const ToolchainEntry *entry = target->toolchain->entry;
    const Arg *arg = args_last(target->args, WORDS("-mcpu=", "-march="));
    if (!arg || !entry->archs->len)
        return;
    const char *text = arg->as.value;
    if (g_str_equal(text, "native")) {
        GPtrArray *found = arena_list(context->arena);
        target->call.toolchain->system_archs(&target->call, collector(context, found));
        text = found->pdata[0];
    }
    const char *arch = text ? target_parse_arch(target, text) : NULL;
    if (arch)
        set_arch(target, arch);
    else
        fail(&context->error, "'%s' found no device; name the arch", arg->as.words[0]);
    /* The toolchain passes on the arch's canonical name, so the user's spelling is dropped. */
    FOR_EACH (const Arg, each, target->args)
        if (arg_is(each, "-mcpu=") || arg_is(each, "-march="))
            g_hash_table_add(target->dropped, (void *)each);
}

bool targets_choose_host(Targets *targets, const char *triple)
{
    PlanContext *context = targets->context;
    const Registry *registry = context->registry;
    const ToolchainEntry *entry =
        triple ? registry_for_triple(registry, 1U << GANTRY_MODEL_DIRECT, triple) : NULL;
    if (entry) {
        if ((targets->host = target_new(targets, entry, GANTRY_MODEL_DIRECT, triple, "")))
            choose_direct_arch(targets->host);
        return !context->error;
    }
    entry = triple ? registry_for_triple(registry, 1U << GANTRY_MODEL_HOST, triple)
                   : registry_for_model(registry, GANTRY_MODEL_HOST);
    if (!entry)
        return registry_fail_unserved(
            registry, triple ? arena_format(context->arena, "target '%s'", triple) : "the host",
            &context->error);
    targets->host =
        target_new(targets, entry, GANTRY_MODEL_HOST, triple ?: entry->triples->pdata[0] ?: "", "");
    return !context->error;
}

Targets targets_start(const Request *request)
{
    return (Targets){request->context, request, .devices = arena_list(request->context->arena)};
}

bool targets_claim(const Targets *targets, const Input *input)
{
    return targets->model && input->path && targets->model->claims(targets->request, input);
}
