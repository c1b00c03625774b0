/* Turns --offload-arch= and its kin into the list of device targets. */
#include "plan/planner.h"

#include "formats/bundle.h"
#include "formats/package.h"

typedef struct {
    Planner *planner;
    unsigned model_bit;
    GHashTable *entry_of; /* canonical arch to ToolchainEntry */
    GHashTable *askers;   /* toolchain's name to a Target with no arch, for its slots */
    GPtrArray *triples;   /* OpenMP's, of toolchains that have no archs */
} Choice;

static Target *asker(Choice *choice, const ToolchainEntry *entry)
{
    Target *target = g_hash_table_lookup(choice->askers, entry->name);
    if (!target) {
        target = target_new(choice->planner, entry, choice->planner->model->id,
                            entry->triples->pdata[0] ?: "", "");
        g_hash_table_insert(choice->askers, (void *)entry->name, target);
    }
    return target;
}

static void fail_unserved(Choice *choice, const char *text)
{
    Planner *planner = choice->planner;
    const char *model = model_name(planner->model->id);
    if (registry_for_arch(planner->registry, ~0U, text)) {
        fail(&planner->error, "arch '%s' cannot run %s code", text, model);
        return;
    }
    GPtrArray *known = arena_list(planner->arena);
    FOR_EACH (const ToolchainEntry, entry, planner->registry->toolchains) {
        Target *target = entry->models & choice->model_bit ? asker(choice, entry) : NULL;
        if (target)
            target->call.toolchain->known_archs(&target->call, collector(planner, known));
        g_clear_error(&planner->error);
    }
    const char *nearest = words_nearest(words_of(known), text);
    const char *what =
        nearest ? arena_format(planner->arena, "arch '%s' (did you mean '%s'?)", text, nearest)
                : arena_format(planner->arena, "arch '%s'", text);
    registry_fail_unserved(planner->registry, what, &planner->error);
}

static bool within(Choice *choice, const ToolchainEntry *entry, const char *selector)
{
    return !selector || g_str_equal(selector, "device") ||
           g_str_equal(selector,
                       triple_arch(choice->planner->arena, entry->triples->pdata[0] ?: ""));
}

static void change(Choice *choice, const char *text, bool add, const char *selector)
{
    Planner *planner = choice->planner;
    const ToolchainEntry *entry = registry_for_arch(planner->registry, choice->model_bit, text);
    if (!entry) {
        fail_unserved(choice, text);
        return;
    }
    if (!within(choice, entry, selector))
        fail(&planner->error, "'%s' is no arch of %s; check the -Xarch_%s before it", text,
             selector, selector);
    Target *target = planner->error ? NULL : asker(choice, entry);
    const char *arch = target ? target_parse_arch(target, text) : NULL;
    if (arch && add)
        g_hash_table_insert(choice->entry_of, (void *)arch, (void *)entry);
    else if (arch)
        g_hash_table_remove(choice->entry_of, arch);
}

static void change_native(Choice *choice, bool add, const char *selector)
{
    Planner *planner = choice->planner;
    GPtrArray *found = arena_list(planner->arena);
    g_autoptr(GError) first_error = NULL;
    FOR_EACH (const ToolchainEntry, entry, planner->registry->toolchains) {
        if (!(entry->models & choice->model_bit) || entry->extends ||
            !within(choice, entry, selector))
            continue;
        Target *target = asker(choice, entry);
        if (target)
            target->call.toolchain->system_archs(&target->call, collector(planner, found));
        /* One vendor's devices are enough. */
        if (!first_error)
            first_error = g_steal_pointer(&planner->error);
        g_clear_error(&planner->error);
    }
    if (!found->len)
        fail(&planner->error, "%s",
             first_error ? first_error->message : "'native' found no device; name the archs");
    FOR_EACH (const char, arch, found)
        change(choice, arch, add, selector);
}

static void remove_all(Choice *choice, const char *selector)
{
    GHashTableIter walk;
    void *entry;
    g_hash_table_iter_init(&walk, choice->entry_of);
    while (g_hash_table_iter_next(&walk, NULL, &entry))
        if (within(choice, entry, selector))
            g_hash_table_iter_remove(&walk);
}

static void read_arg(Choice *choice, const Arg *outer)
{
    Planner *planner = choice->planner;
    if (arg_is(outer, "-Xopenmp-target") && planner->model->id != GANTRY_MODEL_OPENMP)
        return;
    const Arg *arg = outer->inner ?: outer;
    const char *selector = outer->inner ? selector_of(planner->arena, outer) : NULL;
    bool add = arg_is(arg, "--offload-arch=") || selector_gives_arch(planner, outer);
    if (!add && !arg_is(arg, "--no-offload-arch="))
        return;
    GPtrArray *texts = words_split(planner->arena, arg->as.value, ",");
    if (!texts->len)
        fail(&planner->error, "'%s' names no arch", arg->as.words[0]);
    FOR_EACH (const char, text, texts) {
        if (planner->error)
            return;
        if (g_str_equal(text, "native"))
            change_native(choice, add, selector);
        else if (!add && g_str_equal(text, "all"))
            remove_all(choice, selector);
        else
            change(choice, text, add, selector);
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

/* `only` may be NULL. */
static void add_packaged(Choice *choice, const ToolchainEntry *only)
{
    Planner *planner = choice->planner;
    FOR_EACH (const Package, package, planner->packages) {
        const ToolchainEntry *entry =
            registry_for_triple(planner->registry, choice->model_bit, package->triple);
        if (package->model != planner->model->id || (only && entry != only) || planner->error)
            continue;
        if (*package->arch)
            change(choice, package->arch, true, NULL);
        else if (entry)
            add_triple(choice, package->triple);
    }
}

/* A triple that was given no arch takes those of the objects, or else of this machine. */
static const ToolchainEntry *read_triple(Choice *choice, const char *triple)
{
    Planner *planner = choice->planner;
    const ToolchainEntry *entry = registry_for_triple(planner->registry, choice->model_bit, triple);
    if (!entry) {
        registry_fail_unserved(planner->registry,
                               arena_format(planner->arena, "OpenMP on '%s'", triple),
                               &planner->error);
    } else if (!entry->archs->len) {
        add_triple(choice, triple);
    } else if (!has_arch_of(choice, entry)) {
        add_packaged(choice, entry);
        if (!has_arch_of(choice, entry) && !planner->error)
            change_native(choice, true, triple_arch(planner->arena, entry->triples->pdata[0]));
    }
    return entry;
}

static void read_triples(Choice *choice)
{
    Planner *planner = choice->planner;
    GPtrArray *entries = arena_list(planner->arena);
    FOR_EACH (const Arg, arg, planner->args) {
        if (!arg_is(arg, "-fopenmp-targets="))
            continue;
        GPtrArray *triples = words_split(planner->arena, arg->as.value, ",");
        if (!triples->len)
            fail(&planner->error, "'%s' names no triple", arg->as.words[0]);
        FOR_EACH (const char, triple, triples)
            if (!planner->error)
                g_ptr_array_add(entries, (void *)read_triple(choice, triple));
    }
    FOR_EACH (const ToolchainEntry, entry, planner->registry->toolchains)
        if (entries->len && has_arch_of(choice, entry) && !g_ptr_array_find(entries, entry, NULL))
            fail(&planner->error, "an arch of %s is given, but -fopenmp-targets= lacks it; add it",
                 (const char *)entry->triples->pdata[0]);
}

static bool is_settled(const Choice *choice)
{
    return g_hash_table_size(choice->entry_of) || choice->triples->len || choice->planner->error;
}

/* With no arch given, objects that are to be linked say which there are. */
static void choose_default(Choice *choice)
{
    Planner *planner = choice->planner;
    if (planner->request.relocatable)
        FOR_EACH (const LinkedCode, code, planner->linked_code)
            FOR_EACH (const char, id, code->ids)
                if (!bundle_id_is_host(id) && !planner->error)
                    change(choice, bundle_id_arch(id), true, NULL);
    add_packaged(choice, NULL);
    if (!is_settled(choice) && planner->model->id == GANTRY_MODEL_OPENMP)
        fail(&planner->error, "OpenMP has no device left; name one with --offload-arch=");
    if (is_settled(choice))
        return;

    /* Finished images need only their runtime, even if this compiler no longer knows their arch. */
    const char *arch = planner->linked_arch;
    const ToolchainEntry *entry =
        arch ? registry_for_arch(planner->registry, choice->model_bit, arch) : NULL;
    if (entry &&
        !(asker(choice, entry) &&
          asker(choice, entry)->call.toolchain->parse_arch(&asker(choice, entry)->call, arch)))
        entry = NULL;
    if (!entry && (entry = registry_for_model(planner->registry, planner->model->id)))
        arch = entry->default_arch;
    if (entry)
        change(choice, arch, true, NULL);
    else
        registry_fail_unserved(planner->registry,
                               arena_format(planner->arena, "%s with no --offload-arch=",
                                            model_name(planner->model->id)),
                               &planner->error);
}

static const char *runtime_of(const Target *target)
{
    for (const Toolchain *toolchain = target->toolchain; toolchain; toolchain = toolchain->base)
        if (toolchain->entry->runtime)
            return toolchain->entry->runtime;
    return NULL;
}

static void check_together(Planner *planner)
{
    FOR_EACH (Target, target, planner->devices) {
        const Target *first = planner->devices->pdata[0];
        const char *runtime = runtime_of(target), *other = runtime_of(first);
        if (planner->model->id != GANTRY_MODEL_OPENMP && runtime && other &&
            !g_str_equal(runtime, other))
            fail(&planner->error,
                 "'%s' runs on the %s runtime and '%s' on %s, and a program has only one; build "
                 "them apart",
                 first->call.arch, other, target->call.arch, runtime);
        GPtrArray *siblings = arena_list(planner->arena);
        FOR_EACH (const Target, sibling, planner->devices)
            if (sibling->toolchain == target->toolchain)
                words_add(siblings, sibling->call.arch);
        target->call.archs = words_of(siblings);
        if (siblings->pdata[0] == target->call.arch)
            target->call.toolchain->check_archs(&target->call, words_of(siblings));
    }
}

bool archs_choose(Planner *planner)
{
    Arena *arena = planner->arena;
    Choice choice = {planner, 1U << planner->model->id, arena_table(arena), arena_table(arena),
                     arena_list(arena)};
    FOR_EACH (const Arg, arg, planner->args)
        read_arg(&choice, arg);
    if (planner->model->id == GANTRY_MODEL_OPENMP)
        read_triples(&choice);
    if (!is_settled(&choice))
        choose_default(&choice);
    if (planner->error)
        return false;

    GPtrArray *archs = arena_list(arena);
    words_add_all(archs,
                  arena_take(arena, (void *)g_hash_table_get_keys_as_array(choice.entry_of, NULL)));
    words_sort(archs);
    FOR_EACH (const char, arch, archs) {
        const ToolchainEntry *entry = g_hash_table_lookup(choice.entry_of, arch);
        g_ptr_array_add(planner->devices, target_new(planner, entry, planner->model->id,
                                                     entry->triples->pdata[0], arch));
    }
    FOR_EACH (const char, triple, choice.triples) {
        const ToolchainEntry *entry =
            registry_for_triple(planner->registry, choice.model_bit, triple);
        g_ptr_array_add(planner->devices,
                        target_new(planner, entry, planner->model->id, triple, ""));
    }
    check_together(planner);
    return !planner->error;
}
