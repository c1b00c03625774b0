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
/* After a fatal error in LLVM, returns an error that names the source line at fault, or NULL if
 * that line cannot be found. */
GError *generate_explain(const Options *options);

#endif
