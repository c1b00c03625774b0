/* Older HIP headers call functions of the math library that clang's wrapper header no longer
 * declares. */
#pragma once
#pragma clang system_header

typedef _Float16 __gantry_half2 __attribute__((ext_vector_type(2)));
typedef short __gantry_short2 __attribute__((ext_vector_type(2)));

#define __gantry_declare(kind, Result, name, ...)                                                  \
    extern "C" __attribute__((device, kind)) Result __ocml_##name(__VA_ARGS__)
#define __gantry_for_halves(kind, name)                                                            \
    __gantry_declare(kind, _Float16, name##_f16, _Float16);                                        \
    __gantry_declare(kind, __gantry_half2, name##_2f16, __gantry_half2)
#define __gantry_rounding(name)                                                                    \
    __gantry_for_halves(const, name);                                                              \
    __gantry_declare(const, double, name##_f64, double)
#define __gantry_exponential(name)                                                                 \
    __gantry_for_halves(pure, name);                                                               \
    __gantry_declare(pure, float, name##_f32, float)
#define __gantry_test(name)                                                                        \
    __gantry_declare(const, int, name##_f16, _Float16);                                            \
    __gantry_declare(const, __gantry_short2, name##_2f16, __gantry_half2)

__gantry_rounding(ceil);
__gantry_rounding(floor);
__gantry_rounding(rint);
__gantry_rounding(trunc);
__gantry_exponential(exp);
__gantry_exponential(exp2);
__gantry_exponential(exp10);
__gantry_exponential(log);
__gantry_exponential(log2);
__gantry_exponential(log10);
__gantry_for_halves(const, fabs);
__gantry_for_halves(const, sqrt);
__gantry_for_halves(const, rsqrt);
__gantry_for_halves(, cos);
__gantry_for_halves(, sin);
__gantry_test(isinf);
__gantry_test(isnan);
__gantry_declare(const, _Float16, fma_f16, _Float16, _Float16, _Float16);
__gantry_declare(const, __gantry_half2, fma_2f16, __gantry_half2, __gantry_half2, __gantry_half2);
__gantry_declare(const, float, fma_f32, float, float, float);
extern "C" __attribute__((device, const)) float __ockl_fdot2(__gantry_half2, __gantry_half2, float,
                                                             bool);

#undef __gantry_test
#undef __gantry_exponential
#undef __gantry_rounding
#undef __gantry_for_halves
#undef __gantry_declare
