/* Finds the directives at the top of a source file that can be precompiled. */
#ifndef GANTRY_CACHE_INCLUDES_H
#define GANTRY_CACHE_INCLUDES_H

#include "support/files.h"

typedef struct {
    const char *text;   /* on one line and without comments, so that equal ones look equal */
    const char *header; /* for #include <NAME>, the name; for any other #include, "" */
    unsigned line;
    size_t end; /* the offset of the line after it */
    /* A preamble may end here: no #if is open, and something was included since the last end. */
    bool ends_preamble;
} Directive;

/* The Directives up to the last that can end a preamble. Anything unusual ends the scan. */
GPtrArray *includes_scan(Arena *arena, Span source);

#endif
