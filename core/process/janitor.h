/* A second process that cleans up after the driver, even after SIGKILL. It leads the process group
 * of all jobs, and acts when its pipe from the driver closes. */
#ifndef GANTRY_PROCESS_JANITOR_H
#define GANTRY_PROCESS_JANITOR_H

#include "support/error.h"

#include <sys/types.h>

typedef struct {
    pid_t group;
    int pipe;
} Janitor;

/* Makes the scratch folder. Call it before there are threads. */
bool janitor_start(Janitor *janitor, const char *scratch, GError **error);
/* The file is removed at the end, unless `janitor_spare` follows. */
void janitor_watch(const Janitor *janitor, const char *path);
void janitor_spare(const Janitor *janitor, const char *path);
/* Waits for the clean-up. `stragglers` says that stopped jobs may have left processes behind. */
void janitor_finish(const Janitor *janitor, bool stragglers);

#endif
