/* Reads and verifies the input. Bitcode can be read one function at a time, and each body dropped
 * once it is lowered: the next one then reuses memory that is still in the processor's cache. */
#ifndef GANTRY_CODEGEN_READER_H
#define GANTRY_CODEGEN_READER_H

#include "diagnostics.h"

typedef struct {
    LLVMContextRef context;
    Diagnostics *diagnostics;
    LLVMMemoryBufferRef file;  /* The caller's. */
    LLVMPassManagerRef loader; /* Not NULL while bodies are read on demand. */
} Reader;

bool reader_is_bitcode(const Reader *reader);
/* Returns a module whose functions may still be unread, or NULL. */
LLVMModuleRef reader_open(Reader *reader);
/* Returns a whole, verified module in place of that one, or NULL. */
LLVMModuleRef reader_read_all(Reader *reader, LLVMModuleRef module);
/* These do nothing after reader_read_all(). A dropped function stays defined, by a stub. */
bool reader_read_function(Reader *reader, LLVMValueRef function);
void reader_drop_function(Reader *reader, LLVMValueRef function);
/* Call it after disposing of the module. */
void reader_clear(Reader *reader);

#endif
