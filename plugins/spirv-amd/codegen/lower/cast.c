/* Conversions between numbers, and between numbers and pointers. A truncation to an odd width, such
 * as i7, also clears the spare bits of the container type (see types.h). */
#include "lower_private.h"

static const SpvOp conversions[] = {
    [LLVMTrunc] = SpvOpUConvert,     [LLVMZExt] = SpvOpUConvert,
    [LLVMSExt] = SpvOpSConvert,      [LLVMFPToUI] = SpvOpConvertFToU,
    [LLVMFPToSI] = SpvOpConvertFToS, [LLVMUIToFP] = SpvOpConvertUToF,
    [LLVMSIToFP] = SpvOpConvertSToF, [LLVMFPTrunc] = SpvOpFConvert,
    [LLVMFPExt] = SpvOpFConvert,     [LLVMPtrToInt] = SpvOpUConvert,
    [LLVMPtrToAddr] = SpvOpUConvert, [LLVMIntToPtr] = SpvOpUConvert,
    [LLVMBitCast] = SpvOpBitcast,
};

Value lower_as_integer(Lowering *lowering, LLVMValueRef value)
{
    Value lowered = lower_value(lowering, value);
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!ir_is_pointer(type) || module_type_op(lowering->module, lowered.type) != SpvOpTypePointer)
        return lowered;
    SpvId address =
        module_type_int(lowering->module, LLVMSizeOfTypeInBits(lowering->data_layout, type));
    return (Value){lower_emit(lowering, SpvOpConvertPtrToU, address, &lowered.id, 1), address};
}

static SpvId convert(Lowering *lowering, SpvOp op, Value source, SpvId type)
{
    return source.type == type ? source.id : lower_emit(lowering, op, type, &source.id, 1);
}

static SpvId keep_low_bits(Lowering *lowering, Value value, unsigned width)
{
    SpvId mask = module_constant_bits(lowering->module, value.type, (UINT64_C(1) << width) - 1);
    return lower_emit(lowering, SpvOpBitwiseAnd, value.type, OPERANDS(value.id, mask));
}

static SpvId emit_truncation(Lowering *lowering, Value source, SpvId type, unsigned width)
{
    Module *module = lowering->module;
    if (width == 1)
        return lower_emit(lowering, SpvOpINotEqual, type,
                          OPERANDS(keep_low_bits(lowering, source, 1),
                                   module_constant_bits(module, source.type, 0)));
    Value result = {convert(lowering, SpvOpUConvert, source, type), type};
    if (type_container_width(width) == width)
        return result.id;
    if (width < 64)
        return keep_low_bits(lowering, result, width);
    Value top = {.type = module_type_int(module, 64)};
    top.id = lower_emit(lowering, SpvOpCompositeExtract, top.type, OPERANDS(result.id, width / 64));
    return lower_emit(lowering, SpvOpCompositeInsert, type,
                      OPERANDS(keep_low_bits(lowering, top, width % 64), result.id, width / 64));
}

static SpvId convert_bool(Lowering *lowering, LLVMValueRef cast, SpvId condition)
{
    LLVMTypeRef type = LLVMTypeOf(cast);
    LLVMOpcode opcode = ir_opcode(cast);
    int one = opcode == LLVMSExt || opcode == LLVMSIToFP ? -1 : 1;
    LLVMValueRef when_set = ir_int_width(type) ? ir_int(type, one) : ir_float(type, one);
    return lower_emit(
        lowering, SpvOpSelect, type_of_value(lowering, type),
        OPERANDS(condition, lower_id(lowering, when_set), lower_id(lowering, LLVMConstNull(type))));
}

void lower_cast(Lowering *lowering, LLVMValueRef cast)
{
    LLVMOpcode opcode = ir_opcode(cast);
    LLVMValueRef operand = LLVMGetOperand(cast, 0);
    if (opcode == LLVMBitCast && ir_is_pointer(LLVMTypeOf(cast))) {
        lower_bind(lowering, cast, lower_value(lowering, operand));
        return;
    }
    Value source = lower_as_integer(lowering, operand);
    Value result = {.type = lower_type_of(lowering, cast)};
    if (opcode == LLVMTrunc)
        result.id = emit_truncation(lowering, source, result.type, ir_int_width(LLVMTypeOf(cast)));
    else if (opcode != LLVMBitCast && ir_int_width(LLVMTypeOf(operand)) == 1)
        result.id = convert_bool(lowering, cast, source.id);
    else if (opcode == LLVMIntToPtr &&
             module_type_op(lowering->module, result.type) == SpvOpTypePointer)
        result.id = convert(lowering, SpvOpConvertUToPtr, source, result.type);
    else
        result.id = convert(lowering, conversions[opcode], source, result.type);
    lower_bind(lowering, cast, result);
}
