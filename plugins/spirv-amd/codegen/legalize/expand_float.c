/* The floating-point intrinsics. */
#include "expand.h"

#include <glib.h>
#include <math.h>

static LLVMValueRef call_unary(const Expansion *call, const char *name, LLVMValueRef argument)
{
    return ir_build_intrinsic(call->builder, name, &argument, 1);
}

static LLVMValueRef call_binary(const Expansion *call, const char *name, LLVMValueRef x,
                                LLVMValueRef y)
{
    return ir_build_intrinsic(call->builder, name, (LLVMValueRef[]){x, y}, 2);
}

static LLVMValueRef compare_with(const Expansion *call, LLVMValueRef value,
                                 LLVMRealPredicate predicate, double bound)
{
    return LLVMBuildFCmp(call->builder, predicate, value, ir_float(call->type, bound), "");
}

static LLVMValueRef from_bits(const Expansion *call, LLVMValueRef bits)
{
    return LLVMBuildBitCast(call->builder, bits, call->type, "");
}

static int64_t magnitude_mask(LLVMTypeRef type)
{
    return INT64_MAX >> (64 - ir_float_width(type));
}

static int64_t infinity_bits(LLVMTypeRef type)
{
    return (2 * ir_exponent_bias(type) + 1) << ir_fraction_width(type);
}

static LLVMValueRef with_sign_of(const Expansion *call, LLVMValueRef value, LLVMValueRef other)
{
    LLVMValueRef sign = build_by(call->builder, build_bits(call->builder, other), LLVMAnd,
                                 ~magnitude_mask(call->type));
    return from_bits(
        call, build(call->builder, build_magnitude_bits(call->builder, value), LLVMOr, sign));
}

LLVMValueRef expand_copy_sign(const Expansion *call)
{
    return with_sign_of(call, call->x, call->y);
}

LLVMValueRef expand_round(const Expansion *call)
{
    LLVMValueRef whole = call_unary(call, "llvm.trunc", call->x);
    LLVMValueRef rest =
        call_unary(call, "llvm.fabs", build(call->builder, call->x, LLVMFSub, whole));
    LLVMValueRef away =
        build(call->builder, whole, LLVMFAdd, with_sign_of(call, ir_float(call->type, 1), call->x));
    return build_select(call->builder, compare_with(call, rest, LLVMRealOGE, 0.5), away, whole);
}

LLVMValueRef expand_round_to_integer(const Expansion *call)
{
    return LLVMBuildFPToSI(call->builder, call_unary(call, call->partner, call->x),
                           LLVMTypeOf(call->call), "");
}

LLVMValueRef expand_saturate_to_integer(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMTypeRef type = LLVMTypeOf(call->call);
    unsigned magnitude = ir_int_width(type) - call->is_signed;
    LLVMValueRef least =
        call->is_signed ? build_by(builder, ir_int(type, 1), LLVMShl, magnitude) : ir_int(type, 0);
    double bound = ldexp(1, magnitude);
    LLVMValueRef result =
        LLVMBuildCast(builder, call->is_signed ? LLVMFPToSI : LLVMFPToUI, call->x, type, "");
    result = build_select(builder,
                          compare_with(call, call->x, LLVMRealOLE, call->is_signed ? -bound : 0),
                          least, result);
    result = build_select(builder, compare_with(call, call->x, LLVMRealOGE, bound),
                          LLVMBuildNot(builder, least, ""), result);
    return build_select(builder, compare_with(call, call->x, LLVMRealUNO, 0), ir_int(type, 0),
                        result);
}

/* llvm.minimum, llvm.minimumnum and their twins order -0 below +0. If `is_signed` is set, a NaN in
 * either argument gives NaN, as in llvm.minimum. Otherwise the other argument is the result. */
LLVMValueRef expand_float_extreme(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef merged =
        build(builder, build_bits(builder, call->x), call->operation, build_bits(builder, call->y));
    LLVMValueRef result =
        build_select(builder, LLVMBuildFCmp(builder, LLVMRealOEQ, call->x, call->y, ""),
                     from_bits(call, merged), call_binary(call, call->partner, call->x, call->y));
    if (!call->is_signed)
        return result;
    return build_select(builder, LLVMBuildFCmp(builder, LLVMRealUNO, call->x, call->y, ""),
                        ir_float(call->type, NAN), result);
}

LLVMValueRef expand_canonicalize(const Expansion *call)
{
    return build(call->builder, call->x, LLVMFMul, ir_float(call->type, 1));
}

/* Each class is a range of magnitudes, with or without a sign. */
LLVMValueRef expand_float_class(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    int64_t normal = INT64_C(1) << ir_fraction_width(call->type);
    int64_t infinity = infinity_bits(call->type);
    const struct {
        unsigned negative, positive; /* Bits of the test's mask. */
        int64_t first, last;
    } classes[] = {
        {0, 0, infinity + 1, infinity + normal / 2 - 1},
        {1, 1, infinity + normal / 2, magnitude_mask(call->type)},
        {2, 9, infinity, infinity},
        {3, 8, normal, infinity - 1},
        {4, 7, 1, normal - 1},
        {5, 6, 0, 0},
    };
    uint64_t wanted = LLVMConstIntGetZExtValue(call->y);
    LLVMValueRef result = LLVMConstNull(LLVMTypeOf(call->call));
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        bool negative = wanted >> classes[i].negative & 1;
        bool positive = wanted >> classes[i].positive & 1;
        if (!negative && !positive)
            continue;
        LLVMValueRef bits = negative && positive ? build_magnitude_bits(call->builder, call->x)
                                                 : build_bits(builder, call->x);
        int64_t first =
            positive ? classes[i].first : classes[i].first | ~magnitude_mask(call->type);
        LLVMValueRef within = build_compare_by(builder, build_by(builder, bits, LLVMSub, first),
                                               LLVMIntULE, classes[i].last - classes[i].first);
        result = build(builder, result, LLVMOr, within);
    }
    return result;
}

LLVMValueRef expand_frexp(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    unsigned fraction = ir_fraction_width(call->type);
    int64_t half = ir_exponent_bias(call->type) - 1;
    LLVMValueRef bits = build_magnitude_bits(call->builder, call->x);
    LLVMTypeRef type = LLVMTypeOf(bits);
    /* A denormal is shifted up until its first bit is the hidden one. */
    LLVMValueRef zeros =
        call_binary(call, "llvm.ctlz", bits, ir_int(ir_int_shaped_like(ir_scalar(type), 1), 0));
    LLVMValueRef lift =
        build_by(builder, zeros, LLVMSub, ir_float_width(call->type) - 1 - fraction);
    lift = build_select(builder, build_compare_by(builder, lift, LLVMIntSGT, 0), lift,
                        ir_int(type, 0));
    LLVMValueRef lifted = build(builder, bits, LLVMShl, lift);
    LLVMValueRef exponent = build(
        builder, build_by(builder, build_by(builder, lifted, LLVMLShr, fraction), LLVMSub, half),
        LLVMSub, lift);
    LLVMValueRef scaled =
        build_by(builder, build_by(builder, lifted, LLVMAnd, (INT64_C(1) << fraction) - 1), LLVMOr,
                 half << fraction);
    LLVMValueRef ordinary = build_compare_by(builder, build_by(builder, bits, LLVMSub, 1),
                                             LLVMIntULT, infinity_bits(call->type) - 1);
    exponent = build_select(builder, ordinary, exponent, ir_int(type, 0));
    return expand_pair(call,
                       build_select(builder, ordinary,
                                    with_sign_of(call, from_bits(call, scaled), call->x), call->x),
                       build_resize(builder, exponent,
                                    ir_int_width(ir_member_type(LLVMTypeOf(call->call), 1)), true));
}

LLVMValueRef expand_modf(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef whole = call_unary(call, "llvm.trunc", call->x);
    LLVMValueRef rest =
        build_select(builder, LLVMBuildFCmp(builder, LLVMRealOEQ, call->x, whole, ""),
                     ir_float(call->type, 0), build(builder, call->x, LLVMFSub, whole));
    return expand_pair(call, with_sign_of(call, rest, call->x), whole);
}

LLVMValueRef expand_sincos(const Expansion *call)
{
    LLVMValueRef sine = call_unary(call, "llvm.sin", call->x);
    return expand_pair(call, sine, call_unary(call, "llvm.cos", call->x));
}

/* exp10 through exp2 if the operation is a product, else log10 through log2. */
LLVMValueRef expand_base_ten(const Expansion *call)
{
    LLVMValueRef factor = ir_float(call->type, G_LN10 / G_LN2);
    if (call->operation == LLVMFMul)
        return call_unary(call, "llvm.exp2", build(call->builder, call->x, LLVMFMul, factor));
    return build(call->builder, call_unary(call, "llvm.log2", call->x), LLVMFDiv, factor);
}

/* By squaring, once for each bit of the exponent. */
LLVMValueRef expand_integer_power(const Expansion *call)
{
    LLVMBuilderRef builder = call->builder;
    LLVMValueRef negative = build_compare_by(builder, call->y, LLVMIntSLT, 0);
    LLVMValueRef bits = build_negate_if(builder, negative, call->y);
    LLVMValueRef one = ir_float(call->type, 1);
    LLVMValueRef result = one;
    LLVMValueRef square = call->x;
    for (unsigned i = 0;
         i < ir_int_width(LLVMTypeOf(bits)) && !(LLVMIsAConstantInt(bits) && LLVMIsNull(bits));
         i++) {
        result = build_select(builder, build_resize(builder, bits, 1, false),
                              build(builder, result, LLVMFMul, square), result);
        square = build(builder, square, LLVMFMul, square);
        bits = build_by(builder, bits, LLVMLShr, 1);
    }
    return build_select(builder, negative, build(builder, one, LLVMFDiv, result), result);
}
