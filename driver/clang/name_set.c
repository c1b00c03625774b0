#include "clang/name_set.h"

#include <stdlib.h>
#include <xxhash.h>

static gsize hash(Span name)
{
    return (gsize)XXH3_64bits(name.data, name.size);
}

static int ascending(const void *left, const void *right)
{
    gsize one = *(const gsize *)left, other = *(const gsize *)right;
    return (one > other) - (one < other);
}

GHashTable *name_set_start(Arena *arena)
{
    return arena_set(arena);
}

void name_set_add(GHashTable *names, Span name)
{
    g_hash_table_add(names, GSIZE_TO_POINTER(hash(name)));
}

void name_set_add_all(GHashTable *names, Span set)
{
    for (size_t i = 0; i < set.size / sizeof(gsize); i++)
        g_hash_table_add(names, GSIZE_TO_POINTER(((const gsize *)set.data)[i]));
}

Span name_set_finish(Arena *arena, GHashTable *names)
{
    guint count;
    void *hashes = arena_take(arena, (void *)g_hash_table_get_keys_as_array(names, &count));
    qsort(hashes, count, sizeof(gsize), ascending);
    return (Span){hashes, count * sizeof(gsize)};
}

bool name_set_contains(Span set, Span name)
{
    gsize wanted = hash(name);
    return set.size &&
           bsearch(&wanted, set.data, set.size / sizeof wanted, sizeof wanted, ascending);
}

guint name_set_count(Span set, const GPtrArray *names)
{
    guint count = 0;
    FOR_EACH (const char, name, names)
        count += name_set_contains(set, span_of(name));
    return count;
}
