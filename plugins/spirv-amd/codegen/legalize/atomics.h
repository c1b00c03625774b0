/* An atomic update that the target has no instruction for becomes a loop. Each iteration computes
 * the new value from the old one, and stores it by a compare-exchange. */
#ifndef GANTRY_CODEGEN_LEGALIZE_ATOMICS_H
#define GANTRY_CODEGEN_LEGALIZE_ATOMICS_H

#include "legalize.h"

#include <spirv/unified1/spirv.h>

/* SPIR-V's instruction for an atomicrmw on integers, or SpvOpNop if there is none. */
SpvOp atomic_integer_instruction(LLVMAtomicRMWBinOp operation);
/* What an atomicrmw leaves in memory that held `old`. */
LLVMValueRef atomic_updated_value(LLVMBuilderRef builder, LLVMAtomicRMWBinOp operation,
                                  LLVMValueRef old, LLVMValueRef operand);

/* Ends the builder's block, and starts the loop just before the block `after`. Returns the word
 * that memory is expected to hold, which is `guess` in the first iteration. */
LLVMValueRef atomic_begin_loop(LLVMBuilderRef builder, LLVMValueRef guess, LLVMBasicBlockRef after);
/* Leaves the loop if the compare-exchange has `seen` the expected word, and else tries again. */
void atomic_end_loop(LLVMBuilderRef builder, LLVMValueRef expected, LLVMValueRef seen,
                     LLVMBasicBlockRef after);

/* Replaces an atomicrmw by a call of a function that holds such a loop. */
Rewrite legalize_atomic_update;

#endif
