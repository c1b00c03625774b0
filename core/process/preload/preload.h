/* The library that the driver preloads into the programs that it runs. It uses libc alone. */
#ifndef GANTRY_PROCESS_PRELOAD_PRELOAD_H
#define GANTRY_PROCESS_PRELOAD_PRELOAD_H

#include "process/trace.h"

#include <dlfcn.h>
#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))

/* libc's own function of that name. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static __typeof__(&(name)) real;                                                           \
        if (!real)                                                                                 \
            real = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name);                                   \
        real;                                                                                      \
    })

// NOLINTBEGIN(bugprone-macro-parentheses)
/* Starts the definition of a function of libc's, which the headers of this version may lack. */
#define DEFINE(Result, name, parameters)                                                           \
    EXPORT Result name parameters;                                                                 \
    Result name parameters

/* Defines a function of libc's that logs one record and then does its work. */
#define WRAP_NOTING(Result, name, kind, subject, parameters, arguments)                            \
    DEFINE(Result, name, parameters)                                                               \
    {                                                                                              \
        tracer_append(kind, subject, NULL);                                                        \
        return REAL(name) arguments;                                                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Starts logging, if TRACE_VARIABLE names a log. */
void tracer_attach(void);
/* `status` may be NULL. */
void tracer_append(RecordKind kind, const char *name, const struct stat *status);
void tracer_note_lookup(int folder, const char *path);

#endif
