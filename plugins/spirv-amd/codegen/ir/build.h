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

/* The bits of a number, as an integer. */
static inline LLVMValueRef build_bits(LLVMBuilderRef builder, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMBuildBitCast(builder, value, ir_int_shaped_like(type, ir_width(type)), "");
}

/* The bits of a floating-point number with its sign cleared, as an integer. */
static inline LLVMValueRef build_magnitude_bits(LLVMBuilderRef builder, LLVMValueRef value)
{
    return build_by(builder, build_bits(builder, value), LLVMAnd,
                    INT64_MAX >> (64 - ir_float_width(LLVMTypeOf(value))));
}

static inline LLVMValueRef build_negate_if(LLVMBuilderRef builder, LLVMValueRef condition,
                                           LLVMValueRef value)
{
    return build_select(builder, condition, LLVMBuildNeg(builder, value, ""), value);
}

/* These two treat a scalar as a vector that is the same in every lane. */
static inline LLVMValueRef build_lane(LLVMBuilderRef builder, LLVMValueRef vector,
                                      LLVMValueRef index)
{
    return ir_is_vector(LLVMTypeOf(vector)) ? LLVMBuildExtractElement(builder, vector, index, "")
                                            : vector;
}

static inline LLVMValueRef build_set_lane(LLVMBuilderRef builder, LLVMValueRef vector,
                                          LLVMValueRef index, LLVMValueRef lane)
{
    return ir_is_vector(LLVMTypeOf(vector))
               ? LLVMBuildInsertElement(builder, vector, lane, index, "")
               : lane;
}

/* Combines the lanes by a binary operation, from the first to the last. */
static inline LLVMValueRef build_reduction(LLVMBuilderRef builder, LLVMValueRef vector,
                                           LLVMOpcode opcode)
{
    LLVMTypeRef word = LLVMInt32TypeInContext(LLVMGetValueContext(vector));
    LLVMValueRef result = build_lane(builder, vector, ir_int(word, 0));
    for (unsigned i = 1; i < ir_lanes(LLVMTypeOf(vector)); i++)
        result = build(builder, result, opcode, build_lane(builder, vector, ir_int(word, i)));
    return result;
}

#endif
