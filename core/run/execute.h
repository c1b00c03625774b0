/* Runs one job's commands, and moves its output into place. */
#ifndef GANTRY_RUN_EXECUTE_H
#define GANTRY_RUN_EXECUTE_H

#include "process/task.h"

bool task_execute(Task *task);
/* For a command's `run`: runs further jobs in parallel, and waits for them. They must be
 * independent of each other, and have their files declared. What they print is added to the task's
 * messages. */
bool task_run_jobs(Task *task, const GPtrArray *jobs);

#endif
