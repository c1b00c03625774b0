/* The functions that clang loads from a precompiled header, as -dump-deserialized-decls lists them.
 *
 * While it parses, clang loads a function when a name or an overload leads to it. At the end of a
 * HIP, CUDA or OpenMP source it also loads every function that this side, host or device, could
 * emit, in the order of their definitions. The lowest layer starts with a function of ours, so that
 * one divides the list into those two parts. */
#ifndef GANTRY_CLANG_LOADED_H
#define GANTRY_CLANG_LOADED_H

#include "support/words.h"

#define LOADED_OPTION "-dump-deserialized-decls"
#define LOADED_DIVIDER "__gantry_end_of_source"
#define LOADED_DIVIDER_DEFINITION                                                                  \
    "#pragma clang system_header\n"                                                                \
    "#if defined __CUDA__ || defined __HIP__\n"                                                    \
    "__attribute__((host, device))\n"                                                              \
    "#endif\n"                                                                                     \
    "static __inline__ void " LOADED_DIVIDER "(void) {}\n"

typedef enum { LOADED_WHILE_PARSING, LOADED_AT_END } LoadedPart;

/* Their qualified names, such as a::b<int>::c. Overloads and a function template's instances repeat
 * one name. */
GPtrArray *loaded_functions(Arena *arena, const char *listing, LoadedPart part);
/* The set of those names that stand only for templates of which no instance was loaded. */
GHashTable *loaded_unused_templates(Arena *arena, const char *listing);
/* The identifiers of such a name up to any template arguments or operator: `a` and `b`. */
GPtrArray *loaded_leading_identifiers(Arena *arena, const char *name);

#endif
