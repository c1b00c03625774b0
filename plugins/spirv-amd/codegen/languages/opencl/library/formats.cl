/* Work on the bits of floating-point numbers: what must be exact, where Vulkan lets a device round
 * either way, flush a denormal, or split a fused multiply-add in two. */
#include "library.h"

HELPER ulong reformat(ulong bits, Format from, Format to, int rounding)
{
    Unpacked value = unpack(bits, from);
    ulong quiet =
        (bits & (sign_bit(from) - 1)) > infinity_bits(from) ? 1UL << (to.mantissa - 1) : 0;
    return value.finite ? pack(value, to, rounding)
                        : infinity_bits(to) | quiet | (value.negative ? sign_bit(to) : 0);
}

/* The results are bits, so that vstore_half asks nothing of a device that has no halves. */
#define FROM_FLOAT(To, Bits, From, FromBits)                                                       \
    Bits builtin_to_##To##_##From(From x, int rounding)                                            \
    {                                                                                              \
        return reformat(BITS_AS(FromBits, x), FORMAT_##From, FORMAT_##To, rounding);               \
    }
FROM_FLOAT(f16, u16, f32, u32)
FROM_FLOAT(f16, u16, f64, u64)
FROM_FLOAT(f32, u32, f64, u64)

#define FROM_INTEGER(To, Bits)                                                                     \
    Bits builtin_to_##To##_u64(ulong x, int rounding)                                              \
    {                                                                                              \
        return pack((Unpacked){false, true, x, 0}, FORMAT_##To, rounding);                         \
    }                                                                                              \
    Bits builtin_to_##To##_i64(long x, int rounding)                                               \
    {                                                                                              \
        return pack((Unpacked){x < 0, true, x < 0 ? -(ulong)x : x, 0}, FORMAT_##To, rounding);     \
    }
FROM_INTEGER(f16, u16)
FROM_INTEGER(f32, u32)
FROM_INTEGER(f64, u64)

SMALL float builtin_from_f16_u16(ushort bits)
{
    uint absolute = bits & 0x7fff;
    uint normal = (absolute << 13) + ((absolute >= 0x7c00 ? 255 - 31 : 127 - 15) << 23);
    uint result = absolute < 0x400 ? as_uint(absolute * 0x1p-24f) : normal;
    return as_float(result | (uint)(bits & 0x8000) << 16);
}

#define HIP_TO_HALF(suffix, rounding)                                                              \
    half builtin_cvt##suffix##_f16_f32(float x)                                                    \
    {                                                                                              \
        return as_half(builtin_to_f16_f32(x, rounding));                                           \
    }
HIP_TO_HALF(rtz, TO_ZERO)
HIP_TO_HALF(rtp, TO_POSITIVE)
HIP_TO_HALF(rtn, TO_NEGATIVE)

#define NEIGHBOURS(T, Bits)                                                                        \
    T builtin_ldexp_##T(T x, int n)                                                                \
    {                                                                                              \
        Unpacked value = unpack(BITS_AS(Bits, x), FORMAT_##T);                                     \
        value.exponent += MIN(MAX(n, -4096), 4096);                                                \
        return value.finite ? BITS_AS(T, (Bits)pack(value, FORMAT_##T, TO_NEAREST)) : x;           \
    }                                                                                              \
    T builtin_nextafter_##T(T x, T y)                                                              \
    {                                                                                              \
        const Bits sign = sign_bit(FORMAT_##T);                                                    \
        Bits from = BITS_AS(Bits, x), to = BITS_AS(Bits, y);                                       \
        Bits here = from & ~sign, there = to & ~sign;                                              \
        Bits next = (from ^ to) & sign || here > there ? from - 1 : from + 1;                      \
        next = here ? next : (to & sign) | 1;                                                      \
        return x != x ? x : y != y || from == to || !(here | there) ? y : BITS_AS(T, next);        \
    }                                                                                              \
    SMALL T builtin_nan_##T(Bits code)                                                             \
    {                                                                                              \
        const Bits quiet = 1UL << (FORMAT_##T.mantissa - 1);                                       \
        return BITS_AS(T, (Bits)(infinity_bits(FORMAT_##T) | quiet | (code & (quiet - 1))));       \
    }
NEIGHBOURS(f16, u16)
NEIGHBOURS(f32, u32)
NEIGHBOURS(f64, u64)

HELPER int leading_zeros_u64(ulong x)
{
    return __builtin_clzl(x | 1);
}

HELPER int leading_zeros_u128(u128 x)
{
    return x >> 64 ? leading_zeros_u64(x >> 64) : 64 + leading_zeros_u64(x);
}

/* a * b + c in an integer that holds the whole product, with two bits to spare at the top. The
 * smaller term is shifted right, and leaves a last bit that says whether it lost any. */
#define SOFTWARE_FMA(T, Bits, Wide, width)                                                         \
    HELPER T software_fma_##T(T a, T b, T c)                                                       \
    {                                                                                              \
        const Format format = FORMAT_##T;                                                          \
        const int product_shift = width - 4 - 2 * format.mantissa;                                 \
        const int addend_shift = width - 3 - format.mantissa;                                      \
        Unpacked x = unpack(BITS_AS(Bits, a), format), y = unpack(BITS_AS(Bits, b), format);       \
        Unpacked z = unpack(BITS_AS(Bits, c), format);                                             \
        Wide product = (Wide)x.magnitude * y.magnitude << product_shift;                           \
        Wide addend = (Wide)z.magnitude << addend_shift;                                           \
        int exponent = x.exponent + y.exponent - product_shift;                                    \
        int gap = z.magnitude ? exponent - (z.exponent - addend_shift) : 0;                        \
        Wide large = gap < 0 ? addend : product, small = gap < 0 ? product : addend;               \
        int shift = MIN(ABS(gap), width - 1);                                                      \
        small = small >> shift | (small >> shift << shift != small);                               \
        Wide sum = (x.negative != y.negative) == z.negative ? large + small : large - small;       \
        bool flipped = sum >> (width - 1);                                                         \
        bool negative = (gap < 0 ? z.negative : x.negative != y.negative) != flipped;              \
        sum = flipped ? -sum : sum;                                                                \
        int zeros = leading_zeros_##Wide(sum);                                                     \
        sum <<= zeros;                                                                             \
        ulong top = sum >> (width - 64) | (width > 64 && (ulong)sum);                              \
        exponent += width - 64 - zeros - MIN(gap, 0);                                              \
        Bits result = pack((Unpacked){negative && top, true, top, exponent}, format, TO_NEAREST);  \
        bool ordinary = x.finite && y.finite && product;                                           \
        return !ordinary ? a * b + c : z.finite ? BITS_AS(T, result) : c;                          \
    }
SOFTWARE_FMA(f16, u16, u64, 64)
SOFTWARE_FMA(f32, u32, u64, 64)
SOFTWARE_FMA(f64, u64, u128, 128)

half builtin_fma_f16(half a, half b, half c)
{
    return software_fma_f16(a, b, c);
}

/* Vulkan's Fma may round twice, but must do the same throughout a shader. So try it on a product
 * that two roundings get wrong. The driver folds the test and drops the other branch. */
#define FMA(T, step)                                                                               \
    T device_fma_##T(T, T, T) __asm__(GLSL_FMA #T);                                                \
    T builtin_fma_##T(T a, T b, T c)                                                               \
    {                                                                                              \
        if (device_fma_##T(1 + step, 1 + step, -(1 + 2 * step)) != 0)                              \
            return device_fma_##T(a, b, c);                                                        \
        return software_fma_##T(a, b, c);                                                          \
    }
FMA(f32, 0x1p-16f)
FMA(f64, 0x1p-32)
