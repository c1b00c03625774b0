/* Runs one job's commands, and moves its output into place. */
#ifndef GANTRY_RUN_EXECUTE_H
#define GANTRY_RUN_EXECUTE_H

#include "process/task.h"

bool task_execute(Task *task);
/* From a command's `run`: runs one or more further jobs side by side, and waits for them. They need
 * nothing of each other, and have declared their files. What they print counts as the task's. */
bool task_run_jobs(Task *task, const GPtrArray *jobs);

#endif
