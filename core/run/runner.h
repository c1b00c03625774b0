/* Runs a plan's jobs in parallel, and prints what they say in the plan's order. */
#ifndef GANTRY_RUN_RUNNER_H
#define GANTRY_RUN_RUNNER_H

#include "plan/jobs.h"

typedef struct {
    unsigned jobs; /* 0 to choose */
    bool verbose;
    bool explain;
    bool colour;
    const char *trace_path;
    const char *tracer;
} RunOptions;

/* Gives whether all jobs succeeded. If a signal stopped them, it is in `signal`, and the caller
 * should end with it. */
bool runner_run(const Plan *plan, const RunOptions *options, int *signal, GError **error);

#endif
