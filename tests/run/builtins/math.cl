// Every math function, in each floating type, against the host's libm in long double.
// RUN: %vulkan-cl %s -o %t.bc
// RUN: %vulkan-spirv %t.bc -o %t.spv --reflect=%t.json
// RUN: %each-lavapipe %check-math %t.spv %t.json
//
// The validation layer reads the whole module again for every kernel, so it watches only one.
// RUN: %each-lavapipe %launch %t.spv %t.json --entry=exp2_double --size=4 \
// RUN:   f64:0..3 f64:0*4 f64:0*4 0*4 4 --print=0:f64 | FileCheck %s
// CHECK: 0 = 1 2 4 8{{$}}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define vload1(index, pointer) (pointer)[index]
#define vstore1(value, index, pointer) ((pointer)[index] = (value))
typedef half half1;
typedef float float1;
typedef double double1;
typedef int int1;

#define KERNEL(T, name, lanes, call)                                                               \
    kernel void name##_##T(global T *xs, global T *ys, global T *zs, global int *ns, int count)    \
    {                                                                                              \
        size_t i = get_global_id(0);                                                               \
        if (i >= count / lanes)                                                                    \
            return;                                                                                \
        T##lanes x = vload##lanes(i, xs), y = vload##lanes(i, ys), z = vload##lanes(i, zs), w = 0; \
        int##lanes n = vload##lanes(i, ns), m = 0;                                                 \
        vstore##lanes(call, i, xs);                                                                \
        vstore##lanes(w, i, ys);                                                                   \
        vstore##lanes(m, i, ns);                                                                   \
    }
#define ROW(name, lanes, call, ...)                                                                \
    KERNEL(half, name, lanes, call) KERNEL(float, name, lanes, call) KERNEL(double, name, lanes, call)
#include "Inputs/math.def"

// Shows whether the device flushes denormals.
KERNEL(half, product, 1, x * y)
KERNEL(float, product, 1, x * y)
KERNEL(double, product, 1, x * y)
