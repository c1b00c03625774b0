/* What an input file is, from -x or from its name. */
#ifndef GANTRY_CLANG_LANGUAGES_H
#define GANTRY_CLANG_LANGUAGES_H

#include "plan/request.h"

/* A language that only clang knows is taken as source code. */
const Language *language_named(Arena *arena, const char *name);
const Language *language_of_file(const char *path);
const char *language_extension(Arena *arena, const Language *language);

#endif
