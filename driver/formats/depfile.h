/* Make rules, as clang's -M family writes them. */
#ifndef GANTRY_FORMATS_DEPFILE_H
#define GANTRY_FORMATS_DEPFILE_H

#include "support/words.h"

/* The prerequisites of a rule whose target has no colon, unescaped. */
GPtrArray *depfile_parse(Arena *arena, const char *text);
/* The first spelling of each file. */
GPtrArray *depfile_unique(Arena *arena, const GPtrArray *files);
const char *depfile_escape(Arena *arena, const char *path);
/* `targets` are escaped already. `phony` adds an empty rule for each file but the first (-MP). */
const char *depfile_format(Arena *arena, const char *targets, Words files, bool phony);
/* A path as clang lists it: with no leading "./", and a slash for each backslash. */
const char *depfile_spelling(Arena *arena, const char *path);

#endif
