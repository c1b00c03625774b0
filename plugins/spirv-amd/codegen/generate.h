/* One run of the generator, from the input file to what is to be written. */
#ifndef GANTRY_CODEGEN_GENERATE_H
#define GANTRY_CODEGEN_GENERATE_H

#include "options.h"

typedef struct {
    GBytes *module; /* Binary, or assembly under -S. */
    GBytes *reflection;
    GError *error; /* If set, the others are NULL. */
} Generated;

Generated generate(const Options *options);

#endif
