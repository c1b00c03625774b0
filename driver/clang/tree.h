/* The start of a source's include tree.
 *
 * Files seldom begin with the same line. Each includes its own header, and that one includes what
 * all of them share. So a preamble may also be made of the includes with which such a header
 * begins. These are hoisted: the compile starts with the preamble, then reads the source and its
 * header as usual, and finds each hoisted header already included. */
#ifndef GANTRY_CLANG_TREE_H
#define GANTRY_CLANG_TREE_H

#include "clang/includes.h"
#include "clang/layer.h"

/* A header that is open while the hoisted ones are read. */
typedef struct {
    const char *path;
    Span text;
    const char *guard; /* its include guard's macro, or NULL */
} Encloser;

/* One list of directives from which a source's preamble can be cut. */
typedef struct {
    GPtrArray *directives;
    /* How many of them come before the first header that has includes to hoist. These are the
     * source's own, and the same in each of its routes. */
    unsigned common;
    GPtrArray *enclosers; /* from the outermost one */
} Route;

/* The Routes of a source. The first is its own directives, and each further one goes a header
 * deeper. */
GPtrArray *tree_find_routes(Arena *arena, const FrontEnd *front_end, Span source);
/* Checks that a layer of the route's first `count` directives, which `recipe` describes, is exact
 * although some are hoisted. Gives why not, or NULL. `hoisted_files` is set to the paths that those
 * are the first to read, one a line. */
const char *tree_check(Task *task, const Route *route, unsigned count, const LayerRecipe *recipe,
                       const Layer *layer, const char **hoisted_files);
/* Whether a compile has read the enclosers, with the text that the route was made from. */
bool tree_was_followed(Arena *arena, const Route *route, Span trace);
/* Moves the enclosers to the place in a depfile's list where a plain parse has them. */
GPtrArray *tree_order_files(Arena *arena, const Route *route, const char *hoisted_files,
                            const GPtrArray *files);

#endif
