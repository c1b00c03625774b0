/* What one compile takes from its preamble, and whether that is known to be exact.
 *
 * Clang holds back some errors until a function is really needed, such as a call of a host function
 * in a __host__ __device__ one. It also notes which device variables the host's code refers to. A
 * precompiled header loses both, and no check of the layer alone can show that. So each use is
 * confirmed once: the first compile that makes it is repeated with less of the preamble, and the
 * two must agree. */
#ifndef GANTRY_CLANG_USES_H
#define GANTRY_CLANG_USES_H

#include "clang/preamble.h"

typedef struct {
    Digest key;     /* of the confirmed uses in the cache */
    Span confirmed; /* a name set */
    GPtrArray *new_uses;
} UseList;

typedef struct {
    UseList of_toolchain;
    UseList of_user;
    /* Why this compile cannot be trusted even once its uses are confirmed, or NULL. */
    const char *why_not;
    const char *early_instance; /* one that it may use, or NULL; see early_instances.h */
} Uses;

/* Adds the options with which a compile to IR tells its uses. */
void uses_add_options(const Preamble *preamble, GPtrArray *argv);
/* Reads them from the file `ir` and from what that compile printed, which it takes out of
 * `outcome`. */
Uses uses_find(Task *task, const Preamble *preamble, const char *ir, Outcome *outcome);
/* Why the compile must be repeated with less of the preamble, or NULL. */
const char *uses_reason_to_repeat(Arena *arena, const Uses *uses);
void uses_confirm(Task *task, const Uses *uses);

#endif
