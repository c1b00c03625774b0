// Float math asks the device for no doubles, and halves in memory for no half arithmetic.
// RUN: %vulkan-cl %s -o %t.bc
// RUN: %vulkan-spirv %t.bc -o %t.spv --reflect=%t.json
// RUN: FileCheck %s --input-file=%t.json --implicit-check-not=shaderFloat
// CHECK: "features"

// A function of the program's own that is only named like a built-in one is not taken for it.
// RUN: %vulkan-cl %s -DUNKNOWN -o %t.bc
// RUN: not %vulkan-spirv %t.bc -o %t.spv 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: {{.*}}sin{{.*}} is not defined

__attribute__((overloadable)) float asin(global float *, int);

kernel void floats(global float *x, global half *h)
{
    x[0] = pow(sin(x[0]), tgamma(x[1])) + fma(x[1], x[2], vload_half(0, h)) + degrees(erf(x[3]));
    vstore_half_rtz(x[1], 1, h);
#ifdef UNKNOWN
    x[1] = asin(x, 1);
#endif
}
