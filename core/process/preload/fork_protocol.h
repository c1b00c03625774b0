/* What the driver and a fork server say to each other, on the server's standard input and output.
 *
 * A request is a 32-bit size, then strings that each end in a NUL: the ForkPaths, then the argument
 * vector. The answer is the new process's ID in 32 bits, or -1. */
#ifndef GANTRY_PROCESS_PRELOAD_FORK_PROTOCOL_H
#define GANTRY_PROCESS_PRELOAD_FORK_PROTOCOL_H

#define FORK_SERVER_VARIABLE "GANTRY_FORK_SERVER"
/* The server sends this first. A program that did not load our library does not. */
#define FORK_SERVER_GREETING "ready"

typedef enum { FORK_STDIN, FORK_STDOUT, FORK_STDERR, FORK_TRACE, FORK_PATH_COUNT } ForkPath;

#endif
