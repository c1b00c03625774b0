/* Cuts the optimised IR of an AMD GPU into pieces, one for each function, whose machine code
 * depends on nothing else in the module. */
#ifndef GANTRY_CLANG_PIECES_H
#define GANTRY_CLANG_PIECES_H

#include "formats/ir_text.h"

/* The start of the name of each function that is only there to steer the code generator. */
#define STUB_PREFIX "gantry.stub"

typedef struct {
    const IrEntity *function;
    const char *name; /* of its symbol */
    bool is_kernel;
    /* The function, then all that it refers to, in an order that only their contents decide. */
    GPtrArray *closure;
    size_t size; /* of the functions in that */
    Digest key;  /* equal for pieces that get the same code, if their callees do */

    Span fragment;  /* its code, once that is known: see fragments.h */
    Span warnings;  /* that came with the code */
    Digest callees; /* the code that they had then */
    /* A function's loops may be aligned more than it is. Its padding then depends on how far past
     * such a boundary it starts, and `shifted` is its fragment for that distance. */
    guint shift;
    Span shifted;
} Piece;

typedef struct {
    Arena *arena;
    IrText ir;
    GPtrArray *list; /* Piece, in the module's order */
    Piece **by_entity;
} Pieces;

/* Gives what the module has that ties its functions together or is not understood, or NULL. */
const char *pieces_find(Arena *arena, Span optimised_ir, Pieces *pieces);
/* Gives false if one of the functions that it reaches has no fragment. */
bool pieces_digest_callees(const Pieces *pieces, const Piece *piece, Digest *digest);
/* Appends a module in which the `wanted` pieces get the code that they get in the whole one. Gives
 * them and their callees. */
GPtrArray *pieces_write(const Pieces *pieces, const GPtrArray *wanted, bool with_all_variables,
                        GString *text);
/* Whether it is a variable that gets a symbol and a place in the object. */
bool pieces_is_data(const IrEntity *entity);

#endif
