/* Memory that lives as long as its arena, so that plans can share strings freely. An arena belongs
 * to one thread. */
#ifndef GANTRY_SUPPORT_ARENA_H
#define GANTRY_SUPPORT_ARENA_H

#include <glib.h>
#include <stdbool.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Returns `data`, and calls `release` on it when the arena is freed. */
void *arena_own(Arena *arena, void *data, GDestroyNotify release);

#define ARENA_NEW(arena, Type) ((Type *)arena_take((arena), g_new0(Type, 1)))
/* The same for memory from g_malloc. */
void *arena_take(Arena *arena, void *data);

const char *arena_copy(Arena *arena, const char *text);
const char *arena_copy_length(Arena *arena, const char *text, size_t length);
const char *arena_format(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* In a variadic function whose last named parameter is `format`: the text, to be freed. */
#define FORMAT_VARIADIC(format)                                                                    \
    __extension__({                                                                                \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        char *formatted = g_strdup_vprintf(format, values);                                        \
        va_end(values);                                                                            \
        formatted;                                                                                 \
    })

/* An array whose `pdata` always ends in NULL. */
GPtrArray *arena_list(Arena *arena);
/* Walks such an array, which must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH(Type, item, list)                                                                 \
    for (Type **item##_at = (Type **)(list)->pdata, *item; (item = *item##_at); item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */
/* As g_str_hash, but several times faster on paths and long options. */
guint text_hash(const void *text);
/* A table with string keys that it does not own. */
GHashTable *arena_table(Arena *arena);
/* A table or set whose keys are pointers. */
GHashTable *arena_set(Arena *arena);

#endif
