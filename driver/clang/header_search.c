#include "clang/header_search.h"

#include "formats/paths.h"

#include <stdlib.h>

static const char *real_path(Arena *arena, const char *path)
{
    return arena_own(arena, realpath(path, NULL), free) ?: path;
}

static const char *with_slash(Arena *arena, const char *folder)
{
    return g_str_has_suffix(folder, "/") ? folder : arena_format(arena, "%s/", folder);
}

HeaderSearch header_search_start(Arena *arena, const FrontEnd *front_end)
{
    HeaderSearch search = {arena, arena_list(arena), arena_list(arena), true};
    GPtrArray *system = front_end_system_folders(arena, front_end);
    words_add_all(system, words_of(front_end_values(
                              arena, front_end, WORDS("-isystem", "-cxx-isystem", "-c-isystem"))));
    GHashTable *of_system = arena_table(arena);
    FOR_EACH (const char, folder, system)
        g_hash_table_add(of_system, (void *)real_path(arena, folder));
    FOR_EACH (const char, folder, front_end_values(arena, front_end, WORDS("-iquote")))
        words_add(search.quote_folders, with_slash(arena, folder));
    for (Words word = words_of(front_end->options); *word; word++) {
        if (!g_str_has_prefix(*word, "-I"))
            continue;
        const char *folder = (*word)[2] || !word[1] ? *word + 2 : *++word;
        search.is_plain &= !strchr("=$", *folder) && !g_file_test(folder, G_FILE_TEST_IS_REGULAR);
        if (!g_hash_table_contains(of_system, real_path(arena, folder)))
            words_add(search.folders, with_slash(arena, folder));
    }
    search.is_plain &= !search.quote_folders->len;
    return search;
}

const char *header_search_folder_of(Arena *arena, const char *file)
{
    return strchr(file, '/') ? path_before_base(arena, file) : "./";
}

static const char *find_in(Arena *arena, Words folders, const char *name)
{
    for (; *folders; folders++) {
        const char *path = arena_format(arena, "%s%s", *folders, name);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR))
            return path;
    }
    return NULL;
}

const char *header_search_find(const HeaderSearch *search, const char *name, const char *includer)
{
    Arena *arena = search->arena;
    if (g_path_is_absolute(name))
        return find_in(arena, WORDS(""), name);
    const char *nearby = !includer ? NULL : find_in(arena, WORDS(header_search_folder_of(arena, includer)), name) ?: find_in(arena, words_of(search->quote_folders), name);
    return nearby ?: find_in(arena, words_of(search->folders), name);
}
