/* A precompiled header stores every path as an absolute one, and its directives stand in a file of
 * their own. These functions give the paths and lines that clang would show without it. */
#ifndef GANTRY_CLANG_SPELLING_H
#define GANTRY_CLANG_SPELLING_H

#include "support/words.h"
#include "clang/includes.h"

/* The paths that a precompiled header would change, in pairs of lines: as it stores one, and as it
 * was spelled. NULL if one of them cannot be given back. */
const char *spelling_list(Arena *arena, const char *folder, Words paths);
/* Adds the options that give __builtin_FILE and __PRETTY_FUNCTION__ the paths as they were spelled.
 */
void spelling_add_options(Arena *arena, const char *spellings, GPtrArray *argv);
/* Whether any of the texts has a path in its stored form. */
bool spelling_is_stored_form_in(Arena *arena, const char *spellings, Words texts);
/* Whether those options would also change the spelling of the file `path`. They replace prefixes,
 * and "a.h" is one of "a.hip". */
bool spelling_affects_other_file(Arena *arena, const char *spellings, const char *path);
/* Rewrites diagnostics. `directives` may be NULL if `source` has the lines of the layers' own
 * files. Gives false if a diagnostic points at one of the directives. */
bool spelling_restore_messages(Arena *arena, const char *spellings, const char *source,
                               const GPtrArray *directives, Span *messages);

#endif
