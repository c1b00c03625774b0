/* The generator is written for the C API of LLVM 22. This supplies what the API of LLVM 19 to 21
 * lacks, and what LLVM 23 has replaced. */
#ifndef GANTRY_CODEGEN_COMPAT_H
#define GANTRY_CODEGEN_COMPAT_H

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>

/* Gives an atomic instruction or a fence that was just built a synchronisation scope. Returns the
 * instruction, which under LLVM 19 is a new one in its place. */
LLVMValueRef ir_set_scope(LLVMValueRef atomic, unsigned scope);

/* The enumerators that are defined below have the values of later versions. No IR of the older
 * version contains them. */
#if LLVM_VERSION_MAJOR < 20
#define LLVMAtomicRMWBinOpUSubCond 17
#define LLVMAtomicRMWBinOpUSubSat 18
#define LLVMGetValueContext(value) LLVMGetTypeContext(LLVMTypeOf(value))
LLVMBool LLVMIsAtomic(LLVMValueRef instruction);
unsigned LLVMGetSyncScopeID(LLVMContextRef context, const char *name, size_t length);
unsigned LLVMGetAtomicSyncScopeID(LLVMValueRef atomic);
#endif

#if LLVM_VERSION_MAJOR < 21
#define LLVMAtomicRMWBinOpFMaximum 19
#define LLVMAtomicRMWBinOpFMinimum 20
/* Runs the passes on the function if there is one, and else on the module. It adds the pass
 * unreachableblockelim, and takes a function under LLVM 19 too. */
LLVMErrorRef ir_run_passes(LLVMModuleRef module, LLVMValueRef function, const char *passes,
                           LLVMPassBuilderOptionsRef options);
#define LLVMRunPasses(module, passes, machine, options) ir_run_passes(module, NULL, passes, options)
#define LLVMRunPassesOnFunction(function, passes, machine, options)                                \
    ir_run_passes(LLVMGetGlobalParent(function), function, passes, options)
#endif

#if LLVM_VERSION_MAJOR < 22
#define LLVMPtrToAddr ((LLVMOpcode)69)
#define LLVMGetSwitchCaseValue(instruction, index) LLVMGetOperand(instruction, 2 * (index))
#define LLVMSetSwitchCaseValue(instruction, index, value)                                          \
    LLVMSetOperand(instruction, 2 * (index), value)
LLVMBool LLVMParseIRInContext2(LLVMContextRef context, LLVMMemoryBufferRef buffer,
                               LLVMModuleRef *module, char **message);
#endif

#if LLVM_VERSION_MAJOR < 23
#define LLVMAtomicRMWBinOpFMaximumNum 21
#define LLVMAtomicRMWBinOpFMinimumNum 22
#else
/* A branch with a condition and one without are now two instructions. */
#define LLVMIsABranchInst(value) (LLVMIsAUncondBrInst(value) ?: LLVMIsACondBrInst(value))
#define LLVMIsConditional(branch) (LLVMIsACondBrInst(branch) != NULL)
#endif

#endif
