#include "formats/depfile.h"

#include "formats/paths.h"
#include "support/files.h"

#define LINE_WIDTH 75

/* Make reads 2N+1 backslashes before a space as N of them and a space; elsewhere they are plain. */
static const char *read_backslashes(const char *c, GString *word)
{
    size_t count = strspn(c, "\\");
    char next = c[count];
    bool escapes = next == '#' || next == '\n' || (next == ' ' && count % 2);
    size_t kept = next == ' ' ? count / 2 : count - escapes;
    g_string_append_len(word, c, (gssize)kept);
    if (!escapes || next == '\n')
        return c + count;
    g_string_append_c(word, next);
    return c + count + 1;
}

GPtrArray *depfile_parse(Arena *arena, const char *text)
{
    GPtrArray *files = arena_list(arena);
    g_autoptr(GString) word = g_string_new(NULL);
    const char *c = strchr(text, ':');
    for (c = c ? c + 1 : ""; *c || word->len;) {
        if (*c == '\\') {
            c = read_backslashes(c, word);
        } else if (*c && *c != ' ' && *c != '\n') {
            g_string_append_c(word, *c);
            c += c[0] == '$' && c[1] == '$' ? 2 : 1;
        } else {
            if (word->len)
                words_add(files, arena_copy(arena, word->str));
            g_string_truncate(word, 0);
            c += *c != '\0';
        }
    }
    return files;
}

GPtrArray *depfile_unique(Arena *arena, const GPtrArray *files)
{
    GPtrArray *unique = arena_list(arena);
    GHashTable *seen = arena_table(arena);
    const char *folder = arena_take(arena, g_get_current_dir());
    FOR_EACH (const char, file, files)
        if (g_hash_table_add(seen, (void *)path_absolute(arena, folder, file)))
            words_add(unique, file);
    return unique;
}

const char *depfile_escape(Arena *arena, const char *path)
{
    if (!strpbrk(path, " #$"))
        return path;
    GString *text = g_string_new(NULL);
    for (const char *c = path; *c; c++) {
        if (*c == ' ')
            for (const char *before = c; before > path && before[-1] == '\\'; before--)
                g_string_append_c(text, '\\');
        if (strchr(" #$", *c))
            g_string_append_c(text, *c == '$' ? '$' : '\\');
        g_string_append_c(text, *c);
    }
    return span_take(arena, text).data;
}

const char *depfile_format(Arena *arena, const char *targets, Words files, bool phony)
{
    GString *rule = g_string_new(targets);
    g_string_append_c(rule, ':');
    size_t line_start = 0;
    for (Words file = files; *file; file++) {
        const char *escaped = depfile_escape(arena, *file);
        if (rule->len - line_start + strlen(escaped) + 3 > LINE_WIDTH) {
            g_string_append(rule, " \\\n ");
            line_start = rule->len - 1;
        }
        g_string_append_c(rule, ' ');
        g_string_append(rule, escaped);
    }
    g_string_append_c(rule, '\n');
    for (Words file = files + 1; phony && *files && *file; file++)
        g_string_append_printf(rule, "%s:\n", depfile_escape(arena, *file));
    return span_take(arena, rule).data;
}

const char *depfile_spelling(Arena *arena, const char *path)
{
    const char *listed = g_strdelimit(arena_take(arena, g_strdup(path)), "\\", '/');
    while (g_str_has_prefix(listed, "./"))
        listed += 1 + strspn(listed + 1, "/");
    return listed;
}
