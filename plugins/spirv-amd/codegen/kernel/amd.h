/* The parts of the AMD flavour. */
#ifndef GANTRY_CODEGEN_AMD_H
#define GANTRY_CODEGEN_AMD_H

#include "kernel.h"

bool amd_lower_call(Lowering *lowering, LLVMValueRef call);
GBytes *amd_with_stand_ins(Lowering *lowering, spv_const_binary binary, bool for_assembly);
void amd_restore_assembly(GString *assembly);

#endif
