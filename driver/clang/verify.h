/* GANTRY_VERIFY=1: each result that came from the cache or by a shortcut is made again the plain
 * way, and the build fails if the two differ. */
#ifndef GANTRY_CLANG_VERIFY_H
#define GANTRY_CLANG_VERIFY_H

#include "process/task.h"

typedef struct {
    Words outputs;
    GPtrArray *contents; /* a Span for each; its `data` is NULL if the file was not written */
    Outcome outcome;
} Snapshot;

bool verify_is_on(void);
/* As RunHooks.check_hit. */
bool verify_hit(Task *task, const Invocation *invocation, Words outputs, Outcome *outcome);
/* Keeps a result, and removes its files so that the plain way can write them. */
Snapshot verify_start(Task *task, Words outputs, const Outcome *outcome);
/* Compares it with what the plain way gave. If they differ, gives false and makes `plain` a failure
 * that shows the difference. */
bool verify_finish(Task *task, const Snapshot *fast, const char *llvm_folder, Outcome *plain);

#endif
