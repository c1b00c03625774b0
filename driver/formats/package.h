/* Packages: device images with their triples and archs, as LLVM's packager writes them. */
#ifndef GANTRY_FORMATS_PACKAGE_H
#define GANTRY_FORMATS_PACKAGE_H

#include "support/files.h"

#include <gantry/plugin.h>

/* The section of a host object that holds them. */
#define PACKAGE_SECTION ".llvm.offloading"

typedef struct {
    gantry_model model;
    const char *triple;
    const char *arch; /* "" when there is none */
} Package;

/* Adds a Package for each one in `section`, up to the first that is damaged. */
void package_read_all(Arena *arena, Span section, GPtrArray *packages);

#endif
