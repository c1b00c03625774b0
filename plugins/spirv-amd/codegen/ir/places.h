/* Finds where in the source a part of the IR comes from, by its debug information. */
#ifndef GANTRY_CODEGEN_PLACES_H
#define GANTRY_CODEGEN_PLACES_H

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdbool.h>

typedef struct {
    char *file;
    unsigned line;
    unsigned column; /* 0 if it is not known. */
    char *function;  /* The one that the line is in; NULL for a variable's declaration. */
} Place;

/* Returns an array of Place. The first is that of the instruction, argument, function or global
 * variable. The others are the calls that lead to it from a kernel, the nearest first. The array is
 * empty if the IR has no lines. */
GArray *places_of(LLVMValueRef value);
/* The same for a line of IR that does not parse, in the text of its module. */
GArray *places_in_text(const char *module, const char *line);
/* Whether it is in a header of the compiler, the C++ library, ROCm or Gantry. */
bool place_is_in_system_header(const Place *place);
/* The function or global variable that a value is, or is part of. */
LLVMValueRef place_owner(LLVMValueRef value);

#endif
