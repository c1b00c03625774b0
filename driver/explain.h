/* --explain and --trace=: where a run's time went, and why. */
#ifndef GANTRY_DRIVER_EXPLAIN_H
#define GANTRY_DRIVER_EXPLAIN_H

#include "process/task.h"

/* As RunOptions.report. `args` is the ArgList, which says what is wanted. */
bool explain_report(const void *args, const GPtrArray *tasks, gint64 start, GError **error);

#endif
