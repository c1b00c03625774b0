/* Puts the warnings of a preamble's headers in front of those of the compile that uses it. */
#ifndef GANTRY_CLANG_MESSAGES_H
#define GANTRY_CLANG_MESSAGES_H

#include "support/files.h"

/* What one run of clang would print that gave `first` and then `second`. Gives NULL where that is
 * not certain. */
const char *messages_join(Arena *arena, const char *first, const char *second);
/* The first lines of the warnings in `second` that are of a kind which `first` has too. Clang gives
 * some only once, and a precompiled header forgets that it has. */
GPtrArray *messages_of_same_kind(Arena *arena, const char *first, const char *second);
const char *messages_without_colour(Arena *arena, const char *text);

#endif
