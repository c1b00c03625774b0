/* Spells the IR's symbols and types as the source does, for error messages: `_Z3foof` becomes
 * `foo(float)`, and `i32` becomes `int`. The caller frees each result. */
#ifndef GANTRY_CODEGEN_WORDING_H
#define GANTRY_CODEGEN_WORDING_H

#include <llvm-c/Core.h>

/* A function, a variable, or the built-in function that an intrinsic comes from. */
char *wording_symbol(const char *symbol);
/* The text, with wording_symbol() applied to each name in single quotes. */
char *wording_message(const char *text);
char *wording_type(LLVMTypeRef type);

#endif
