/* What a worker tells the library that it preloads into clang. */
#ifndef GANTRY_WORKER_CONFINE_H
#define GANTRY_WORKER_CONFINE_H

/* The descriptor of the job's input, which the library makes standard input once clang is confined.
 * So a clang that has not loaded the library never sees the job. */
#define CONFINE_VARIABLE "GANTRY_CONFINE"
/* Without that variable, the library prints a line of this, the build, a space and the program. */
#define BUILD_LEAD "\ngantry build: "
#define DESCRIPTOR_FOLDER "/proc/self/fd/"

#endif
