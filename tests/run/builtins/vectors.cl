// The functions that look at several lanes, and the fast forms of the math functions.
// RUN: %vulkan-cl %s -o %t.bc
// RUN: %vulkan-spirv %t.bc -o %t.spv --reflect=%t.json
// RUN: %each-lavapipe %launch %t.spv %t.json \
// RUN:   --entry=geometry f32:3,4,12,0,1,2,3,0 f32:0*16 --print=1:f32 --then \
// RUN:   --entry=extremes f32:0x3p100,0x4p100,0x3p-100,0x4p-100,-inf,5,0,0 f32:0*8 --print=1:f32 \
// RUN:   --then --entry=lanes 10..17 3,9,-1,4 0*12 --print=2 --then \
// RUN:   --entry=fast f32:0.75 0 --print=1 | FileCheck %s

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// CHECK: 1 = 47 13 5 13 -12 3 2 0 13 47 2 2.5 3 0.5 0 -1{{$}}
kernel void geometry(global float4 *in, global float4 *out)
{
    float4 a = in[0], b = in[1];
    out[0] = (float4)(dot(a, b), length(a.xyz), fast_length(a.xy), distance(a, 2 * a));
    out[1] = cross(a, b);
    out[2] = (float4)(length(convert_half4(a)), dot(convert_double3(a.xyz), convert_double3(b.xyz)),
                      mix(a.xy, b.xy, 0.5f) - (float2)(0, 0.5f));
    out[3] = (float4)(clamp(a.z, 0.0f, 3.0f), smoothstep(2.0f, 4.0f, a.xw), normalize(-a.z));
}

// CHECK-NEXT: 1 = 5 5 0.600000024 0.800000012 -1 0 0 0{{$}}
kernel void extremes(global float2 *in, global float2 *out)
{
    out[0] = (float2)(ldexp(length(in[0]), -100), ldexp(length(in[1]), 100));
    out[1] = normalize(in[1]);
    out[2] = normalize(in[2]);
    out[3] = normalize(in[3]);
}

// CHECK-NEXT: 2 = 13 11 13 10 13 11 17 14 1 0 0 1{{$}}
kernel void lanes(global int4 *in, global int4 *mask, global int4 *out)
{
    out[0] = shuffle(in[0], as_uint4(*mask));
    out[1] = shuffle2(in[0], in[1], as_uint4(*mask));
    out[2] = (int4)(any(*mask), any(mask->xy), all(*mask), all(mask->z));
}

// Each is near the accurate function.
// CHECK-NEXT: 1 = 28{{$}}
kernel void fast(float x, global int *near)
{
#define NEAR(a, b) *near += fabs((a) - (b)) < 1e-3f;
#define BOTH(name) NEAR(native_##name((float2)x).y, name(x)) NEAR(half_##name(x), name(x))
    BOTH(sin) BOTH(cos) BOTH(tan) BOTH(exp) BOTH(exp2) BOTH(exp10)
    BOTH(log) BOTH(log2) BOTH(log10) BOTH(sqrt) BOTH(rsqrt)
    NEAR(native_powr(x, 2), x * x) NEAR(half_powr(x, 2), x * x)
    NEAR(native_recip(x), 1 / x) NEAR(half_recip(x), 1 / x)
    NEAR(native_divide(2, x), 2 / x) NEAR(half_divide(2, x), 2 / x)
}
