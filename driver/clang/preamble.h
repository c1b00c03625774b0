/* A source's leading includes, precompiled for one pass and one set of options. */
#ifndef GANTRY_CLANG_PREAMBLE_H
#define GANTRY_CLANG_PREAMBLE_H

#include "clang/chain.h"

typedef struct {
    const FrontEnd *front_end;
    const Layer *layer;
    const GPtrArray *chains; /* one for each route of the source */
    const Chain *chain;      /* the one that ends in `layer` */
    Span source;
    size_t skipped; /* how much of the source's start it stands for */
    Digest options_key;
} Preamble;

/* Finds the best one, or builds one if that is likely to pay. May give NULL. For `header_change`,
 * see demand.h. */
const Preamble *preamble_obtain(Task *task, const FrontEnd *front_end, const char *header_change);
/* The part that holds only the toolchain's headers. NULL if that is all of it, or nothing. */
const Preamble *preamble_shorten(const Preamble *preamble);
/* The source gave another result with less of it, so its later compiles start with less. */
void preamble_avoid(Task *task, const Preamble *preamble);
/* The source uses an early instance, so its later compiles get layers that have none. */
void preamble_avoid_instances(Task *task, const Preamble *preamble);
void preamble_add_words(Task *task, const Preamble *preamble, GPtrArray *argv);
/* Makes a compile's messages and depfile what they would be without the preamble, and adds its
 * dependencies. Gives false if that cannot be done. */
bool preamble_settle(Task *task, const Preamble *preamble, Dependencies *dependencies,
                     Outcome *outcome);

#endif
