/* The built-in functions on numbers: OpenCL.std, conversions, comparisons, vload and vstore. */
#include "opencl.h"

#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

/* OpenCL C lets a scalar stand for a vector of it, and SPIR-V does not. */
static SpvId widened_operand(const Call *call, unsigned index)
{
    LLVMTypeRef result = call->result;
    LLVMTypeRef type = LLVMTypeOf(builtin_argument(call, index));
    SpvId id = builtin_operand(call, index);
    if (!ir_is_vector(result) || ir_is_vector(type) || ir_is_pointer(type))
        return id;
    g_auto(Words) lanes = {0};
    for (unsigned i = 0; i < ir_lanes(result); i++)
        words_push(&lanes, id);
    return lower_emit(call->lowering, SpvOpCompositeConstruct,
                      type_of_value(call->lowering, ir_shaped_like(result, type)), lanes.data,
                      lanes.length);
}

static SpvId extended(const Call *call)
{
    g_auto(Words) operands = {0};
    for (unsigned i = 0; i < call->count; i++)
        words_push(&operands, widened_operand(call, i));
    return lower_emit_extended(call->lowering, rule_op(call), call->type, operands.data,
                               operands.length);
}

static SpvId vector_load(const Call *call)
{
    unsigned lanes = ir_lanes(call->result);
    const uint32_t operands[] = {builtin_operand(call, 0), builtin_operand(call, 1), lanes};
    return lower_emit_extended(call->lowering, lanes > 1 ? call->rule->op : OpenCLstd_Vload_half,
                               call->type, operands, lanes > 1 ? 3 : 2);
}

/* In OpenCL.std, each vstore_half that takes a rounding mode is numbered right after the one that
 * takes none. */
static SpvId vector_store(const Call *call)
{
    int mode = call_rounding(call);
    uint32_t op = call->signature->parameters[0].lanes > 1 ? call->rule->op : OpenCLstd_Vstore_half;
    const uint32_t operands[] = {builtin_operand(call, 0), builtin_operand(call, 1),
                                 builtin_operand(call, 2), mode};
    return lower_emit_extended(call->lowering, op + (mode >= 0), call->type, operands,
                               mode >= 0 ? 4 : 3);
}

static SpvId convert(const Call *call)
{
    static const SpvOp ops[][4] = {
        [MANGLED_SIGNED] = {0, SpvOpSConvert, SpvOpSConvert, SpvOpConvertSToF},
        [MANGLED_UNSIGNED] = {0, SpvOpUConvert, SpvOpUConvert, SpvOpConvertUToF},
        [MANGLED_FLOAT] = {0, SpvOpConvertFToS, SpvOpConvertFToU, SpvOpFConvert},
    };
    const char *name = call->signature->name;
    MangledKind from = call->signature->parameters[0].kind;
    MangledKind to = ir_float_width(call->result)          ? MANGLED_FLOAT
                     : g_str_has_prefix(name, "convert_u") ? MANGLED_UNSIGNED
                                                           : MANGLED_SIGNED;
    bool saturates = strstr(name, "_sat");
    bool has_float = from == MANGLED_FLOAT || to == MANGLED_FLOAT;
    Value source = lower_value(call->lowering, builtin_argument(call, 0));
    if (saturates && !has_float && from != to)
        return builtin_emit(call,
                            from == MANGLED_SIGNED ? SpvOpSatConvertSToU : SpvOpSatConvertUToS,
                            &source.id, 1);
    if (source.type == call->type)
        return source.id;
    SpvId result = builtin_emit(call, ops[from][to], &source.id, 1);
    if (saturates)
        module_decorate(call->module, result, OPERANDS(SpvDecorationSaturatedConversion));
    if (has_float && call_rounding(call) >= 0)
        module_decorate(call->module, result,
                        OPERANDS(SpvDecorationFPRoundingMode, call_rounding(call)));
    return result;
}

static SpvId bools_like(const Call *call, unsigned index)
{
    return type_of_value(call->lowering,
                         ir_int_shaped_like(LLVMTypeOf(builtin_argument(call, index)), 1));
}

static SpvId relation(const Call *call)
{
    g_auto(Words) operands = {0};
    builtin_push_operands(call, 0, &operands);
    return builtin_truth(call, lower_emit(call->lowering, call->rule->op, bools_like(call, 0),
                                          operands.data, operands.length));
}

/* any and all, which look at sign bits. */
static SpvId test_signs(const Call *call)
{
    Value value = lower_value(call->lowering, builtin_argument(call, 0));
    SpvId result =
        lower_emit(call->lowering, SpvOpSLessThan, bools_like(call, 0),
                   OPERANDS(value.id, module_constant_bits(call->module, value.type, 0)));
    if (call->signature->parameters[0].lanes > 1)
        result =
            lower_emit(call->lowering, call->rule->op, module_type_bool(call->module), &result, 1);
    return builtin_truth(call, result);
}

/* The packed forms say in their names which operands are signed. */
static SpvId integer_dot(const Call *call)
{
    static const SpvOp ops[][3] = {{SpvOpUDot, SpvOpSUDot, SpvOpSDot},
                                   {SpvOpUDotAccSat, SpvOpSUDotAccSat, SpvOpSDotAccSat}};
    const char *packed = strstr(call->signature->name, "packed_");
    bool is_signed[2];
    for (size_t i = 0; i < 2; i++)
        is_signed[i] = packed ? packed[strlen("packed_") + i] == 's'
                              : call->signature->parameters[i].kind == MANGLED_SIGNED;
    kernel_extension(call->lowering, SpvCapabilityDotProduct);
    module_capability(call->module, packed ? SpvCapabilityDotProductInput4x8BitPacked
                                           : SpvCapabilityDotProductInput4x8Bit);
    g_auto(Words) operands = {0};
    words_push(&operands, builtin_operand(call, !is_signed[0]));
    words_push(&operands, builtin_operand(call, is_signed[0]));
    builtin_push_operands(call, 2, &operands);
    if (packed)
        words_push(&operands, SpvPackedVectorFormatPackedVectorFormat4x8Bit);
    return builtin_emit(call, ops[call->count > 2][is_signed[0] + is_signed[1]], operands.data,
                        operands.length);
}

static SpvId dot(const Call *call)
{
    if (call->signature->parameters[0].kind != MANGLED_FLOAT)
        return integer_dot(call);
    return builtin_emit(call, call->signature->parameters[0].lanes > 1 ? SpvOpDot : SpvOpFMul,
                        OPERANDS(builtin_operand(call, 0), builtin_operand(call, 1)));
}

const Rule opencl_math_builtins[] = {
    {"acos", .emit = extended, OpenCLstd_Acos},
    {"acosh", .emit = extended, OpenCLstd_Acosh},
    {"acospi", .emit = extended, OpenCLstd_Acospi},
    {"asin", .emit = extended, OpenCLstd_Asin},
    {"asinh", .emit = extended, OpenCLstd_Asinh},
    {"asinpi", .emit = extended, OpenCLstd_Asinpi},
    {"atan", .emit = extended, OpenCLstd_Atan},
    {"atan2", .emit = extended, OpenCLstd_Atan2},
    {"atanh", .emit = extended, OpenCLstd_Atanh},
    {"atanpi", .emit = extended, OpenCLstd_Atanpi},
    {"atan2pi", .emit = extended, OpenCLstd_Atan2pi},
    {"cbrt", .emit = extended, OpenCLstd_Cbrt},
    {"ceil", .emit = extended, OpenCLstd_Ceil},
    {"copysign", .emit = extended, OpenCLstd_Copysign},
    {"cos", .emit = extended, OpenCLstd_Cos},
    {"cosh", .emit = extended, OpenCLstd_Cosh},
    {"cospi", .emit = extended, OpenCLstd_Cospi},
    {"erfc", .emit = extended, OpenCLstd_Erfc},
    {"erf", .emit = extended, OpenCLstd_Erf},
    {"exp", .emit = extended, OpenCLstd_Exp},
    {"exp2", .emit = extended, OpenCLstd_Exp2},
    {"exp10", .emit = extended, OpenCLstd_Exp10},
    {"expm1", .emit = extended, OpenCLstd_Expm1},
    {"fabs", .emit = extended, OpenCLstd_Fabs},
    {"fdim", .emit = extended, OpenCLstd_Fdim},
    {"floor", .emit = extended, OpenCLstd_Floor},
    {"fma", .emit = extended, OpenCLstd_Fma},
    {"fmax", .emit = extended, OpenCLstd_Fmax},
    {"fmin", .emit = extended, OpenCLstd_Fmin},
    {"fmod", .emit = extended, OpenCLstd_Fmod},
    {"fract", .emit = extended, OpenCLstd_Fract},
    {"frexp", .emit = extended, OpenCLstd_Frexp},
    {"hypot", .emit = extended, OpenCLstd_Hypot},
    {"ilogb", .emit = extended, OpenCLstd_Ilogb},
    {"ldexp", .emit = extended, OpenCLstd_Ldexp},
    {"lgamma", .emit = extended, OpenCLstd_Lgamma},
    {"lgamma_r", .emit = extended, OpenCLstd_Lgamma_r},
    {"log", .emit = extended, OpenCLstd_Log},
    {"log2", .emit = extended, OpenCLstd_Log2},
    {"log10", .emit = extended, OpenCLstd_Log10},
    {"log1p", .emit = extended, OpenCLstd_Log1p},
    {"logb", .emit = extended, OpenCLstd_Logb},
    {"mad", .emit = extended, OpenCLstd_Mad},
    {"maxmag", .emit = extended, OpenCLstd_Maxmag},
    {"minmag", .emit = extended, OpenCLstd_Minmag},
    {"modf", .emit = extended, OpenCLstd_Modf},
    {"nan", .emit = extended, OpenCLstd_Nan},
    {"nextafter", .emit = extended, OpenCLstd_Nextafter},
    {"pow", .emit = extended, OpenCLstd_Pow},
    {"pown", .emit = extended, OpenCLstd_Pown},
    {"powr", .emit = extended, OpenCLstd_Powr},
    {"remainder", .emit = extended, OpenCLstd_Remainder},
    {"remquo", .emit = extended, OpenCLstd_Remquo},
    {"rint", .emit = extended, OpenCLstd_Rint},
    {"rootn", .emit = extended, OpenCLstd_Rootn},
    {"round", .emit = extended, OpenCLstd_Round},
    {"rsqrt", .emit = extended, OpenCLstd_Rsqrt},
    {"sin", .emit = extended, OpenCLstd_Sin},
    {"sincos", .emit = extended, OpenCLstd_Sincos},
    {"sinh", .emit = extended, OpenCLstd_Sinh},
    {"sinpi", .emit = extended, OpenCLstd_Sinpi},
    {"sqrt", .emit = extended, OpenCLstd_Sqrt},
    {"tan", .emit = extended, OpenCLstd_Tan},
    {"tanh", .emit = extended, OpenCLstd_Tanh},
    {"tanpi", .emit = extended, OpenCLstd_Tanpi},
    {"tgamma", .emit = extended, OpenCLstd_Tgamma},
    {"trunc", .emit = extended, OpenCLstd_Trunc},
    {"half_cos", .emit = extended, OpenCLstd_Half_cos},
    {"half_divide", .emit = extended, OpenCLstd_Half_divide},
    {"half_exp", .emit = extended, OpenCLstd_Half_exp},
    {"half_exp2", .emit = extended, OpenCLstd_Half_exp2},
    {"half_exp10", .emit = extended, OpenCLstd_Half_exp10},
    {"half_log", .emit = extended, OpenCLstd_Half_log},
    {"half_log2", .emit = extended, OpenCLstd_Half_log2},
    {"half_log10", .emit = extended, OpenCLstd_Half_log10},
    {"half_powr", .emit = extended, OpenCLstd_Half_powr},
    {"half_recip", .emit = extended, OpenCLstd_Half_recip},
    {"half_rsqrt", .emit = extended, OpenCLstd_Half_rsqrt},
    {"half_sin", .emit = extended, OpenCLstd_Half_sin},
    {"half_sqrt", .emit = extended, OpenCLstd_Half_sqrt},
    {"half_tan", .emit = extended, OpenCLstd_Half_tan},
    {"native_cos", .emit = extended, OpenCLstd_Native_cos},
    {"native_divide", .emit = extended, OpenCLstd_Native_divide},
    {"native_exp", .emit = extended, OpenCLstd_Native_exp},
    {"native_exp2", .emit = extended, OpenCLstd_Native_exp2},
    {"native_exp10", .emit = extended, OpenCLstd_Native_exp10},
    {"native_log", .emit = extended, OpenCLstd_Native_log},
    {"native_log2", .emit = extended, OpenCLstd_Native_log2},
    {"native_log10", .emit = extended, OpenCLstd_Native_log10},
    {"native_powr", .emit = extended, OpenCLstd_Native_powr},
    {"native_recip", .emit = extended, OpenCLstd_Native_recip},
    {"native_rsqrt", .emit = extended, OpenCLstd_Native_rsqrt},
    {"native_sin", .emit = extended, OpenCLstd_Native_sin},
    {"native_sqrt", .emit = extended, OpenCLstd_Native_sqrt},
    {"native_tan", .emit = extended, OpenCLstd_Native_tan},
    {"clz", .emit = extended, OpenCLstd_Clz},
    {"ctz", .emit = extended, OpenCLstd_Ctz},
    {"rotate", .emit = extended, OpenCLstd_Rotate},
    {"popcount", .emit = extended, OpenCLstd_Popcount},
    {"degrees", .emit = extended, OpenCLstd_Degrees},
    {"mix", .emit = extended, OpenCLstd_Mix},
    {"radians", .emit = extended, OpenCLstd_Radians},
    {"step", .emit = extended, OpenCLstd_Step},
    {"smoothstep", .emit = extended, OpenCLstd_Smoothstep},
    {"sign", .emit = extended, OpenCLstd_Sign},
    {"cross", .emit = extended, OpenCLstd_Cross},
    {"distance", .emit = extended, OpenCLstd_Distance},
    {"length", .emit = extended, OpenCLstd_Length},
    {"normalize", .emit = extended, OpenCLstd_Normalize},
    {"fast_distance", .emit = extended, OpenCLstd_Fast_distance},
    {"fast_length", .emit = extended, OpenCLstd_Fast_length},
    {"fast_normalize", .emit = extended, OpenCLstd_Fast_normalize},
    {"bitselect", .emit = extended, OpenCLstd_Bitselect},
    {"select", .emit = extended, OpenCLstd_Select},
    {"shuffle", .emit = extended, OpenCLstd_Shuffle},
    {"shuffle2", .emit = extended, OpenCLstd_Shuffle2},
    {"prefetch", .emit = extended, OpenCLstd_Prefetch},
    {"printf", .emit = extended, OpenCLstd_Printf},
    {"abs", .emit = extended, OpenCLstd_SAbs, OpenCLstd_UAbs},
    {"abs_diff", .emit = extended, OpenCLstd_SAbs_diff, OpenCLstd_UAbs_diff},
    {"add_sat", .emit = extended, OpenCLstd_SAdd_sat, OpenCLstd_UAdd_sat},
    {"hadd", .emit = extended, OpenCLstd_SHadd, OpenCLstd_UHadd},
    {"rhadd", .emit = extended, OpenCLstd_SRhadd, OpenCLstd_URhadd},
    {"mad_hi", .emit = extended, OpenCLstd_SMad_hi, OpenCLstd_UMad_hi},
    {"mad_sat", .emit = extended, OpenCLstd_SMad_sat, OpenCLstd_UMad_sat},
    {"mul_hi", .emit = extended, OpenCLstd_SMul_hi, OpenCLstd_UMul_hi},
    {"sub_sat", .emit = extended, OpenCLstd_SSub_sat, OpenCLstd_USub_sat},
    {"mad24", .emit = extended, OpenCLstd_SMad24, OpenCLstd_UMad24},
    {"mul24", .emit = extended, OpenCLstd_SMul24, OpenCLstd_UMul24},
    {"upsample", .emit = extended, OpenCLstd_S_Upsample, OpenCLstd_U_Upsample},
    {"clamp", .emit = extended, OpenCLstd_SClamp, OpenCLstd_UClamp, OpenCLstd_FClamp},
    {"max", .emit = extended, OpenCLstd_SMax, OpenCLstd_UMax, OpenCLstd_FMax_common},
    {"min", .emit = extended, OpenCLstd_SMin, OpenCLstd_UMin, OpenCLstd_FMin_common},
    {"vloada_half*", .emit = vector_load, OpenCLstd_Vloada_halfn},
    {"vload_half*", .emit = vector_load, OpenCLstd_Vload_halfn},
    {"vload*", .emit = vector_load, OpenCLstd_Vloadn},
    {"vstorea_half*", .emit = vector_store, OpenCLstd_Vstorea_halfn},
    {"vstore_half*", .emit = vector_store, OpenCLstd_Vstore_halfn},
    {"vstore*", .emit = vector_store, OpenCLstd_Vstoren},
    {"convert_*", .emit = convert},
    {"dot", .emit = dot},
    {"dot_acc_sat*", .emit = integer_dot},
    {"dot_4x8packed_*", .emit = integer_dot},
    {"bit_reverse", .emit = builtin_direct, SpvOpBitReverse,
     .capability = SpvCapabilityBitInstructions},
    {"bitfield_insert", .emit = builtin_direct, SpvOpBitFieldInsert,
     .capability = SpvCapabilityBitInstructions},
    {"bitfield_extract_signed", .emit = builtin_direct, SpvOpBitFieldSExtract,
     .capability = SpvCapabilityBitInstructions},
    {"bitfield_extract_unsigned", .emit = builtin_direct, SpvOpBitFieldUExtract,
     .capability = SpvCapabilityBitInstructions},
    {"any", .emit = test_signs, SpvOpAny},
    {"all", .emit = test_signs, SpvOpAll},
    {"isequal", .emit = relation, SpvOpFOrdEqual},
    {"isnotequal", .emit = relation, SpvOpFUnordNotEqual},
    {"isgreater", .emit = relation, SpvOpFOrdGreaterThan},
    {"isgreaterequal", .emit = relation, SpvOpFOrdGreaterThanEqual},
    {"isless", .emit = relation, SpvOpFOrdLessThan},
    {"islessequal", .emit = relation, SpvOpFOrdLessThanEqual},
    {"islessgreater", .emit = relation, SpvOpFOrdNotEqual},
    {"isordered", .emit = relation, SpvOpOrdered},
    {"isunordered", .emit = relation, SpvOpUnordered},
    {"isfinite", .emit = relation, SpvOpIsFinite},
    {"isinf", .emit = relation, SpvOpIsInf},
    {"isnan", .emit = relation, SpvOpIsNan},
    {"isnormal", .emit = relation, SpvOpIsNormal},
    {"signbit", .emit = relation, SpvOpSignBitSet},
    {NULL},
};
