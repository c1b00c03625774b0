/* The passes of one source mostly print the same diagnostics. This shows each once. */
#ifndef GANTRY_CLANG_REPEATS_H
#define GANTRY_CLANG_REPEATS_H

#include "support/files.h"

/* Appends `text` to `shown`, less the warnings and errors that are in `seen`, and adds the rest to
 * `seen`, whose keys go into `arena`. */
void repeats_filter(Arena *arena, GHashTable *seen, Span text, GString *shown);

#endif
