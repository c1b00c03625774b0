/* Finds the user's headers as clang does, and spells their paths as it would. */
#ifndef GANTRY_CLANG_HEADER_SEARCH_H
#define GANTRY_CLANG_HEADER_SEARCH_H

#include "clang/front_end.h"

typedef struct {
    Arena *arena;
    /* Each folder ends in a slash. */
    GPtrArray *quote_folders; /* of -iquote */
    GPtrArray *folders;       /* of -I, without those that clang takes for the system's */
    /* Those are all the places in which clang looks before the system's, for a name in quotes as
     * for one in angle brackets. That is not so with -iquote, a header map or a path under the
     * sysroot. */
    bool is_plain;
} HeaderSearch;

HeaderSearch header_search_start(Arena *arena, const FrontEnd *front_end);
/* The folder in which a file's quoted headers are looked for first, with a slash at its end. */
const char *header_search_folder_of(Arena *arena, const char *file);
/* The path of a header, or NULL if it is missing or in a folder of the system's. `includer` is the
 * file that names it in quotes, or NULL if it is named in angle brackets. */
const char *header_search_find(const HeaderSearch *search, const char *name, const char *includer);

#endif
