#include "support/arena.h"

#include <xxhash.h>

typedef struct {
    void *data;
    GDestroyNotify release;
} Owned;

struct Arena {
    GStringChunk *strings;
    GArray *owned;
};

Arena *arena_new(void)
{
    Arena *arena = g_new(Arena, 1);
    arena->strings = g_string_chunk_new(8192);
    arena->owned = g_array_new(FALSE, FALSE, sizeof(Owned));
    return arena;
}

void arena_free(Arena *arena)
{
    for (guint i = arena->owned->len; i-- > 0;) {
        Owned owned = g_array_index(arena->owned, Owned, i);
        owned.release(owned.data);
    }
    g_array_unref(arena->owned);
    g_string_chunk_free(arena->strings);
    g_free(arena);
}

void *arena_own(Arena *arena, void *data, GDestroyNotify release)
{
    Owned owned = {data, release};
    if (data)
        g_array_append_val(arena->owned, owned);
    return data;
}

void *arena_take(Arena *arena, void *data)
{
    return arena_own(arena, data, g_free);
}

const char *arena_copy(Arena *arena, const char *text)
{
    return g_string_chunk_insert(arena->strings, text);
}

const char *arena_copy_length(Arena *arena, const char *text, size_t length)
{
    return g_string_chunk_insert_len(arena->strings, length ? text : "", (gssize)length);
}

const char *arena_format(Arena *arena, const char *format, ...)
{
    /* Most texts are short, and so need no block of memory of their own. */
    char text[512];
    va_list list;
    va_start(list, format);
    size_t length = (size_t)g_vsnprintf(text, sizeof text, format, list);
    va_end(list);
    return length < sizeof text ? arena_copy_length(arena, text, length)
                                : arena_take(arena, FORMAT_VARIADIC(format));
}

GPtrArray *arena_list(Arena *arena)
{
    GPtrArray *list = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    return arena_own(arena, list, (GDestroyNotify)g_ptr_array_unref);
}

guint text_hash(const void *text)
{
    return (guint)XXH3_64bits(text, strlen(text));
}

GHashTable *arena_table(Arena *arena)
{
    GHashTable *table = g_hash_table_new(text_hash, g_str_equal);
    return arena_own(arena, table, (GDestroyNotify)g_hash_table_unref);
}

GHashTable *arena_set(Arena *arena)
{
    return arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
}
