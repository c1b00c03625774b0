/* Runs a plan's jobs in parallel, and prints what they say in the plan's order. */
#ifndef GANTRY_RUN_RUNNER_H
#define GANTRY_RUN_RUNNER_H

#include "process/task.h"

typedef struct RunOptions {
    RunHooks hooks;
    unsigned jobs;        /* 0 to choose */
    unsigned remote_jobs; /* how many further jobs may be under way, on other machines */
    bool verbose;
    bool colour;
    const char *tracer;
    /* Gets the Tasks that ran and the time at which the run began. May be NULL. */
    bool (*report)(const void *data, const GPtrArray *tasks, gint64 start, GError **error);
    const void *report_data;
} RunOptions;

/* What the tasks of a run share, with no janitor started yet. `cache` is NULL after an error. */
BuildContext runner_new_context(Arena *arena, const char *scratch, const RunOptions *options,
                                GError **error);

/* Gives whether all jobs succeeded. If a signal stopped them, it is in `signal`, and the caller
 * should end with it. */
bool runner_run(const Plan *plan, const RunOptions *options, int *signal, GError **error);

#endif
