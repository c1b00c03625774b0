/* Correctly rounded division and square root, from Vulkan's approximate ones.
 *
 * The device estimates the result from the operands' significands alone, where no range is a
 * problem. The remainder that the estimate leaves is small, so integer arithmetic that wraps still
 * gives it exactly, and it tells how to correct and round the estimate. Nothing here needs a fused
 * multiply-add or a branch, and a denormal is flushed only where the device flushes a product. */
#include "stages.h"

#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

/* The type being computed in: float or double, or a vector of one. */
typedef struct {
    VulkanProgram *program;
    LLVMBuilderRef builder;
    LLVMTypeRef type, bits_type, single_type;
    unsigned width, fraction;
    int64_t bias;
    int64_t unit; /* The significand's leading bit. */
    int64_t one, infinity, sign;
} Format;

/* A number without its sign. The last three members hold for an ordinary one. */
typedef struct {
    LLVMValueRef magnitude;   /* A denormal is scaled up, or flushed. */
    LLVMValueRef is_ordinary; /* Finite, and not zero. */
    LLVMValueRef exponent;    /* With the bias. A denormal's is below 1. */
    LLVMValueRef significand; /* As an integer. */
    LLVMValueRef reduced;     /* The bits of the same, as a float from 1 to 2. */
} Unpacked;

static Format format_of(VulkanProgram *program, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned width = ir_float_width(type), fraction = ir_fraction_width(type);
    int64_t bias = ir_exponent_bias(type);
    return (Format){
        .program = program,
        .builder = program->builder,
        .type = type,
        .bits_type = ir_int_shaped_like(type, width),
        .single_type = ir_shaped_like(type, LLVMFloatTypeInContext(program->context)),
        .width = width,
        .fraction = fraction,
        .bias = bias,
        .unit = INT64_C(1) << fraction,
        .one = bias << fraction,
        .infinity = (2 * bias + 1) << fraction,
        .sign = ~(INT64_MAX >> (64 - width)),
    };
}

static LLVMValueRef as_float(const Format *format, LLVMValueRef bits)
{
    return LLVMBuildBitCast(format->builder, bits, format->type, "");
}

static LLVMValueRef as_integer(const Format *format, LLVMValueRef condition)
{
    return build_resize(format->builder, condition, format->width, false);
}

static LLVMValueRef times(const Format *format, LLVMValueRef value, double factor)
{
    return build(format->builder, value, LLVMFMul, ir_float(LLVMTypeOf(value), factor));
}

static LLVMValueRef cast(const Format *format, LLVMValueRef value, LLVMTypeRef type)
{
    return LLVMBuildFPCast(format->builder, value, type, "");
}

/* The value, or `bound` if the value is on that side of it. */
static LLVMValueRef limit(const Format *format, LLVMValueRef value, LLVMIntPredicate side,
                          int64_t bound)
{
    return build_select(format->builder, build_compare_by(format->builder, value, side, bound),
                        ir_int(format->bits_type, bound), value);
}

static Unpacked unpack(const Format *format, LLVMValueRef value)
{
    LLVMBuilderRef builder = format->builder;
    LLVMValueRef bits = build_by(builder, build_bits(builder, value), LLVMAnd, ~format->sign);
    LLVMValueRef is_tiny = build_compare_by(builder, bits, LLVMIntULT, format->unit);
    LLVMValueRef scaled = times(format, as_float(format, bits), (double)format->unit);
    bits = build_select(builder, is_tiny, build_bits(builder, scaled), bits);
    LLVMValueRef lift = build_select(builder, is_tiny, ir_int(format->bits_type, format->fraction),
                                     ir_int(format->bits_type, 0));
    LLVMValueRef fraction = build_by(builder, bits, LLVMAnd, format->unit - 1);
    Unpacked result = {.magnitude = as_float(format, bits)};
    result.is_ordinary = build_compare_by(builder, build_by(builder, bits, LLVMSub, 1), LLVMIntULT,
                                          format->infinity - 1);
    result.exponent =
        build(builder, build_by(builder, bits, LLVMLShr, format->fraction), LLVMSub, lift);
    result.significand = build_by(builder, fraction, LLVMOr, format->unit);
    result.reduced = build_by(builder, fraction, LLVMOr, format->one);
    return result;
}

/* The significand of a float from 1 to 2. Just outside that range, it is still close. */
static LLVMValueRef significand_of(const Format *format, LLVMValueRef estimate)
{
    return build_by(format->builder, build_bits(format->builder, estimate), LLVMSub,
                    format->one - format->unit);
}

/* About remainder * reciprocal / 2^shift, which is a small number, rounded towards zero. */
static LLVMValueRef correction(const Format *format, LLVMValueRef remainder,
                               LLVMValueRef reciprocal, int shift)
{
    LLVMBuilderRef builder = format->builder;
    int dropped = (int)format->width - 32;
    if (dropped)
        remainder =
            build_resize(builder, build_by(builder, remainder, LLVMAShr, dropped), 32, true);
    LLVMValueRef top = LLVMBuildSIToFP(builder, remainder, format->single_type, "");
    LLVMValueRef step =
        build(builder, top, LLVMFMul, times(format, reciprocal, ldexp(1, dropped - shift)));
    step = LLVMBuildFPToSI(builder, step, LLVMTypeOf(remainder), "");
    return build_resize(builder, step, format->width, true);
}

/* Two of Newton's steps, which take an estimate of 1 / value^(1 / degree) from a float's precision
 * to nearly a double's. */
static LLVMValueRef refine(const Format *format, LLVMValueRef estimate, LLVMValueRef value,
                           int degree)
{
    LLVMBuilderRef builder = format->builder;
    estimate = cast(format, estimate, format->type);
    for (int step = 0; format->width == 64 && step < 2; step++) {
        LLVMValueRef product = value;
        for (int i = 0; i < degree; i++)
            product = build(builder, product, LLVMFMul, estimate);
        LLVMValueRef error = build(builder, ir_float(format->type, 1), LLVMFSub, product);
        if (degree > 1)
            error = times(format, error, 1.0 / degree);
        estimate = build(builder, estimate, LLVMFAdd, build(builder, estimate, LLVMFMul, error));
    }
    return estimate;
}

static LLVMValueRef reciprocal_of(const Format *format, LLVMValueRef value)
{
    return build(format->builder, ir_float(LLVMTypeOf(value), 1), LLVMFDiv, value);
}

/* Moves a significand by one unit, either way. */
static LLVMValueRef round_by(const Format *format, LLVMValueRef significand, LLVMValueRef up,
                             LLVMValueRef down)
{
    significand = build(format->builder, significand, LLVMAdd, as_integer(format, up));
    return build(format->builder, significand, LLVMSub, as_integer(format, down));
}

/* dividend / divisor, to nearest or even, from an estimate that is a few units off. The divisor is
 * four times a significand, whose reciprocal is given. The dividend may have wrapped. */
static LLVMValueRef round_quotient(const Format *format, LLVMValueRef dividend,
                                   LLVMValueRef divisor, LLVMValueRef quotient,
                                   LLVMValueRef reciprocal)
{
    LLVMBuilderRef builder = format->builder;
    LLVMValueRef rest =
        build(builder, dividend, LLVMSub, build(builder, quotient, LLVMMul, divisor));
    LLVMValueRef step = correction(format, rest, reciprocal, (int)format->fraction + 2);
    quotient = build(builder, quotient, LLVMAdd, step);
    rest = build(builder, rest, LLVMSub, build(builder, step, LLVMMul, divisor));

    LLVMValueRef half = build_by(builder, divisor, LLVMLShr, 1);
    LLVMValueRef bound = build(builder, half, LLVMSub, build_by(builder, quotient, LLVMAnd, 1));
    LLVMValueRef up = build_compare(builder, rest, LLVMIntSGT, bound);
    return round_by(format, quotient, up,
                    build_compare(builder, rest, LLVMIntSLT, LLVMBuildNeg(builder, bound, "")));
}

/* The bits of the quotient of two ordinary numbers. */
static LLVMValueRef divide_ordinary(const Format *format, const Unpacked *x, const Unpacked *y,
                                    LLVMValueRef reciprocal)
{
    LLVMBuilderRef builder = format->builder;
    /* The smaller dividend is doubled, so that the significands' quotient is from 1 to 2. */
    LLVMValueRef doubled =
        as_integer(format, build_compare(builder, x->significand, LLVMIntULT, y->significand));
    LLVMValueRef reduced =
        build(builder, x->reduced, LLVMAdd, build_by(builder, doubled, LLVMShl, format->fraction));
    LLVMValueRef estimate = build(builder, as_float(format, reduced), LLVMFMul,
                                  refine(format, reciprocal, as_float(format, y->reduced), 1));

    /* One less than the result's exponent field, since the significand's leading bit adds one. */
    LLVMValueRef field = build(builder, x->exponent, LLVMSub, y->exponent);
    field = build_by(builder, build(builder, field, LLVMSub, doubled), LLVMAdd, format->bias - 1);
    LLVMValueRef normal_field = limit(format, field, LLVMIntSLT, 0);
    /* The bits that a denormal result lacks. With two more than the fraction has, it is zero. */
    int64_t most = format->fraction + 2;
    LLVMValueRef lost =
        limit(format, build(builder, normal_field, LLVMSub, field), LLVMIntSGT, most);

    LLVMValueRef dividend = build(builder, x->significand, LLVMShl, doubled);
    dividend = build(builder, dividend, LLVMShl,
                     build(builder, ir_int(format->bits_type, most), LLVMSub, lost));
    LLVMValueRef quotient = build(builder, significand_of(format, estimate), LLVMLShr, lost);
    quotient = round_quotient(format, dividend, build_by(builder, y->significand, LLVMShl, 2),
                              quotient, reciprocal);
    LLVMValueRef bits = build(builder, build_by(builder, normal_field, LLVMShl, format->fraction),
                              LLVMAdd, quotient);
    return build_select(builder, build_compare_by(builder, field, LLVMIntSLT, 2 * format->bias),
                        bits, ir_int(format->bits_type, format->infinity));
}

LLVMValueRef vulkan_build_quotient(VulkanProgram *program, LLVMValueRef dividend,
                                   LLVMValueRef divisor)
{
    const Format format = format_of(program, dividend);
    LLVMBuilderRef builder = program->builder;
    Unpacked x = unpack(&format, dividend), y = unpack(&format, divisor);
    LLVMValueRef reduced =
        build_select(builder, y.is_ordinary, as_float(&format, y.reduced), y.magnitude);
    LLVMValueRef reciprocal = reciprocal_of(&format, cast(&format, reduced, format.single_type));
    LLVMValueRef bits = divide_ordinary(&format, &x, &y, reciprocal);

    /* With a zero, an infinity or a NaN on either side, this product is the exact answer. */
    LLVMValueRef special =
        build(builder, x.magnitude, LLVMFMul, cast(&format, reciprocal, format.type));
    special = build_bits(builder, special);
    bits =
        build_select(builder, build(builder, x.is_ordinary, LLVMAnd, y.is_ordinary), bits, special);
    LLVMValueRef sign = build_bits(builder, dividend);
    sign = build(builder, sign, LLVMXor, build_bits(builder, divisor));
    bits = build(builder, bits, LLVMOr, build_by(builder, sign, LLVMAnd, format.sign));
    return times(&format, as_float(&format, bits), 1); /* Flushes, in the mode that must. */
}

/* Vulkan's bound holds only for a divisor whose reciprocal is a normal number. */
LLVMValueRef vulkan_build_close_quotient(VulkanProgram *program, LLVMValueRef dividend,
                                         LLVMValueRef divisor)
{
    const Format format = format_of(program, dividend);
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef bits = build_by(builder, build_bits(builder, divisor), LLVMAnd, ~format.sign);
    LLVMValueRef scale =
        build_select(builder, build_compare_by(builder, bits, LLVMIntULT, format.unit),
                     ir_float(format.type, (double)format.unit), ir_float(format.type, 1));
    LLVMValueRef is_huge =
        build_compare_by(builder, bits, LLVMIntUGT, format.infinity - 2 * format.unit);
    scale = build_select(builder, is_huge, ir_float(format.type, 0.25), scale);
    if (scale != ir_float(format.type, 1)) {
        dividend = build(builder, dividend, LLVMFMul, scale);
        divisor = build(builder, divisor, LLVMFMul, scale);
    }
    return build(builder, dividend, LLVMFDiv, divisor);
}

LLVMValueRef vulkan_build_fast_quotient(VulkanProgram *program, LLVMValueRef dividend,
                                        LLVMValueRef divisor)
{
    const Format format = format_of(program, dividend);
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef estimate = reciprocal_of(&format, divisor);
    LLVMValueRef refined = refine(&format, estimate, divisor, 1);
    /* Refining the reciprocal of a zero or an infinity gives a NaN. */
    LLVMValueRef is_number = LLVMBuildFCmp(builder, LLVMRealOEQ, refined, refined, "");
    return build(builder, dividend, LLVMFMul, build_select(builder, is_number, refined, estimate));
}

static LLVMValueRef inverse_root_of(const Format *format, LLVMValueRef value)
{
    g_autofree char *name =
        g_strdup_printf("vulkan.glsl.%d.v%uf32", GLSLstd450InverseSqrt, ir_lanes(format->type));
    return ir_call(format->program, name, format->single_type,
                   IR_VALUES(cast(format, value, format->single_type)));
}

/* The bits of the root of an ordinary number. That is never denormal, and never a tie. */
static LLVMValueRef root_of_ordinary(const Format *format, const Unpacked *x)
{
    LLVMBuilderRef builder = format->builder;
    /* An odd exponent gives a factor of two to the significand, which is then from 1 to 4. */
    LLVMValueRef exponent = build_by(builder, x->exponent, LLVMAdd, format->bias - 2);
    LLVMValueRef doubled = build_by(builder, exponent, LLVMAnd, 1);
    LLVMValueRef reduced =
        build(builder, x->reduced, LLVMAdd, build_by(builder, doubled, LLVMShl, format->fraction));
    reduced = as_float(format, reduced);
    LLVMValueRef inverse = inverse_root_of(format, reduced);
    LLVMValueRef root = significand_of(
        format, build(builder, reduced, LLVMFMul, refine(format, inverse, reduced, 2)));

    LLVMValueRef square = build(builder, x->significand, LLVMShl,
                                build_by(builder, doubled, LLVMAdd, format->fraction));
    LLVMValueRef rest = build(builder, square, LLVMSub, build(builder, root, LLVMMul, root));
    root =
        build(builder, root, LLVMAdd, correction(format, rest, inverse, (int)format->fraction + 1));
    rest = build(builder, square, LLVMSub, build(builder, root, LLVMMul, root));
    /* The squares of root + 1/2 and root - 1/2 are root * root + 1/4, plus or minus root. */
    LLVMValueRef up = build_compare(builder, rest, LLVMIntSGT, root);
    root = round_by(format, root, up,
                    build_compare(builder, rest, LLVMIntSLE, LLVMBuildNeg(builder, root, "")));
    LLVMValueRef field = build_by(builder, exponent, LLVMLShr, 1);
    return build(builder, build_by(builder, field, LLVMShl, format->fraction), LLVMAdd, root);
}

LLVMValueRef vulkan_build_root(VulkanProgram *program, LLVMValueRef value)
{
    const Format format = format_of(program, value);
    LLVMBuilderRef builder = program->builder;
    Unpacked x = unpack(&format, value);
    LLVMValueRef bits = root_of_ordinary(&format, &x);
    LLVMValueRef sign = build_by(builder, build_bits(builder, value), LLVMAnd, format.sign);
    LLVMValueRef special = build(builder, build_bits(builder, x.magnitude), LLVMOr, sign);
    LLVMValueRef root = as_float(&format, build_select(builder, x.is_ordinary, bits, special));
    LLVMValueRef is_negative =
        LLVMBuildFCmp(builder, LLVMRealOLT, value, ir_float(format.type, 0), "");
    return build_select(builder, is_negative, ir_float(format.type, NAN), root);
}
