/* Errors about the input. The first one is kept and later ones are dropped, so code that fails
 * reports, returns anything harmless (0 for an id), and leaves the checking to the loops above. */
#ifndef GANTRY_CODEGEN_DIAGNOSTICS_H
#define GANTRY_CODEGEN_DIAGNOSTICS_H

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdbool.h>

#define CODEGEN_ERROR g_quark_from_static_string("gantry-spirv-error")

/* The message of a located error is whole. A plain one lacks the program's and the input's name. */
enum { CODEGEN_ERROR_PLAIN, CODEGEN_ERROR_LOCATED };

typedef struct {
    GError *error;
    LLVMValueRef current; /* What is being worked on, for code that cannot tell; may be NULL. */
    bool source_is_ir;    /* The user wrote IR as text, so an error may quote it. */
    bool keeps_lines;     /* This run is made only to find the line of an earlier run's error. */
    bool dropped_lines;
} Diagnostics;

/* Reports "FILE:LINE:COLUMN: error: in function 'NAME': MESSAGE". `where` is an instruction,
 * argument, function or global variable; anything else, or NULL, means `current`. A symbol that the
 * message has in single quotes is shown as the source spells it. Returns false. */
bool diagnose(Diagnostics *diagnostics, LLVMValueRef where, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Reports "the type 'TYPE' PROBLEM" at `current`. Returns false. */
bool diagnose_type(Diagnostics *diagnostics, LLVMTypeRef type,
                   const char *problem); /* Reports a line of clang's IR that does not parse, if the
                                            module's text tells its source line. */
void diagnose_unreadable(Diagnostics *diagnostics, const char *module, const char *line);

/* Strips debug information that the user did not ask for, so that it cannot change the output. */
void diagnostics_drop_lines(Diagnostics *diagnostics, LLVMModuleRef module);

static inline bool diagnostics_failed(const Diagnostics *diagnostics)
{
    return diagnostics->error != NULL;
}

#endif
