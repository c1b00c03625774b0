#include "clang/messages.h"

#include "support/words.h"

typedef struct {
    const char *body;
    unsigned count;
    const char *ending; /* such as " generated when compiling for host.\n"; NULL with no summary */
} Parts;

/* The last line counts the warnings, unless carets are off. */
static Parts take_apart(Arena *arena, const char *text)
{
    g_autoptr(GRegex) summary =
        g_regex_new("(?:^|\n|\033\\[0m)(\\d+) warnings?( generated.*\n)\\z", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start, ending;
    if (!g_regex_match(summary, text, 0, &match) ||
        !g_match_info_fetch_pos(match, 1, &start, NULL) ||
        !g_match_info_fetch_pos(match, 2, &ending, NULL))
        return (Parts){text, 0, NULL};
    return (Parts){arena_copy_length(arena, text, (size_t)start),
                   (unsigned)g_ascii_strtoull(text + start, NULL, 10), text + ending};
}

const char *messages_without_colour(Arena *arena, const char *text)
{
    g_autoptr(GRegex) colour = g_regex_new("\033\\[[0-9;]*m", G_REGEX_RAW, 0, NULL);
    return arena_take(arena, g_regex_replace_literal(colour, text, -1, 0, "", 0, NULL));
}

/* The base name of the file in each diagnostic's first line, notes included. */
static GPtrArray *list_files(Arena *arena, const char *text)
{
    g_autoptr(GRegex) place = g_regex_new(
        "(?:^|/)([^/\n]*):\\d+:\\d+: (?:warning|note): ", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *files = arena_list(arena);
    text = messages_without_colour(arena, text);
    for (g_regex_match(place, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        words_add(files, arena_take(arena, g_match_info_fetch(match, 1)));
    return files;
}

const char *messages_join(Arena *arena, const char *first, const char *second)
{
    if (!*first || !*second)
        return *first ? first : second;
    /* Clang leaves out the stack of includes if a diagnostic is in the file of the one before. */
    const GPtrArray *before = list_files(arena, first), *after = list_files(arena, second);
    if (!before->len || !after->len || g_str_equal(before->pdata[before->len - 1], after->pdata[0]))
        return NULL;
    Parts one = take_apart(arena, first), other = take_apart(arena, second);
    if (!one.ending != !other.ending)
        return NULL;
    const char *summary =
        other.ending ? arena_format(arena, "%u warnings%s", one.count + other.count, other.ending)
                     : "";
    return arena_format(arena, "%s%s%s", one.body, other.body, summary);
}

GPtrArray *messages_of_same_kind(Arena *arena, const char *first, const char *second)
{
    GPtrArray *lines = arena_list(arena);
    FOR_EACH (const char, line, words_split(arena, *first ? second : "", "\n")) {
        const char *option = g_strrstr(line, " [-W");
        if (strstr(line, "warning: ") &&
            (!option || strstr(first, arena_copy_length(arena, option, strcspn(option, "]")))))
            words_add(lines, line);
    }
    return lines;
}
