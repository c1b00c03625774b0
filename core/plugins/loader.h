/* Loads a toolchain's module when it is first used, and fills its empty slots. */
#ifndef GANTRY_PLUGINS_LOADER_H
#define GANTRY_PLUGINS_LOADER_H

#include "plugins/registry.h"

typedef struct Toolchain {
    const ToolchainEntry *entry;
    const struct Toolchain *base; /* NULL unless it extends one */
    gantry_toolchain slots;       /* none is empty */
} Toolchain;

typedef struct {
    const Registry *registry;
    const gantry_toolchain *defaults;
    GHashTable *loaded; /* name to Toolchain */
} Loader;

/* Loads the module, if it and its ABI are acceptable. */
const gantry_plugin *loader_open(Arena *arena, const Manifest *manifest, GError **error);

const Toolchain *loader_load(Loader *loader, const ToolchainEntry *entry, GError **error);

#endif
