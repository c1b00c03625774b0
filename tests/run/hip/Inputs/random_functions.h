// What the functions of random_functions.py are made of, and the comparison with the host.
#pragma once

#include "check.h"

#include <cstdint>
#include <limits>
#include <type_traits>

using u8 = uint8_t;
using i8 = int8_t;
using u16 = uint16_t;
using i16 = int16_t;
using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;
using f16 = _Float16;
using f32 = float;
using f64 = double;

union Union {
    i64 as_i64[1];
    u32 as_u32[2];
    f32 as_f32[2];
    i16 as_i16[4];
    u8 as_u8[8];
};

#define FUNCTION(name)                                                                             \
    __host__ __device__ u64 name(const u32 *input, u32 *shared, u32 *device, u32 t)
#define OPERATION template <typename T> __host__ __device__ T

// Unsigned, and not promoted to int, so that it wraps.
template <typename T> using Wrapping = std::conditional_t<sizeof(T) == 8, u64, u32>;

OPERATION add(T x, T y)
{
    return (Wrapping<T>)x + y;
}
OPERATION subtract(T x, T y)
{
    return (Wrapping<T>)x - y;
}
OPERATION multiply(T x, T y)
{
    return (Wrapping<T>)x * y;
}
OPERATION divide(T x, T y)
{
    return x / (y == 0 || y == (T)-1 ? 3 : y);
}
OPERATION modulo(T x, T y)
{
    return x % (y == 0 || y == (T)-1 ? 3 : y);
}
OPERATION shift_left(T x, T y)
{
    return (Wrapping<T>)x << (y & (8 * sizeof(T) - 1));
}
OPERATION shift_right(T x, T y)
{
    return x >> (y & (8 * sizeof(T) - 1));
}
OPERATION exclusive_or(T x, T y)
{
    return x ^ y;
}
OPERATION root(T x)
{
    return __builtin_elementwise_sqrt(x);
}
OPERATION round_down(T x)
{
    return __builtin_elementwise_floor(x);
}
OPERATION round_even(T x)
{
    return __builtin_elementwise_rint(x);
}
OPERATION absolute(T x)
{
    return __builtin_elementwise_abs(x);
}

OPERATION least(T x, T y)
{
    if constexpr (std::is_integral_v<T>)
        return x < y ? x : y;
    else // Of two zeros, fmin may give either.
        return x == y ? x : __builtin_elementwise_minnum(x, y);
}

// A conversion, which gives 1 for a float that is out of an integer's range.
template <typename T, typename From> __host__ __device__ T to(From x)
{
    if constexpr (std::is_integral_v<T> && !std::is_integral_v<From>) {
        using Wide = std::conditional_t<sizeof(From) == 8, f64, f32>;
        constexpr Wide limit = (Wide)(1ul << (std::numeric_limits<T>::digits - 1)) * 2;
        return (Wide)x > (std::is_signed_v<T> ? -limit : -1) && (Wide)x < limit ? (T)x : 1;
    }
#ifndef __HIP_DEVICE_COMPILE__
    if constexpr (std::is_same_v<T, f16>) { // Or LLVM 22 may forget that a half overflows.
        volatile T half = x;
        return half;
    }
#endif
    return (T)x;
}

// Keeps a variable large enough, and small enough, for no expression to give a denormal float.
OPERATION tame(T x)
{
    if constexpr (std::is_floating_point_v<T> && sizeof(T) > 2) {
        T size = absolute(x);
        return (size > 0 && size < (T)0x1p-20) || (size > (T)0x1p30 && size < INFINITY) ? 1.5f : x;
    }
    return x;
}

// Processors differ in the bits of a NaN.
OPERATION canonical(T x)
{
    return x == x ? x : (T)-77;
}

template <typename... T> __host__ __device__ u64 digest(T... values)
{
    u64 hash = 0;
    auto mix = [&](auto value) {
        u64 bits = 0;
        __builtin_memcpy(&bits, &value, sizeof value);
        hash = hash * 1000003 + bits;
    };
    (mix(canonical(values)), ...);
    return hash;
}

constexpr u32 THREADS = 48, SLICE = 4;
using Function = u64(const u32 *, u32 *, u32 *, u32);

template <Function function>
__host__ __device__ u64 call(const u32 *input, u32 *shared, u32 *device, u32 t)
{
    shared += t * SLICE, device += t * SLICE;
    __builtin_memcpy(shared, input + t, SLICE * sizeof(u32));
    u64 result = function(input, shared, device, t);
    return digest(result, shared[t % SLICE]);
}

template <Function function> __global__ void run(const u32 *input, u32 *device, u64 *results)
{
    __shared__ u32 shared[THREADS * SLICE];
    results[threadIdx.x] = call<function>(input, shared, device, threadIdx.x);
}

static unsigned compared, different;

template <Function function> void compare(const char *name)
{
    static u32 *input = mapped_array<u32>(64), *device = mapped_array<u32>(THREADS * SLICE);
    static u64 *results = mapped_array<u64>(THREADS);
    u32 host[THREADS * SLICE], shared[THREADS * SLICE];
    for (u32 i = 0; i < 64; i++) // Of every size, and of both signs.
        input[i] = (i32)((i + 1) * 2654435761u) >> (i * 7 % 32);
    for (u32 i = 0; i < THREADS * SLICE; i++)
        host[i] = device[i] = i * 40503;
    run<function><<<1, THREADS>>>(input, device, results);
    FINISH();
    compared++;
    for (u32 t = 0; t < THREADS; t++) {
        if (call<function>(input, shared, host, t) != results[t] ||
            memcmp(host + t * SLICE, device + t * SLICE, SLICE * sizeof(u32))) {
            printf("%s differs in thread %u\n", name, t);
            different++;
            return;
        }
    }
}

static int report()
{
    printf("%u of %u functions agree\n", compared - different, compared);
    return different > 0;
}
