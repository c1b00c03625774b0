/* GNU make's jobserver: a pipe or a fifo that holds one byte for each further job allowed. */
#ifndef GANTRY_PROCESS_JOBSERVER_H
#define GANTRY_PROCESS_JOBSERVER_H

typedef enum {
    JOBSERVER_NONE = -1,
    JOBSERVER_UNREACHABLE = -2, /* make has one, so the machine is shared, but we cannot join */
} JobserverAbsence;

/* A descriptor of our own, which reads and writes without blocking, or a JobserverAbsence. */
int jobserver_open(const char *make_flags);

#endif
