/* A thread that watches a task while it waits for its launcher. It stops a launcher that hangs. And
 * if the job turns out to run on this machine, as after a miss in ccache, it takes a slot for it.
 */
#ifndef GANTRY_CLANG_WATCH_H
#define GANTRY_CLANG_WATCH_H

#include "process/task.h"

typedef struct Watch Watch;

/* `turn` is the value of WORKER_TURN_VARIABLE. Gives NULL if the system is short of something. */
Watch *watch_start(Task *task, const char *turn, guint64 seconds);
/* Call it when the launcher has ended. Gives false if that had to be stopped. */
bool watch_finish(Watch *watch);

#endif
