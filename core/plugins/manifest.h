/* A plugin's INI manifest. docs/plugins.md gives the format. */
#ifndef GANTRY_PLUGINS_MANIFEST_H
#define GANTRY_PLUGINS_MANIFEST_H

#include "args/options.h"
#include "support/files.h"

#include <gantry/plugin.h>

#define MANIFEST_BYTE_LIMIT ((size_t)1 << 20)

typedef struct Manifest Manifest;

typedef struct {
    const Manifest *manifest;
    const char *name;
    const char *extends;
    const char *default_arch;
    const char *runtime; /* archs can share a program only if they share this */
    const char *personality;
    unsigned models;    /* a bit for each gantry_model */
    GPtrArray *triples; /* patterns; the first is the toolchain's own triple */
    GPtrArray *archs;   /* patterns */
    /* Options of the personality that the driver takes under its other names too. */
    GPtrArray *borrowed_options;
} ToolchainEntry;

struct Manifest {
    const char *path;
    const char *name;
    const char *module;
    const char *description;
    unsigned abi_major;
    unsigned abi_minor;
    GPtrArray *toolchains; /* ToolchainEntry */
    GPtrArray *options;    /* Option */
    /* Why the plugin cannot be used, or NULL. The other members hold what was read until then. */
    const char *problem;
};

/* The names in a manifest that the driver defines, since the core knows no model or compiler. */
typedef struct {
    Words models;         /* their names, in the order of gantry_model */
    const char *compiler; /* the key that says whether the compiler knows an option */
} Vocabulary;

Manifest *manifest_parse(Arena *arena, Vocabulary vocabulary, const char *path, Span text);
Manifest *manifest_read(Arena *arena, Vocabulary vocabulary, const char *path);

#endif
