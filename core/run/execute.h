#ifndef GANTRY_RUN_EXECUTE_H
#define GANTRY_RUN_EXECUTE_H

#include "run/task.h"

/* Runs the job's commands and puts its output in place. All that it has to say is in the task. */
bool task_execute(Task *task, bool verbose);

#endif
