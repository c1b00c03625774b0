/* The OpenCL flavour's rules for built-in functions, each of which emits SPIR-V. */
#ifndef GANTRY_CODEGEN_OPENCL_H
#define GANTRY_CODEGEN_OPENCL_H

#include "builtins/rule.h"
#include "kernel.h"

extern const Rule opencl_math_builtins[];
extern const Rule opencl_work_builtins[];
extern const Rule opencl_image_builtins[];
extern const Rule opencl_queue_builtins[];

/* A missing argument is an error, and reads as an undefined integer. */
LLVMValueRef builtin_argument(const Call *call, unsigned index);
/* An argument's id. A pointer points to what its mangled name says, or else to bytes. */
SpvId builtin_operand(const Call *call, unsigned index);
void builtin_push_operands(const Call *call, unsigned first, Words *operands);
/* Emits an instruction that has the call's result, if it has one. */
SpvId builtin_emit(const Call *call, SpvOp op, const uint32_t *operands, size_t count);
/* A truth value as the call's type: a bool, 1 in an integer, all ones in a vector's lanes. */
SpvId builtin_truth(const Call *call, SpvId condition);
/* The row's op on all the arguments. */
SpvId builtin_direct(const Call *call);
/* Workgroup, or Subgroup if the name says so. */
SpvId builtin_group_scope(const Call *call);

SpvId opencl_image_type(Lowering *lowering, LLVMTypeRef type);

#endif
