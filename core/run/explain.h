/* --explain and --trace=: where a run's time went, and why. */
#ifndef GANTRY_RUN_EXPLAIN_H
#define GANTRY_RUN_EXPLAIN_H

#include "run/task.h"

void explain_print(const GPtrArray *tasks, gint64 start);
bool explain_write_trace(const GPtrArray *tasks, gint64 start, const char *path, GError **error);

#endif
