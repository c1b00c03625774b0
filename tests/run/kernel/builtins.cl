// One or two of each family of OpenCL's built-in functions, run.
// REQUIRES: new-spirv-val, pocl
// RUN: for level in 0 2; do \
// RUN:   %opencl-ir -cl-std=CL3.0 -O$level %s -o %t.bc && \
// RUN:   gantry-spirv %t.bc -o %t.spv && %newest-spirv-val %t.spv && \
// RUN:   %opencl-run %t.spv | FileCheck %s || exit 1; \
// RUN: done
// RUN: gantry-spirv -S %t.bc -o - | grep 'OpCapability Float16Buffer'
// CHECK: printf: -3 2.50 text 1,2
// CHECK: {{^[0-9]+}} right, 0 wrong
#include "expect.h"

static void numbers(global ulong *data)
{
    int minus = OPAQUE(int, -7);
    float real = OPAQUE(float, 2.5f);
    EXPECT(abs(minus) == 7 && max(minus, 1) == 1 && max((uint)minus, 1u) == -7u);
    EXPECT(mul_hi(minus, 2) == -1 && mul_hi((uint)minus, 2u) == 1);
    EXPECT(rotate(minus, 4) == -97 && clz(minus + 8) == 31 && popcount(minus) == 30);
    EXPECT(all(clamp((int4)(minus, 0, 5, 9), -1, 6) == (int4)(-1, 0, 5, 6)));
    EXPECT(all(ldexp((float2)(real, 1), 2) == (float2)(10, 4)));
    float whole;
    int exponent;
    EXPECT(fract(real, &whole) == 0.5f && whole == 2);
    EXPECT(frexp(real, &exponent) == 0.625f && exponent == 2);
    EXPECT(dot((float3)(real, 1, 2), (float3)(2)) == 11 && dot(real, 2.0f) == 5);
    EXPECT(isnan(real) == 0 && isless(real, 3.0f) == 1 && signbit((double2)(-real, real)).x == -1);
    EXPECT(any((char2)(1, minus)) && !all((char2)(1, minus)));
    EXPECT(all(shuffle((int2)(minus, 1), (uint4)(1, 0, 0, 1)) == (int4)(1, -7, -7, 1)));

    EXPECT(convert_int_rte(real) == 2 && convert_int_rtp(real) == 3 && convert_int(-real) == -2);
    EXPECT(convert_uchar_sat(minus) == 0 && convert_char_sat((uint)minus) == 127);
    EXPECT(convert_short_sat(minus * 9999) == -32768 && convert_ulong(minus) == -7ul);
    EXPECT(convert_float_rtz((uint)minus) == 0x1.fffffep31f);

    ushort halves[8] = {0};
    int words[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    vstore3(vload3(1, words), 0, words);
    EXPECT(words[0] == 3 && words[2] == 5 && words[3] == 3);
    vstorea_half3_rtp((float3)(real, 1.0001f, 0), 1, (half *)halves);
    EXPECT(halves[4] == 0x4100 && halves[5] == 0x3C01 && vload_half(4, (half *)halves) == 2.5f);
}

static void images(global ulong *data, read_only image2d_t reals, read_only image2d_t wholes)
{
    const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    const sampler_t linear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    EXPECT(read_imagef(reals, nearest, (int2)(9, 1)).y == 29);
    EXPECT(read_imagef(reals, linear, (float2)(1.25f, 0.125f)).x == 2);
    EXPECT(read_imageui(wholes, (int2)(1, 0)).w == 7);
    EXPECT(get_image_width(reals) == 4 && all(get_image_dim(wholes) == 4));
    EXPECT(get_image_channel_order(reals) == CLK_RGBA);
    EXPECT(get_image_channel_data_type(wholes) == CLK_UNSIGNED_INT32);
}

kernel void test(global ulong *data, read_only image2d_t reals, read_only image2d_t wholes,
                 write_only image2d_t written)
{
    local int shared[8];
    local int copy[8];
    size_t id = get_local_id(0);
    EXPECT(get_global_id(0) == 8 * get_group_id(0) + id && get_work_dim() == 1);
    EXPECT(get_num_groups(OPAQUE(uint, 0)) == 4 && get_local_size(OPAQUE(uint, 5)) == 1);
    EXPECT(get_global_size(0) == 32 && get_global_size(3) == 1 && get_global_offset(7) == 0);

    shared[id] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    EXPECT(shared[7 - id] == 7 - id);
    global int *own = (global int *)(data + 64 + 8 * get_group_id(0));
    event_t event = async_work_group_strided_copy(own, shared, 8, 2, 0);
    wait_group_events(1, &event);
    barrier(CLK_GLOBAL_MEM_FENCE);
    event = async_work_group_copy(copy, own, 8, 0);
    wait_group_events(1, &event);
    EXPECT(copy[6] == 3);

    atom_add(data + 8, 1ul << 32);
    atomic_min((global int *)(data + 9), -(int)id);
    atomic_max((global uint *)(data + 10), -(int)id);
    atomic_cmpxchg((global int *)(data + 11), 0, 5);
    global atomic_int *counter = (global atomic_int *)(data + 12);
    int seen = atomic_load_explicit(counter, memory_order_acquire, memory_scope_device);
    while (!atomic_compare_exchange_weak(counter, &seen, seen + 2))
        ;

    if (get_global_id(0) == 0) {
        numbers(data);
        images(data, reals, wholes);
        write_imageui(written, (int2)(2, 3), (uint4)(~0u));
        printf("printf: %d %.2f %s %v2hld\n", -3, 2.5f, "text", (int2)(1, 2));
    }
}

kernel void check(global ulong *data, read_only image2d_t reals, read_only image2d_t wholes,
                  read_only image2d_t written)
{
    EXPECT(data[8] == 32ul << 32 && (int)data[9] == -7 && data[10] == ~0u);
    EXPECT(data[11] == 5 && data[12] == 64);
    EXPECT(read_imageui(written, (int2)(2, 3)).z == ~0u);
}
