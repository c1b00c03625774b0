/* The file format of the cache's entries: a list of fields, each with a digest of its own. */
#ifndef GANTRY_CACHE_ENTRY_H
#define GANTRY_CACHE_ENTRY_H

#include "support/digest.h"

Span entry_encode(Arena *arena, const Span *fields, size_t count);
/* Gives false if the file is damaged or of another version, or has no such field. The file must be
 * aligned to 8 bytes; then the field is too, and a NUL follows it. */
bool entry_field(Span file, size_t index, Span *field);

#endif
