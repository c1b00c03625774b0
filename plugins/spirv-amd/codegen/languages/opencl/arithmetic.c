/* The built-in functions on values that take an instruction or a few: those that LLVM has an
 * intrinsic for, the native_* ones, comparisons, selections and shuffles. */
#include "call.h"

#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

/* The argument as long as the result, as min(float4, float) needs. */
static LLVMValueRef spread(Call *call, unsigned index)
{
    LLVMValueRef value = call->arguments[index];
    if (ir_is_vector(LLVMTypeOf(value)))
        return value;
    LLVMValueRef lanes = LLVMGetPoison(ir_shaped_like(call->result, LLVMTypeOf(value)));
    for (unsigned lane = 0; lane < ir_lanes(call->result); lane++)
        lanes = lane_set(call, lanes, ir_i32(call->program, lane), value);
    return lanes;
}

enum { PLAIN, WITH_FALSE_FLAG, FIRST_TWICE };

/* The rule names the intrinsic for floats or signed integers, and then for unsigned ones. */
static LLVMValueRef build_intrinsic(Call *call)
{
    const Rule *rule = call->rule;
    LLVMValueRef arguments[3];
    unsigned count = 0;
    if (rule->code == FIRST_TWICE)
        arguments[count++] = call->arguments[0];
    for (unsigned index = 0; index < call->count; index++)
        arguments[count++] = spread(call, index);
    if (rule->code == WITH_FALSE_FLAG)
        arguments[count++] = LLVMConstNull(LLVMInt1TypeInContext(call->program->context));
    const char *name = rule->names[call_is_unsigned(call) && rule->names[1]];
    LLVMValueRef value = ir_build_intrinsic(call->builder, name, arguments, count);
    if (LLVMCanValueUseFastMathFlags(call->instruction))
        LLVMSetFastMathFlags(value, LLVMGetFastMathFlags(call->instruction));
    return value;
}

static LLVMValueRef build_abs(Call *call)
{
    return call_is_unsigned(call) ? call->arguments[0] : build_intrinsic(call);
}

static LLVMValueRef build_binary(Call *call)
{
    return LLVMBuildBinOp(call->builder, call->rule->code, call->arguments[0], call->arguments[1],
                          "");
}

/* Lets the operation be the device's own instruction. */
static LLVMValueRef approximately(LLVMValueRef operation)
{
    if (LLVMIsAInstruction(operation))
        LLVMSetFastMathFlags(operation, LLVMGetFastMathFlags(operation) | LLVMFastMathApproxFunc);
    return operation;
}

/* With one argument, the reciprocal. */
static LLVMValueRef build_native_quotient(Call *call)
{
    LLVMValueRef dividend = call->count == 2 ? call->arguments[0] : ir_float(call->result, 1);
    return approximately(
        build(call->builder, dividend, LLVMFDiv, call->arguments[call->count - 1]));
}

/* HIP's headers define __fsqrt_rn, whose name promises correct rounding, as ocml's native root. */
static LLVMValueRef build_native_root(Call *call)
{
    LLVMValueRef root = build_intrinsic(call);
    return g_str_has_prefix(ir_callee_name(call->instruction), "__ocml_") ? root
                                                                          : approximately(root);
}

static bool has_fast_math(const Call *call, LLVMFastMathFlags flag)
{
    return LLVMCanValueUseFastMathFlags(call->instruction) &&
           (LLVMGetFastMathFlags(call->instruction) & flag);
}

static LLVMValueRef build_loose_fma(Call *call)
{
    return has_fast_math(call, LLVMFastMathAllowReassoc) ? build_intrinsic(call) : NULL;
}

static LLVMValueRef build_glsl(Call *call, unsigned instruction)
{
    char name[32];
    g_snprintf(name, sizeof name, "vulkan.glsl.%u.f32", instruction);
    LLVMValueRef value = LLVMGetPoison(call->result);
    for (unsigned index = 0; index < ir_lanes(call->result); index++) {
        LLVMValueRef lane = ir_i32(call->program, index), arguments[2];
        for (unsigned argument = 0; argument < call->count; argument++)
            arguments[argument] = lane_get(call, call->arguments[argument], lane);
        value =
            lane_set(call, value, lane,
                     ir_call(call->program, name, ir_scalar(call->result), arguments, call->count));
    }
    return value;
}

/* The device's own instructions, for the native_* and amdgcn_* names and under fast math. The
 * operand and the result are multiplied by `before` and `after`. */
static const struct {
    const char *name;
    unsigned instruction;
    double before, after;
} natives[] = {
    {"sin", GLSLstd450Sin, 1, 1},
    {"cos", GLSLstd450Cos, 1, 1},
    {"tan", GLSLstd450Tan, 1, 1},
    {"exp", GLSLstd450Exp, 1, 1},
    {"exp2", GLSLstd450Exp2, 1, 1},
    {"exp10", GLSLstd450Exp2, M_LN10 / M_LN2, 1},
    {"log", GLSLstd450Log, 1, 1},
    {"log2", GLSLstd450Log2, 1, 1},
    {"log10", GLSLstd450Log2, 1, M_LN2 / M_LN10},
    {"powr", GLSLstd450Pow, 1, 1},
    {"rsqrt", GLSLstd450InverseSqrt, 1, 1},
    {"amdgcn_sin", GLSLstd450Sin, 2 * M_PI, 1},
    {"amdgcn_cos", GLSLstd450Cos, 2 * M_PI, 1},
};

static LLVMValueRef times(Call *call, LLVMValueRef value, double factor)
{
    if (factor == 1)
        return value;
    return LLVMBuildFMul(call->builder, value, ir_float(call->result, factor), "");
}

static LLVMValueRef build_native(Call *call)
{
    const char *name = call->signature.name;
    if (g_str_has_prefix(name, "native_"))
        name += strlen("native_");
    for (size_t row = 0; row < G_N_ELEMENTS(natives); row++) {
        if (ir_float_width(call->result) != 32 || !g_str_equal(name, natives[row].name) ||
            call->count != 1U + (natives[row].instruction == GLSLstd450Pow))
            continue;
        call->arguments[0] = times(call, call->arguments[0], natives[row].before);
        return times(call, build_glsl(call, natives[row].instruction), natives[row].after);
    }
    return NULL;
}

static LLVMValueRef build_approximation(Call *call)
{
    return has_fast_math(call, LLVMFastMathApproxFunc) ? build_native(call) : NULL;
}

/* True is 1 in a scalar, and all ones in a vector. */
static LLVMValueRef truth(Call *call, LLVMValueRef condition)
{
    return LLVMBuildIntCast2(call->builder, condition, call->result, ir_is_vector(call->result),
                             "");
}

static LLVMValueRef build_comparison(Call *call)
{
    return truth(call, LLVMBuildFCmp(call->builder, call->rule->code, call->arguments[0],
                                     call->arguments[call->count - 1], ""));
}

/* The masks of llvm.is.fpclass. */
enum { CLASS_INFINITE = 0x204, CLASS_NORMAL = 0x108, CLASS_FINITE = 0x1f8 };

static LLVMValueRef build_class_test(Call *call)
{
    return truth(call, ir_build_intrinsic(
                           call->builder, "llvm.is.fpclass",
                           IR_VALUES(call->arguments[0], ir_i32(call->program, call->rule->code))));
}

static LLVMValueRef bits_of(Call *call, unsigned index)
{
    LLVMTypeRef type = LLVMTypeOf(call->arguments[index]);
    LLVMTypeRef bits = ir_int_shaped_like(type, ir_int_width(type) + ir_float_width(type));
    return LLVMBuildBitCast(call->builder, call->arguments[index], bits, "");
}

static LLVMValueRef compare_with_zero(Call *call, LLVMIntPredicate predicate, LLVMValueRef value)
{
    return LLVMBuildICmp(call->builder, predicate, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

static LLVMValueRef build_sign_bit(Call *call)
{
    return truth(call, compare_with_zero(call, LLVMIntSLT, bits_of(call, 0)));
}

static LLVMValueRef build_any_or_all(Call *call)
{
    LLVMValueRef vector = call->arguments[0];
    LLVMValueRef signs = lane_get(call, vector, ir_i32(call->program, 0));
    for (unsigned lane = 1; lane < ir_lanes(LLVMTypeOf(vector)); lane++)
        signs = LLVMBuildBinOp(call->builder, call->rule->code, signs,
                               lane_get(call, vector, ir_i32(call->program, lane)), "");
    return truth(call, compare_with_zero(call, LLVMIntSLT, signs));
}

static LLVMValueRef build_selection(Call *call)
{
    LLVMValueRef condition = compare_with_zero(
        call, ir_is_vector(call->result) ? LLVMIntSLT : LLVMIntNE, call->arguments[2]);
    return LLVMBuildSelect(call->builder, condition, call->arguments[1], call->arguments[0], "");
}

static LLVMValueRef build_bit_selection(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef first = bits_of(call, 0);
    LLVMValueRef difference = LLVMBuildXor(builder, first, bits_of(call, 1), "");
    LLVMValueRef flips = LLVMBuildAnd(builder, difference, bits_of(call, 2), "");
    return LLVMBuildBitCast(builder, LLVMBuildXor(builder, first, flips, ""), call->result, "");
}

static LLVMValueRef build_shuffle(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef value = LLVMGetPoison(call->result);
    unsigned length = ir_lanes(LLVMTypeOf(call->arguments[0]));
    for (unsigned index = 0; index < ir_lanes(call->result); index++) {
        LLVMValueRef lane = ir_i32(call->program, index);
        LLVMValueRef mask =
            LLVMBuildIntCast2(builder, lane_get(call, call->arguments[call->count - 1], lane),
                              LLVMTypeOf(lane), 0, "");
        LLVMValueRef source = LLVMBuildAnd(builder, mask, ir_i32(call->program, length - 1), "");
        LLVMValueRef element = lane_get(call, call->arguments[0], source);
        if (call->count == 3) {
            LLVMValueRef which = LLVMBuildAnd(builder, mask, ir_i32(call->program, length), "");
            element = LLVMBuildSelect(builder, compare_with_zero(call, LLVMIntEQ, which), element,
                                      lane_get(call, call->arguments[1], source), "");
        }
        value = lane_set(call, value, lane, element);
    }
    return value;
}

#define INTRINSIC(name, operands, ...)                                                             \
    {                                                                                              \
        name, operands, build_intrinsic, PLAIN,                                                    \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const Rule arithmetic_rules[] = {
    INTRINSIC("ceil", "f", "llvm.ceil"),
    INTRINSIC("copysign", "f=", "llvm.copysign"),
    INTRINSIC("fabs", "f", "llvm.fabs"),
    INTRINSIC("floor", "f", "llvm.floor"),
    INTRINSIC("fmax", "f~", "llvm.maxnum"),
    INTRINSIC("fmin", "f~", "llvm.minnum"),
    INTRINSIC("fmuladd", "f==", "llvm.fmuladd"),
    INTRINSIC("mad", "f==", "llvm.fmuladd"),
    INTRINSIC("max", "f~", "llvm.maxnum"),
    INTRINSIC("min", "f~", "llvm.minnum"),
    INTRINSIC("nearbyint", "f", "llvm.rint"),
    INTRINSIC("rint", "f", "llvm.rint"),
    INTRINSIC("round", "f", "llvm.round"),
    INTRINSIC("trunc", "f", "llvm.trunc"),
    INTRINSIC("sqrt", "f", "llvm.sqrt"),
    INTRINSIC("sqrt_rte", "f", "llvm.sqrt"),
    INTRINSIC("half_sqrt", "f", "llvm.sqrt"),
    {"native_sqrt", "f", build_native_root, PLAIN, {"llvm.sqrt"}},
    {"fma", "f==", build_loose_fma, PLAIN, {"llvm.fmuladd"}},

    INTRINSIC("add_sat", "i=", "llvm.sadd.sat", "llvm.uadd.sat"),
    INTRINSIC("sub_sat", "i=", "llvm.ssub.sat", "llvm.usub.sat"),
    INTRINSIC("max", "i~", "llvm.smax", "llvm.umax"),
    INTRINSIC("min", "i~", "llvm.smin", "llvm.umin"),
    INTRINSIC("popcount", "i", "llvm.ctpop"),
    INTRINSIC("bit_reverse", "i", "llvm.bitreverse"),
    {"abs", "i", build_abs, WITH_FALSE_FLAG, {"llvm.abs"}},
    {"clz", "i", build_intrinsic, WITH_FALSE_FLAG, {"llvm.ctlz"}},
    {"ctz", "i", build_intrinsic, WITH_FALSE_FLAG, {"llvm.cttz"}},
    {"rotate", "i=", build_intrinsic, FIRST_TWICE, {"llvm.fshl"}},

    RULE("add_rte", "f=", build_binary, LLVMFAdd),
    RULE("sub_rte", "f=", build_binary, LLVMFSub),
    RULE("mul_rte", "f=", build_binary, LLVMFMul),
    RULE("div_rte", "f=", build_binary, LLVMFDiv),
    RULE("half_divide", "f=", build_native_quotient, 0),
    RULE("native_divide", "f=", build_native_quotient, 0),
    RULE("half_recip", "f", build_native_quotient, 0),
    RULE("native_recip", "f", build_native_quotient, 0),
    RULE("native_*", "f|=", build_native, 0),
    RULE("amdgcn_*", "f", build_native, 0),
    RULE("sin", "f", build_approximation, 0),
    RULE("cos", "f", build_approximation, 0),
    RULE("tan", "f", build_approximation, 0),
    RULE("exp*", "f", build_approximation, 0),
    RULE("log*", "f", build_approximation, 0),
    RULE("rsqrt", "f", build_approximation, 0),

    RULE("isequal", "f=", build_comparison, LLVMRealOEQ),
    RULE("isnotequal", "f=", build_comparison, LLVMRealUNE),
    RULE("isgreater", "f=", build_comparison, LLVMRealOGT),
    RULE("isgreaterequal", "f=", build_comparison, LLVMRealOGE),
    RULE("isless", "f=", build_comparison, LLVMRealOLT),
    RULE("islessequal", "f=", build_comparison, LLVMRealOLE),
    RULE("islessgreater", "f=", build_comparison, LLVMRealONE),
    RULE("isordered", "f=", build_comparison, LLVMRealORD),
    RULE("isunordered", "f=", build_comparison, LLVMRealUNO),
    RULE("isnan", "f", build_comparison, LLVMRealUNO),
    RULE("isfinite", "f", build_class_test, CLASS_FINITE),
    RULE("isinf", "f", build_class_test, CLASS_INFINITE),
    RULE("isnormal", "f", build_class_test, CLASS_NORMAL),
    RULE("signbit", "f", build_sign_bit, 0),
    RULE("any", "i", build_any_or_all, LLVMOr),
    RULE("all", "i", build_any_or_all, LLVMAnd),
    RULE("select", "n=i", build_selection, 0),
    RULE("bitselect", "n==", build_bit_selection, 0),
    RULE("shuffle", "ni", build_shuffle, 0),
    RULE("shuffle2", "n=i", build_shuffle, 0),
    {0},
};
