/* Where two texts first differ. */
#ifndef GANTRY_CLANG_DIFFERENCE_H
#define GANTRY_CLANG_DIFFERENCE_H

#include "support/files.h"

typedef struct {
    size_t line; /* counts from 1; 0 if the texts are equal */
    const char *left;
    const char *right;
} Difference;

Difference difference_find(Arena *arena, Span left, Span right);

#endif
