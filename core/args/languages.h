/* What an input file is, from -x or from its name. */
#ifndef GANTRY_ARGS_LANGUAGES_H
#define GANTRY_ARGS_LANGUAGES_H

#include "support/arena.h"

#include <gantry/plugin.h>

typedef struct {
    const char *name;       /* as -x spells it */
    const char *extensions; /* each between two spaces */
    gantry_type type;
    gantry_model model;       /* GANTRY_MODEL_HOST unless the language itself offloads */
    const char *preprocessed; /* the language that preprocessing gives, if it is needed */
} Language;

/* A language that only clang knows is taken as source code. */
const Language *language_named(Arena *arena, const char *name);
const Language *language_of_file(const char *path);
const char *language_extension(Arena *arena, const Language *language);

#endif
