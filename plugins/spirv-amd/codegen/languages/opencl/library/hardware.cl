/* The instructions of an AMD GPU that ocml is written for, as accurate as it expects them to be.
 * adapt-ocml.sh redirects its calls here, and HIP kernels that use them by name come here too. */
#include "library.h"

#define INSTRUCTIONS(T, Bits, below_one)                                                           \
    SMALL T builtin_amdgcn_fract_##T(T x)                                                          \
    {                                                                                              \
        T fraction = x - __builtin_elementwise_floor(x);                                           \
        return MIN(fraction, below_one);                                                           \
    }                                                                                              \
    SMALL int builtin_amdgcn_frexp_exp_##T(T x)                                                    \
    {                                                                                              \
        Unpacked value = unpack(BITS_AS(Bits, x), FORMAT_##T);                                     \
        return value.finite && value.magnitude ? value.exponent + FORMAT_##T.mantissa + 1 : 0;     \
    }                                                                                              \
    SMALL T builtin_amdgcn_frexp_mant_##T(T x)                                                     \
    {                                                                                              \
        Unpacked value = unpack(BITS_AS(Bits, x), FORMAT_##T);                                     \
        T mantissa = BITS_AS(T, (Bits)(value.magnitude + BITS_AS(Bits, (T)0.25f)));                \
        return value.finite && value.magnitude ? COPYSIGN(mantissa, x) : x;                        \
    }                                                                                              \
    /* Bits 0 and 1 of the mask are the NaNs; 2 to 9 run from -infinity to +infinity. */           \
    SMALL bool builtin_amdgcn_class_##T(T x, int mask)                                             \
    {                                                                                              \
        const Bits infinity = infinity_bits(FORMAT_##T), normal = 1UL << FORMAT_##T.mantissa;      \
        Bits bits = BITS_AS(Bits, x), absolute = bits & (Bits)(sign_bit(FORMAT_##T) - 1);          \
        bool negative = bits != absolute;                                                          \
        return (absolute > infinity & (mask >> (absolute >= infinity + normal / 2) & 1)) |         \
               (absolute == infinity & has_class(mask, negative, 3)) |                             \
               (absolute >= normal & absolute < infinity & has_class(mask, negative, 2)) |         \
               (absolute > 0 & absolute < normal & has_class(mask, negative, 1)) |                 \
               (absolute == 0 & has_class(mask, negative, 0));                                     \
    }

HELPER bool has_class(int mask, bool negative, int rank)
{
    return negative ? mask >> (5 - rank) & 1 : mask >> (6 + rank) & 1;
}

INSTRUCTIONS(f16, u16, 0x1.ffcp-1h)
INSTRUCTIONS(f32, u32, 0x1.fffffep-1f)
INSTRUCTIONS(f64, u64, 0x1.fffffffffffffp-1)

/* AMD's reciprocal and inverse root are within an ulp for floats, which takes one Newton step here.
 * For doubles AMD's are only estimates too, and ocml refines them. Vulkan defines InverseSqrt for
 * normal numbers alone. */
#define RECIPROCALS(T, least_normal)                                                               \
    T device_divide_##T(T, T) __asm__(OP_FDIV #T);                                                 \
    T device_inverse_root_##T(T) __asm__(GLSL_INVERSE_SQRT #T);                                    \
    SMALL T builtin_amdgcn_rcp_##T(T x)                                                            \
    {                                                                                              \
        T y = device_divide_##T(1, x), refined = y + y * (1 - x * y);                              \
        return sizeof(T) == 4 & refined == refined ? refined : y;                                  \
    }                                                                                              \
    SMALL T builtin_amdgcn_rsq_##T(T x)                                                            \
    {                                                                                              \
        bool tiny = x < least_normal;                                                              \
        T normal = tiny ? x * 0x1p64f : x, y = device_inverse_root_##T(normal);                    \
        if (sizeof(T) == 4)                                                                        \
            y += y * (0.5f - normal * y * y * 0.5f);                                               \
        y *= tiny ? 0x1p32f : 1;                                                                   \
        return x > 0 ? (x < INFINITY ? y : 0) : x == 0 ? COPYSIGN((T)INFINITY, x) : NAN;           \
    }
RECIPROCALS(f32, FLT_MIN)
RECIPROCALS(f64, DBL_MIN)

#define ARITHMETIC(T, Bits)                                                                        \
    /* ldexp for the operands that ocml has, in two steps so that a denormal is within reach. */   \
    SMALL T builtin_scale_##T(T x, int n)                                                          \
    {                                                                                              \
        const Format format = FORMAT_##T;                                                          \
        n = MIN(MAX(n, 2 - 2 * bias(format)), 2 * bias(format));                                   \
        return x * BITS_AS(T, (Bits)(bias(format) + (n >> 1)) << format.mantissa) *                \
               BITS_AS(T, (Bits)(bias(format) + n - (n >> 1)) << format.mantissa);                 \
    }                                                                                              \
    HELPER T upper_half_##T(T x)                                                                   \
    {                                                                                              \
        const Bits half_unit = 1UL << FORMAT_##T.mantissa / 2;                                     \
        return BITS_AS(T, (BITS_AS(Bits, x) + half_unit) & -(2 * half_unit));                      \
    }                                                                                              \
    /* ocml needs fma to recover what a product or a quotient lost. Dekker's product does that:    \
     * the result is exact when the terms cancel, and otherwise within an ulp. */                  \
    SMALL T builtin_fused_##T(T a, T b, T c)                                                       \
    {                                                                                              \
        T a_high = upper_half_##T(a), a_low = a - a_high;                                          \
        T b_high = upper_half_##T(b), b_low = b - b_high;                                          \
        T product = a * b, sum = product + c;                                                      \
        T lost = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;      \
        return ABS(lost) > 0 & ABS(lost) < INFINITY ? sum + lost : sum;                            \
    }                                                                                              \
    /* For a small correction a * b to c: it is not flushed while the result is normal. */         \
    SMALL T builtin_correct_##T(T a, T b, T c)                                                     \
    {                                                                                              \
        bool tiny = ABS(c) < 0x1p-64f;                                                             \
        T scale = tiny ? 0x1p64f : 1;                                                              \
        return builtin_fused_##T(a * scale, b, c * scale) * (tiny ? 0x1p-64f : 1);                 \
    }
ARITHMETIC(f32, u32)
ARITHMETIC(f64, u64)

SMALL float builtin_amdgcn_fmed3_f32(float a, float b, float c)
{
    return FMAX(FMIN(a, b), FMIN(FMAX(a, b), c));
}

/* Vulkan's Exp2 may be off by 3 + 2|x| ulp. This is the Taylor series, within one. */
SMALL float hardware_exp2_f32(float x)
{
#pragma OPENCL FP_CONTRACT ON
    float whole = __builtin_rintf(FMIN(FMAX(x, -200.0f), 200.0f));
    float f = ABS(x) < 200 ? x - whole : 0;
    float series = 1.5403530393e-4f + f * 1.5252733804e-5f;
    series = 1.3333558146e-3f + f * series;
    series = 9.6181291076e-3f + f * series;
    series = 5.5504108665e-2f + f * series;
    series = 2.4022650696e-1f + f * series;
    series = 6.9314718056e-1f + f * series;
    return x != x ? x : builtin_scale_f32(1 + f * series, (int)whole);
}

/* 2^whole * e^rest, for |rest| up to ln(2) / 2. */
HELPER float exponential(float whole, float rest)
{
#pragma OPENCL FP_CONTRACT ON
    float series = 1.0f / 720 + rest * (1.0f / 5040);
    series = 1.0f / 120 + rest * series;
    series = 1.0f / 24 + rest * series;
    series = 1.0f / 6 + rest * series;
    series = 0.5f + rest * series;
    return builtin_scale_f32(1 + (rest + rest * rest * series), (int)whole);
}

/* Each logarithm of 2 is in two parts. The first has so few bits that its product with an exponent
 * is exact. */
#define LN_2_HIGH 0x1.62e4p-1f
#define LN_2_LOW 1.4286068203e-6f
#define LOG10_2_HIGH 0x1.344p-2f
#define LOG10_2_LOW 4.6050389812e-06f

SMALL float hardware_exp_f32(float x)
{
    float bounded = FMIN(FMAX(x, -128.0f), 128.0f), whole = __builtin_rintf(bounded * M_LOG2E_F);
    return x != x ? x : exponential(whole, bounded - whole * LN_2_HIGH - whole * LN_2_LOW);
}

SMALL float hardware_exp10_f32(float x)
{
    float bounded = FMIN(FMAX(x, -64.0f), 64.0f);
    float whole = __builtin_rintf(bounded * (M_LN10_F * M_LOG2E_F));
    float rest = bounded - whole * LOG10_2_HIGH - whole * LOG10_2_LOW;
    return x != x ? x : exponential(whole, rest * M_LN10_F);
}

/* Vulkan's Log2 has only an absolute bound near 1. With x = 2^exponent (1 + f) and s = f / (2 + f),
 * ln(1 + f) = 2 artanh s = f - correction. */
typedef struct {
    float exponent;
    float f;
    float correction;
} Logarithm;

HELPER Logarithm logarithm(float x)
{
#pragma OPENCL FP_CONTRACT ON
    bool denormal = x < FLT_MIN;
    int bits = as_int(denormal ? x * 0x1p32f : x);
    int exponent = (int)((uint)bits - as_uint(M_SQRT1_2_F)) >> 23;
    float f = as_float((uint)bits - ((uint)exponent << 23)) - 1;
    float s = device_divide_f32(f, 2 + f), z = s * s;
    float series = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
    return (Logarithm){exponent - (denormal ? 32 : 0), f, s * (f - series)};
}

HELPER float logarithm_or_special(float x, float result)
{
    return x > 0 ? (x < INFINITY ? result : x) : x == 0 ? -INFINITY : NAN;
}

SMALL float hardware_log2_f32(float x)
{
    Logarithm l = logarithm(x);
    float rest = 0.44269504089f * l.f - M_LOG2E_F * l.correction;
    return logarithm_or_special(x, l.exponent + l.f + rest);
}

SMALL float hardware_log_f32(float x)
{
    Logarithm l = logarithm(x);
    return logarithm_or_special(x, l.exponent * LN_2_HIGH +
                                       (l.f + (l.exponent * LN_2_LOW - l.correction)));
}

SMALL float hardware_log10_f32(float x)
{
    Logarithm l = logarithm(x);
    float rest = l.exponent * LOG10_2_LOW + M_LOG10E_F * (l.f - l.correction);
    return logarithm_or_special(x, l.exponent * LOG10_2_HIGH + rest);
}

static constant ulong two_over_pi[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

/* 53 bits of 2/pi, from where they begin to matter to x modulo 4; times 2^128 for the largest x. */
double builtin_amdgcn_trig_preop_f64(double x, int segment)
{
    int field = as_ulong(x) >> 52 & 0x7ff;
    int start = 53 * segment + MAX(field - 1077, 0);
    int word = MIN((uint)start / 64, 17), bit = start & 63;
    ulong window = two_over_pi[word] << bit | two_over_pi[word + 1] >> 1 >> (63 - bit);
    return builtin_scale_f64(window >> 11, (field >= 1968 ? 128 : 0) - 53 - start);
}

/* These need none of the scaling of denormals that ocml puts around the instructions. */
float builtin_exp2_f32(float x)
{
    return hardware_exp2_f32(x);
}

float builtin_log2_f32(float x)
{
    return hardware_log2_f32(x);
}

float builtin_log_f32(float x)
{
    return hardware_log_f32(x);
}

/* ROCm 6 calls these instructions by AMD's names, where ROCm 5 used LLVM's intrinsics. */
SMALL float builtin_amdgcn_exp2_f32(float x)
{
    return hardware_exp2_f32(x);
}

SMALL float builtin_amdgcn_log_f32(float x)
{
    return hardware_log2_f32(x);
}

SMALL float builtin_amdgcn_sqrt_f32(float x)
{
    return SQRT(x);
}
