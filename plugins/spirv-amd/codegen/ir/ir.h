/* Small questions about LLVM IR, and ways to build it, that LLVM-C leaves out. */
#ifndef GANTRY_CODEGEN_IR_H
#define GANTRY_CODEGEN_IR_H

#include "compat.h"

#include <glib.h>
#include <llvm-c/Target.h>
#include <stdbool.h>
#include <stdint.h>

const char *ir_name(LLVMValueRef value);
/* The opcode of an instruction or a constant expression. */
LLVMOpcode ir_opcode(LLVMValueRef value);
LLVMTypeRef ir_operand_type(LLVMValueRef user, unsigned index);
/* The function that a call names, through aliases; NULL for an indirect call or assembly. */
LLVMValueRef ir_callee(LLVMValueRef call);
unsigned ir_attribute_kind(const char *name);
/* An enum attribute of a function, or NULL. */
LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
/* The `align` of a call's argument, counted from 0; 1 if it has none. */
unsigned ir_argument_alignment(LLVMValueRef call, unsigned index);
/* A function's or instruction's metadata node of this kind, as a value, or NULL. */
LLVMValueRef ir_metadata(LLVMValueRef owner, const char *kind);
/* The nodes of a module's list, such as !llvm.ident. The caller frees the array. */
GPtrArray *ir_named_metadata(LLVMModuleRef module, const char *name);
/* An operand of a metadata node, and a copy of one that is a string. Each is NULL if the node is
 * NULL or has no such operand. */
LLVMValueRef ir_node_operand(LLVMValueRef node, unsigned index);
char *ir_node_text(LLVMValueRef node, unsigned index);
/* Moves all blocks of one function to the end of another. */
void ir_move_blocks(LLVMValueRef from, LLVMValueRef to);
/* The reachable blocks in reverse post-order. */
GPtrArray *ir_order_blocks(LLVMValueRef function);

bool ir_is_vector(LLVMTypeRef type);
bool ir_is_aggregate(LLVMTypeRef type);
bool ir_is_pointer(LLVMTypeRef type);
/* These look at a vector's element. The width of anything but an integer is 0. */
LLVMTypeRef ir_scalar(LLVMTypeRef type);
unsigned ir_int_width(LLVMTypeRef type);
unsigned ir_float_width(LLVMTypeRef type);
unsigned ir_width(LLVMTypeRef type); /* Of an integer or a float. */
/* The bits after the point, in a float type. */
unsigned ir_fraction_width(LLVMTypeRef type);
int64_t ir_exponent_bias(LLVMTypeRef type);
/* 1 for a scalar. */
unsigned ir_lanes(LLVMTypeRef type);
/* `scalar`, or a vector of it as long as `shape`. */
LLVMTypeRef ir_shaped_like(LLVMTypeRef shape, LLVMTypeRef scalar);
LLVMTypeRef ir_int_shaped_like(LLVMTypeRef shape, unsigned width);
/* The members of a struct, array or vector. */
uint64_t ir_member_count(LLVMTypeRef type);
LLVMTypeRef ir_member_type(LLVMTypeRef type, uint64_t index);
uint64_t ir_member_offset(LLVMTargetDataRef data_layout, LLVMTypeRef type, uint64_t index);

/* Constants, in every lane. ir_int extends the sign into types past 64 bits. */
LLVMValueRef ir_splat(LLVMTypeRef shape, LLVMValueRef scalar);
LLVMValueRef ir_int(LLVMTypeRef type, int64_t value);
LLVMValueRef ir_float(LLVMTypeRef type, double value);
/* Bits 64 * index and up of an integer constant of any width. */
uint64_t ir_constant_limb(LLVMBuilderRef builder, LLVMValueRef constant, unsigned index);

/* Calls an intrinsic that is overloaded on the type of its first argument alone. */
LLVMValueRef ir_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments,
                                unsigned count);

#endif
