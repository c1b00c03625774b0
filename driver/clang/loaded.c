#include "clang/loaded.h"

#include <string.h>

static const char *const function_lines[] = {
    "PCH DECL: Function - ",      "PCH DECL: CXXMethod - ",     "PCH DECL: CXXConstructor - ",
    "PCH DECL: CXXDestructor - ", "PCH DECL: CXXConversion - ", NULL,
};

GPtrArray *loaded_functions(Arena *arena, const char *listing, LoadedPart part)
{
    const char *end = strchr(listing, '\0'), *divider = strstr(listing, LOADED_DIVIDER) ?: end;
    GPtrArray *names = arena_list(arena);
    const char *text = part == LOADED_AT_END
                           ? divider
                           : arena_copy_length(arena, listing, (size_t)(divider - listing));
    FOR_EACH (const char, line, words_split(arena, text, "\n"))
        if (words_have_prefix_of(function_lines, line))
            words_add(names, strstr(line, " - ") + strlen(" - "));
    return names;
}

static gboolean has_surplus(G_GNUC_UNUSED void *name, void *count, G_GNUC_UNUSED void *data)
{
    return count != NULL;
}

/* Clang lists a template twice: as itself, and as the function that is its pattern. */
GHashTable *loaded_unused_templates(Arena *arena, const char *listing)
{
    static const char template_line[] = "PCH DECL: FunctionTemplate - ";
    GHashTable *surplus = arena_table(arena);
    FOR_EACH (const char, line, words_split(arena, listing, "\n")) {
        bool is_template = g_str_has_prefix(line, template_line);
        if (!is_template && !words_have_prefix_of(function_lines, line))
            continue;
        void *name = strstr(line, " - ") + strlen(" - ");
        int count = GPOINTER_TO_INT(g_hash_table_lookup(surplus, name)) + (is_template ? -1 : 1);
        g_hash_table_insert(surplus, name, GINT_TO_POINTER(count));
    }
    g_hash_table_foreach_remove(surplus, has_surplus, NULL);
    return surplus;
}

GPtrArray *loaded_leading_identifiers(Arena *arena, const char *name)
{
    static const char anonymous[] = "(anonymous namespace)";
    GPtrArray *identifiers = arena_list(arena);
    for (const char *at = name; *at && !g_str_has_prefix(at, "operator"); at += strspn(at, ":~")) {
        size_t length = strcspn(at, ":<( ");
        if (g_str_has_prefix(at, anonymous))
            length = strlen(anonymous);
        else if (length)
            words_add(identifiers, arena_copy_length(arena, at, length));
        else
            break;
        at += length;
    }
    return identifiers;
}
