/* One precompiled header in a preamble's chain: some of a source's leading directives, on top of
 * the layer for those before them. */
#ifndef GANTRY_CACHE_LAYER_H
#define GANTRY_CACHE_LAYER_H

#include "cache/front_end.h"

/* In the name of a layer's main file, followed by the index of its first directive. */
#define LAYER_FILE_MARK ".gantry-preamble-"

/* All but `path` cover the layers below too. */
typedef struct {
    const char *path; /* NULL if these directives cannot be precompiled safely */
    const char *why_not;
    Span facts;
    const char *depfile;
    /* Lines in pairs: a header's path as clang gives it back from the layer, and as it was spelled.
     */
    const char *respelled;
    bool shared; /* it is in the cache, not just in the scratch folder */
} Layer;

typedef struct {
    const FrontEnd *front_end;
    Words options;
    Words system_folders;
    const Layer *below; /* may be NULL */
    const char *text;
    unsigned first_directive;
    /* No directive names a header of the user's project. */
    bool system_only;
    Digest key;
} LayerRecipe;

/* NULL if none is in the cache; `stale` then says whether an outdated one is. */
const Layer *layer_find(Task *task, Digest key, bool *stale);
/* NULL if it fails for a reason that may pass. */
const Layer *layer_build(Task *task, const LayerRecipe *recipe);
/* Whether clang failed because of the source, and not for a reason that may pass. */
bool layer_is_rejected(const Outcome *outcome);
/* Ends a command with the file `text` as its input. `purpose` keeps its name apart from others. */
void layer_add_main_file(Task *task, const LayerRecipe *recipe, const char *text,
                         const char *purpose, GPtrArray *argv);
/* The depfile of a compile on top of a layer, with that layer's headers as they were spelled.
 * `source` may be NULL. */
const char *layer_complete_depfile(Task *task, const Layer *below, const char *source,
                                   const char *path);

#endif
