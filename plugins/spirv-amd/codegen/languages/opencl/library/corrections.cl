/* Where ocml differs from what OpenCL and C specify, or counts on denormals that a device may
 * flush. adapt-ocml.sh renames these functions of it to ocml_*. */
#include "library.h"

/* Near zero the function is slope * x, and ocml's correction terms would be denormal. */
#define LINEAR(T, x, slope, otherwise) (ABS(x) < 0x1p-64f ? (T)(slope) * (x) : (otherwise))
#define LINEAR_NEAR_ZERO(T, name, slope)                                                           \
    T ocml_##name##_##T(T);                                                                        \
    T builtin_##name##_##T(T x)                                                                    \
    {                                                                                              \
        return LINEAR(T, x, slope, ocml_##name##_##T(x));                                          \
    }

#define CORRECTIONS(T)                                                                             \
    T ocml_sinpi_##T(T), ocml_cospi_##T(T);                                                        \
    T ocml_remquo_##T(T, T, private int *), builtin_fmod_##T(T, T);                                \
    LINEAR_NEAR_ZERO(T, asinpi, M_1_PI)                                                            \
    LINEAR_NEAR_ZERO(T, erf, M_2_SQRTPI)                                                           \
    LINEAR_NEAR_ZERO(T, expm1, 1)                                                                  \
    LINEAR_NEAR_ZERO(T, log1p, 1)                                                                  \
    LINEAR_NEAR_ZERO(T, tanpi, M_PI)                                                               \
    /* The signs of zeros. */                                                                      \
    T builtin_sinpi_##T(T x)                                                                       \
    {                                                                                              \
        T y = LINEAR(T, x, M_PI, ocml_sinpi_##T(x));                                               \
        return y == 0 ? COPYSIGN(y, x) : y;                                                        \
    }                                                                                              \
    T builtin_cospi_##T(T x)                                                                       \
    {                                                                                              \
        T y = ocml_cospi_##T(x);                                                                   \
        return y == 0 ? ABS(y) : y;                                                                \
    }                                                                                              \
    /* ocml divides in steps and keeps the last one's quotient, which may be short of 7 bits. */   \
    T builtin_remquo_##T(T x, T y, private int *quotient)                                          \
    {                                                                                              \
        return ocml_remquo_##T(builtin_fmod_##T(x, 128 * y), y, quotient);                         \
    }
CORRECTIONS(f32)
CORRECTIONS(f64)

float ocml_tgamma_f32(float);

/* ocml's is off by up to 100 ulp below -1, and overflows inside below -31. So reflect, and come
 * down by the recurrence from where the gamma of -x would overflow. */
float builtin_tgamma_f32(float x)
{
    bool reflect = x < -1;
    float positive = reflect ? FMIN(-x, 50.0f) : x;
    int steps = reflect && positive > 34 ? (int)positive - 33 : 0;
    float y = ocml_tgamma_f32(positive - steps);
    if (!reflect)
        return y;
    float sine = builtin_sinpi_f32(x);
    y = M_PI_F / (-x * sine) / y;
    for (; steps; steps--)
        y /= positive - steps;
    return sine == 0 ? NAN : y;
}
