/* Replaces each operation that Vulkan specifies more loosely than LLVM does, as far as its
 * fast-math flags and its !fpmath ask. See "Precision and Operation of SPIR-V Instructions" in
 * Vulkan's specification. This comes after the optimiser, which would fold some of the sequences
 * back. */
#include "legalize/expand.h"
#include "stages.h"

#include <math.h>

/* Each gives NULL if the device's instruction is good enough. */
typedef LLVMValueRef Replace(VulkanProgram *program, LLVMValueRef operation, LLVMValueRef x,
                             LLVMValueRef y);

static bool has_flags(LLVMValueRef operation, LLVMFastMathFlags flags)
{
    return (LLVMGetFastMathFlags(operation) & flags) == flags;
}

static bool is_finite_math(LLVMValueRef operation)
{
    return has_flags(operation, LLVMFastMathNoNaNs | LLVMFastMathNoInfs);
}

static bool may_approximate(const VulkanProgram *program, LLVMValueRef operation)
{
    return has_flags(operation, LLVMFastMathApproxFunc) ||
           (program->approximate_division && ir_float_width(LLVMTypeOf(operation)) < 64);
}

/* Whether OpFDiv's 2.5 ulp are allowed, as OpenCL allows them by default. */
static bool tolerates_division(LLVMValueRef division)
{
    LLVMValueRef bound = ir_metadata_operand(division, "fpmath", 0);
    LLVMBool is_inexact;
    return bound && LLVMConstRealGetDouble(bound, &is_inexact) >= 2.5;
}

/* A float has over twice a half's digits, so a quotient or a root may be rounded to it first. */
static LLVMValueRef widen_half(VulkanProgram *program, LLVMValueRef value)
{
    LLVMTypeRef single =
        ir_shaped_like(LLVMTypeOf(value), LLVMFloatTypeInContext(program->context));
    return ir_float_width(LLVMTypeOf(value)) == 16
               ? LLVMBuildFPExt(program->builder, value, single, "")
               : value;
}

static LLVMValueRef divide(VulkanProgram *program, LLVMValueRef operation, LLVMValueRef x,
                           LLVMValueRef y)
{
    unsigned width = ir_float_width(LLVMTypeOf(x));
    if (may_approximate(program, operation))
        return width == 64 ? vulkan_build_fast_quotient(program, x, y) : NULL;
    if (width == 32 && tolerates_division(operation))
        return vulkan_build_close_quotient(program, x, y);
    x = widen_half(program, x);
    LLVMValueRef quotient = vulkan_build_quotient(program, x, widen_half(program, y));
    return LLVMBuildFPCast(program->builder, quotient, LLVMTypeOf(operation), "");
}

/* Vulkan's Sqrt may be further off than even OpenCL's 3 ulp. */
static LLVMValueRef root(VulkanProgram *program, LLVMValueRef operation, LLVMValueRef x,
                         G_GNUC_UNUSED LLVMValueRef y)
{
    if (may_approximate(program, operation) && ir_float_width(LLVMTypeOf(x)) < 64)
        return NULL;
    return LLVMBuildFPCast(program->builder, vulkan_build_root(program, widen_half(program, x)),
                           LLVMTypeOf(operation), "");
}

/* OpSRem is undefined for a negative operand, and OpSDiv is not. */
static LLVMValueRef signed_remainder(VulkanProgram *program, G_GNUC_UNUSED LLVMValueRef operation,
                                     LLVMValueRef x, LLVMValueRef y)
{
    LLVMBuilderRef builder = program->builder;
    return build(builder, x, LLVMSub, build(builder, build(builder, x, LLVMSDiv, y), LLVMMul, y));
}

static LLVMValueRef compare(VulkanProgram *program, LLVMValueRef x, LLVMRealPredicate predicate,
                            LLVMValueRef y)
{
    return LLVMBuildFCmp(program->builder, predicate, x, y, "");
}

static LLVMValueRef with_sign_of(VulkanProgram *program, LLVMValueRef x, LLVMValueRef sign)
{
    return expand_copy_sign(
        &(Expansion){.builder = program->builder, .type = LLVMTypeOf(x), .x = x, .y = sign});
}

static LLVMValueRef without_sign(VulkanProgram *program, LLVMValueRef x)
{
    return LLVMBuildBitCast(program->builder, build_magnitude_bits(program->builder, x),
                            LLVMTypeOf(x), "");
}

/* `whole` with the sign of `x`, or `x` itself if that is a NaN or an infinity. */
static LLVMValueRef keep_sign_and_specials(VulkanProgram *program, LLVMValueRef whole,
                                           LLVMValueRef x)
{
    LLVMValueRef is_finite =
        compare(program, without_sign(program, x), LLVMRealOLT, ir_float(LLVMTypeOf(x), INFINITY));
    return build_select(program->builder, is_finite, with_sign_of(program, whole, x), x);
}

/* GLSL.std.450's instructions may assume that no NaN, infinity or negative zero occurs, whatever
 * the execution mode. That is the reason for this function and the next two. */
static LLVMValueRef absolute(VulkanProgram *program, LLVMValueRef operation, LLVMValueRef x,
                             G_GNUC_UNUSED LLVMValueRef y)
{
    return is_finite_math(operation) ? NULL : without_sign(program, x);
}

static LLVMValueRef extreme(VulkanProgram *program, LLVMValueRef operation, LLVMValueRef x,
                            LLVMValueRef y)
{
    if (is_finite_math(operation))
        return NULL;
    LLVMValueRef takes_x = compare(
        program, x, ir_calls_prefixed(operation, "llvm.minnum.") ? LLVMRealOLT : LLVMRealOGT, y);
    takes_x = build(program->builder, takes_x, LLVMOr, compare(program, y, LLVMRealUNE, y));
    return build_select(program->builder, takes_x, x, y);
}

static LLVMValueRef whole_number(VulkanProgram *program, LLVMValueRef operation, LLVMValueRef x,
                                 G_GNUC_UNUSED LLVMValueRef y)
{
    LLVMBuilderRef builder = program->builder;
    LLVMTypeRef type = LLVMTypeOf(x);
    if (is_finite_math(operation))
        return NULL;
    LLVMValueRef whole = LLVMBuildCall2(builder, LLVMGetCalledFunctionType(operation),
                                        LLVMGetCalledValue(operation), &x, 1, "");
    /* These may also take a denormal for zero, in any mode. It then rounds to 1 or -1. */
    if (ir_calls_prefixed(operation, "llvm.floor.") || ir_calls_prefixed(operation, "llvm.ceil.")) {
        LLVMRealPredicate wrong =
            ir_calls_prefixed(operation, "llvm.floor.") ? LLVMRealOGT : LLVMRealOLT;
        whole = build_select(builder, compare(program, whole, wrong, x), ir_float(type, 1), whole);
    }
    return keep_sign_and_specials(program, whole, x);
}

/* On a processor without AVX-512, lavapipe 22.3 leaves a double past 2^24 as it is in Trunc and
 * RoundEven, and rounds ties towards zero. Its Floor is right, so both are built from that. */
static LLVMValueRef whole_by_floor(VulkanProgram *program, LLVMValueRef operation, LLVMValueRef x,
                                   LLVMValueRef y)
{
    LLVMBuilderRef builder = program->builder;
    LLVMTypeRef type = LLVMTypeOf(x);
    if (ir_float_width(type) != 64)
        return whole_number(program, operation, x, y);
    LLVMValueRef size = without_sign(program, x);
    LLVMValueRef whole = ir_build_intrinsic(builder, "llvm.floor", &size, 1);
    if (!ir_calls_prefixed(operation, "llvm.trunc.")) {
        LLVMValueRef tie = ir_float(type, 0.5), rest = build(builder, size, LLVMFSub, whole);
        LLVMValueRef half = build(builder, whole, LLVMFMul, tie);
        LLVMValueRef is_odd = compare(program, ir_build_intrinsic(builder, "llvm.floor", &half, 1),
                                      LLVMRealOLT, half);
        LLVMValueRef goes_up =
            build_select(builder, is_odd, compare(program, rest, LLVMRealOGE, tie),
                         compare(program, rest, LLVMRealOGT, tie));
        whole = build_select(builder, goes_up, build(builder, whole, LLVMFAdd, ir_float(type, 1)),
                             whole);
    }
    return keep_sign_and_specials(program, whole, x);
}

/* Drivers go from a double to a half by way of a float, and so round twice. That is harmless once
 * the double is cut to a float's digits, with the last one set if anything was cut. */
static LLVMValueRef narrow(VulkanProgram *program, LLVMValueRef operation, LLVMValueRef x,
                           G_GNUC_UNUSED LLVMValueRef y)
{
    LLVMBuilderRef builder = program->builder;
    LLVMTypeRef from = LLVMTypeOf(x), to = LLVMTypeOf(operation);
    if (ir_float_width(from) != 64 || ir_float_width(to) != 16)
        return NULL;
    LLVMTypeRef single = ir_shaped_like(from, LLVMFloatTypeInContext(program->context));
    int64_t cut = (INT64_C(1) << (ir_fraction_width(from) - ir_fraction_width(single))) - 1;
    LLVMValueRef bits = build_bits(builder, x);
    LLVMValueRef carry = build_by(builder, build_by(builder, bits, LLVMAnd, cut), LLVMAdd, cut);
    bits = build_by(builder, build(builder, bits, LLVMOr, carry), LLVMAnd, ~cut);
    x = LLVMBuildFPTrunc(builder, LLVMBuildBitCast(builder, bits, from, ""), single, "");
    return LLVMBuildFPTrunc(builder, x, to, "");
}

/* Out of range, Vulkan's conversion is undefined. AMD's instruction saturates, and gives 0 for a
 * NaN. HIP's headers count on that for __float2int_rn and the like, and Direct3D demands it. */
static LLVMValueRef to_integer(VulkanProgram *program, LLVMValueRef operation, LLVMValueRef x,
                               G_GNUC_UNUSED LLVMValueRef y)
{
    if (ir_int_width(LLVMTypeOf(operation)) != 32)
        return NULL;
    return expand_saturate_to_integer(
        &(Expansion){.builder = program->builder,
                     .call = operation,
                     .type = LLVMTypeOf(x),
                     .x = x,
                     .is_signed = LLVMIsAFPToSIInst(operation) != NULL});
}

static const struct {
    LLVMOpcode opcode;
    const char *callee; /* The start of its name. */
    Replace *replace;
} replacements[] = {
    {LLVMSRem, "", signed_remainder},
    {LLVMFDiv, "", divide},
    {LLVMFPTrunc, "", narrow},
    {LLVMFPToSI, "", to_integer},
    {LLVMFPToUI, "", to_integer},
    {LLVMCall, "llvm.sqrt.", root},
    {LLVMCall, "llvm.fabs.", absolute},
    {LLVMCall, "llvm.minnum.", extreme},
    {LLVMCall, "llvm.maxnum.", extreme},
    {LLVMCall, "llvm.floor.", whole_number},
    {LLVMCall, "llvm.ceil.", whole_number},
    {LLVMCall, "llvm.trunc.", whole_by_floor},
    {LLVMCall, "llvm.rint.", whole_by_floor},
    {LLVMCall, "llvm.nearbyint.", whole_by_floor},
    {LLVMCall, "llvm.roundeven.", whole_by_floor},
};

static void replace_if_loose(VulkanProgram *program, LLVMValueRef operation)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(operation);
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++) {
        if (opcode != replacements[i].opcode ||
            !ir_calls_prefixed(operation, replacements[i].callee))
            continue;
        ir_build_before(program, operation);
        LLVMValueRef last = LLVMGetOperand(operation, MIN(LLVMGetNumOperands(operation) - 1, 1));
        LLVMValueRef value =
            replacements[i].replace(program, operation, LLVMGetOperand(operation, 0), last);
        if (value)
            ir_replace(operation, value);
        return;
    }
}

bool vulkan_ensure_precision(VulkanProgram *program)
{
    FOR_EACH_KERNEL (kernel, program) {
        g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
        for (unsigned j = 0; j < instructions->len; j++)
            replace_if_loose(program, instructions->pdata[j]);
    }
    return true;
}
