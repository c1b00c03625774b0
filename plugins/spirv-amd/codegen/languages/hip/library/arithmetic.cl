/* The arithmetic instructions that HIP's headers expect of an AMD GPU. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define DEFINE_CLZ(bits, Type)                                                                     \
    Type hip_ockl_clz_u##bits(Type value)                                                          \
    {                                                                                              \
        return __builtin_clzg(value, bits);                                                        \
    }
DEFINE_CLZ(8, uchar)
DEFINE_CLZ(16, ushort)
DEFINE_CLZ(32, uint)
DEFINE_CLZ(64, ulong)

/* The field of `width` bits at `offset`, extended as its type is. */
#define FIELD(Type, value, offset, width)                                                          \
    ((Type)((uint)(value) << 32 - (offset) - (width)) >> 32 - (width))

#define DEFINE_MULTIPLIES(suffix, Type, Wide)                                                      \
    Type hip_ockl_mul24_##suffix(Type left, Type right)                                            \
    {                                                                                              \
        return (uint)FIELD(Type, left, 0, 24) * FIELD(Type, right, 0, 24);                         \
    }                                                                                              \
    Type hip_ockl_mul_hi_##suffix(Type left, Type right)                                           \
    {                                                                                              \
        return (Wide)left * right >> 32;                                                           \
    }
DEFINE_MULTIPLIES(i32, int, long)
DEFINE_MULTIPLIES(u32, uint, ulong)

uint hip_ockl_sadd_u32(uint left, uint right, uint addend)
{
    return (left > right ? left - right : right - left) + addend;
}

#define DEFINE_PACKED_DOT(name, Type, Packed, count, least, most)                                  \
    Type hip_amdgcn_##name(Packed left, Packed right, Type addend, bool saturate)                  \
    {                                                                                              \
        long sum = addend;                                                                         \
        _Pragma("unroll") for (int offset = 0; offset < 32; offset += 32 / count) sum +=           \
            (long)FIELD(Type, as_uint(left), offset, 32 / count) *                                 \
            FIELD(Type, as_uint(right), offset, 32 / count);                                       \
        return saturate && sum < least ? least : saturate && sum > most ? most : sum;              \
    }
#define DEFINE_DOT(name, Type, Packed, Vector, count, least, most)                                 \
    DEFINE_PACKED_DOT(name, Type, Packed, count, least, most)                                      \
    Type hip_ockl_##name(Vector left, Vector right, Type addend, bool saturate)                    \
    {                                                                                              \
        return hip_amdgcn_##name(as_##Packed(left), as_##Packed(right), addend, saturate);         \
    }
DEFINE_DOT(sdot2, int, short2, short2, 2, INT_MIN, INT_MAX)
DEFINE_DOT(udot2, uint, ushort2, ushort2, 2, 0, UINT_MAX)
DEFINE_DOT(sdot4, int, int, char4, 4, INT_MIN, INT_MAX)
DEFINE_DOT(udot4, uint, uint, uchar4, 4, 0, UINT_MAX)
DEFINE_DOT(sdot8, int, int, int, 8, INT_MIN, INT_MAX)
DEFINE_DOT(udot8, uint, uint, uint, 8, 0, UINT_MAX)

float hip_ockl_fdot2(half2 left, half2 right, float addend, bool saturate)
{
    float sum = (float)left.x * (float)right.x + ((float)left.y * (float)right.y + addend);
    return saturate ? __builtin_fminf(__builtin_fmaxf(sum, 0), 1) : sum;
}

/* Each byte of the selector picks a byte, the sign of a 16-bit half, 0 or 0xff. */
uint hip_amdgcn_perm(uint high, uint low, uint selector)
{
    ulong source = (ulong)high << 32 | low;
    uint result = 0;
#pragma unroll
    for (int offset = 0; offset < 32; offset += 8) {
        uchar choice = selector >> offset;
        uchar picked = choice < 8    ? source >> choice * 8
                       : choice < 12 ? -(source >> choice % 4 * 16 + 15 & 1)
                                     : -(choice > 12);
        result |= (uint)picked << offset;
    }
    return result;
}

/* __expf and __logf rest on these, which AMD gets right to one unit in the last place. Vulkan's own
 * may be several units off, and lavapipe's errors lean one way, so they add up. */
float hip_amdgcn_exp2_f32(float value)
{
    return __builtin_exp2f(value);
}

float hip_amdgcn_log_f32(float value)
{
    return __builtin_log2f(value);
}
