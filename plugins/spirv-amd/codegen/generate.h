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
/* For when LLVM has stopped on the input: what is wrong, at its line; NULL if that is not known. */
GError *generate_explain(const Options *options);

#endif
