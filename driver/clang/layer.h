/* One precompiled header in a preamble's chain: some of a source's leading directives, on top of
 * the layer for those before them. */
#ifndef GANTRY_CLANG_LAYER_H
#define GANTRY_CLANG_LAYER_H

#include "clang/roots.h"
#include "clang/survey.h"

/* With this before it, a name in `user_functions` is that of the only such function, and neither it
 * nor any that it refers to holds an error back. */
#define LAYER_CLEARED "cleared "

/* Every member but `path` describes this layer together with the layers below it. */
typedef struct {
    const char *path;    /* NULL if these directives cannot be precompiled exactly */
    const char *why_not; /* the reason for that, for --explain */
    Span dependencies;
    const char *depfile;
    const char *spellings; /* see spelling_list */
    /* As in the Survey. The first is empty if the layers hold only the toolchain's headers. */
    Span user_names;
    Span other_side_names;
    /* A name set of the user's functions that this side could emit: each one's qualified name, and
     * its last identifier before any template arguments. */
    Span user_functions;
    const char *messages; /* the headers' warnings, as building the layers printed them */
    Span early_instances; /* a name set; see early_instances.h */
    bool shared;          /* it is in the cache, not just in the scratch folder */
} Layer;

typedef struct {
    const FrontEnd *front_end;
    Words options;
    const Layer *below;     /* may be NULL */
    const char *text;       /* the layer's own directives */
    const char *whole_text; /* with those of the layers below */
    /* No directive depends on the folder that the source is in. */
    bool fits_any_folder;
    bool instantiates; /* templates, if it has only the toolchain's headers */
    Digest key;
    const Roots *roots;
} LayerRecipe;

/* NULL if none is in the cache. `change` then says why an outdated one is so, or is NULL. */
const Layer *layer_find(Task *task, Digest key, Roots *roots, const char **change);
/* Builds a layer and checks it. Gives NULL if that fails for a reason that may pass. */
const Layer *layer_build(Task *task, const LayerRecipe *recipe);
/* Adds the options with which a compile uses the layer in place of its first `skipped` bytes. */
void layer_add_options(Task *task, const Layer *layer, size_t skipped, GPtrArray *argv);
/* The files in the depfile of a compile on top of a layer, with that layer's headers as they were
 * spelled. `source` may be NULL. */
GPtrArray *layer_complete_depfile(Task *task, const Layer *below, const char *source,
                                  const char *path);

/* The rest is for the code that checks a layer. */

typedef enum { LAYER_RUN_PASSED, LAYER_RUN_REJECTED, LAYER_RUN_INTERRUPTED } LayerRun;

/* A new list of the program and the layer's options. */
GPtrArray *layer_start_command(Task *task, const LayerRecipe *recipe);
/* Runs clang with `argv` on a file of directives, as if that file stood beside the source.
 * LAYER_RUN_REJECTED means that clang found an error in the text, and not one that may pass. */
LayerRun layer_run(Task *task, const LayerRecipe *recipe, const char *activity, GPtrArray *argv,
                   const char *file, Dependencies *dependencies, Outcome *outcome);
/* The same for preprocessing all the directives, those of the layers below too. `mode` is -dD or
 * -dM. `name` is set to the name of their file, and may be NULL. */
LayerRun layer_preprocess(Task *task, const LayerRecipe *recipe, const char *mode,
                          Dependencies *dependencies, Outcome *outcome, const char **name);
/* The name under which layer_run gives clang that file. */
const char *layer_file_name(Task *task, const LayerRecipe *recipe, const char *file);
/* Compares the layer with a plain parse of its directives, and sets its `why_not` if they differ,
 * and its `user_functions`. Its `messages` must be only its own. Gives false if the comparison was
 * interrupted. */
bool layer_check(Task *task, const LayerRecipe *recipe, const Survey *survey,
                 Dependencies *dependencies, Layer *layer);

#endif
