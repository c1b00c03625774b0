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
