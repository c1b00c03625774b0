/* The built-in functions on values that take an instruction or a few: those that LLVM has an
 * intrinsic for, the native_* ones, comparisons, selections and shuffles. */
#include "call.h"

#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

/* Repeats a scalar argument in every lane of the result, as min(float4, float) needs. */
static LLVMValueRef spread(Call *call, unsigned index)
{
    LLVMValueRef value = call->arguments[index];
    if (ir_is_vector(LLVMTypeOf(value)))
        return value;
    LLVMValueRef lanes = LLVMGetPoison(ir_shaped_like(call->result, LLVMTypeOf(value)));
    for (unsigned lane = 0; lane < ir_lanes(call->result); lane++)
        lanes = build_set_lane(call->builder, lanes, call_i32(call, lane), value);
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
        arguments[count++] = LLVMConstNull(LLVMInt1TypeInContext(call->lowering->context));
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
        LLVMValueRef lane = call_i32(call, index), arguments[2];
        for (unsigned argument = 0; argument < call->count; argument++)
            arguments[argument] = build_lane(call->builder, call->arguments[argument], lane);
        value = build_set_lane(call->builder, value, lane,
                               ir_call(vulkan_program(call->lowering), name,
                                       ir_scalar(call->result), arguments, call->count));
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
    const char *name = call->signature->name;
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
    return truth(
        call, ir_build_intrinsic(call->builder, "llvm.is.fpclass",
                                 IR_VALUES(call->arguments[0], call_i32(call, call->rule->code))));
}

static LLVMValueRef build_sign_bit(Call *call)
{
    return truth(call,
                 build_compare_by(call->builder, build_bits(call->builder, call->arguments[0]),
                                  LLVMIntSLT, 0));
}

static LLVMValueRef build_any_or_all(Call *call)
{
    LLVMValueRef signs = build_reduction(call->builder, call->arguments[0], call->rule->code);
    return truth(call, build_compare_by(call->builder, signs, LLVMIntSLT, 0));
}

static LLVMValueRef build_selection(Call *call)
{
    LLVMValueRef condition = build_compare_by(
        call->builder, call->arguments[2], ir_is_vector(call->result) ? LLVMIntSLT : LLVMIntNE, 0);
    return LLVMBuildSelect(call->builder, condition, call->arguments[1], call->arguments[0], "");
}

static LLVMValueRef build_bit_selection(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef first = build_bits(call->builder, call->arguments[0]);
    LLVMValueRef difference =
        LLVMBuildXor(builder, first, build_bits(call->builder, call->arguments[1]), "");
    LLVMValueRef flips =
        LLVMBuildAnd(builder, difference, build_bits(call->builder, call->arguments[2]), "");
    return LLVMBuildBitCast(builder, LLVMBuildXor(builder, first, flips, ""), call->result, "");
}

static LLVMValueRef build_shuffle(Call *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef value = LLVMGetPoison(call->result);
    unsigned length = ir_lanes(LLVMTypeOf(call->arguments[0]));
    for (unsigned index = 0; index < ir_lanes(call->result); index++) {
        LLVMValueRef lane = call_i32(call, index);
        LLVMValueRef mask = LLVMBuildIntCast2(
            builder, build_lane(call->builder, call->arguments[call->count - 1], lane),
            LLVMTypeOf(lane), 0, "");
        LLVMValueRef source = LLVMBuildAnd(builder, mask, call_i32(call, length - 1), "");
        LLVMValueRef element = build_lane(call->builder, call->arguments[0], source);
        if (call->count == 3) {
            LLVMValueRef which = LLVMBuildAnd(builder, mask, call_i32(call, length), "");
            element =
                LLVMBuildSelect(builder, build_compare_by(call->builder, which, LLVMIntEQ, 0),
                                element, build_lane(call->builder, call->arguments[1], source), "");
        }
        value = build_set_lane(call->builder, value, lane, element);
    }
    return value;
}

const Rule arithmetic_rules[] = {
    {"ceil", "f", build_intrinsic, PLAIN, {"llvm.ceil"}},
    {"copysign", "f=", build_intrinsic, PLAIN, {"llvm.copysign"}},
    {"fabs", "f", build_intrinsic, PLAIN, {"llvm.fabs"}},
    {"floor", "f", build_intrinsic, PLAIN, {"llvm.floor"}},
    {"fmax", "f~", build_intrinsic, PLAIN, {"llvm.maxnum"}},
    {"fmin", "f~", build_intrinsic, PLAIN, {"llvm.minnum"}},
    {"fmuladd", "f==", build_intrinsic, PLAIN, {"llvm.fmuladd"}},
    {"mad", "f==", build_intrinsic, PLAIN, {"llvm.fmuladd"}},
    {"max", "f~", build_intrinsic, PLAIN, {"llvm.maxnum"}},
    {"min", "f~", build_intrinsic, PLAIN, {"llvm.minnum"}},
    {"nearbyint", "f", build_intrinsic, PLAIN, {"llvm.rint"}},
    {"rint", "f", build_intrinsic, PLAIN, {"llvm.rint"}},
    {"round", "f", build_intrinsic, PLAIN, {"llvm.round"}},
    {"trunc", "f", build_intrinsic, PLAIN, {"llvm.trunc"}},
    {"sqrt", "f", build_intrinsic, PLAIN, {"llvm.sqrt"}},
    {"sqrt_rte", "f", build_intrinsic, PLAIN, {"llvm.sqrt"}},
    {"half_sqrt", "f", build_intrinsic, PLAIN, {"llvm.sqrt"}},
    {"native_sqrt", "f", build_native_root, PLAIN, {"llvm.sqrt"}},
    {"fma", "f==", build_loose_fma, PLAIN, {"llvm.fmuladd"}},

    {"add_sat", "i=", build_intrinsic, PLAIN, {"llvm.sadd.sat", "llvm.uadd.sat"}},
    {"sub_sat", "i=", build_intrinsic, PLAIN, {"llvm.ssub.sat", "llvm.usub.sat"}},
    {"max", "i~", build_intrinsic, PLAIN, {"llvm.smax", "llvm.umax"}},
    {"min", "i~", build_intrinsic, PLAIN, {"llvm.smin", "llvm.umin"}},
    {"popcount", "i", build_intrinsic, PLAIN, {"llvm.ctpop"}},
    {"bit_reverse", "i", build_intrinsic, PLAIN, {"llvm.bitreverse"}},
    {"abs", "i", build_abs, WITH_FALSE_FLAG, {"llvm.abs"}},
    {"clz", "i", build_intrinsic, WITH_FALSE_FLAG, {"llvm.ctlz"}},
    {"ctz", "i", build_intrinsic, WITH_FALSE_FLAG, {"llvm.cttz"}},
    {"rotate", "i=", build_intrinsic, FIRST_TWICE, {"llvm.fshl"}},

    {"add_rte", "f=", build_binary, LLVMFAdd},
    {"sub_rte", "f=", build_binary, LLVMFSub},
    {"mul_rte", "f=", build_binary, LLVMFMul},
    {"div_rte", "f=", build_binary, LLVMFDiv},
    {"half_divide", "f=", build_native_quotient},
    {"native_divide", "f=", build_native_quotient},
    {"half_recip", "f", build_native_quotient},
    {"native_recip", "f", build_native_quotient},
    {"native_*", "f|=", build_native},
    {"amdgcn_*", "f", build_native},
    {"sin", "f", build_approximation},
    {"cos", "f", build_approximation},
    {"tan", "f", build_approximation},
    {"exp*", "f", build_approximation},
    {"log*", "f", build_approximation},
    {"rsqrt", "f", build_approximation},

    {"isequal", "f=", build_comparison, LLVMRealOEQ},
    {"isnotequal", "f=", build_comparison, LLVMRealUNE},
    {"isgreater", "f=", build_comparison, LLVMRealOGT},
    {"isgreaterequal", "f=", build_comparison, LLVMRealOGE},
    {"isless", "f=", build_comparison, LLVMRealOLT},
    {"islessequal", "f=", build_comparison, LLVMRealOLE},
    {"islessgreater", "f=", build_comparison, LLVMRealONE},
    {"isordered", "f=", build_comparison, LLVMRealORD},
    {"isunordered", "f=", build_comparison, LLVMRealUNO},
    {"isnan", "f", build_comparison, LLVMRealUNO},
    {"isfinite", "f", build_class_test, CLASS_FINITE},
    {"isinf", "f", build_class_test, CLASS_INFINITE},
    {"isnormal", "f", build_class_test, CLASS_NORMAL},
    {"signbit", "f", build_sign_bit},
    {"any", "i", build_any_or_all, LLVMOr},
    {"all", "i", build_any_or_all, LLVMAnd},
    {"select", "n=i", build_selection},
    {"bitselect", "n==", build_bit_selection},
    {"shuffle", "ni", build_shuffle},
    {"shuffle2", "n=i", build_shuffle},
    {0},
};
