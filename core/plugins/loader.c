#include "plugins/loader.h"

#include "support/error.h"

#include <dlfcn.h>

typedef void (*Slot)(void);

static bool check_abi(const char *path, unsigned major, unsigned minor, GError **error)
{
    if (major == GANTRY_ABI_MAJOR && minor <= GANTRY_ABI_MINOR)
        return true;
    return fail(error, "%s: the plugin needs ABI %u.%u, but this Gantry has %d.%d; %s", path, major,
                minor, GANTRY_ABI_MAJOR, GANTRY_ABI_MINOR,
                major < GANTRY_ABI_MAJOR ? "rebuild the plugin" : "update Gantry");
}

/* A module is never unloaded, since plans point into it. */
const gantry_plugin *loader_open(Arena *arena, const Manifest *manifest, GError **error)
{
    const char *path =
        arena_format(arena, "%s/%s", path_folder(arena, manifest->path), manifest->module ?: "");
    const char *problem = manifest->problem ?: registry_refuse_writable(arena, path);
    if (problem) {
        fail(error, "%s", problem);
        return NULL;
    }
    if (!check_abi(manifest->path, manifest->abi_major, manifest->abi_minor, error))
        return NULL;
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module) {
        fail(error, "cannot load plugin '%s': %s", manifest->name, dlerror());
        return NULL;
    }
    const gantry_plugin *plugin = dlsym(module, "gantry_plugin_entry");
    if (!plugin || plugin->size < sizeof *plugin || !plugin->toolchains) {
        fail(error, "%s: %s; define it as <gantry/plugin.h> declares it", path,
             plugin ? "gantry_plugin_entry is incomplete" : "no symbol gantry_plugin_entry");
        return NULL;
    }
    /* The manifest states the minor version that the plugin needs; a newer header does no harm. */
    unsigned minor =
        plugin->abi_major == GANTRY_ABI_MAJOR ? manifest->abi_minor : plugin->abi_minor;
    return check_abi(path, plugin->abi_major, minor, error) ? plugin : NULL;
}

static const gantry_toolchain *find_slots(Arena *arena, const ToolchainEntry *entry, GError **error)
{
    const gantry_plugin *plugin = loader_open(arena, entry->manifest, error);
    if (!plugin)
        return NULL;
    for (const gantry_toolchain *const *slots = plugin->toolchains; *slots; slots++)
        if ((*slots)->size >= offsetof(gantry_toolchain, select_tool) && (*slots)->name &&
            g_str_equal((*slots)->name, entry->name))
            return *slots;
    fail(error, "%s: it declares toolchain '%s', which %s does not provide", entry->manifest->path,
         entry->name, entry->manifest->module);
    return NULL;
}

static void override_slots(gantry_toolchain *slots, const gantry_toolchain *own)
{
    size_t end = MIN(own->size, sizeof *slots);
    for (size_t at = offsetof(gantry_toolchain, select_tool); at + sizeof(Slot) <= end;
         at += sizeof(Slot)) {
        Slot slot;
        memcpy((void *)&slot, (const char *)own + at, sizeof slot);
        if (slot)
            memcpy((char *)slots + at, (const void *)&slot, sizeof slot);
    }
    slots->name = own->name;
}

/* The toolchain and its bases, most derived first. */
static GPtrArray *lineage_of(const Registry *registry, const ToolchainEntry *entry, GError **error)
{
    GPtrArray *lineage = arena_list(registry->arena);
    GPtrArray *names = arena_list(registry->arena);
    for (;;) {
        words_add(names, entry->name);
        if (g_ptr_array_find(lineage, entry, NULL)) {
            fail(error, "%s: 'extends' forms a cycle: %s", entry->manifest->path,
                 words_join(registry->arena, " -> ", words_of(names)));
            return NULL;
        }
        g_ptr_array_add(lineage, (void *)entry);
        if (!entry->extends)
            return lineage;
        const ToolchainEntry *base = registry_named(registry, entry->extends);
        if (!base) {
            g_autofree char *missing =
                g_strdup_printf("toolchain '%s', which '%s' extends", entry->extends, entry->name);
            registry_fail_unserved(registry, missing, error);
            return NULL;
        }
        entry = base;
    }
}

const Toolchain *loader_load(Loader *loader, const ToolchainEntry *entry, GError **error)
{
    Arena *arena = loader->registry->arena;
    const Toolchain *base = NULL;
    GPtrArray *lineage = lineage_of(loader->registry, entry, error);
    for (guint i = lineage ? lineage->len : 0; i-- > 0;) {
        entry = lineage->pdata[i];
        Toolchain *toolchain = g_hash_table_lookup(loader->loaded, entry->name);
        if (!toolchain) {
            const gantry_toolchain *own = find_slots(arena, entry, error);
            if (!own)
                return NULL;
            toolchain = ARENA_NEW(arena, Toolchain);
            *toolchain = (Toolchain){entry, base, base ? base->slots : *loader->defaults};
            override_slots(&toolchain->slots, own);
            g_hash_table_insert(loader->loaded, (void *)entry->name, toolchain);
        }
        base = toolchain;
    }
    return base;
}
