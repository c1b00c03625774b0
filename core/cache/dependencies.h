/* The files, paths and variables that a result depends on, and whether they are still the same. */
#ifndef GANTRY_CACHE_DEPENDENCIES_H
#define GANTRY_CACHE_DEPENDENCIES_H

#include "process/trace.h"
#include "support/digest.h"

/* Looks at the system, and remembers what it saw for the rest of the run. For all threads. */
typedef struct StateCache StateCache;

typedef struct {
    Arena *arena;
    StateCache *states;
    GPtrArray *records;
    GHashTable *present;
    /* Why the result may not be stored, or NULL. */
    const char *uncacheable;
    bool files_in_flux; /* one changed during the job, so the next try may be stored */
} Dependencies;

/* As RunHooks.uncacheable_text. */
typedef const char *(*TextCheck)(Span text);

StateCache *state_cache_new(Arena *arena, TextCheck uncacheable_text);

Dependencies *dependencies_new(Arena *arena, StateCache *states);
/* Adds what is so now. */
void dependencies_observe(Dependencies *dependencies, RecordKind kind, const char *name);
/* Adds a program's log. Paths that start with one of `ours` are the driver's to account for. */
void dependencies_add_trace(Dependencies *dependencies, Span trace, Words ours);
/* Adds which of the files that were read are one and the same. */
void dependencies_add_sameness(Dependencies *dependencies);
/* Adds those of a stored entry. `own_files` says whether the cache's own files count too. */
void dependencies_add_stored(Dependencies *dependencies, Span stored, bool own_files);
Span dependencies_serialize(const Dependencies *dependencies);
/* Whether a file was read twice with different contents. */
bool dependencies_contradict(const Dependencies *dependencies);

/* The first stored dependency that no longer holds, in words; NULL if they all do. */
const char *dependencies_find_change(Arena *arena, StateCache *states, Span stored);
/* Steps through a log or stored dependencies. Gives NULL at the end or at damage, where `rest` is
 * not empty. */
const Record *record_next(Span *rest);

#endif
