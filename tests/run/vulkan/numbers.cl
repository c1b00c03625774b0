// RUN: %vulkan-script expect.py %s %t

// LAUNCH: --entry=narrow_and_wide i8:100,-7 i16:300,-300 i64:3,0 --print=0:i8 --print=1:i16 --print=2:i64
// EXPECT: 0 = -56 -3
// EXPECT: 1 = 24464 -38
// EXPECT: 2 = 3298534883328 2
kernel void narrow_and_wide(global char *bytes, global short *halves, global ulong *longs) {
    bytes[0] += bytes[0], bytes[1] /= 2;
    halves[0] *= halves[0], halves[1] >>= 3;
    longs[1] = mul_hi(longs[0], ~0UL), longs[0] <<= 40;
}

// Vulkan's vectors end at four lanes.
// LAUNCH: --entry=long_vectors 0..15 5 --print=0
// EXPECT: 0 = 15 15 15 15 15 15 15 15 10 9 8 7 -1 -1 0 0
kernel void long_vectors(global int16 *data, int lane) {
    int16 value = *data;
    int8 sum = value.lo + value.sfedcba98;
    *data = (int16)(sum, value.s5432 + value[lane], value.s0123 < 2);
}

// GLSL.std.450 has none of these for doubles. Each must be within 3 units in the last place.
// LAUNCH: --entry=double_functions f64:2 0*4 --print=1
// EXPECT: 1 = 1 1 1 1
kernel void double_functions(double x, global int *is_close) {
    double4 got = {exp(x), log(x), sin(x), pow(x, 0.25 * x)};
    double4 exact = {7.38905609893065, 0.6931471805599453, 0.9092974268256817, 1.4142135623730951};
    vstore4(-convert_int4(abs(as_long4(got) - as_long4(exact)) <= 3), 0, is_close);
}

// A driver may not simplify these away.
// LAUNCH: --entry=exact_arithmetic f32:1e30,1,0 --print=0:x32
// EXPECT: 0 = 00000000 7f800000 80000000
kernel void exact_arithmetic(global float *data) {
    float large = data[0], one = data[1];
    data[0] = (one + large) - large;
    data[1] = large * large;
    data[2] *= -one;
}

// OpenCL's 2.5 ulp hold for every divisor, and Vulkan's do not.
// LAUNCH: --entry=huge_divisor f32:3e38,1.5e38 0 --print=1
// EXPECT: 1 = 1
kernel void huge_divisor(global float *data, global int *is_close) {
    *is_close = fabs(data[1] / data[0] - 0.5f) < 1e-6f;
}

// LAUNCH: --entry=remainders -7,7,-7,-2147483647,3,-3,-3,10 --print=0
// EXPECT: 0 = -1 1 -1 -7 3 -3 -3 10
kernel void remainders(global int4 *data) {
    data[0] %= data[1];
}

// At -O0 these comparisons reach the driver as they are written.
// LAUNCH: --entry=widened_comparisons --size=4 -9,-1,0,9 --print=0
// EXPECT: 0 = 1 101 110 110
kernel void widened_comparisons(global int *data) {
    long wide = data[get_local_id(0)];
    data[get_local_id(0)] = (wide < 0) + 10 * (wide >= 0) + 100 * (wide > -5);
}
