/* What the rules for OpenCL's built-in functions on Vulkan share. A rule that declines a call
 * passes it on to the bitcode library. */
#ifndef GANTRY_CODEGEN_BUILTINS_CALL_H
#define GANTRY_CODEGEN_BUILTINS_CALL_H

#include "builtins/rule.h"
#include "vulkan/stages.h"

extern const Rule arithmetic_rules[];
extern const Rule convert_rules[];
extern const Rule memory_rules[];
extern const Rule thread_rules[];

/* Calls the library's function of this name on operands of any length. NULL if there is none. */
LLVMValueRef overload_call(Call *call, const char *name, bool is_unsigned, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count);

/* Adds an internal function that takes these operands, with the builder at its start. */
LLVMValueRef helper_begin(Call *call, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                          unsigned count);

/* The bits of `value`, a number or a vector, as floats of `width` bits, rounded as the suffix of
 * the call's name says. */
LLVMValueRef convert_to_float_bits(Call *call, LLVMValueRef value, unsigned width);

LLVMValueRef build_fence(Call *call, LLVMAtomicOrdering order, SpvScope scope);
LLVMValueRef thread_local_index(Call *call);
LLVMValueRef thread_group_size(Call *call);

#endif
