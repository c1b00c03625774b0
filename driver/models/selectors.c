/* Decides which arguments reach a target. -Xarch_ only selects among jobs, so it may not carry an
 * option that decides which jobs there are. */
#include "models/offload.h"

#include "clang/machine_options.h"

const char *triple_arch(Arena *arena, const char *triple)
{
    return arena_copy_length(arena, triple, strcspn(triple, "-"));
}

const char *selector_for(Arena *arena, const ToolchainEntry *entry)
{
    return triple_arch(arena, entry->triples->pdata[0] ?: "");
}

/* True for -Xopenmp-target, false for -Xarch_. */
static bool selects_by_triple(const Arg *arg)
{
    return arg->inner && !arg_is(arg, "-Xarch_");
}

bool selector_is_foreign(const Targets *targets, const Arg *arg)
{
    return selects_by_triple(arg) &&
           (!targets->model || g_strcmp0(model_of(targets)->selector_option, arg->as.name) != 0);
}

const char *selector_of(Arena *arena, const Arg *arg)
{
    if (!selects_by_triple(arg))
        return arg->as.value;
    return *arg->as.value ? triple_arch(arena, arg->as.value + 1) : "device";
}

bool selector_gives_arch(const Targets *targets, const Arg *arg)
{
    if (!targets->model || !model_of(targets)->triples_option ||
        !(arg_is(arg->inner, "-march=") || arg_is(arg->inner, "-mcpu=")))
        return false;
    /* A toolchain with no archs of its own, such as the host's, takes it as any other option. */
    const char *selector = selector_of(targets->context->arena, arg);
    const char *triples =
        g_str_equal(selector, "device")
            ? args_value(targets->context->args, model_of(targets)->triples_option)
            : selector;
    FOR_EACH (const char, triple, words_split(targets->context->arena, triples, ",")) {
        const ToolchainEntry *entry =
            registry_for_triple(targets->context->registry, 1U << targets->model->id, triple);
        if (entry && entry->archs->len)
            return true;
    }
    return !triples;
}

static bool names_a_toolchain(const Targets *targets, const char *selector)
{
    FOR_EACH (const ToolchainEntry, entry, targets->context->registry->toolchains)
        if (*selector && g_str_equal(selector_for(targets->context->arena, entry), selector))
            return true;
    return false;
}

static bool check_one(const Targets *targets, const Arg *arg)
{
    const Arg *inner = arg->inner;
    const char *selector = selector_of(targets->context->arena, arg), *option = inner->as.words[0];
    bool by_triple = selects_by_triple(arg);
    if (by_triple && *arg->as.value && *arg->as.value != '=')
        return fail(&targets->context->error, "unknown option '%s'; write %s[=TRIPLE]",
                    arg->as.words[0], arg->as.name);
    if (arg_is(inner, "--offload-arch=") || arg_is(inner, "--no-offload-arch=")) {
        if (by_triple || names_a_toolchain(targets, selector))
            return true;
        const ToolchainEntry *entry =
            registry_for_arch(targets->context->registry, ~0U, inner->as.value);
        const char *right = entry ? selector_for(targets->context->arena, entry) : "ARCH";
        return fail(&targets->context->error,
                    "'-Xarch_%s %s' cannot choose archs, since '%s' only selects among jobs; write "
                    "'%s', or '-Xarch_%s %s'",
                    selector, option, selector, option, right, option);
    }
    bool device_lto =
        g_str_has_prefix(option, "-flto") && targets->model && !g_str_equal(selector, "host") &&
        !g_str_equal(selector, triple_arch(targets->context->arena, targets->host->call.triple));
    if (inner->flags & (OPTION_PIPELINE | OPTION_DRIVER) || device_lto)
        return fail(&targets->context->error,
                    "'%s %s' would change the pipeline, but %s only selects jobs; "
                    "write '%s' by itself",
                    arg->as.words[0], option, arg->as.name, device_lto ? "-foffload-lto" : option);
    return true;
}

bool selectors_check(const Targets *targets)
{
    FOR_EACH (const Arg, arg, targets->context->args)
        if (arg->inner && !check_one(targets, arg))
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
    Arena *arena = target->context->arena;
    const char *selector = selector_of(arena, arg);
    if (selector_is_foreign(target->targets, arg) ||
        (selects_by_triple(arg) && !target_is_device(target)) ||
        selector_gives_arch(target->targets, arg))
        return false;
    if (g_str_equal(selector, call->model == GANTRY_MODEL_HOST ? "host" : "device") ||
        g_str_equal(selector, triple_arch(arena, call->triple)))
        return true;
    return *call->arch &&
           (g_str_equal(selector, call->processor) || same_features(arena, selector, call->arch));
}

/* In a model that has a selector of its own, as OpenMP does, clang applies an option such as
 * -mcumode to a GPU only behind a selector. The GPU's toolchain must then not act on it either. */
static bool is_hosts_machine_option(const Target *device, const Arg *arg)
{
    return is_machine_option(arg) && !arg_is(arg, "-mcode-object-version=") &&
           device->targets->model && model_of(device->targets)->selector_option &&
           !(device->toolchain->entry->models & 1U << GANTRY_MODEL_HOST);
}

/* Whether an argument that stands behind no -Xarch_ reaches the target. -Xoffload-linker reaches
 * every device, and -Xoffload-linker-TRIPLE only the devices of that triple. */
static bool reaches_unselected(const Target *target, const Arg *arg)
{
    if (arg_is(arg, "-Xoffload-linker") || arg_is(arg, "-Xoffload-compiler"))
        return target_is_device(target) &&
               (!*arg->as.value || g_str_has_prefix(target->call.triple, arg->as.value + 1));
    return !target_is_device(target) ||
           !(arg_is_input(arg) || arg->flags & (OPTION_LINK_ONLY | OPTION_HOST_ONLY) ||
             is_hosts_machine_option(target, arg));
}

ArgList *selectors_apply(const Target *target)
{
    GPtrArray *args = arena_list(target->context->arena);
    FOR_EACH (const Arg, arg, target->context->args)
        if (arg->inner ? selects(target, arg) : reaches_unselected(target, arg))
            g_ptr_array_add(args, (void *)(arg->inner ?: arg));
    return args_index(target->context->arena, args);
}
