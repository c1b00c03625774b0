/* Compares what two processors make of a source, by its preprocessed text (`clang -E -dD`). */
#ifndef GANTRY_CLANG_PREPROCESSED_H
#define GANTRY_CLANG_PREPROCESSED_H

#include "support/digest.h"

/* Hashes each line with its file and number. Clang's own macros are left out, and so are empty
 * ones, such as a RDNA3_5 that only conditions test: where these matter, other lines differ.
 * `text` must end in a NUL. */
Digest preprocessed_digest(Span text);
/* What in the text tells processors apart after preprocessing, or NULL. */
const char *preprocessed_asks_for_processor(Span text);

#endif
