/* Errors about the input. Only the first one is kept. So code that fails can report the error,
 * return any harmless value (0 for an id), and leave it to the outer loops to stop. */
#ifndef GANTRY_CODEGEN_DIAGNOSTICS_H
#define GANTRY_CODEGEN_DIAGNOSTICS_H

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdbool.h>

#define CODEGEN_ERROR g_quark_from_static_string("gantry-spirv-error")

/* A located error starts with its file and line, and is printed as it is. main() puts the program's
 * and the input's name before a plain one. */
enum { CODEGEN_ERROR_PLAIN, CODEGEN_ERROR_LOCATED };

typedef struct {
    GError *error;
    LLVMValueRef current; /* What is being worked on, for code that cannot tell; may be NULL. */
    bool source_is_ir;    /* The user wrote IR as text, so an error may quote it. */
    bool keeps_lines;     /* This run is made only to find the line of an earlier run's error. */
    bool dropped_lines;   /* The input had source lines, which were stripped. */
    bool is_unreadable;   /* LLVM could not parse the input. */
} Diagnostics;

/* Reports "FILE:LINE:COLUMN: error: in function 'NAME': MESSAGE". `where` is an instruction,
 * argument, function or global variable; anything else, or NULL, means `current`. A symbol that the
 * message has in single quotes is shown as the source spells it. Returns false. */
bool diagnose(Diagnostics *diagnostics, LLVMValueRef where, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Reports "the type 'TYPE' PROBLEM" at `current`. Returns false. */
bool diagnose_type(Diagnostics *diagnostics, LLVMTypeRef type, const char *problem);
/* Reports a line of IR that clang wrote and LLVM cannot
 * parse. It does nothing unless the module's text says
 * which source line that comes from. */
void diagnose_unreadable(Diagnostics *diagnostics, const char *module, const char *line);

/* Strips debug information that the user did not ask for, so that it cannot change the output. */
void diagnostics_drop_lines(Diagnostics *diagnostics, LLVMModuleRef module);

static inline bool diagnostics_failed(const Diagnostics *diagnostics)
{
    return diagnostics->error != NULL;
}

#endif
