// A kernel for each row of math.def, in the type that -DT= names.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define vload1(index, pointer) (pointer)[index]
#define vstore1(value, index, pointer) ((pointer)[index] = (value))
typedef half half1;
typedef float float1;
typedef double double1;
typedef int int1;
#define PASTE(a, b) a##b
#define VECTOR(type, lanes) PASTE(type, lanes)

// Before clang 20, OpenCL C has no way to write frem.
#if !__has_builtin(__builtin_elementwise_fmod)
#define __builtin_elementwise_fmod fmod
#endif

#define HIP_OVERLOAD(name, type, suffix)                                                           \
    type __ocml_##name##_##suffix(type);                                                           \
    static __attribute__((overloadable)) type hip_##name(type x)                                   \
    {                                                                                              \
        return __ocml_##name##_##suffix(x);                                                        \
    }
#define HIP(name)                                                                                  \
    HIP_OVERLOAD(name, half, f16) HIP_OVERLOAD(name, float, f32) HIP_OVERLOAD(name, double, f64)
HIP(rcbrt)
HIP(erfcx)
HIP(erfinv)
HIP(ncdf)

#define ROW(name, lanes, call, ...)                                                                \
    kernel void run_##name(global T *xs, global T *ys, global T *zs, global int *ns, int count)    \
    {                                                                                              \
        size_t i = get_global_id(0);                                                               \
        if (i >= count / lanes)                                                                    \
            return;                                                                                \
        VECTOR(T, lanes)                                                                           \
        x = vload##lanes(i, xs),                                                                   \
        y = vload##lanes(i, ys), z = vload##lanes(i, zs);                                          \
        VECTOR(T, lanes) w = 0;                                                                    \
        int##lanes n = vload##lanes(i, ns), m = 0;                                                 \
        vstore##lanes(call, i, xs);                                                                \
        vstore##lanes(w, i, ys);                                                                   \
        vstore##lanes(m, i, ns);                                                                   \
    }
#include "math.def"

// Shows whether the device flushes denormals.
ROW(product, 1, (x * y))
