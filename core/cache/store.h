/* The cache's folder. Any number of drivers share it: files appear by renaming and are checked when
 * read, so whatever goes wrong with it is a miss. With the cache off, every call finds nothing and
 * stores nothing. */
#ifndef GANTRY_CACHE_STORE_H
#define GANTRY_CACHE_STORE_H

#include "cache/dependencies.h"

/* The least size that a file counts for, in bytes. */
#define CACHE_BLOCK 4096

struct Cache {
    const char *root;
    const char *folder; /* NULL when the cache is off or cannot be used */
    const char *alias;  /* the path to it that programs are given */
    const char *why_off;
    bool denied; /* it is off because of permissions */
    uint64_t size_limit;
    StateCache *states;
    gssize added; /* bytes, by this run */
};

/* Gives stored dependencies the names that their files have here, or says why they do not fit. */
typedef struct Renaming {
    const char *(*apply)(struct Renaming *renaming, Span *dependencies);
} Renaming;

/* Gives NULL only for a bad setting. */
Cache *cache_open(Arena *arena, TextCheck uncacheable_text, GError **error);

/* Finds the entry for `key` whose dependencies, its first field, still hold. Otherwise `change`
 * says how the newest one is out of date, or is NULL if there is none. `renaming` may be NULL. */
bool cache_find(Cache *cache, Arena *arena, Digest key, Renaming *renaming, Span *fields,
                size_t count, const char **change);
void cache_store(Cache *cache, Arena *arena, Digest key, const Span *fields, size_t count);
/* Moves a file into the cache, and gives its new path; NULL leaves it where it is. */
const char *cache_adopt(Cache *cache, Arena *arena, Digest key, const char *path);

/* A mark is a flag for a key, which later runs can test. */
bool cache_is_marked(const Cache *cache, Arena *arena, Digest key);
void cache_mark(Cache *cache, Arena *arena, Digest key);
void cache_unmark(const Cache *cache, Arena *arena, Digest key);

/* Keeps other drivers from doing the same work. Gives a descriptor to close, or -1 if `*cancelled`
 * was set, the holder takes too long, or there is nothing to lock. */
int cache_lock(const Cache *cache, Digest key, const gint *cancelled);

/* upkeep.c */
/* Counts a run, and evicts what was used longest ago if the cache has outgrown its limit. */
void cache_finish(Cache *cache, unsigned hits, unsigned misses);
void cache_format_statistics(const Cache *cache, GString *text);
void cache_clear(const Cache *cache);

#endif
