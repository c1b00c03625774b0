/* What the library's sources share. They define builtin_NAME_TYPE, where TYPE is that of the first
 * argument (i8 to u64, f16 to f64, or 4f32 for a whole vector). That is also how ROCm's ocml is
 * named once it is linked in, so a definition here replaces ocml's. overloads.c applies them to
 * vectors lane by lane, and the f32 forms to halves. */
#include "../../../vulkan/primitives.h"
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

/* Small enough to repeat for every lane of a long vector; the others are called in a loop. */
#define SMALL __attribute__((always_inline))
#define HELPER static inline __attribute__((always_inline))

typedef char i8;
typedef uchar u8;
typedef short i16;
typedef ushort u16;
typedef int i32;
typedef uint u32;
typedef long i64;
typedef ulong u64;
typedef unsigned _BitInt(128) u128;
typedef half f16;
typedef float f32;
typedef double f64;

#define BITS_AS(type, value) __builtin_astype(value, type)
#define ABS __builtin_elementwise_abs
#define MIN(a, b) ((b) < (a) ? (b) : (a))
#define MAX(a, b) ((a) < (b) ? (b) : (a))
#if __has_builtin(__builtin_elementwise_minnum)
#define FMIN __builtin_elementwise_minnum
#define FMAX __builtin_elementwise_maxnum
#else
#define FMIN __builtin_elementwise_min
#define FMAX __builtin_elementwise_max
#endif
#define COPYSIGN __builtin_elementwise_copysign
#define SQRT __builtin_elementwise_sqrt

/* An IEEE format, as the widths of its fields. Every use is folded to constants. */
typedef struct {
    int mantissa;
    int exponent;
} Format;
#define FORMAT_f16 ((Format){10, 5})
#define FORMAT_f32 ((Format){23, 8})
#define FORMAT_f64 ((Format){52, 11})

/* These have the values of SPIR-V's FPRoundingMode. */
enum { TO_NEAREST, TO_ZERO, TO_POSITIVE, TO_NEGATIVE };

/* A finite value is magnitude * 2^exponent. */
typedef struct {
    bool negative;
    bool finite;
    ulong magnitude;
    int exponent;
} Unpacked;

HELPER int bias(Format format)
{
    return (1 << (format.exponent - 1)) - 1;
}

HELPER ulong infinity_bits(Format format)
{
    return ((1UL << format.exponent) - 1) << format.mantissa;
}

HELPER ulong sign_bit(Format format)
{
    return 1UL << (format.mantissa + format.exponent);
}

/* A magnitude that is not zero has its leading bit where a normal number has it. Integer arithmetic
 * keeps this right for denormals on a device that flushes them. */
HELPER Unpacked unpack(ulong bits, Format format)
{
    ulong leading = 1UL << format.mantissa;
    ulong absolute = bits & (sign_bit(format) - 1);
    int field = absolute >> format.mantissa;
    ulong magnitude = (bits & (leading - 1)) | (field ? leading : 0);
    int shift = format.mantissa < 32 ? __builtin_clz((uint)magnitude | 1) - (31 - format.mantissa)
                                     : __builtin_clzl(magnitude | 1) - (63 - format.mantissa);
    return (Unpacked){bits != absolute, absolute < infinity_bits(format), magnitude << shift,
                      MAX(field, 1) - shift - bias(format) - format.mantissa};
}

/* Rounds a finite value once, and gives its bits. */
HELPER ulong pack(Unpacked value, Format format, int rounding)
{
    int zeros = __builtin_clzl(value.magnitude | 1);
    ulong magnitude = value.magnitude << zeros;
    int field = value.exponent - zeros + 63 + bias(format);
    int dropped = 63 - format.mantissa + MAX(1 - field, 0);
    ulong kept = dropped < 64 ? magnitude >> dropped : 0;
    ulong rest = dropped <= 64 ? magnitude << (64 - dropped) : 1;
    bool away = rounding == (value.negative ? TO_NEGATIVE : TO_POSITIVE);
    kept += rounding == TO_NEAREST ? (rest | (kept & 1)) > 1UL << 63 : away && rest;

    /* The leading bit of `kept` adds the last one to the exponent field. */
    ulong bits = ((ulong)MAX(field - 1, 0) << format.mantissa) + kept;
    if (field > 2 * bias(format))
        bits = infinity_bits(format) - (rounding != TO_NEAREST && !away);
    return (magnitude ? bits : 0) | (value.negative ? sign_bit(format) : 0);
}
