#ifndef GANTRY_CACHE_COMPILE_H
#define GANTRY_CACHE_COMPILE_H

#include "run/task.h"

/* Gives what running the command would give, in the least time. */
bool compile_run(Task *task, const Command *command, Outcome *outcome);

#endif
