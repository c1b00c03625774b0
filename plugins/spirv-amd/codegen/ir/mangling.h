/* Reads the Itanium names of OpenCL's built-in functions. They alone tell signed from unsigned
 * parameters, and what a pointer points to. */
#ifndef GANTRY_CODEGEN_MANGLING_H
#define GANTRY_CODEGEN_MANGLING_H

#include <stdbool.h>

enum { MANGLED_MAX_NAME = 64, MANGLED_MAX_PARAMETERS = 12 };

typedef enum { MANGLED_OTHER, MANGLED_SIGNED, MANGLED_UNSIGNED, MANGLED_FLOAT } MangledKind;

/* For a pointer, the other members describe the pointee. */
typedef struct {
    MangledKind kind;
    unsigned bits;  /* Of one lane; 0 for MANGLED_OTHER. */
    unsigned lanes; /* 1 for a scalar. */
    bool is_pointer;
} MangledType;

typedef struct {
    char name[MANGLED_MAX_NAME];
    unsigned count;
    MangledType parameters[MANGLED_MAX_PARAMETERS];
} MangledFunction;

/* Returns false if the symbol is not that of a plain overloaded function. */
bool mangling_parse(const char *symbol, MangledFunction *function);

#endif
