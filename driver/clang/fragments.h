/* Takes an AMD GPU's object apart. It must have a section for each function and variable, and its
 * temporary labels. */
#ifndef GANTRY_CLANG_FRAGMENTS_H
#define GANTRY_CLANG_FRAGMENTS_H

#include "formats/object.h"
#include "clang/pieces.h"

#define DESCRIPTORS_SECTION ".rodata"
#define METADATA_SECTION ".note"
#define TEMPORARY_PREFIX ".L"

/* The object's note, which is a map in MessagePack, around its list of kernels. */
typedef struct {
    Span head; /* of the note, with its owner's name */
    Span before;
    GPtrArray *kernels; /* Span */
    Span after;
} Metadata;

/* What the code generator made of a batch. */
typedef struct {
    Object object;
    GHashTable *symbols; /* by name */
    Metadata metadata;
} Generated;

bool fragments_read(Arena *arena, Span file, Generated *generated);
/* That of a variable or function, or NULL. */
ObjectSymbol *fragments_find_symbol(const Generated *generated, const IrEntity *entity);

/* Gives a fragment for each of the batch's pieces, or NULL. A fragment is a
 * small object. Its first section is the code; a kernel's has two more, for its descriptor and for
 * its entry in the metadata. Its unwind table may follow. An undefined symbol's name is an index
 * into the piece's closure, and it has the type STT_SECTION if relocations are to go through the
 * section of their target. */
Span *fragments_cut(const Generated *generated, const Pieces *pieces, const GPtrArray *included);

#endif
