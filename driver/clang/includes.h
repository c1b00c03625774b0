/* Finds the directives at the top of a source file that can be precompiled. */
#ifndef GANTRY_CLANG_INCLUDES_H
#define GANTRY_CLANG_INCLUDES_H

#include "support/files.h"

/* The extension of the files in which layers have their directives. */
#define LAYER_FILE_MARK ".gantry-preamble"

typedef struct {
    const char *text;   /* on one line and without comments, so that equal ones look equal */
    const char *header; /* for #include <NAME>, the name; for #include "NAME", "" */
    unsigned line;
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

#endif
