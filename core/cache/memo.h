/* Remembers what programs gave, and gives it again while the facts that they saw still hold. */
#ifndef GANTRY_CACHE_MEMO_H
#define GANTRY_CACHE_MEMO_H

#include "cache/store.h"
#include "run/task.h"

typedef struct {
    Digest key;
    GPtrArray *outputs; /* paths in the scratch folder */
    const char *change; /* after a miss: why, or NULL if the key is new */
    Span facts;         /* after a hit */
} Memo;

/* Keys a command by its words, any `further` ones, the working folder and the contents of the
 * scratch files that it names. Those that do not exist yet are its outputs. */
Memo memo_for(Task *task, Words argv, Words further);
bool memo_replay(Task *task, Memo *memo, Outcome *outcome);
/* Stores nothing if the facts are in doubt. */
void memo_record(Task *task, const Memo *memo, Facts *facts, const Outcome *outcome);

Facts *memo_new_facts(Task *task);
/* Runs a program, and adds what it depended on to `facts`. */
bool memo_spawn(Task *task, Invocation invocation, Facts *facts, Outcome *outcome);
/* Tells --explain about a hit or a miss. */
void memo_explain(Task *task, const Memo *memo, bool hit);

/* Runs any command through the cache. */
bool memo_run_command(Task *task, const Invocation *invocation, Outcome *outcome);

#endif
