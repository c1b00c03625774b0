/* A library's definitions are linkonce and are read lazily, so linking costs only what is used. */
#include "library.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

LLVMModuleRef library_open(VulkanProgram *program, const BitcodeLibrary *library)
{
    LLVMModuleRef module;
    LLVMMemoryBufferRef bitcode =
        LLVMCreateMemoryBufferWithMemoryRange(library->bytes, library->size, "library", false);
    if (LLVMGetBitcodeModuleInContext2(program->context, bitcode, &module)) {
        diagnose(program->diagnostics, NULL, "this LLVM cannot read the built-in library");
        return NULL;
    }
    LLVMSetTarget(module, LLVMGetTarget(program->module));
    LLVMSetDataLayout(module, LLVMGetDataLayoutStr(program->module));
    return module;
}

bool library_link(VulkanProgram *program, LLVMModuleRef library)
{
    return library && (!LLVMLinkModules2(program->module, library) ||
                       diagnose(program->diagnostics, NULL, "cannot link the built-in library"));
}
