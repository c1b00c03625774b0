/* The plugins that are installed, as their manifests describe them. Nothing is loaded. */
#ifndef GANTRY_PLUGINS_REGISTRY_H
#define GANTRY_PLUGINS_REGISTRY_H

#include "plugins/manifest.h"

typedef struct {
    Arena *arena;
    GPtrArray *folders;    /* searched, in order */
    GPtrArray *manifests;  /* the first of each name, broken ones too */
    GPtrArray *toolchains; /* ToolchainEntry; the first of each name */
    Vocabulary vocabulary;
} Registry;

/* `first_folders` come before GANTRY_PLUGIN_PATH and `own_folder`. */
Registry *registry_discover(Arena *arena, Vocabulary vocabulary, Words first_folders,
                            const char *own_folder);
/* Does nothing if there is a plugin of that name already. */
void registry_add(Registry *registry, const Manifest *manifest);
void registry_add_options(const Registry *registry, OptionTable *table);

const ToolchainEntry *registry_named(const Registry *registry, const char *name);
/* The toolchain to use when no triple or arch is given. For a device it needs a default arch. */
const ToolchainEntry *registry_for_model(const Registry *registry, gantry_model model);
const ToolchainEntry *registry_for_triple(const Registry *registry, unsigned models,
                                          const char *triple);
const ToolchainEntry *registry_for_arch(const Registry *registry, unsigned models,
                                        const char *arch);
/* The error for something that no toolchain serves. It names broken manifests, one of which may be
 * the cause. */
bool registry_fail_unserved(const Registry *registry, const char *what, GError **error);

/* An error message if anyone can write to `path`, so that it is unsafe to load; or else NULL. */
const char *registry_refuse_writable(Arena *arena, const char *path);

#endif
