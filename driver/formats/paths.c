#include "formats/paths.h"

#include "support/words.h"

const char *path_before_base(Arena *arena, const char *path)
{
    return arena_copy_length(arena, path, (size_t)(path_base(path) - path));
}

const char *path_absolute(Arena *arena, const char *folder, const char *path)
{
    if (*path == '/' && !strstr(path, "/./") && !strstr(path, "//"))
        return path;
    g_autoptr(GString) whole = g_string_new(NULL);
    const char *joined = *path == '/' ? path : arena_format(arena, "%s/%s", folder, path);
    FOR_EACH (const char, part, words_split(arena, joined, "/"))
        if (!g_str_equal(part, "."))
            g_string_append_printf(whole, "/%s", part);
    return arena_copy(arena, whole->str);
}
