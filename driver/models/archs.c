/* Turns --offload-arch=, --no-offload-arch= and -fopenmp-targets= into the list of device targets.
 * Where they name none, the objects of a link or the toolchain's default decide. */
#include "models/offload.h"

#include "formats/bundle.h"

/* The devices that have been chosen so far. */
typedef struct {
    PlanContext *context;
    Arena *arena;
    const Registry *registry;
    GError **error;
    const Targets *targets;
    const ClangModel *model;
    unsigned model_bit;
    GHashTable *entry_of;         /* canonical arch to ToolchainEntry */
    GHashTable *archless_targets; /* toolchain's name to a Target with no arch, for its slots */
    GPtrArray *triples;           /* those of toolchains that have no archs */
} Choice;

static Target *archless_target(Choice *choice, const ToolchainEntry *entry)
{
    Target *target = g_hash_table_lookup(choice->archless_targets, entry->name);
    if (!target) {
        target = target_new(choice->targets, entry, choice->model->phases.id,
                            entry->triples->pdata[0] ?: "", "");
        g_hash_table_insert(choice->archless_targets, (void *)entry->name, target);
    }
    return target;
}

/* Reports an arch that no toolchain of this model matches. */
static void fail_unserved(Choice *choice, const char *text)
{
    if (registry_for_arch(choice->registry, ~0U, text)) {
        fail(choice->error, "arch '%s' cannot run %s code", text, choice->model->name);
        return;
    }
    GPtrArray *known = arena_list(choice->arena);
    FOR_EACH (const ToolchainEntry, entry, choice->registry->toolchains) {
        Target *target = entry->models & choice->model_bit ? archless_target(choice, entry) : NULL;
        if (target)
            target->call.toolchain->known_archs(&target->call, collector(choice->context, known));
        g_clear_error(choice->error);
    }
    const char *nearest = words_nearest(words_of(known), text);
    const char *what =
        nearest ? arena_format(choice->arena, "arch '%s' (did you mean '%s'?)", text, nearest)
                : arena_format(choice->arena, "arch '%s'", text);
    registry_fail_unserved(choice->registry, what, choice->error);
}

/* Whether the toolchain is among those that -Xarch_SELECTOR means. NULL means all of them. */
static bool is_selected(Choice *choice, const ToolchainEntry *entry, const char *selector)
{
    return !selector || g_str_equal(selector, "device") ||
           g_str_equal(selector, selector_for(choice->arena, entry));
}

static void change_arch(Choice *choice, const char *text, bool add, const char *selector)
{
    const ToolchainEntry *entry = registry_for_arch(choice->registry, choice->model_bit, text);
    if (!entry) {
        fail_unserved(choice, text);
        return;
    }
    if (!is_selected(choice, entry, selector))
        fail(choice->error, "'%s' is no arch of %s; check the -Xarch_%s before it", text, selector,
             selector);
    Target *target = *choice->error ? NULL : archless_target(choice, entry);
    const char *arch = target ? target_parse_arch(target, text) : NULL;
    if (arch && add)
        g_hash_table_insert(choice->entry_of, (void *)arch, (void *)entry);
    else if (arch)
        g_hash_table_remove(choice->entry_of, arch);
}

static void change_native_archs(Choice *choice, bool add, const char *selector)
{
    GPtrArray *found = arena_list(choice->arena);
    g_autoptr(GError) first_error = NULL;
    FOR_EACH (const ToolchainEntry, entry, choice->registry->toolchains) {
        if (!(entry->models & choice->model_bit) || entry->extends ||
            !is_selected(choice, entry, selector))
            continue;
        Target *target = archless_target(choice, entry);
        if (target)
            target->call.toolchain->system_archs(&target->call, collector(choice->context, found));
        /* A vendor that finds no device is an error only if no other vendor finds one. */
        if (!first_error)
            first_error = g_steal_pointer(choice->error);
        g_clear_error(choice->error);
    }
    if (!found->len)
        fail(choice->error, "%s",
             first_error ? first_error->message : "'native' found no device; name the archs");
    FOR_EACH (const char, arch, found)
        change_arch(choice, arch, add, selector);
}

static void remove_all(Choice *choice, const char *selector)
{
    GHashTableIter walk;
    void *entry;
    g_hash_table_iter_init(&walk, choice->entry_of);
    while (g_hash_table_iter_next(&walk, NULL, &entry))
        if (is_selected(choice, entry, selector))
            g_hash_table_iter_remove(&walk);
}

static void read_arg(Choice *choice, const Arg *outer)
{
    if (selector_is_foreign(choice->targets, outer))
        return;
    const Arg *arg = outer->inner ?: outer;
    const char *selector = outer->inner ? selector_of(choice->arena, outer) : NULL;
    bool add = arg_is(arg, "--offload-arch=") || selector_gives_arch(choice->targets, outer);
    if (!add && !arg_is(arg, "--no-offload-arch="))
        return;
    GPtrArray *texts = words_split(choice->arena, arg->as.value, ",");
    if (!texts->len)
        fail(choice->error, "'%s' names no arch", arg->as.words[0]);
    FOR_EACH (const char, text, texts) {
        if (*choice->error)
            return;
        if (g_str_equal(text, "native"))
            change_native_archs(choice, add, selector);
        else if (!add && g_str_equal(text, "all"))
            remove_all(choice, selector);
        else
            change_arch(choice, text, add, selector);
    }
}

static bool has_arch_of(const Choice *choice, const ToolchainEntry *entry)
{
    g_autoptr(GList) entries = g_hash_table_get_values(choice->entry_of);
    return g_list_find(entries, entry);
}

static void add_triple(Choice *choice, const char *triple)
{
    if (!words_contain(words_of(choice->triples), triple))
        words_add(choice->triples, triple);
}

/* Adds the devices that the linked objects have packages for: those of the toolchain `only`, or
 * all if that is NULL. */
static void add_packaged(Choice *choice, const ToolchainEntry *only)
{
    FOR_EACH (const Package, package, linked_inputs(choice->targets)->packages) {
        const ToolchainEntry *entry =
            registry_for_triple(choice->registry, choice->model_bit, package->triple);
        if (package->model != choice->model->phases.id || (only && entry != only) || *choice->error)
            continue;
        if (*package->arch)
            change_arch(choice, package->arch, true, NULL);
        else if (entry)
            add_triple(choice, package->triple);
    }
}

/* A triple that was given no arch takes the archs of the linked objects, or else those of this
 * machine's devices. */
static const ToolchainEntry *read_triple(Choice *choice, const char *triple)
{
    const ToolchainEntry *entry = registry_for_triple(choice->registry, choice->model_bit, triple);
    if (!entry) {
        registry_fail_unserved(
            choice->registry,
            arena_format(choice->arena, "%s on '%s'", choice->model->title, triple), choice->error);
    } else if (!entry->archs->len) {
        add_triple(choice, triple);
    } else if (!has_arch_of(choice, entry)) {
        add_packaged(choice, entry);
        if (!has_arch_of(choice, entry) && !*choice->error)
            change_native_archs(choice, true, selector_for(choice->arena, entry));
    }
    return entry;
}

static void read_triples(Choice *choice)
{
    GPtrArray *entries = arena_list(choice->arena);
    FOR_EACH (const Arg, arg, choice->context->args) {
        if (!arg_is(arg, choice->model->triples_option))
            continue;
        GPtrArray *triples = words_split(choice->arena, arg->as.value, ",");
        if (!triples->len)
            fail(choice->error, "'%s' names no triple", arg->as.words[0]);
        FOR_EACH (const char, triple, triples)
            if (!*choice->error)
                g_ptr_array_add(entries, (void *)read_triple(choice, triple));
    }
    FOR_EACH (const ToolchainEntry, entry, choice->registry->toolchains)
        if (entries->len && has_arch_of(choice, entry) && !g_ptr_array_find(entries, entry, NULL))
            fail(choice->error, "an arch of %s is given, but %s lacks it; add it",
                 (const char *)entry->triples->pdata[0], choice->model->triples_option);
}

static bool is_settled(const Choice *choice)
{
    return g_hash_table_size(choice->entry_of) || choice->triples->len || *choice->error;
}

/* When the command names no arch, the objects that it links decide, and else the default does. */
static void choose_default(Choice *choice)
{
    if (choice->targets->request->relocatable)
        FOR_EACH (const LinkedCode, code, linked_inputs(choice->targets)->code)
            FOR_EACH (const char, id, code->ids)
                if (!bundle_id_is_host(id) && !*choice->error)
                    change_arch(choice, bundle_id_arch(id), true, NULL);
    add_packaged(choice, NULL);
    if (!is_settled(choice) && choice->model->triples_option)
        fail(choice->error,
             "%s has no device left; name one with --offload-arch=", choice->model->title);
    if (is_settled(choice))
        return;

    /* An object with finished images needs only their runtime. If the toolchain no longer knows the
     * images' arch, the default arch brings in the same runtime. */
    const char *arch = linked_inputs(choice->targets)->arch;
    const ToolchainEntry *entry =
        arch ? registry_for_arch(choice->registry, choice->model_bit, arch) : NULL;
    const Target *target = entry ? archless_target(choice, entry) : NULL;
    if (!target || !target->call.toolchain->parse_arch(&target->call, arch))
        entry = NULL;
    if (!entry && (entry = registry_for_model(choice->registry, choice->model->phases.id)))
        arch = entry->default_arch;
    if (entry)
        change_arch(choice, arch, true, NULL);
    else
        registry_fail_unserved(
            choice->registry,
            arena_format(choice->arena, "%s with no --offload-arch=", choice->model->name),
            choice->error);
}

static const char *runtime_of(const Target *target)
{
    for (const Toolchain *toolchain = target->toolchain; toolchain; toolchain = toolchain->base)
        if (toolchain->entry->runtime)
            return toolchain->entry->runtime;
    return NULL;
}

/* Checks that the devices can share one program, and tells each the archs of its toolchain. */
static void check_together(const Targets *targets)
{
    FOR_EACH (Target, target, targets->devices) {
        const Target *first = targets->devices->pdata[0];
        const char *runtime = runtime_of(target), *other = runtime_of(first);
        if (!model_of(targets)->triples_option && runtime && other && !g_str_equal(runtime, other))
            fail(&targets->context->error,
                 "'%s' runs on the %s runtime and '%s' on %s, and a program has only one; build "
                 "them apart",
                 first->call.arch, other, target->call.arch, runtime);
        GPtrArray *siblings = arena_list(targets->context->arena);
        FOR_EACH (const Target, sibling, targets->devices)
            if (sibling->toolchain == target->toolchain)
                words_add(siblings, sibling->call.arch);
        target->call.archs = words_of(siblings);
        if (siblings->pdata[0] == target->call.arch)
            target->call.toolchain->check_archs(&target->call, words_of(siblings));
    }
}

bool archs_choose(Targets *targets)
{
    Arena *arena = targets->context->arena;
    PlanContext *context = targets->context;
    Choice choice = {context,
                     arena,
                     context->registry,
                     &context->error,
                     targets,
                     model_of(targets),
                     1U << targets->model->id,
                     arena_table(arena),
                     arena_table(arena),
                     arena_list(arena)};
    FOR_EACH (const Arg, arg, targets->context->args)
        read_arg(&choice, arg);
    if (model_of(targets)->triples_option)
        read_triples(&choice);
    if (!is_settled(&choice))
        choose_default(&choice);
    if (targets->context->error)
        return false;

    GPtrArray *archs = arena_list(arena);
    words_add_all(archs,
                  arena_take(arena, (void *)g_hash_table_get_keys_as_array(choice.entry_of, NULL)));
    words_sort(archs);
    FOR_EACH (const char, arch, archs) {
        const ToolchainEntry *entry = g_hash_table_lookup(choice.entry_of, arch);
        g_ptr_array_add(targets->devices, target_new(targets, entry, targets->model->id,
                                                     entry->triples->pdata[0], arch));
    }
    FOR_EACH (const char, triple, choice.triples) {
        const ToolchainEntry *entry =
            registry_for_triple(choice.registry, choice.model_bit, triple);
        g_ptr_array_add(targets->devices,
                        target_new(targets, entry, targets->model->id, triple, ""));
    }
    check_together(targets);
    return !targets->context->error;
}
