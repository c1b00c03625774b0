#include "args/response.h"

#include "support/error.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    GPtrArray *words;
    /* Counted over all files, since one can name another many times. */
    size_t bytes_left;
    size_t files_left;
} Expansion;

static unsigned line_at(Span text, const char *place)
{
    unsigned line = 1;
    for (const char *c = text.data; c < place; c++)
        line += *c == '\n';
    return line;
}

static bool fail_too_many(const char *name, GError **error)
{
    return fail(error, "more than %d arguments at '%s'", RESPONSE_WORD_LIMIT, name);
}

bool response_split(Arena *arena, const char *name, Span text, GPtrArray *words, GError **error)
{
    const char *nul = memchr(text.data, '\0', text.size);
    if (nul)
        return fail(error, "%s:%u: a NUL byte; save the file as UTF-8", name, line_at(text, nul));
    g_autoptr(GString) word = g_string_new(NULL);
    const char *c = text.data, *end = text.data + text.size;
    while (c < end) {
        if (g_ascii_isspace(*c)) {
            c++;
            continue;
        }
        const char *quote = NULL;
        bool quoted = false;
        for (g_string_truncate(word, 0); c < end && (quote || !g_ascii_isspace(*c)); c++) {
            if (*c == '\\' && c + 1 < end) {
                g_string_append_c(word, *++c);
            } else if (quote ? *c == *quote : *c == '"' || *c == '\'') {
                quote = quote ? NULL : c;
                quoted = true;
            } else {
                g_string_append_c(word, *c);
            }
        }
        if (quote)
            return fail(error, "%s:%u: a quote (%c) is never closed", name, line_at(text, quote),
                        *quote);
        /* A backslash that continues a line leaves only the line's end. */
        if (quoted || strspn(word->str, "\r\n") < word->len)
            words_add(words, arena_copy(arena, word->str));
        if (words->len > RESPONSE_WORD_LIMIT)
            return fail_too_many(name, error);
    }
    return true;
}

static bool to_utf8(Arena *arena, const char *path, Span *text, GError **error)
{
    if (g_str_has_prefix(text->data, "\xFF\xFE") || g_str_has_prefix(text->data, "\xFE\xFF")) {
        char *converted =
            g_convert(text->data, (gssize)text->size, "UTF-8", "UTF-16", NULL, &text->size, NULL);
        if (!converted)
            return fail(error, "%s: not valid UTF-16; save the file as UTF-8", path);
        text->data = arena_take(arena, converted);
    }
    *text = span_skip_byte_order_mark(*text);
    return true;
}

static bool read_text(Expansion *expansion, const char *path, Span *text, GError **error)
{
    if (!file_read_at_most(expansion->arena, path, 0, expansion->bytes_left, text))
        return errno == EFBIG ? fail(error, "response files hold more than %zu MiB at '%s'",
                                     RESPONSE_BYTE_LIMIT >> 20, path)
                              : fail_errno(error, "cannot read response file '%s'", path);
    expansion->bytes_left -= text->size;
    return to_utf8(expansion->arena, path, text, error);
}

static bool expand(Expansion *expansion, Words words, unsigned depth, GError **error)
{
    for (; *words; words++) {
        const char *path = *words + 1;
        /* A word that names no file stays: it may be a value, such as @rpath. */
        if (**words != '@' || access(path, F_OK) != 0) {
            words_add(expansion->words, *words);
            continue;
        }
        if (depth == RESPONSE_DEPTH_LIMIT)
            return fail(error,
                        "response files nest more than %d deep at '%s'; does it name itself?",
                        RESPONSE_DEPTH_LIMIT, path);
        if (!expansion->files_left--)
            return fail(error, "more than %d response files at '%s'", RESPONSE_FILE_LIMIT, path);
        Span text;
        GPtrArray *inner = arena_list(expansion->arena);
        if (!read_text(expansion, path, &text, error) ||
            !response_split(expansion->arena, path, text, inner, error) ||
            !expand(expansion, words_of(inner), depth + 1, error))
            return false;
        if (expansion->words->len > RESPONSE_WORD_LIMIT)
            return fail_too_many(path, error);
    }
    return true;
}

GPtrArray *response_expand(Arena *arena, Words words, GError **error)
{
    Expansion expansion = {arena, arena_list(arena), RESPONSE_BYTE_LIMIT, RESPONSE_FILE_LIMIT};
    return expand(&expansion, words, 0, error) ? expansion.words : NULL;
}
