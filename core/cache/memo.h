/* Stores a program's results, and replays them for as long as its dependencies are unchanged. */
#ifndef GANTRY_CACHE_MEMO_H
#define GANTRY_CACHE_MEMO_H

#include "cache/store.h"
#include "process/task.h"

typedef struct {
    Digest key;
    Digest place;             /* is added to the key of a result that uses its working folder */
    Renaming *renaming;       /* for the other results; may be NULL */
    const GPtrArray *outputs; /* paths in the scratch folder */
    const char *change;       /* after a miss: why, or NULL if the key is new */
    Span dependencies;        /* after a hit */
} Memo;

/* Keys a command by its words, any `further` ones and the contents of the
 * scratch files that it names. `outputs` may be NULL. */
Memo memo_for(Task *task, Words argv, Words further, const GPtrArray *outputs);
bool memo_replay(Task *task, Memo *memo, Outcome *outcome);
/* Stores nothing if the job is uncacheable. */
void memo_record(Task *task, const Memo *memo, Dependencies *dependencies, const Outcome *outcome);

Dependencies *memo_new_dependencies(Task *task);
/* Runs a program, and adds what it depended on to `dependencies`. */
bool memo_spawn(Task *task, Invocation invocation, Dependencies *dependencies, Outcome *outcome);
/* Tells --explain about a hit or a miss. */
void memo_explain(Task *task, const Memo *memo, bool hit);

/* Runs any command through the cache. */
bool memo_run_command(Task *task, const Command *command, const Invocation *invocation,
                      Outcome *outcome);

#endif
