/* The folders by which one checkout of a project differs from another, such as /home/ann/app and
 * /ci/42/app. A key leaves them out, and a stored entry begins with the ones that it was made
 * under. Its dependencies can then be checked in any checkout. */
#ifndef GANTRY_CLANG_ROOTS_H
#define GANTRY_CLANG_ROOTS_H

#include "cache/store.h"

typedef struct {
    Renaming renaming; /* for cache_find */
    Arena *arena;
    GPtrArray *here;
    Words there; /* those of the entry that was looked at last; NULL if they are the same */
    /* The entry fits only if it has read no file under a root that differs. */
    bool moves_only_lookups;
} Roots;

/* Starts with none. */
Roots *roots_new(Arena *arena, bool moves_only_lookups);
/* The path with a number in place of its root, if it has one. */
const char *roots_mask(const Roots *roots, const char *path);
/* The record with which an entry's dependencies must begin. */
Record *roots_record(const Roots *roots);
/* Replaces each of `from` in a text by the word of `to` that has the same index. */
const char *roots_move_text(Arena *arena, const char *text, Words from, Words to);
/* The same for the start of a path. */
const char *roots_move_path(Arena *arena, const char *path, Words from, Words to);
/* The same for the paths in a record. Gives the record itself if none changes. */
const Record *roots_move_record(Arena *arena, const Record *record, Words from, Words to);

#endif
