/* Odd integers below 64 bits, bools and bfloat are computed in a wider type that SPIR-V has. */
#include "legalize_private.h"

static unsigned working_width(Legalizer *legalizer, LLVMTypeRef type)
{
    unsigned width = ir_int_width(type);
    return type_is_storable(legalizer, type) ? width : MAX(32, type_container_width(width));
}

static LLVMValueRef extend(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef value,
                           bool is_signed)
{
    unsigned width = ir_int_width(LLVMTypeOf(value));
    unsigned spare = width ? working_width(legalizer, LLVMTypeOf(value)) - width : 0;
    if (spare == 0)
        return value;
    value = build_resize(builder, value, width + spare, false);
    return is_signed ? build_by(builder, build_by(builder, value, LLVMShl, spare), LLVMAShr, spare)
                     : value;
}

LLVMValueRef legalize_narrow(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMOpcode opcode = ir_opcode(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef operands[2] = {0};
    for (unsigned i = 0; i < legalize_operand_count(instruction); i++)
        operands[i] = extend(legalizer, builder, LLVMGetOperand(instruction, i),
                             legalize_is_signed(instruction));
    if (opcode == LLVMICmp || !ir_int_width(type))
        return legalize_rebuild(builder, instruction, operands, type);

    unsigned width = working_width(legalizer, type);
    LLVMValueRef result = opcode == LLVMSExt ? build_resize(builder, operands[0], width, true)
                                             : legalize_rebuild(builder, instruction, operands,
                                                                ir_int_shaped_like(type, width));
    return build_resize(builder, result, ir_int_width(type), false);
}

static bool is_bfloat(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMBFloatTypeKind;
}

static LLVMValueRef bfloat_to_float(LLVMBuilderRef builder, LLVMValueRef value)
{
    LLVMValueRef bits = build_resize(builder, build_bits(builder, value), 32, false);
    return LLVMBuildBitCast(builder, build_by(builder, bits, LLVMShl, 16),
                            LLVMFloatTypeInContext(LLVMGetValueContext(value)), "");
}

/* Rounds to odd, so that rounding again to fewer bits is as good as rounding once. */
static LLVMValueRef double_to_float_bits(LLVMBuilderRef builder, LLVMValueRef exact)
{
    LLVMTypeRef single = LLVMFloatTypeInContext(LLVMGetValueContext(exact));
    LLVMValueRef rounded = LLVMBuildFPTrunc(builder, exact, single, "");
    LLVMValueRef back =
        build_bits(builder, LLVMBuildFPExt(builder, rounded, LLVMTypeOf(exact), ""));
    LLVMValueRef grew = build_compare(builder, back, LLVMIntUGT, build_bits(builder, exact));
    LLVMValueRef inexact = build_compare(builder, back, LLVMIntNE, build_bits(builder, exact));
    LLVMValueRef bits = build(builder, build_bits(builder, rounded), LLVMSub,
                              build_resize(builder, grew, 32, false));
    return build(builder, bits, LLVMOr, build_resize(builder, inexact, 32, false));
}

static LLVMValueRef round_to_bfloat(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type)
{
    LLVMValueRef bits = ir_float_width(LLVMTypeOf(value)) == 64
                            ? double_to_float_bits(builder, value)
                            : build_bits(builder, value);
    LLVMValueRef odd = build_by(builder, build_by(builder, bits, LLVMLShr, 16), LLVMAnd, 1);
    LLVMValueRef rounded = build(builder, build_by(builder, bits, LLVMAdd, 0x7FFF), LLVMAdd, odd);
    LLVMValueRef is_nan = LLVMBuildFCmp(builder, LLVMRealUNO, value, value, "");
    bits = build_select(builder, is_nan, build_by(builder, bits, LLVMOr, 0x400000), rounded);
    return LLVMBuildBitCast(
        builder, build_resize(builder, build_by(builder, bits, LLVMLShr, 16), 16, false), type, "");
}

LLVMValueRef legalize_bfloat(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMOpcode opcode = ir_opcode(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef operands[3] = {0};
    for (unsigned i = 0; i < legalize_operand_count(instruction); i++) {
        operands[i] = LLVMGetOperand(instruction, i);
        if (is_bfloat(LLVMTypeOf(operands[i])))
            operands[i] = bfloat_to_float(builder, operands[i]);
    }
    if (!is_bfloat(type))
        return legalize_rebuild(builder, instruction, operands, type);
    if (opcode == LLVMFPTrunc)
        return legalize_check_type(legalizer, LLVMTypeOf(operands[0]))
                   ? round_to_bfloat(builder, operands[0], type)
                   : NULL;
    LLVMTypeRef wider = LLVMIsACastInst(instruction) ? LLVMDoubleTypeInContext(legalizer->context)
                                                     : LLVMFloatTypeInContext(legalizer->context);
    return round_to_bfloat(builder, legalize_rebuild(builder, instruction, operands, wider), type);
}
