/* The command line of gantry-spirv, as plain data. */
#ifndef GANTRY_CODEGEN_OPTIONS_H
#define GANTRY_CODEGEN_OPTIONS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *input;            /* "-" is the standard input. */
    char *output;           /* "-" is the standard output. */
    char *source;           /* --source, or NULL. */
    char **recompile;       /* The words of --recompile, or NULL. */
    char *target;           /* --target, or NULL for the module's own triple. */
    char *reflect;          /* --reflect, or NULL. */
    char *denormals;        /* --denormals, or NULL. */
    char *print_after;      /* --print-after, or NULL. */
    uint32_t spirv_version; /* --spirv-version as a header word, or 0 for the flavour's choice. */
    int optimization;       /* -O0 to -O3; 2 when absent. */
    gboolean assembly;      /* -S */
    gboolean no_validate;
    gboolean print_ir; /* --print-ir: show each function as the lowering receives it. */
    gboolean version;
} Options;

#define UNKNOWN_STAGE_FORMAT "--print-after: this module has no stage '%s'; its stages are %s"

bool options_parse(Options *options, char **arguments, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

#endif
