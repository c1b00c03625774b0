/* The library that the driver preloads into the programs that it runs. It uses libc alone. */
#ifndef GANTRY_PRELOAD_PRELOAD_H
#define GANTRY_PRELOAD_PRELOAD_H

#include <dlfcn.h>

#define EXPORT __attribute__((visibility("default")))

/* libc's own function of that name. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static __typeof__(&(name)) real;                                                           \
        if (!real)                                                                                 \
            real = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name);                                   \
        real;                                                                                      \
    })

/* Starts logging, if TRACE_VARIABLE names a log. */
void tracer_attach(void);

#endif
