#include "clang/spelling.h"

#include "formats/paths.h"

#define RESET_COLOUR "\033[0m"
#define FROM_OPTION INCLUDED_FROM "<built-in>:"

const char *spelling_list(Arena *arena, const char *folder, Words paths)
{
    GPtrArray *pairs = arena_list(arena);
    for (; *paths; paths++) {
        const char *stored = path_absolute(arena, folder, *paths);
        if (g_str_equal(stored, *paths))
            continue;
        if (strpbrk(stored, "\n="))
            return NULL;
        WORDS_ADD(pairs, stored, *paths);
    }
    return words_join(arena, "\n", words_of(pairs));
}

static Words pairs_of(Arena *arena, const char *spellings)
{
    return words_of(words_split(arena, spellings, "\n"));
}

void spelling_add_options(Arena *arena, const char *spellings, GPtrArray *argv)
{
    /* A prefix map would otherwise also take the "./" out of every __FILE__. */
    if (*spellings)
        words_add(argv, "-fno-file-reproducible");
    for (Words pair = pairs_of(arena, spellings); *pair; pair += 2)
        words_add(argv, arena_format(arena, "-fmacro-prefix-map=%s=%s", pair[0], pair[1]));
}

bool spelling_is_stored_form_in(Arena *arena, const char *spellings, Words texts)
{
    Words pairs = pairs_of(arena, spellings);
    for (; *pairs && *texts; texts++)
        for (Words pair = pairs; *pair && strchr(*texts, '/'); pair += 2)
            if (strstr(*texts, *pair))
                return true;
    return false;
}

bool spelling_affects_other_file(Arena *arena, const char *spellings, const char *path)
{
    bool has_prefix = false;
    for (Words pair = pairs_of(arena, spellings); *pair; pair += 2) {
        if (g_str_equal(path, *pair))
            return false;
        has_prefix |= g_str_has_prefix(path, *pair);
    }
    return has_prefix;
}

/* Gives false if the layers have no directive on that line. */
static bool append_stack(GString *text, const char *source, const GPtrArray *directives,
                         guint64 layer_line)
{
    const Directive *found = directives ? NULL : &(Directive){.line = (unsigned)layer_line};
    for (guint i = 0; !found && i < directives->len; i++)
        if (((const Directive *)directives->pdata[i])->layer_line == layer_line)
            found = directives->pdata[i];
    if (found && found->include_stack)
        g_string_append(text, found->include_stack);
    else if (found)
        g_string_append_printf(text, INCLUDED_FROM "%s:%u:\n", source, found->line);
    return found;
}

/* Clang shows a precompiled header as included from the first line of the source, and each layer
 * as included from the next. So a stack of includes really starts at its last line that names a
 * layer's file, or the <built-in> file from which -include works. */
static bool restore_include_stacks(GString *restored, const char *source,
                                   const GPtrArray *directives, const char *text)
{
    size_t stack_start = 0;
    for (const char *end; *text; text = end) {
        /* The colour of the diagnostic before ends only here. */
        if (g_str_has_prefix(text, RESET_COLOUR INCLUDED_FROM)) {
            stack_start = g_string_append(restored, RESET_COLOUR)->len;
            text += strlen(RESET_COLOUR);
        }
        end = strchrnul(text, '\n');
        end += *end != '\0';
        const char *mark = g_strstr_len(text, end - text, LAYER_FILE_MARK);
        bool in_stack = g_str_has_prefix(text, INCLUDED_FROM);
        bool from_option = g_str_has_prefix(text, FROM_OPTION);
        if (mark || from_option)
            g_string_truncate(restored, stack_start);
        if (mark) {
            guint64 line = g_ascii_strtoull(mark + strlen(LAYER_FILE_MARK ":"), NULL, 10);
            if (!in_stack || !append_stack(restored, source, directives, line))
                return false;
        } else if (from_option) {
            /* The lowest layer was built with one more -include in front (see loaded.h). */
            g_string_append_printf(
                restored, FROM_OPTION "%u:\n",
                (unsigned)g_ascii_strtoull(text + strlen(FROM_OPTION), NULL, 10) - 1);
        } else {
            g_string_append_len(restored, text, end - text);
        }
        if (!in_stack)
            stack_start = restored->len;
    }
    return true;
}

bool spelling_restore_messages(Arena *arena, const char *spellings, const char *source,
                               const GPtrArray *directives, Span *messages)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!restore_include_stacks(text, source, directives, messages->data))
        return false;
    for (Words pair = pairs_of(arena, spellings); text->len && *pair; pair += 2)
        g_string_replace(text, arena_format(arena, "%s:", pair[0]),
                         arena_format(arena, "%s:", pair[1]), 0);
    *messages = span_of(arena_copy(arena, text->str));
    return true;
}
