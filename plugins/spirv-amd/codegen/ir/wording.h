/* The source's words for what the IR names in its own way. Each result is the caller's to free. */
#ifndef GANTRY_CODEGEN_WORDING_H
#define GANTRY_CODEGEN_WORDING_H

#include <llvm-c/Core.h>

/* A function, a variable, or the built-in function that an intrinsic comes from. */
char *wording_symbol(const char *symbol);
/* The text, with wording_symbol() applied to each name in single quotes. */
char *wording_message(const char *text);
char *wording_type(LLVMTypeRef type);

#endif
