/* The facts about the system that a result depends on, and whether they still hold. */
#ifndef GANTRY_CACHE_FACTS_H
#define GANTRY_CACHE_FACTS_H

#include "cache/trace.h"
#include "support/digest.h"

/* Looks at the system, and remembers what it saw for the rest of the run. For all threads. */
typedef struct Witness Witness;

typedef struct {
    Arena *arena;
    Witness *witness;
    GPtrArray *records;
    GHashTable *present;
    /* Why the result may not be stored, or NULL. */
    const char *doubt;
    bool files_in_flux; /* one changed during the job, so the doubt may pass */
} Facts;

Witness *witness_new(Arena *arena);

Facts *facts_new(Arena *arena, Witness *witness);
/* Adds what is so now. */
void facts_observe(Facts *facts, RecordKind kind, const char *name);
/* Adds a program's log. Paths that start with one of `ours` are the driver's to account for. */
void facts_add_trace(Facts *facts, Span trace, Words ours);
/* Adds which of the files that were read are one and the same. */
void facts_add_sameness(Facts *facts);
/* Adds facts that were stored, all but those about the cache's own files if `own_files` is false.
 */
void facts_add_stored(Facts *facts, Span stored, bool own_files);
Span facts_serialize(const Facts *facts);
/* Whether a file was read twice with different contents. */
bool facts_contradict(const Facts *facts);

/* The first stored fact that no longer holds, in words; NULL if they all do. */
const char *facts_find_change(Arena *arena, Witness *witness, Span stored);
/* Steps through a log or stored facts. Gives NULL at the end or at damage, where `rest` is not
 * empty. */
const Record *record_next(Span *rest);

#endif
