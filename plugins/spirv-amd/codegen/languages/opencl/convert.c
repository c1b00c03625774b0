/* convert_TYPE[_sat][_ROUNDING]. Vulkan converts with one rounding only, and leaves a float that is
 * out of an integer's range undefined, so the rest is built here or done by the library. */
#include "call.h"

#include <math.h>

static const struct {
    const char *suffix;
    const char *intrinsic; /* Rounds to a whole number that way. */
} rounding_suffixes[] = {
    {"_rte", "llvm.rint"},
    {"_rtz", "llvm.trunc"},
    {"_rtp", "llvm.ceil"},
    {"_rtn", "llvm.floor"},
};

enum { NO_SUFFIX = -1, TO_NEAREST };

static int rounding_of(const Call *call)
{
    for (int row = 0; row < (int)G_N_ELEMENTS(rounding_suffixes); row++)
        if (g_str_has_suffix(call->signature.name, rounding_suffixes[row].suffix))
            return row;
    return NO_SUFFIX;
}

static bool saturates(const Call *call)
{
    return strstr(call->signature.name, "_sat");
}

static bool result_is_unsigned(const Call *call)
{
    return g_str_has_prefix(call->signature.name, "convert_u");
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
    LLVMValueRef rounding = ir_i32(call->program, MAX(rounding_of(call), TO_NEAREST));
    return overload_call(call, name, is_unsigned, ir_int_shaped_like(type, width),
                         IR_VALUES(value, rounding));
}

static LLVMValueRef to_float(Call *call, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned from = ir_float_width(type), to = ir_float_width(call->result);
    bool exact = from ? from <= to : ir_int_width(type) <= ir_fraction_width(call->result);
    if (!exact && rounding_of(call) > TO_NEAREST) {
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
        type = ir_shaped_like(type, LLVMFloatTypeInContext(call->program->context));
        value = LLVMBuildFPExt(builder, value, type, "");
    }
    if (rounding_of(call) != NO_SUFFIX)
        value = ir_build_intrinsic(builder, rounding_suffixes[rounding_of(call)].intrinsic,
                                   IR_VALUES(value));
    bool is_unsigned = result_is_unsigned(call);
    LLVMValueRef integer =
        LLVMBuildCast(builder, is_unsigned ? LLVMFPToUI : LLVMFPToSI, value, call->result, "");
    /* OpenCL gives some value when it is out of range, where LLVM gives poison. */
    if (!saturates(call))
        return LLVMBuildFreeze(builder, integer, "");

    unsigned bits = value_bits(call->result, is_unsigned);
    double limit = ldexp(1, bits);
    const struct {
        LLVMRealPredicate predicate;
        double bound;
        LLVMValueRef result;
    } cases[] = {
        {LLVMRealOLE, is_unsigned ? 0 : -limit, most_negative(call->result, bits, is_unsigned)},
        {LLVMRealOGE, limit, largest(call->result, bits)},
        {LLVMRealUNO, 0, LLVMConstNull(call->result)},
    };
    for (size_t row = 0; row < G_N_ELEMENTS(cases); row++) {
        LLVMValueRef outside = LLVMBuildFCmp(builder, cases[row].predicate, value,
                                             ir_float(type, cases[row].bound), "");
        integer = LLVMBuildSelect(builder, outside, cases[row].result, integer, "");
    }
    return integer;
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

#define CONVERSIONS(type) RULE("convert_" type "*", "n", build_conversion, 0)

const Rule convert_rules[] = {
    CONVERSIONS("char"),  CONVERSIONS("uchar"),  CONVERSIONS("short"), CONVERSIONS("ushort"),
    CONVERSIONS("int"),   CONVERSIONS("uint"),   CONVERSIONS("long"),  CONVERSIONS("ulong"),
    CONVERSIONS("float"), CONVERSIONS("double"), CONVERSIONS("half"),  {0},
};
