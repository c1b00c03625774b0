/* The driver's side of a fork server (preload/fork_server.c): one for each run, of the first
 * program that asks. For all threads. */
#ifndef GANTRY_RUN_FORKS_H
#define GANTRY_RUN_FORKS_H

#include "support/words.h"

#include <sys/types.h>

typedef struct {
    GMutex lock;
    char *program; /* NULL until a server was tried */
    pid_t server;  /* 0 if there is none */
    int channel;
} Forks;

/* Starts `argv` with `channel` as its standard input and output. Gives 0 if it cannot. */
typedef pid_t (*ServerStarter)(void *context, Words argv, int channel);

/* Gives the new child, or 0 if it has to be started the usual way. `paths` are the ForkPaths. */
pid_t forks_start(Forks *forks, Words paths, Words argv, ServerStarter start_server, void *context);
void forks_finish(Forks *forks);

#endif
