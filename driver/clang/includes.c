#include "clang/includes.h"

#include "support/words.h"

#define DIRECTIVE_LIMIT 1000

typedef struct {
    const char *at;
    const char *end;
    unsigned line;
} Scanner;

static bool starts(const Scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(scanner->end - scanner->at) >= length && memcmp(scanner->at, text, length) == 0;
}

static bool take(Scanner *scanner, const char *text)
{
    if (!starts(scanner, text))
        return false;
    scanner->at += strlen(text);
    scanner->line += g_str_has_suffix(text, "\n");
    return true;
}

static bool take_newline(Scanner *scanner)
{
    return take(scanner, "\n") || take(scanner, "\r\n");
}

/* Whether the lexer may read this place otherwise than we do: a lone CR, a NUL, a trigraph for a
 * backslash, or a backslash that joins lines. */
static bool is_tricky(const Scanner *scanner)
{
    const char *next = scanner->at + 1;
    if (*scanner->at != '\\')
        return !*scanner->at || starts(scanner, "?\?/") ||
               (*scanner->at == '\r' && !starts(scanner, "\r\n"));
    while (next < scanner->end && (*next == ' ' || *next == '\t'))
        next++;
    return next == scanner->end || *next == '\n' || *next == '\r';
}

/* Clang never reads a comment that a preamble stands for, so it must be one that no warning is
 * about: valid UTF-8, with no trigraph, joined line or further opening in it. */
static bool skip_comment(Scanner *scanner, bool block)
{
    const char *start = scanner->at;
    if (starts(scanner, "<"))
        return false;
    while (scanner->at < scanner->end) {
        if (block ? take(scanner, "*/") : starts(scanner, "\n") || starts(scanner, "\r\n"))
            return g_utf8_validate(start, scanner->at - start, NULL);
        if (is_tricky(scanner) || (block && starts(scanner, "/*")))
            return false;
        if (!take_newline(scanner))
            scanner->at++;
    }
    return false;
}

static bool copy_quoted(Scanner *scanner, GString *text, char closing)
{
    g_string_append_c(text, *scanner->at++);
    while (scanner->at < scanner->end && *scanner->at != '\n' && *scanner->at != '\\' &&
           !is_tricky(scanner)) {
        g_string_append_c(text, *scanner->at);
        if (*scanner->at++ == closing)
            return true;
    }
    return false;
}

/* Reads one logical line. Gives false if it is unusual, or does not end in a newline. */
static bool read_line(Scanner *scanner, GString *text)
{
    while (!take_newline(scanner)) {
        if (scanner->at == scanner->end || starts(scanner, "R\""))
            return false;
        char c = *scanner->at;
        bool block = take(scanner, "/*");
        bool ok = true;
        if (block || take(scanner, "//")) {
            ok = skip_comment(scanner, block);
            g_string_append_c(text, ' ');
        } else if (c == '\\') {
            /* Only a join between two tokens. */
            bool after_space = text->len && g_ascii_isspace(text->str[text->len - 1]);
            ok = after_space && (take(scanner, "\\\n") || take(scanner, "\\\r\n"));
        } else if (c == '"' || c == '\'' || (c == '<' && strstr(text->str, "include"))) {
            ok = copy_quoted(scanner, text, c == '<' ? '>' : c);
        } else {
            ok = !is_tricky(scanner) && (*text->str || c == '#' || g_ascii_isspace(c));
            if (text->len || !g_ascii_isspace(c))
                g_string_append_c(text, c);
            scanner->at++;
        }
        if (text->len == 1 && *text->str == ' ')
            g_string_truncate(text, 0);
        if (!ok)
            return false;
    }
    return true;
}

/* Whether a condition has a name that no `defined` comes before. */
static bool expands_macros(Arena *arena, const char *condition)
{
    const char *before = "";
    FOR_EACH (const char, word, words_split(arena, condition, " \t()!&|")) {
        if (!g_str_equal(word, "defined") && !g_str_equal(before, "defined") &&
            word[strspn(word, G_CSET_DIGITS)])
            return true;
        before = word;
    }
    return false;
}

/* Gives false for a directive that a preamble cannot hold. */
static bool interpret(Arena *arena, char *line, Directive *directive, int *depth)
{
    if (*line != '#')
        return false;
    char *name = g_strstrip(line + 1);
    size_t length = strspn(name, G_CSET_a_2_z "_");
    const char *keyword = arena_copy_length(arena, name, length);
    const char *rest = name + length + strspn(name + length, " \t");
    directive->text = arena_format(arena, "#%s %s", keyword, rest);
    if (g_ascii_isalnum(name[length]))
        return false;
    if (words_contain(WORDS("define", "undef"), keyword))
        return true;
    if (g_str_equal(keyword, "include")) {
        /* A macro in place of the name may stand for __FILE__. */
        if (*rest != '<' && *rest != '"')
            return false;
        directive->name =
            arena_copy_length(arena, rest + 1, strcspn(rest + 1, *rest == '<' ? ">" : "\""));
        directive->header = *rest == '<' ? directive->name : "";
        return true;
    }
    directive->depends_on_place =
        words_contain(WORDS("if", "elif"), keyword) && expands_macros(arena, rest);
    if (words_contain(WORDS("if", "ifdef", "ifndef"), keyword))
        ++*depth;
    else if (g_str_equal(keyword, "endif"))
        return --*depth >= 0;
    else
        return *depth > 0 && words_contain(WORDS("else", "elif"), keyword);
    return true;
}

GPtrArray *includes_scan(Arena *arena, Span source)
{
    GPtrArray *directives = arena_list(arena);
    Scanner scanner = {span_skip_byte_order_mark(source).data, source.data + source.size, 1};
    g_autoptr(GString) text = g_string_new(NULL);
    guint usable = 0;
    int depth = 0;
    bool included = false;
    unsigned layer_line = 0;
    while (directives->len < DIRECTIVE_LIMIT) {
        unsigned first_line = scanner.line;
        if (!read_line(&scanner, g_string_truncate(text, 0)))
            break;
        if (!text->len)
            continue;
        Directive *directive = ARENA_NEW(arena, Directive);
        *directive =
            (Directive){.line = scanner.line - 1, .end = (size_t)(scanner.at - source.data)};
        /* A layer has each directive on one line, which would change a __LINE__ in it. */
        if (!interpret(arena, text->str, directive, &depth) ||
            (directive->depends_on_place && directive->line != first_line))
            break;
        layer_line = directive->depends_on_place ? directive->line : layer_line + 1;
        directive->layer_line = layer_line;
        g_ptr_array_add(directives, directive);
        included |= directive->header != NULL;
        if (included && !depth) {
            directive->ends_preamble = true;
            included = false;
            usable = directives->len;
        }
    }
    g_ptr_array_set_size(directives, (gint)usable);
    return directives;
}

/* Reads the next line that is not blank. Its `text` is NULL if it is no directive. */
static Directive *read_directive(Arena *arena, Scanner *scanner)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Directive *directive = ARENA_NEW(arena, Directive);
    while (!text->len)
        if (!read_line(scanner, text))
            return directive;
    int depth = 0;
    directive->line = scanner->line - 1;
    directive->ends_preamble = interpret(arena, text->str, directive, &depth) && directive->header;
    return directive;
}

GPtrArray *includes_scan_header(Arena *arena, Span header, const char **guard)
{
    GPtrArray *includes = arena_list(arena);
    Scanner scanner = {span_skip_byte_order_mark(header).data, header.data + header.size, 1};
    Directive *next = read_directive(arena, &scanner);
    *guard = NULL;
    for (; next->text && !next->ends_preamble; next = read_directive(arena, &scanner)) {
        if (g_str_equal(next->text, "#pragma once"))
            continue;
        if (*guard || !g_str_has_prefix(next->text, "#ifndef "))
            return includes;
        *guard = next->text + strlen("#ifndef ");
        if (g_strcmp0(read_directive(arena, &scanner)->text,
                      arena_format(arena, "#define %s", *guard)) != 0)
            return includes;
    }
    for (; next->ends_preamble && includes->len < DIRECTIVE_LIMIT;
         next = read_directive(arena, &scanner))
        g_ptr_array_add(includes, next);
    return includes;
}
