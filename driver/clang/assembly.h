/* Puts fragments together into the object that clang makes of the whole module. */
#ifndef GANTRY_CLANG_ASSEMBLY_H
#define GANTRY_CLANG_ASSEMBLY_H

#include "clang/fragments.h"

/* Whether the user has asked for a section for each. */
typedef struct {
    bool functions;
    bool variables;
} OwnSections;

/* The frame is the batch that all but the functions come from. Its module must have all the
 * variables, and end with what this appends. */
void assembly_ask_layout(const Pieces *pieces, OwnSections own, GString *frame);
/* Appends to a module what makes the piece's function start at its `shift`. */
void assembly_ask_shift(const Piece *piece, GString *module);
/* Every piece must have its fragment. This sets each one's `shift`, and the object is clang's once
 * those with a shift have their `shifted` fragments. `data` is NULL if they do not fit together. */
Span assembly_build(const Pieces *pieces, const Generated *frame, OwnSections own);

#endif
