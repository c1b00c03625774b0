/* The driver's side of the fork servers (preload/fork_server.c). A run has one server for each
 * program, and all threads share them. */
#ifndef GANTRY_PROCESS_FORKS_H
#define GANTRY_PROCESS_FORKS_H

#include "support/words.h"

#include <sys/types.h>

typedef struct {
    GMutex lock;
    GHashTable *servers; /* by program; NULL until one is needed */
} Forks;

/* Starts `argv` with `channel` as its standard input and output. Gives 0 if it cannot. */
typedef pid_t (*ServerStarter)(void *context, Words argv, int channel);

/* Gives the new child, or 0 if it has to be started the usual way. `paths` are the ForkPaths. */
pid_t forks_start(Forks *forks, Words paths, Words argv, ServerStarter start_server, void *context);
void forks_finish(Forks *forks);

#endif
