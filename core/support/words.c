#include "support/words.h"

#include <string.h>

void words_add(GPtrArray *list, const char *word)
{
    g_ptr_array_add(list, (void *)word);
}

void words_add_all(GPtrArray *list, Words words)
{
    guint start = list->len, count = g_strv_length((char **)words);
    g_ptr_array_set_size(list, (int)(start + count));
    memcpy((void *)(list->pdata + start), (const void *)words, count * sizeof *words);
}

Words words_of(const GPtrArray *list)
{
    return (Words)list->pdata;
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(*(Words)left, *(Words)right);
}

void words_sort(GPtrArray *list)
{
    g_ptr_array_sort(list, compare_words);
}

GPtrArray *words_split(Arena *arena, const char *text, const char *separators)
{
    GPtrArray *list = arena_list(arena);
    while (text && *(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        words_add(list, arena_copy_length(arena, text, length));
        text += length;
    }
    return list;
}

const char *words_join(Arena *arena, const char *separator, Words words)
{
    return arena_take(arena, g_strjoinv(separator, (char **)words));
}

bool words_contain(Words words, const char *word)
{
    return g_strv_contains(words, word);
}

bool switch_is_on(const char *variable, bool by_default)
{
    const char *text = g_getenv(variable);
    return text && *text ? !words_contain(WORDS("0", "off", "no", "false"), text) : by_default;
}

bool words_have_prefix_of(Words words, const char *text)
{
    for (; *words; words++)
        if (g_str_has_prefix(text, *words))
            return true;
    return false;
}

static size_t edit_distance(const char *from, const char *to)
{
    size_t length = strlen(to);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; from[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < length; j++) {
            size_t replace = diagonal + (g_ascii_tolower(from[i]) != g_ascii_tolower(to[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replace, MIN(row[j], diagonal) + 1);
        }
    }
    return row[length];
}

const char *words_nearest(Words words, const char *text)
{
    const char *nearest = NULL;
    size_t least = strlen(text) / 2 + 1;
    for (; *words; words++) {
        size_t distance = edit_distance(text, *words);
        if (distance < least) {
            least = distance;
            nearest = *words;
        }
    }
    return nearest;
}

void words_quote(GString *line, Words words)
{
    for (; *words; words++) {
        g_string_append(line, " \"");
        for (const char *c = *words; *c; c++) {
            if (strchr("\"\\$`", *c))
                g_string_append_c(line, '\\');
            g_string_append_c(line, *c);
        }
        g_string_append_c(line, '"');
    }
    g_string_append_c(line, '\n');
}
