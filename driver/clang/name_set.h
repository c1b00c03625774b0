/* A set of names, kept as a sorted array of their hashes so that it can be stored as it is. */
#ifndef GANTRY_CLANG_NAME_SET_H
#define GANTRY_CLANG_NAME_SET_H

#include "support/files.h"

/* Gathers names, which name_set_finish turns into a set. */
GHashTable *name_set_start(Arena *arena);
void name_set_add(GHashTable *names, Span name);
void name_set_add_all(GHashTable *names, Span set);
Span name_set_finish(Arena *arena, GHashTable *names);
bool name_set_contains(Span set, Span name);
/* How many of a list of names are in the set. */
guint name_set_count(Span set, const GPtrArray *names);

#endif
