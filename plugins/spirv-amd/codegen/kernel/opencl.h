/* OpenCL's built-in functions. Each family is a table from names to the function that lowers them
 * and the numbers that it needs. */
#ifndef GANTRY_CODEGEN_OPENCL_H
#define GANTRY_CODEGEN_OPENCL_H

#include "ir/mangling.h"
#include "kernel.h"

typedef struct Builtin Builtin;

typedef struct {
    Lowering *lowering;
    Module *module;
    LLVMValueRef instruction;
    const Builtin *builtin;
    const MangledFunction *signature;
    unsigned count; /* Of arguments. */
    SpvId type;     /* Of the result. */
} BuiltinCall;

struct Builtin {
    const char *name; /* A glob pattern. The first row that matches is taken; NULL ends a table. */
    SpvId (*lower)(const BuiltinCall *call);
    uint32_t op;
    uint32_t unsigned_op; /* If not 0, these two replace `op` for such a first argument. */
    uint32_t float_op;
    SpvCapability capability; /* Added unless it is 0. */
};

extern const Builtin opencl_math_builtins[];
extern const Builtin opencl_work_builtins[];
extern const Builtin opencl_image_builtins[];
extern const Builtin opencl_queue_builtins[];

/* A missing argument is an error, and reads as an undefined integer. */
LLVMValueRef builtin_argument(const BuiltinCall *call, unsigned index);
/* An argument's id. A pointer points to what its mangled name says, or else to bytes. */
SpvId builtin_operand(const BuiltinCall *call, unsigned index);
void builtin_push_operands(const BuiltinCall *call, unsigned first, Words *operands);
/* The row's op for the type of the first argument. */
uint32_t builtin_op(const BuiltinCall *call);
/* Emits an instruction that has the call's result, if it has one. */
SpvId builtin_emit(const BuiltinCall *call, SpvOp op, const uint32_t *operands, size_t count);
/* A truth value as the call's type: a bool, 1 in an integer, all ones in a vector's lanes. */
SpvId builtin_truth(const BuiltinCall *call, SpvId condition);
/* The row's op on all the arguments. */
SpvId builtin_direct(const BuiltinCall *call);
/* Workgroup, or Subgroup if the name says so. */
SpvId builtin_group_scope(const BuiltinCall *call);

SpvId opencl_image_type(Lowering *lowering, LLVMTypeRef type);

#endif
