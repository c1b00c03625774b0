/* convert_TYPE[_sat][_ROUNDING]. Vulkan converts with one rounding only, and leaves a float that is
 * out of an integer's range undefined, so the rest is built here or done by the library. */
#include "call.h"

#include "legalize/expand.h"

/* Each of these rounds to a whole number in that way. */
static const char *const rounding_intrinsics[] = {
    [SpvFPRoundingModeRTE] = "llvm.rint",
    [SpvFPRoundingModeRTZ] = "llvm.trunc",
    [SpvFPRoundingModeRTP] = "llvm.ceil",
    [SpvFPRoundingModeRTN] = "llvm.floor",
};

static bool saturates(const Call *call)
{
    return strstr(call->signature->name, "_sat");
}

static bool result_is_unsigned(const Call *call)
{
    return g_str_has_prefix(call->signature->name, "convert_u");
}

LLVMValueRef convert_to_float_bits(Call *call, LLVMValueRef value, unsigned width)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    bool is_unsigned = call_is_unsigned(call);
    if (ir_int_width(type))
        value =
            LLVMBuildIntCast2(call->builder, value, ir_int_shaped_like(type, 64), !is_unsigned, "");
    char name[16];
    g_snprintf(name, sizeof name, "to_f%u", width);
    LLVMValueRef rounding = call_i32(call, MAX(call_rounding(call), SpvFPRoundingModeRTE));
    return overload_call(call, name, is_unsigned, ir_int_shaped_like(type, width),
                         IR_VALUES(value, rounding));
}

static LLVMValueRef to_float(Call *call, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned from = ir_float_width(type), to = ir_float_width(call->result);
    bool exact = from ? from <= to : ir_int_width(type) <= ir_fraction_width(call->result);
    if (!exact && call_rounding(call) > SpvFPRoundingModeRTE) {
        LLVMValueRef bits = convert_to_float_bits(call, value, to);
        return bits ? LLVMBuildBitCast(call->builder, bits, call->result, "") : NULL;
    }
    if (from)
        return LLVMBuildFPCast(call->builder, value, call->result, "");
    return LLVMBuildCast(call->builder, call_is_unsigned(call) ? LLVMUIToFP : LLVMSIToFP, value,
                         call->result, "");
}

/* The bits of an integer type that are not its sign. */
static unsigned value_bits(LLVMTypeRef type, bool is_unsigned)
{
    return ir_int_width(type) - !is_unsigned;
}

static LLVMValueRef largest(LLVMTypeRef type, unsigned bits)
{
    return ir_int(type, (int64_t)(UINT64_MAX >> (64 - bits)));
}

static LLVMValueRef most_negative(LLVMTypeRef type, unsigned bits, bool is_unsigned)
{
    return ir_int(type, is_unsigned ? 0 : (int64_t)(UINT64_MAX << bits));
}

static LLVMValueRef integer_to_integer(Call *call, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    bool from_unsigned = call_is_unsigned(call), to_unsigned = result_is_unsigned(call);
    unsigned bits = value_bits(call->result, to_unsigned);
    bool narrower = bits < value_bits(type, from_unsigned);
    if (saturates(call) && !from_unsigned && (to_unsigned || narrower))
        value = ir_build_intrinsic(call->builder, "llvm.smax",
                                   IR_VALUES(value, most_negative(type, bits, to_unsigned)));
    if (saturates(call) && narrower)
        value = ir_build_intrinsic(call->builder, from_unsigned ? "llvm.umin" : "llvm.smin",
                                   IR_VALUES(value, largest(type, bits)));
    return LLVMBuildIntCast2(call->builder, value, call->result, !from_unsigned, "");
}

static LLVMValueRef float_to_integer(Call *call, LLVMValueRef value)
{
    LLVMBuilderRef builder = call->builder;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (ir_float_width(type) == 16) {
        type = ir_shaped_like(type, LLVMFloatTypeInContext(call->lowering->context));
        value = LLVMBuildFPExt(builder, value, type, "");
    }
    if (call_rounding(call) >= 0)
        value =
            ir_build_intrinsic(builder, rounding_intrinsics[call_rounding(call)], IR_VALUES(value));
    bool is_unsigned = result_is_unsigned(call);
    if (saturates(call))
        return expand_saturate_to_integer(
            &(Expansion){builder, call->instruction, type, value, .is_signed = !is_unsigned});
    /* OpenCL gives some value when it is out of range, where LLVM gives poison. */
    return LLVMBuildFreeze(
        builder,
        LLVMBuildCast(builder, is_unsigned ? LLVMFPToUI : LLVMFPToSI, value, call->result, ""), "");
}

static LLVMValueRef build_conversion(Call *call)
{
    LLVMValueRef value = call->arguments[0];
    unsigned width = ir_int_width(call->result);
    if (ir_lanes(LLVMTypeOf(value)) != ir_lanes(call->result))
        return NULL;
    if (ir_float_width(call->result))
        return to_float(call, value);
    if (width < 8 || width > 64)
        return NULL;
    return ir_float_width(LLVMTypeOf(value)) ? float_to_integer(call, value)
                                             : integer_to_integer(call, value);
}

const Rule convert_rules[] = {
    {"convert_char*", "n", build_conversion},  {"convert_uchar*", "n", build_conversion},
    {"convert_short*", "n", build_conversion}, {"convert_ushort*", "n", build_conversion},
    {"convert_int*", "n", build_conversion},   {"convert_uint*", "n", build_conversion},
    {"convert_long*", "n", build_conversion},  {"convert_ulong*", "n", build_conversion},
    {"convert_float*", "n", build_conversion}, {"convert_double*", "n", build_conversion},
    {"convert_half*", "n", build_conversion},  {0},
};
