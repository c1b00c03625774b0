/* Decides which arguments reach a target. -Xarch_ only selects among jobs, so it may not carry an
 * option that decides which jobs there are. */
#include "plan/planner.h"

const char *triple_arch(Arena *arena, const char *triple)
{
    return arena_copy_length(arena, triple, strcspn(triple, "-"));
}

const char *selector_of(Arena *arena, const Arg *arg)
{
    if (!arg_is(arg, "-Xopenmp-target"))
        return arg->as.value;
    return *arg->as.value ? triple_arch(arena, arg->as.value + 1) : "device";
}

bool selector_gives_arch(const Planner *planner, const Arg *arg)
{
    if (!planner->model || planner->model->id != GANTRY_MODEL_OPENMP ||
        !(arg_is(arg->inner, "-march=") || arg_is(arg->inner, "-mcpu=")))
        return false;
    /* A toolchain with no archs of its own, such as the host's, takes it as any other option. */
    const char *selector = selector_of(planner->arena, arg);
    const char *triples =
        g_str_equal(selector, "device") ? args_value(planner->args, "-fopenmp-targets=") : selector;
    FOR_EACH (const char, triple, words_split(planner->arena, triples, ",")) {
        const ToolchainEntry *entry =
            registry_for_triple(planner->registry, 1U << GANTRY_MODEL_OPENMP, triple);
        if (entry && entry->archs->len)
            return true;
    }
    return !triples;
}

static bool names_a_toolchain(const Planner *planner, const char *selector)
{
    FOR_EACH (const ToolchainEntry, entry, planner->registry->toolchains)
        if (entry->triples->len &&
            g_str_equal(triple_arch(planner->arena, entry->triples->pdata[0]), selector))
            return true;
    return false;
}

static bool check_one(Planner *planner, const Arg *arg)
{
    const Arg *inner = arg->inner;
    const char *selector = selector_of(planner->arena, arg), *option = inner->as.words[0];
    bool for_openmp = arg_is(arg, "-Xopenmp-target");
    if (for_openmp && *arg->as.value && *arg->as.value != '=')
        return fail(&planner->error, "unknown option '%s'; write -Xopenmp-target[=TRIPLE]",
                    arg->as.words[0]);
    if (arg_is(inner, "--offload-arch=") || arg_is(inner, "--no-offload-arch=")) {
        if (for_openmp || names_a_toolchain(planner, selector))
            return true;
        const ToolchainEntry *entry = registry_for_arch(planner->registry, ~0U, inner->as.value);
        const char *right = entry ? triple_arch(planner->arena, entry->triples->pdata[0]) : "ARCH";
        return fail(&planner->error,
                    "'-Xarch_%s %s' cannot choose archs, since '%s' only selects among jobs; write "
                    "'%s', or '-Xarch_%s %s'",
                    selector, option, selector, option, right, option);
    }
    bool device_lto =
        g_str_has_prefix(option, "-flto") && planner->model && !g_str_equal(selector, "host") &&
        !g_str_equal(selector, triple_arch(planner->arena, planner->host->call.triple));
    if (inner->flags & (OPTION_PIPELINE | OPTION_DRIVER) || device_lto)
        return fail(&planner->error,
                    "'%s %s' would change the pipeline, but %s only selects jobs; "
                    "write '%s' by itself",
                    arg->as.words[0], option, arg->as.name, device_lto ? "-foffload-lto" : option);
    return true;
}

bool selectors_check(Planner *planner)
{
    FOR_EACH (const Arg, arg, planner->args)
        if (arg->inner && !check_one(planner, arg))
            return false;
    return true;
}

static bool same_features(Arena *arena, const char *left, const char *right)
{
    GPtrArray *these = words_split(arena, left, ":"), *those = words_split(arena, right, ":");
    words_sort(these);
    words_sort(those);
    return g_strv_equal(words_of(these), words_of(those));
}

static bool selects(const Target *target, const Arg *arg)
{
    const gantry_call *call = &target->call;
    Arena *arena = target->planner->arena;
    const char *selector = selector_of(arena, arg);
    if ((arg_is(arg, "-Xopenmp-target") && call->model != GANTRY_MODEL_OPENMP) ||
        selector_gives_arch(target->planner, arg))
        return false;
    if (g_str_equal(selector, call->model == GANTRY_MODEL_HOST ? "host" : "device") ||
        g_str_equal(selector, triple_arch(arena, call->triple)))
        return true;
    return *call->arch &&
           (g_str_equal(selector, call->processor) || same_features(arena, selector, call->arch));
}

/* -Xoffload-linker-TRIPLE narrows it to one toolchain. */
static bool reaches_unselected(const Target *target, const Arg *arg)
{
    if (arg_is(arg, "-Xoffload-linker") || arg_is(arg, "-Xoffload-compiler"))
        return target_is_device(target) &&
               (!*arg->as.value || g_str_has_prefix(target->call.triple, arg->as.value + 1));
    return !target_is_device(target) ||
           !(arg_is_input(arg) || arg->flags & (OPTION_LINK_ONLY | OPTION_HOST_ONLY));
}

ArgList *selectors_apply(Target *target)
{
    GPtrArray *args = arena_list(target->planner->arena);
    FOR_EACH (const Arg, arg, target->planner->args)
        if (arg->inner ? selects(target, arg) : reaches_unselected(target, arg))
            g_ptr_array_add(args, (void *)(arg->inner ?: arg));
    return args_index(target->planner->arena, args);
}
