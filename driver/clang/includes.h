/* Finds the directives at the top of a source file that can be precompiled. */
#ifndef GANTRY_CLANG_INCLUDES_H
#define GANTRY_CLANG_INCLUDES_H

#include "support/files.h"

/* The extension of the files in which layers have their directives. */
#define LAYER_FILE_MARK ".gantry-preamble"
#define INCLUDED_FROM "In file included from "

typedef struct {
    const char *text;   /* on one line and without comments, so that equal ones look equal */
    const char *header; /* for #include <NAME>, the name; for #include "NAME", "" */
    const char *name;   /* of the header, in either form */
    unsigned line;
    /* Set if it stands in a header (see tree.h): the lines with which a diagnostic would show how
     * the source gets to it. */
    const char *include_stack;
    /* A path at which a quoted header would have been found sooner, or NULL. */
    const char *missing;
    /* A condition with a macro in it may come down to __LINE__ or to __has_include("NAME"). */
    bool depends_on_place;
    /* Its line in a layer's file: the one after the last directive's, so that comments between them
     * do not count, or `line` if that matters. */
    unsigned layer_line;
    size_t end; /* the offset of the line after it */
    /* A preamble may end here: no #if is open, and something was included since the last end. */
    bool ends_preamble;
} Directive;

/* The Directives up to the last that can end a preamble. Anything unusual ends the scan. */
GPtrArray *includes_scan(Arena *arena, Span source);
/* The #include lines with which a header begins, after `#pragma once` or an include guard. `guard`
 * is set to the guard's macro, or NULL. */
GPtrArray *includes_scan_header(Arena *arena, Span header, const char **guard);

#endif
