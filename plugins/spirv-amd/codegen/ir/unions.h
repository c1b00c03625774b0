/* Clang 20 and 21 pass a HIP kernel's struct argument as a value of the struct's type. A union's
 * type is that of one member, so the bytes in that member's padding would be lost, though another
 * member may use them. */
#ifndef GANTRY_CODEGEN_UNIONS_H
#define GANTRY_CODEGEN_UNIONS_H

#include "diagnostics.h"

/* Reports the first kernel that takes such a union. It needs no function's body. */
void unions_check_arguments(Diagnostics *diagnostics, LLVMModuleRef module);

#endif
