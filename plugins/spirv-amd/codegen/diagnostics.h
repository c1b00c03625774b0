/* Errors about the input. The first one is kept and later ones are dropped, so code that fails
 * reports, returns anything harmless (0 for an id), and leaves the checking to the loops above. */
#ifndef GANTRY_CODEGEN_DIAGNOSTICS_H
#define GANTRY_CODEGEN_DIAGNOSTICS_H

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdbool.h>

#define CODEGEN_ERROR g_quark_from_static_string("gantry-spirv-error")

typedef struct {
    GError *error;
    LLVMValueRef current; /* What is being worked on, for code that cannot tell; may be NULL. */
} Diagnostics;

/* Reports "FILE:LINE:COLUMN: in function 'NAME': MESSAGE" and quotes the instruction. `where` is an
 * instruction, argument, function or global variable; anything else, or NULL, means `current`.
 * Returns false. */
bool diagnose(Diagnostics *diagnostics, LLVMValueRef where, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Reports "the type 'TYPE' PROBLEM" at `current`. Returns false. */
bool diagnose_type(Diagnostics *diagnostics, LLVMTypeRef type, const char *problem);

static inline bool diagnostics_failed(const Diagnostics *diagnostics)
{
    return diagnostics->error != NULL;
}

#endif
