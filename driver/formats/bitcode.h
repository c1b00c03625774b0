/* Reads the names and texts of an LLVM bitcode file, without loading LLVM. */
#ifndef GANTRY_FORMATS_BITCODE_H
#define GANTRY_FORMATS_BITCODE_H

#include "support/files.h"

typedef struct {
    const char *name;
    bool is_function;
    bool is_defined;
} BitcodeSymbol;

typedef struct {
    GPtrArray *symbols;  /* BitcodeSymbol */
    GPtrArray *strings;  /* constant arrays of characters, each up to its first NUL */
    GPtrArray *assembly; /* the text of the module's and the functions' inline assembly */
} Bitcode;

/* Gives false for any other kind of file, or a damaged one. */
bool bitcode_read(Arena *arena, Span file, Bitcode *bitcode);
/* A copy in which each attribute "name"="from" has the value `to`, which must be as long. All three
 * are printable ASCII. `data` is NULL if the file cannot be read. */
Span bitcode_replace_attribute(Arena *arena, Span file, const char *name, const char *from,
                               const char *to);

#endif
