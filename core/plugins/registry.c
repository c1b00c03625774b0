#include "plugins/registry.h"

#include "support/error.h"

#include <fnmatch.h>
#include <sys/stat.h>

const char *registry_refuse_writable(Arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !(status.st_mode & S_IWOTH))
        return NULL;
    return arena_format(arena, "%s: refused because anyone can write to it; run chmod o-w on it",
                        path);
}

void registry_add(Registry *registry, const Manifest *manifest)
{
    FOR_EACH (const Manifest, earlier, registry->manifests)
        if (g_str_equal(earlier->name, manifest->name))
            return;
    g_ptr_array_add(registry->manifests, (void *)manifest);
    /* A broken plugin's toolchains count too, so that asking for one says what is wrong. */
    FOR_EACH (ToolchainEntry, toolchain, manifest->toolchains)
        if (!registry_named(registry, toolchain->name))
            g_ptr_array_add(registry->toolchains, toolchain);
}

static void add_manifest(Registry *registry, const char *path, const char *folder_problem)
{
    Manifest *manifest = manifest_read(registry->arena, registry->vocabulary, path);
    manifest->problem = folder_problem ?: registry_refuse_writable(registry->arena, path) ?: manifest->problem;
    registry_add(registry, manifest);
}

static void scan(Registry *registry, const char *folder, bool subfolders, const char *problem)
{
    GPtrArray *names = file_list(registry->arena, folder);
    if (!names)
        return;
    problem = problem ?: registry_refuse_writable(registry->arena, folder);
    FOR_EACH (const char, name, names) {
        bool is_manifest = g_ascii_strcasecmp(path_extension(name), "ini") == 0;
        if (*name == '.' || !(is_manifest || subfolders))
            continue;
        const char *path = arena_format(registry->arena, "%s/%s", folder, name);
        if (is_manifest)
            add_manifest(registry, path, problem);
        else
            scan(registry, path, false, problem);
    }
}

Registry *registry_discover(Arena *arena, Vocabulary vocabulary, Words first_folders,
                            const char *own_folder)
{
    Registry *registry = ARENA_NEW(arena, Registry);
    *registry =
        (Registry){arena, arena_list(arena), arena_list(arena), arena_list(arena), vocabulary};
    words_add_all(registry->folders, first_folders);
    words_add_all(registry->folders,
                  words_of(words_split(arena, g_getenv("GANTRY_PLUGIN_PATH"), ":")));
    words_add(registry->folders, own_folder);
    FOR_EACH (const char, folder, registry->folders)
        scan(registry, path_canonical(arena, folder), true, NULL);
    return registry;
}

void registry_add_options(const Registry *registry, OptionTable *table)
{
    FOR_EACH (const Manifest, manifest, registry->manifests)
        if (!manifest->problem)
            FOR_EACH (const Option, option, manifest->options)
                option_table_add(table, option);
}

const ToolchainEntry *registry_named(const Registry *registry, const char *name)
{
    FOR_EACH (const ToolchainEntry, toolchain, registry->toolchains)
        if (g_str_equal(toolchain->name, name))
            return toolchain;
    return NULL;
}

const ToolchainEntry *registry_for_model(const Registry *registry, gantry_model model)
{
    FOR_EACH (const ToolchainEntry, toolchain, registry->toolchains)
        if (toolchain->models & (1U << model) && !toolchain->manifest->problem &&
            (model == GANTRY_MODEL_HOST || toolchain->default_arch))
            return toolchain;
    return NULL;
}

static bool matches(const GPtrArray *patterns, const char *text)
{
    FOR_EACH (const char, pattern, patterns)
        if (fnmatch(pattern, text, 0) == 0)
            return true;
    return false;
}

/* A broken plugin is chosen only if no working one matches. */
static const ToolchainEntry *find(const Registry *registry, unsigned models, bool by_arch,
                                  const char *text)
{
    const ToolchainEntry *broken = NULL;
    FOR_EACH (const ToolchainEntry, toolchain, registry->toolchains) {
        if (!(toolchain->models & models) ||
            !matches(by_arch ? toolchain->archs : toolchain->triples, text))
            continue;
        if (!toolchain->manifest->problem)
            return toolchain;
        broken = broken ?: toolchain;
    }
    return broken;
}

const ToolchainEntry *registry_for_triple(const Registry *registry, unsigned models,
                                          const char *triple)
{
    return find(registry, models, false, triple);
}

const ToolchainEntry *registry_for_arch(const Registry *registry, unsigned models, const char *arch)
{
    g_autofree char *processor = g_strndup(arch, strcspn(arch, ":"));
    return find(registry, models, true, processor);
}

bool registry_fail_unserved(const Registry *registry, const char *what, GError **error)
{
    FOR_EACH (const Manifest, manifest, registry->manifests)
        if (manifest->problem)
            return fail(error, "no usable plugin serves %s, and plugin '%s' is broken: %s", what,
                        manifest->name, manifest->problem);
    return fail(error,
                "no installed plugin serves %s; install one (--list-plugins shows those in %s)",
                what, words_join(registry->arena, ", ", words_of(registry->folders)));
}
