/* The files, paths and variables that a result depends on, and whether they are still the same. */
#ifndef GANTRY_CACHE_DEPENDENCIES_H
#define GANTRY_CACHE_DEPENDENCIES_H

#include "process/trace.h"
#include "support/digest.h"

/* The state of files and variables, each examined once in a run. All threads share it. */
typedef struct StateCache StateCache;
typedef struct Cache Cache;

typedef struct {
    Arena *arena;
    StateCache *states;
    GPtrArray *records;
    GHashTable *present;
    /* Why the result may not be stored, or NULL. */
    const char *uncacheable;
    bool files_in_flux; /* one changed during the job, so the next try may be stored */
    bool uses_folder;   /* the result holds only in this working folder */
} Dependencies;

/* As RunHooks.uncacheable_text. */
typedef const char *(*TextCheck)(Span text);

StateCache *state_cache_new(Arena *arena, Cache *cache, TextCheck uncacheable_text);

Dependencies *dependencies_new(Arena *arena, StateCache *states);
/* Adds a dependency on the present state of a file, folder or variable. */
void dependencies_observe(Dependencies *dependencies, RecordKind kind, const char *name);
/* Adds a program's trace, without the paths that start with one of `ours`. */
void dependencies_add_trace(Dependencies *dependencies, Span trace, Words ours);
/* Adds which of the files that were read are one and the same. */
void dependencies_add_sameness(Dependencies *dependencies);
/* Adds a stored entry's dependencies; those on the cache's own files, and on the folder that they
 * were made in, only with `own_files`. */
void dependencies_add_stored(Dependencies *dependencies, Span stored, bool own_files);
Span dependencies_serialize(const Dependencies *dependencies);

/* Describes the first stored dependency that has changed. Returns NULL if none has. */
const char *dependencies_find_change(Arena *arena, StateCache *states, Span stored);
/* Steps through a log or stored dependencies. Gives NULL at the end or at damage, where `rest` is
 * not empty. */
const Record *record_next(Span *rest);

#endif
