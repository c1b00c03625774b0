/* The built-in functions on numbers: OpenCL.std, conversions, comparisons, vload and vstore. */
#include "opencl.h"

#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

/* OpenCL C lets a scalar stand for a vector of it, and SPIR-V does not. */
static SpvId widened_operand(const BuiltinCall *call, unsigned index)
{
    LLVMTypeRef result = LLVMTypeOf(call->instruction);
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

static SpvId extended(const BuiltinCall *call)
{
    g_auto(Words) operands = {0};
    for (unsigned i = 0; i < call->count; i++)
        words_push(&operands, widened_operand(call, i));
    return lower_emit_extended(call->lowering, builtin_op(call), call->type, operands.data,
                               operands.length);
}

/* The FPRoundingMode that ends the name, or -1. */
static int rounding_mode(const BuiltinCall *call)
{
    static const char *const suffixes[] = {[SpvFPRoundingModeRTE] = "_rte",
                                           [SpvFPRoundingModeRTZ] = "_rtz",
                                           [SpvFPRoundingModeRTP] = "_rtp",
                                           [SpvFPRoundingModeRTN] = "_rtn"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (g_str_has_suffix(call->signature->name, suffixes[i]))
            return i;
    }
    return -1;
}

static SpvId vector_load(const BuiltinCall *call)
{
    unsigned lanes = ir_lanes(LLVMTypeOf(call->instruction));
    const uint32_t operands[] = {builtin_operand(call, 0), builtin_operand(call, 1), lanes};
    return lower_emit_extended(call->lowering, lanes > 1 ? call->builtin->op : OpenCLstd_Vload_half,
                               call->type, operands, lanes > 1 ? 3 : 2);
}

/* Each form that rounds has the number after the one that does not. */
static SpvId vector_store(const BuiltinCall *call)
{
    int mode = rounding_mode(call);
    uint32_t op =
        call->signature->parameters[0].lanes > 1 ? call->builtin->op : OpenCLstd_Vstore_half;
    const uint32_t operands[] = {builtin_operand(call, 0), builtin_operand(call, 1),
                                 builtin_operand(call, 2), mode};
    return lower_emit_extended(call->lowering, op + (mode >= 0), call->type, operands,
                               mode >= 0 ? 4 : 3);
}

static SpvId convert(const BuiltinCall *call)
{
    static const SpvOp ops[][4] = {
        [MANGLED_SIGNED] = {0, SpvOpSConvert, SpvOpSConvert, SpvOpConvertSToF},
        [MANGLED_UNSIGNED] = {0, SpvOpUConvert, SpvOpUConvert, SpvOpConvertUToF},
        [MANGLED_FLOAT] = {0, SpvOpConvertFToS, SpvOpConvertFToU, SpvOpFConvert},
    };
    const char *name = call->signature->name;
    MangledKind from = call->signature->parameters[0].kind;
    MangledKind to = ir_float_width(LLVMTypeOf(call->instruction)) ? MANGLED_FLOAT
                     : g_str_has_prefix(name, "convert_u")         ? MANGLED_UNSIGNED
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
    if (has_float && rounding_mode(call) >= 0)
        module_decorate(call->module, result,
                        OPERANDS(SpvDecorationFPRoundingMode, rounding_mode(call)));
    return result;
}

static SpvId bools_like(const BuiltinCall *call, unsigned index)
{
    return type_of_value(call->lowering,
                         ir_int_shaped_like(LLVMTypeOf(builtin_argument(call, index)), 1));
}

static SpvId relation(const BuiltinCall *call)
{
    g_auto(Words) operands = {0};
    builtin_push_operands(call, 0, &operands);
    return builtin_truth(call, lower_emit(call->lowering, call->builtin->op, bools_like(call, 0),
                                          operands.data, operands.length));
}

/* any and all, which look at sign bits. */
static SpvId test_signs(const BuiltinCall *call)
{
    Value value = lower_value(call->lowering, builtin_argument(call, 0));
    SpvId result =
        lower_emit(call->lowering, SpvOpSLessThan, bools_like(call, 0),
                   OPERANDS(value.id, module_constant_bits(call->module, value.type, 0)));
    if (call->signature->parameters[0].lanes > 1)
        result = lower_emit(call->lowering, call->builtin->op, module_type_bool(call->module),
                            &result, 1);
    return builtin_truth(call, result);
}

/* The packed forms say in their names which operands are signed. */
static SpvId integer_dot(const BuiltinCall *call)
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

static SpvId dot(const BuiltinCall *call)
{
    if (call->signature->parameters[0].kind != MANGLED_FLOAT)
        return integer_dot(call);
    return builtin_emit(call, call->signature->parameters[0].lanes > 1 ? SpvOpDot : SpvOpFMul,
                        OPERANDS(builtin_operand(call, 0), builtin_operand(call, 1)));
}

const Builtin opencl_math_builtins[] = {
    {"acos", extended, OpenCLstd_Acos},
    {"acosh", extended, OpenCLstd_Acosh},
    {"acospi", extended, OpenCLstd_Acospi},
    {"asin", extended, OpenCLstd_Asin},
    {"asinh", extended, OpenCLstd_Asinh},
    {"asinpi", extended, OpenCLstd_Asinpi},
    {"atan", extended, OpenCLstd_Atan},
    {"atan2", extended, OpenCLstd_Atan2},
    {"atanh", extended, OpenCLstd_Atanh},
    {"atanpi", extended, OpenCLstd_Atanpi},
    {"atan2pi", extended, OpenCLstd_Atan2pi},
    {"cbrt", extended, OpenCLstd_Cbrt},
    {"ceil", extended, OpenCLstd_Ceil},
    {"copysign", extended, OpenCLstd_Copysign},
    {"cos", extended, OpenCLstd_Cos},
    {"cosh", extended, OpenCLstd_Cosh},
    {"cospi", extended, OpenCLstd_Cospi},
    {"erfc", extended, OpenCLstd_Erfc},
    {"erf", extended, OpenCLstd_Erf},
    {"exp", extended, OpenCLstd_Exp},
    {"exp2", extended, OpenCLstd_Exp2},
    {"exp10", extended, OpenCLstd_Exp10},
    {"expm1", extended, OpenCLstd_Expm1},
    {"fabs", extended, OpenCLstd_Fabs},
    {"fdim", extended, OpenCLstd_Fdim},
    {"floor", extended, OpenCLstd_Floor},
    {"fma", extended, OpenCLstd_Fma},
    {"fmax", extended, OpenCLstd_Fmax},
    {"fmin", extended, OpenCLstd_Fmin},
    {"fmod", extended, OpenCLstd_Fmod},
    {"fract", extended, OpenCLstd_Fract},
    {"frexp", extended, OpenCLstd_Frexp},
    {"hypot", extended, OpenCLstd_Hypot},
    {"ilogb", extended, OpenCLstd_Ilogb},
    {"ldexp", extended, OpenCLstd_Ldexp},
    {"lgamma", extended, OpenCLstd_Lgamma},
    {"lgamma_r", extended, OpenCLstd_Lgamma_r},
    {"log", extended, OpenCLstd_Log},
    {"log2", extended, OpenCLstd_Log2},
    {"log10", extended, OpenCLstd_Log10},
    {"log1p", extended, OpenCLstd_Log1p},
    {"logb", extended, OpenCLstd_Logb},
    {"mad", extended, OpenCLstd_Mad},
    {"maxmag", extended, OpenCLstd_Maxmag},
    {"minmag", extended, OpenCLstd_Minmag},
    {"modf", extended, OpenCLstd_Modf},
    {"nan", extended, OpenCLstd_Nan},
    {"nextafter", extended, OpenCLstd_Nextafter},
    {"pow", extended, OpenCLstd_Pow},
    {"pown", extended, OpenCLstd_Pown},
    {"powr", extended, OpenCLstd_Powr},
    {"remainder", extended, OpenCLstd_Remainder},
    {"remquo", extended, OpenCLstd_Remquo},
    {"rint", extended, OpenCLstd_Rint},
    {"rootn", extended, OpenCLstd_Rootn},
    {"round", extended, OpenCLstd_Round},
    {"rsqrt", extended, OpenCLstd_Rsqrt},
    {"sin", extended, OpenCLstd_Sin},
    {"sincos", extended, OpenCLstd_Sincos},
    {"sinh", extended, OpenCLstd_Sinh},
    {"sinpi", extended, OpenCLstd_Sinpi},
    {"sqrt", extended, OpenCLstd_Sqrt},
    {"tan", extended, OpenCLstd_Tan},
    {"tanh", extended, OpenCLstd_Tanh},
    {"tanpi", extended, OpenCLstd_Tanpi},
    {"tgamma", extended, OpenCLstd_Tgamma},
    {"trunc", extended, OpenCLstd_Trunc},
    {"half_cos", extended, OpenCLstd_Half_cos},
    {"half_divide", extended, OpenCLstd_Half_divide},
    {"half_exp", extended, OpenCLstd_Half_exp},
    {"half_exp2", extended, OpenCLstd_Half_exp2},
    {"half_exp10", extended, OpenCLstd_Half_exp10},
    {"half_log", extended, OpenCLstd_Half_log},
    {"half_log2", extended, OpenCLstd_Half_log2},
    {"half_log10", extended, OpenCLstd_Half_log10},
    {"half_powr", extended, OpenCLstd_Half_powr},
    {"half_recip", extended, OpenCLstd_Half_recip},
    {"half_rsqrt", extended, OpenCLstd_Half_rsqrt},
    {"half_sin", extended, OpenCLstd_Half_sin},
    {"half_sqrt", extended, OpenCLstd_Half_sqrt},
    {"half_tan", extended, OpenCLstd_Half_tan},
    {"native_cos", extended, OpenCLstd_Native_cos},
    {"native_divide", extended, OpenCLstd_Native_divide},
    {"native_exp", extended, OpenCLstd_Native_exp},
    {"native_exp2", extended, OpenCLstd_Native_exp2},
    {"native_exp10", extended, OpenCLstd_Native_exp10},
    {"native_log", extended, OpenCLstd_Native_log},
    {"native_log2", extended, OpenCLstd_Native_log2},
    {"native_log10", extended, OpenCLstd_Native_log10},
    {"native_powr", extended, OpenCLstd_Native_powr},
    {"native_recip", extended, OpenCLstd_Native_recip},
    {"native_rsqrt", extended, OpenCLstd_Native_rsqrt},
    {"native_sin", extended, OpenCLstd_Native_sin},
    {"native_sqrt", extended, OpenCLstd_Native_sqrt},
    {"native_tan", extended, OpenCLstd_Native_tan},
    {"clz", extended, OpenCLstd_Clz},
    {"ctz", extended, OpenCLstd_Ctz},
    {"rotate", extended, OpenCLstd_Rotate},
    {"popcount", extended, OpenCLstd_Popcount},
    {"degrees", extended, OpenCLstd_Degrees},
    {"mix", extended, OpenCLstd_Mix},
    {"radians", extended, OpenCLstd_Radians},
    {"step", extended, OpenCLstd_Step},
    {"smoothstep", extended, OpenCLstd_Smoothstep},
    {"sign", extended, OpenCLstd_Sign},
    {"cross", extended, OpenCLstd_Cross},
    {"distance", extended, OpenCLstd_Distance},
    {"length", extended, OpenCLstd_Length},
    {"normalize", extended, OpenCLstd_Normalize},
    {"fast_distance", extended, OpenCLstd_Fast_distance},
    {"fast_length", extended, OpenCLstd_Fast_length},
    {"fast_normalize", extended, OpenCLstd_Fast_normalize},
    {"bitselect", extended, OpenCLstd_Bitselect},
    {"select", extended, OpenCLstd_Select},
    {"shuffle", extended, OpenCLstd_Shuffle},
    {"shuffle2", extended, OpenCLstd_Shuffle2},
    {"prefetch", extended, OpenCLstd_Prefetch},
    {"printf", extended, OpenCLstd_Printf},
    {"abs", extended, OpenCLstd_SAbs, OpenCLstd_UAbs},
    {"abs_diff", extended, OpenCLstd_SAbs_diff, OpenCLstd_UAbs_diff},
    {"add_sat", extended, OpenCLstd_SAdd_sat, OpenCLstd_UAdd_sat},
    {"hadd", extended, OpenCLstd_SHadd, OpenCLstd_UHadd},
    {"rhadd", extended, OpenCLstd_SRhadd, OpenCLstd_URhadd},
    {"mad_hi", extended, OpenCLstd_SMad_hi, OpenCLstd_UMad_hi},
    {"mad_sat", extended, OpenCLstd_SMad_sat, OpenCLstd_UMad_sat},
    {"mul_hi", extended, OpenCLstd_SMul_hi, OpenCLstd_UMul_hi},
    {"sub_sat", extended, OpenCLstd_SSub_sat, OpenCLstd_USub_sat},
    {"mad24", extended, OpenCLstd_SMad24, OpenCLstd_UMad24},
    {"mul24", extended, OpenCLstd_SMul24, OpenCLstd_UMul24},
    {"upsample", extended, OpenCLstd_S_Upsample, OpenCLstd_U_Upsample},
    {"clamp", extended, OpenCLstd_SClamp, OpenCLstd_UClamp, OpenCLstd_FClamp},
    {"max", extended, OpenCLstd_SMax, OpenCLstd_UMax, OpenCLstd_FMax_common},
    {"min", extended, OpenCLstd_SMin, OpenCLstd_UMin, OpenCLstd_FMin_common},
    {"vloada_half*", vector_load, OpenCLstd_Vloada_halfn},
    {"vload_half*", vector_load, OpenCLstd_Vload_halfn},
    {"vload*", vector_load, OpenCLstd_Vloadn},
    {"vstorea_half*", vector_store, OpenCLstd_Vstorea_halfn},
    {"vstore_half*", vector_store, OpenCLstd_Vstore_halfn},
    {"vstore*", vector_store, OpenCLstd_Vstoren},
    {"convert_*", convert},
    {"dot", dot},
    {"dot_acc_sat*", integer_dot},
    {"dot_4x8packed_*", integer_dot},
    {"bit_reverse", builtin_direct, SpvOpBitReverse, .capability = SpvCapabilityBitInstructions},
    {"bitfield_insert", builtin_direct, SpvOpBitFieldInsert,
     .capability = SpvCapabilityBitInstructions},
    {"bitfield_extract_signed", builtin_direct, SpvOpBitFieldSExtract,
     .capability = SpvCapabilityBitInstructions},
    {"bitfield_extract_unsigned", builtin_direct, SpvOpBitFieldUExtract,
     .capability = SpvCapabilityBitInstructions},
    {"any", test_signs, SpvOpAny},
    {"all", test_signs, SpvOpAll},
    {"isequal", relation, SpvOpFOrdEqual},
    {"isnotequal", relation, SpvOpFUnordNotEqual},
    {"isgreater", relation, SpvOpFOrdGreaterThan},
    {"isgreaterequal", relation, SpvOpFOrdGreaterThanEqual},
    {"isless", relation, SpvOpFOrdLessThan},
    {"islessequal", relation, SpvOpFOrdLessThanEqual},
    {"islessgreater", relation, SpvOpFOrdNotEqual},
    {"isordered", relation, SpvOpOrdered},
    {"isunordered", relation, SpvOpUnordered},
    {"isfinite", relation, SpvOpIsFinite},
    {"isinf", relation, SpvOpIsInf},
    {"isnan", relation, SpvOpIsNan},
    {"isnormal", relation, SpvOpIsNormal},
    {"signbit", relation, SpvOpSignBitSet},
    {NULL},
};
