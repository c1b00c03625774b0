/* The layers along one route of a source (see tree.h). Each is keyed by the options and by the
 * directives so far. The shortest holds only what the options include by themselves, and so serves
 * every file. */
#ifndef GANTRY_CLANG_CHAIN_H
#define GANTRY_CLANG_CHAIN_H

#include "clang/tree.h"

/* A place where a preamble may end. */
typedef struct {
    unsigned directives;
    Digest key;
    bool fits_any_folder;
} Cut;

typedef struct {
    Task *task;
    const FrontEnd *front_end;
    const Route *route;
    GPtrArray *options;
    Roots *roots;
    GArray *cuts;
    bool instantiates; /* see early_instances.h */
    /* The last cut before a directive that names no header of the toolchain's. */
    int last_toolchain_cut;
    int last_common_cut; /* the last that the source's other routes have too */
    const Digest *sweep; /* the changed header's version, if the compile is part of a sweep */
    /* The chain so far. */
    const Layer *layer;
    int cut;                   /* -1 with no layer */
    const char *hoisted_files; /* see tree_check; NULL if the layer has no hoisted header */
    bool built;
    /* The first cut that is known to be refused, and why. */
    int refused_cut;
    const char *why_not;
} Chain;

/* Starts with no layer. */
Chain *chain_new(Task *task, const FrontEnd *front_end, const Route *route);

static inline const Cut *chain_cut(const Chain *chain, int index)
{
    return &g_array_index(chain->cuts, Cut, index);
}

Digest chain_layer_key(const Chain *chain, int index);
/* Marks a source that uses an early instance. */
Digest chain_uses_instance_key(const Chain *chain);
/* Makes the layer the chain's last if it can be used, and otherwise notes why not. */
bool chain_adopt(Chain *chain, int index, const Layer *layer);
/* Builds the layers that reach the wanted cut. If that one is refused, the chain ends just before
 * the header at fault. */
void chain_extend(Chain *chain, int wanted);
/* Tells --explain which header was refused, if any. */
void chain_explain_refusal(const Chain *chain);

#endif
