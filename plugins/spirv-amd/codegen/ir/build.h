/* Short forms of LLVM's builder calls, for code that builds arithmetic. A name ending in `_by`
 * takes a constant for its right operand, of the left one's type. */
#ifndef GANTRY_CODEGEN_BUILD_H
#define GANTRY_CODEGEN_BUILD_H

#include "ir.h"

static inline LLVMValueRef build(LLVMBuilderRef builder, LLVMValueRef left, LLVMOpcode opcode,
                                 LLVMValueRef right)
{
    return LLVMBuildBinOp(builder, opcode, left, right, "");
}

static inline LLVMValueRef build_by(LLVMBuilderRef builder, LLVMValueRef left, LLVMOpcode opcode,
                                    int64_t right)
{
    return build(builder, left, opcode, ir_int(LLVMTypeOf(left), right));
}

static inline LLVMValueRef build_compare(LLVMBuilderRef builder, LLVMValueRef left,
                                         LLVMIntPredicate predicate, LLVMValueRef right)
{
    return LLVMBuildICmp(builder, predicate, left, right, "");
}

static inline LLVMValueRef build_compare_by(LLVMBuilderRef builder, LLVMValueRef left,
                                            LLVMIntPredicate predicate, int64_t right)
{
    return build_compare(builder, left, predicate, ir_int(LLVMTypeOf(left), right));
}

static inline LLVMValueRef build_select(LLVMBuilderRef builder, LLVMValueRef condition,
                                        LLVMValueRef yes, LLVMValueRef no)
{
    return LLVMBuildSelect(builder, condition, yes, no, "");
}

/* To another width, in every lane. */
static inline LLVMValueRef build_resize(LLVMBuilderRef builder, LLVMValueRef value, unsigned width,
                                        bool is_signed)
{
    return LLVMBuildIntCast2(builder, value, ir_int_shaped_like(LLVMTypeOf(value), width),
                             is_signed, "");
}

/* A float's bits. */
static inline LLVMValueRef build_bits(LLVMBuilderRef builder, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMBuildBitCast(builder, value, ir_int_shaped_like(type, ir_float_width(type)), "");
}

static inline LLVMValueRef build_negate_if(LLVMBuilderRef builder, LLVMValueRef condition,
                                           LLVMValueRef value)
{
    return build_select(builder, condition, LLVMBuildNeg(builder, value, ""), value);
}

#endif
