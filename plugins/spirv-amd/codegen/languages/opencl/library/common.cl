/* OpenCL's common and geometric functions, and the few in its math library and in HIP's that ocml
 * lacks. */
#include "library.h"

#define COMMON(T)                                                                                  \
    SMALL T builtin_clamp_##T(T x, T low, T high)                                                  \
    {                                                                                              \
        return FMIN(FMAX(x, low), high);                                                           \
    }                                                                                              \
    SMALL T builtin_degrees_##T(T x)                                                               \
    {                                                                                              \
        return x * (T)(180 / M_PI);                                                                \
    }                                                                                              \
    SMALL T builtin_radians_##T(T x)                                                               \
    {                                                                                              \
        return x * (T)(M_PI / 180);                                                                \
    }                                                                                              \
    SMALL T builtin_mix_##T(T x, T y, T a)                                                         \
    {                                                                                              \
        return x + (y - x) * a;                                                                    \
    }                                                                                              \
    SMALL T builtin_step_##T(T edge, T x)                                                          \
    {                                                                                              \
        return x < edge ? 0 : 1;                                                                   \
    }                                                                                              \
    SMALL T builtin_smoothstep_##T(T low, T high, T x)                                             \
    {                                                                                              \
        T t = builtin_clamp_##T((x - low) / (high - low), 0, 1);                                   \
        return t * t * (3 - 2 * t);                                                                \
    }                                                                                              \
    SMALL T builtin_sign_##T(T x)                                                                  \
    {                                                                                              \
        return x != x ? 0 : COPYSIGN((T)(x != 0), x);                                              \
    }                                                                                              \
    SMALL long builtin_lround_##T(T x)                                                             \
    {                                                                                              \
        return __builtin_elementwise_round(x);                                                     \
    }                                                                                              \
    SMALL long builtin_lrint_##T(T x)                                                              \
    {                                                                                              \
        return __builtin_elementwise_rint(x);                                                      \
    }
COMMON(f32)
COMMON(f64)

/* Computed as a float, the fraction of a half could round up to 1. */
half builtin_amdgcn_fract_f16(half);
SMALL half builtin_fract_f16(half x, private half *whole)
{
    *whole = __builtin_elementwise_floor(x);
    return x == 0 ? x : ABS(x) == INFINITY ? COPYSIGN(0.0h, x) : builtin_amdgcn_fract_f16(x);
}

#define SUM_1(v, combine) (v)
#define SUM_2(v, combine) combine((v).x, (v).y)
#define SUM_3(v, combine) combine(SUM_2(v, combine), (v).z)
#define SUM_4(v, combine) combine(SUM_3(v, combine), (v).w)
#define ADD(a, b) ((a) + (b))

/* V is the vector of n T, and `key` its name in the library. The length and the direction are taken
 * of a vector scaled by a power of two, so that no square overflows or vanishes. */
#define GEOMETRIC(T, V, n, key, huge)                                                              \
    SMALL T builtin_dot_##key(V a, V b)                                                            \
    {                                                                                              \
        return SUM_##n(a * b, ADD);                                                                \
    }                                                                                              \
    HELPER T safe_scale_##key(V v)                                                                 \
    {                                                                                              \
        T largest = SUM_##n(ABS(v), FMAX);                                                         \
        T limit = SQRT(huge);                                                                      \
        return largest > limit ? 1 / huge : largest < 1 / limit ? huge : 1;                        \
    }                                                                                              \
    T builtin_length_##key(V v)                                                                    \
    {                                                                                              \
        T scale = safe_scale_##key(v);                                                             \
        return SQRT(builtin_dot_##key(v * scale, v * scale)) / scale;                              \
    }                                                                                              \
    T builtin_distance_##key(V a, V b)                                                             \
    {                                                                                              \
        return builtin_length_##key(a - b);                                                        \
    }                                                                                              \
    SMALL T builtin_fast_length_##key(V v)                                                         \
    {                                                                                              \
        return SQRT(builtin_dot_##key(v, v));                                                      \
    }                                                                                              \
    SMALL T builtin_fast_distance_##key(V a, V b)                                                  \
    {                                                                                              \
        return builtin_fast_length_##key(a - b);                                                   \
    }                                                                                              \
    SMALL V builtin_fast_normalize_##key(V v)                                                      \
    {                                                                                              \
        T length = builtin_fast_length_##key(v);                                                   \
        return length == 0 ? v : v / length;                                                       \
    }                                                                                              \
    V builtin_normalize_##key(V v)                                                                 \
    {                                                                                              \
        if (SUM_##n(ABS(v), FMAX) == INFINITY)                                                     \
            v = ABS(v) == (V)INFINITY ? COPYSIGN((V)1, v) : 0 * v;                                 \
        return builtin_fast_normalize_##key(v * safe_scale_##key(v));                              \
    }

#define GEOMETRY(T, name, huge)                                                                    \
    GEOMETRIC(T, name, 1, T, huge)                                                                 \
    GEOMETRIC(T, name##2, 2, 2##T, huge)                                                           \
    GEOMETRIC(T, name##3, 3, 3##T, huge)                                                           \
    GEOMETRIC(T, name##4, 4, 4##T, huge)                                                           \
    SMALL name##3 builtin_cross_3##T(name##3 a, name##3 b)                                         \
    {                                                                                              \
        return a.yzx * b.zxy - a.zxy * b.yzx;                                                      \
    }                                                                                              \
    SMALL name##4 builtin_cross_4##T(name##4 a, name##4 b)                                         \
    {                                                                                              \
        return (name##4)(builtin_cross_3##T(a.xyz, b.xyz), 0);                                     \
    }
GEOMETRY(f32, float, 0x1p96f)
GEOMETRY(f64, double, 0x1p768)
