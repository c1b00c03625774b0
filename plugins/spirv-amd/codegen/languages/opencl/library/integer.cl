/* OpenCL's integer functions, but for those that are one LLVM intrinsic. */
#include "library.h"

/* U is the unsigned type of the same size. */
#define INTEGER(T, U)                                                                              \
    SMALL U builtin_abs_diff_##T(T a, T b)                                                         \
    {                                                                                              \
        return (U)MAX(a, b) - (U)MIN(a, b);                                                        \
    }                                                                                              \
    SMALL T builtin_hadd_##T(T a, T b)                                                             \
    {                                                                                              \
        return (a & b) + ((a ^ b) >> 1);                                                           \
    }                                                                                              \
    SMALL T builtin_rhadd_##T(T a, T b)                                                            \
    {                                                                                              \
        return (a | b) - ((a ^ b) >> 1);                                                           \
    }                                                                                              \
    SMALL T builtin_clamp_##T(T x, T low, T high)                                                  \
    {                                                                                              \
        return MIN(MAX(x, low), high);                                                             \
    }                                                                                              \
    SMALL T builtin_mad_hi_##T(T a, T b, T c)                                                      \
    {                                                                                              \
        return (U)builtin_mul_hi_##T(a, b) + (U)c;                                                 \
    }

/* Types that have a Wide one of twice the size. */
#define NARROW(T, U, Wide, least, most)                                                            \
    SMALL T builtin_mul_hi_##T(T a, T b)                                                           \
    {                                                                                              \
        return (Wide)((u64)a * (u64)b) >> 8 * sizeof(T);                                           \
    }                                                                                              \
    SMALL T builtin_mad_sat_##T(T a, T b, T c)                                                     \
    {                                                                                              \
        Wide exact = (u64)a * (u64)b + (u64)c;                                                     \
        return MIN(MAX(exact, (Wide)(least)), (Wide)(most));                                       \
    }                                                                                              \
    SMALL Wide builtin_upsample_##T(T high, U low)                                                 \
    {                                                                                              \
        return (u64)high << 8 * sizeof(T) | low;                                                   \
    }                                                                                              \
    INTEGER(T, U)
NARROW(i8, u8, i16, CHAR_MIN, CHAR_MAX)
NARROW(u8, u8, u16, 0, UCHAR_MAX)
NARROW(i16, u16, i32, SHRT_MIN, SHRT_MAX)
NARROW(u16, u16, u32, 0, USHRT_MAX)
NARROW(i32, u32, i64, INT_MIN, INT_MAX)
NARROW(u32, u32, u64, 0, UINT_MAX)

SMALL ulong builtin_mul_hi_u64(ulong a, ulong b)
{
    return (u128)a * b >> 64;
}

SMALL long builtin_mul_hi_i64(long a, long b)
{
    return builtin_mul_hi_u64(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
}

SMALL ulong builtin_mad_sat_u64(ulong a, ulong b, ulong c)
{
    return builtin_mul_hi_u64(a, b) ? ULONG_MAX : __builtin_elementwise_add_sat(a * b, c);
}

SMALL long builtin_mad_sat_i64(long a, long b, long c)
{
    ulong low = (ulong)a * b + c;
    long high = builtin_mul_hi_i64(a, b) + (c >> 63) + (low < (ulong)c);
    return high == (long)low >> 63 ? (long)low : high < 0 ? LONG_MIN : LONG_MAX;
}

INTEGER(i64, u64)
INTEGER(u64, u64)

/* The operands are cut to 24 bits, as GPUs that have the instruction do. */
#define FAST(T)                                                                                    \
    SMALL T builtin_mul24_##T(T a, T b)                                                            \
    {                                                                                              \
        return (uint)((T)((uint)a << 8) >> 8) * (uint)((T)((uint)b << 8) >> 8);                    \
    }                                                                                              \
    SMALL T builtin_mad24_##T(T a, T b, T c)                                                       \
    {                                                                                              \
        return (uint)builtin_mul24_##T(a, b) + (uint)c;                                            \
    }
FAST(i32)
FAST(u32)
