/* Bitcode libraries that build-library.sh has put into the program. */
#ifndef GANTRY_CODEGEN_BUILTINS_LIBRARY_H
#define GANTRY_CODEGEN_BUILTINS_LIBRARY_H

#include "vulkan/vulkan.h"

typedef struct {
    const char *bytes;
    size_t size;
} BitcodeLibrary;

/* Reads the declarations alone, so that they can be looked at. NULL after an error. */
LLVMModuleRef library_open(VulkanProgram *program, const BitcodeLibrary *library);
/* Links in the definitions that the program's module refers to, and disposes of the library. */
bool library_link(VulkanProgram *program, LLVMModuleRef library);

#endif
