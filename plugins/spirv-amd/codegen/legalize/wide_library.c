/* The operations on wide integers that a C compiler would call its library for: division, and
 * conversion to and from floats. They are written in wide shifts, sums and comparisons. */
#include "legalize_private.h"

/* The function returns the unsigned quotient and remainder, by long division. Each iteration shifts
 * one bit of the dividend out at the top of `quotient`, and one bit of the result in below. */
static void build_division_loop(LLVMBuilderRef builder, LLVMValueRef function,
                                LLVMValueRef division)
{
    LLVMTypeRef type = LLVMTypeOf(division);
    LLVMContextRef context = LLVMGetTypeContext(type);
    unsigned width = ir_int_width(type);
    LLVMBasicBlockRef blocks[3] = {LLVMGetInsertBlock(builder)};
    for (unsigned i = 1; i < 3; i++)
        blocks[i] = LLVMAppendBasicBlockInContext(context, function, "");
    LLVMBuildBr(builder, blocks[1]);

    LLVMPositionBuilderAtEnd(builder, blocks[1]);
    LLVMValueRef divisor = LLVMGetParam(function, 1);
    LLVMValueRef steps_left = LLVMBuildPhi(builder, LLVMInt32TypeInContext(context), "");
    LLVMValueRef quotient = LLVMBuildPhi(builder, type, "");
    LLVMValueRef remainder = LLVMBuildPhi(builder, type, "");
    LLVMValueRef partial = build(builder, build_by(builder, remainder, LLVMShl, 1), LLVMOr,
                                 build_by(builder, quotient, LLVMLShr, width - 1));
    LLVMValueRef fits = build_compare(builder, partial, LLVMIntUGE, divisor);
    LLVMValueRef next_remainder =
        build_select(builder, fits, build(builder, partial, LLVMSub, divisor), partial);
    LLVMValueRef next_quotient = build(builder, build_by(builder, quotient, LLVMShl, 1), LLVMOr,
                                       build_resize(builder, fits, width, false));
    LLVMValueRef next_steps_left = build_by(builder, steps_left, LLVMSub, 1);
    LLVMBuildCondBr(builder, build_compare_by(builder, next_steps_left, LLVMIntNE, 0), blocks[1],
                    blocks[2]);
    LLVMAddIncoming(steps_left,
                    (LLVMValueRef[]){ir_int(LLVMTypeOf(steps_left), width), next_steps_left},
                    blocks, 2);
    LLVMAddIncoming(quotient, (LLVMValueRef[]){LLVMGetParam(function, 0), next_quotient}, blocks,
                    2);
    LLVMAddIncoming(remainder, (LLVMValueRef[]){ir_int(type, 0), next_remainder}, blocks, 2);

    LLVMPositionBuilderAtEnd(builder, blocks[2]);
    LLVMBuildAggregateRet(builder, (LLVMValueRef[]){next_quotient, next_remainder}, 2);
}

/* The magnitude of an operand, and whether it was negative. */
static LLVMValueRef magnitude(LLVMBuilderRef builder, LLVMValueRef instruction, unsigned index,
                              LLVMValueRef *negative)
{
    LLVMValueRef value = LLVMGetOperand(instruction, index);
    if (!legalize_is_signed(instruction)) {
        *negative = NULL;
        return value;
    }
    *negative = build_compare_by(builder, value, LLVMIntSLT, 0);
    return build_negate_if(builder, *negative, value);
}

LLVMValueRef legalize_wide_division(Legalizer *legalizer, LLVMBuilderRef builder,
                                    LLVMValueRef instruction)
{
    LLVMOpcode opcode = ir_opcode(instruction);
    bool wants_remainder = opcode == LLVMURem || opcode == LLVMSRem;
    LLVMValueRef negative[2];
    LLVMValueRef arguments[2];
    for (unsigned i = 0; i < 2; i++)
        arguments[i] = magnitude(builder, instruction, i, &negative[i]);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMTypeRef pair =
        LLVMStructTypeInContext(legalizer->context, (LLVMTypeRef[]){type, type}, 2, false);
    g_autofree char *name = g_strdup_printf("gantry.divide.i%u", ir_int_width(type));
    LLVMValueRef both = legalize_call_helper(legalizer, builder, name, pair, arguments,
                                             build_division_loop, instruction);
    LLVMValueRef result = LLVMBuildExtractValue(builder, both, wants_remainder, "");
    if (!negative[0])
        return result;
    return build_negate_if(
        builder, wants_remainder ? negative[0] : build(builder, negative[0], LLVMXor, negative[1]),
        result);
}

/* Converts the top 64 significant bits, with the rest as one sticky bit, and scales the result. */
LLVMValueRef legalize_wide_to_float(Legalizer *legalizer, LLVMBuilderRef builder,
                                    LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef negative;
    LLVMValueRef value = magnitude(builder, instruction, 0, &negative);
    unsigned width = ir_int_width(LLVMTypeOf(value));
    LLVMValueRef arguments[] = {build_by(builder, value, LLVMLShr, 64),
                                ir_int(LLVMInt1TypeInContext(legalizer->context), 0)};
    LLVMValueRef excess = build(builder, ir_int(LLVMTypeOf(value), width), LLVMSub,
                                ir_build_intrinsic(builder, "llvm.ctlz", arguments, 2));
    LLVMValueRef top = build(builder, value, LLVMLShr, excess);
    LLVMValueRef inexact =
        build_compare(builder, build(builder, top, LLVMShl, excess), LLVMIntNE, value);
    top = build(builder, build_resize(builder, top, 64, false), LLVMOr,
                build_resize(builder, inexact, 64, false));

    int64_t bias = ir_exponent_bias(type);
    LLVMValueRef power = build_resize(builder, excess, ir_float_width(type), false);
    power = build_select(builder, build_compare_by(builder, power, LLVMIntULT, bias), power,
                         ir_int(LLVMTypeOf(power), bias));
    LLVMValueRef scale = build_by(builder, build_by(builder, power, LLVMAdd, bias), LLVMShl,
                                  ir_fraction_width(type));
    LLVMValueRef result = build(builder, LLVMBuildUIToFP(builder, top, type, ""), LLVMFMul,
                                LLVMBuildBitCast(builder, scale, type, ""));
    return negative ? build_select(builder, negative, LLVMBuildFNeg(builder, result, ""), result)
                    : result;
}

LLVMValueRef legalize_float_to_wide(Legalizer *legalizer G_GNUC_UNUSED, LLVMBuilderRef builder,
                                    LLVMValueRef instruction)
{
    LLVMTypeRef source = ir_operand_type(instruction, 0);
    unsigned width = ir_int_width(LLVMTypeOf(instruction));
    unsigned fraction = ir_fraction_width(source);
    int64_t bias = ir_exponent_bias(source);
    LLVMValueRef bits =
        build_resize(builder, build_bits(builder, LLVMGetOperand(instruction, 0)), 64, true);
    LLVMValueRef exponent =
        build_by(builder, build_by(builder, bits, LLVMLShr, fraction), LLVMAnd, 2 * bias + 1);
    int64_t hidden = INT64_C(1) << fraction;
    LLVMValueRef significand =
        build_by(builder, build_by(builder, bits, LLVMAnd, hidden - 1), LLVMOr, hidden);
    LLVMValueRef up = build_by(builder, exponent, LLVMSub, bias + fraction);
    LLVMValueRef large = build(builder, build_resize(builder, significand, width, false), LLVMShl,
                               build_resize(builder, up, width, false));
    LLVMValueRef small = build_select(
        builder, build_compare_by(builder, exponent, LLVMIntULT, bias), ir_int(LLVMTypeOf(bits), 0),
        build(builder, significand, LLVMLShr, LLVMBuildNeg(builder, up, "")));
    LLVMValueRef result = build_select(builder, build_compare_by(builder, up, LLVMIntSGT, 0), large,
                                       build_resize(builder, small, width, false));
    return build_negate_if(builder, build_compare_by(builder, bits, LLVMIntSLT, 0), result);
}
