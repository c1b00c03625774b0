/* Mends the order of definitions in one of clang's precompiled headers. */
#ifndef GANTRY_FORMATS_PCH_H
#define GANTRY_FORMATS_PCH_H

#include "support/files.h"

/* What differs between clang's releases. The names are those of its ASTBitCodes.h and DeclID.h. */
typedef struct {
    uint64_t first_id;     /* NUM_PREDEF_DECL_IDS */
    uint64_t lexical_code; /* DECL_CONTEXT_LEXICAL */
    size_t id_size;        /* of a DeclID, in bytes */
} PchFormat;

/* A copy from which clang emits the header's definitions in the order of the source. `data` is NULL
 * if it does so already, or if the file cannot be read. */
Span pch_sort_definitions(Arena *arena, Span file, const PchFormat *format);

#endif
