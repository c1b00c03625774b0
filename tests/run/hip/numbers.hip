// Arithmetic that Vulkan leaves looser than HIP does gives the host's bits.
// RUN: %hip -ffp-contract=off %s -o %t && %on_each_driver %t
#include "Inputs/check.h"

#include <climits>
#include <cmath>
#include <random>

constexpr int COUNT = 1 << 15;

template <typename T>
using Bits = std::conditional_t<sizeof(T) == 8, uint64_t,
                                std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>>;

template <typename T> Bits<T> bits_of(T x) { return __builtin_bit_cast(Bits<T>, x); }
template <typename T> T from_bits(uint64_t bits) { return __builtin_bit_cast(T, (Bits<T>)bits); }

template <typename T> bool is_denormal(T x)
{
    if constexpr (std::is_floating_point_v<T> && sizeof(T) > 2)
        return std::fpclassify(x) == FP_SUBNORMAL;
    return false;
}

template <typename T, typename R, typename Operation>
__global__ void apply(const T *x, const T *y, R *results, Operation operation)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    results[i] = operation(x[i], y[i]);
}

// All pairs of special values, and then random ones. Some of those lie next to a power of two, or
// to a square, or give a quotient that is next to a tie: there, rounding is hardest.
template <typename T> void choose_operands(T *x, T *y)
{
    std::mt19937_64 random(1);
    const T specials[] = {0, (T)-0.0, 1, (T)-1, 2, 3, 7, 21, 41, (T)0.1, (T)-0.3, (T)2.5,
                          from_bits<T>(1), from_bits<T>(3), from_bits<T>(bits_of((T)INFINITY) - 1),
                          (T)INFINITY, (T)-INFINITY, (T)NAN};
    const int count = std::size(specials);
    for (int i = 0; i < COUNT; i++) {
        auto near = [&](T value) { return from_bits<T>(bits_of(value) + random() % 5 - 2); };
        x[i] = from_bits<T>(random() >> (i % 8 ? 0 : random() % 64));
        y[i] = from_bits<T>(random() >> (i % 7 ? 0 : random() % 64));
        if (i < count * count)
            x[i] = specials[i / count], y[i] = specials[i % count];
        else if (i % 5 == 0)
            x[i] = near(x[i] * x[i]), y[i] = near((T)(1 << random() % 15));
        else if (i % 5 == 1)
            x[i] = ((long double)x[i] + from_bits<T>(bits_of(x[i]) + 1)) / 2 * y[i];
    }
}

template <typename T> bool device_flushes()
{
    T *x = mapped_array<T>(2);
    x[0] = from_bits<T>(2), x[1] = 0.5;
    apply<<<1, 1>>>(x, x + 1, x, [] __device__(T x, T y) { return x * y; });
    FINISH();
    return x[0] == 0;
}

template <typename T, typename Operation>
void compare(const char *name, const T *x, const T *y, bool flushes, Operation operation)
{
    using R = decltype(operation(*x, *y));
    R *results = mapped_array<R>(COUNT);
    apply<<<COUNT / 256, 256>>>(x, y, results, operation);
    FINISH();
    for (int i = 0; i < COUNT; i++) {
        R wanted = operation(x[i], y[i]), got = results[i];
        if (bits_of(got) == bits_of(wanted) || (got != got && wanted != wanted) ||
            (flushes && (is_denormal(x[i]) || is_denormal(y[i]) || is_denormal(wanted))))
            continue;
        fprintf(stderr, "%s with %zu bytes, x = %a and y = %a, is %a, not %a\n", name, sizeof(T),
                (double)x[i], (double)y[i], (double)got, (double)wanted);
        exit(1);
    }
    OK(hipHostFree(results));
}

#define COMPARE(...)                                                                               \
    compare(#__VA_ARGS__, xs, ys, flushes, [] __host__ __device__(T x, T y) { return __VA_ARGS__; })

// The driver finds the zeros here, by unrolling a loop that the generator leaves.
template <typename T> __host__ __device__ T unrolled(T x)
{
    T result = 0;
#pragma nounroll
    for (int i = 2; i >= 0; i--)
        result = x * (T)i;
    return result;
}

template <typename T> void floats()
{
    T *xs = mapped_array<T>(COUNT), *ys = mapped_array<T>(COUNT);
    choose_operands(xs, ys);
    bool flushes = device_flushes<T>();
    COMPARE((T)(x / y));
    COMPARE((T)(x / 7));
    COMPARE(__builtin_elementwise_sqrt(x));
    COMPARE((T)(x * 0));
    COMPARE((T)(x + 0));
    COMPARE((T)(0 - x));
    COMPARE((T)(x - x));
    COMPARE(unrolled(x));
    COMPARE(__builtin_elementwise_abs(x));
    COMPARE(__builtin_elementwise_floor(x));
    COMPARE(__builtin_elementwise_ceil(x));
    COMPARE(__builtin_elementwise_trunc(x));
    COMPARE(__builtin_elementwise_rint(x));
    COMPARE(__builtin_elementwise_round(x));
    COMPARE(x == y || x != x ? x : __builtin_elementwise_maxnum(x, y == y ? y : (T)NAN));
    COMPARE((T)(_Float16)x);
    COMPARE(x > -1e-37 && x < 1e-37 ? x : (T)(float)x);
}

template <typename T> void integers()
{
    T *xs = mapped_array<T>(COUNT), *ys = mapped_array<T>(COUNT);
    std::mt19937_64 random(2);
    const int width = 8 * sizeof(T);
    for (int i = 0; i < COUNT; i++) {
        xs[i] = (T)random() >> (1 + random() % (width - 1));
        ys[i] = (T)random() >> random() % width ?: 1;
        if (i % 4 == 0) // Just past a tie between two floats.
            xs[i] = ((xs[i] | 1) + ((T)1 << (width - 3))) & (-((T)1 << (width * 5 / 8 - 3)) | 1);
    }
    bool flushes = false;
    COMPARE((T)(x % y));
    COMPARE((T)((x % 100 + 100) % 100));
    COMPARE((T)(x % 8));
    COMPARE((T)(x / y));
    COMPARE((T)(float)x);
    COMPARE((T)(double)x);
    COMPARE((float)(std::make_unsigned_t<T>)x);
}

__global__ void named_roundings(float *x)
{
    x[0] = __fdiv_rn(x[0], x[0]);
    x[1] = __fsqrt_rn(x[1]);
    x[2] = __frcp_rn(x[2]);
}

// The host's own optimiser gets these wrong.
__global__ void overflow_halves(const int *x, float *results)
{
    results[0] = (_Float16)((unsigned)*x << 28);
    results[1] = (_Float16)(float)(*x << 28);
}

__global__ void saturate(const float *x, int *results)
{
    results[threadIdx.x] = __float2int_rn(x[threadIdx.x]);
    results[3 + threadIdx.x] = __float2uint_rz(x[threadIdx.x]);
}

int main()
{
    floats<_Float16>();
    floats<float>();
    floats<double>();
    integers<short>();
    integers<int>();
    integers<long>();

    float *x = mapped_array<float>(3);
    x[0] = 41, x[1] = 49, x[2] = 3;
    named_roundings<<<1, 1>>>(x);
    FINISH();
    EXPECT(x[0] == 1 && x[1] == 7 && x[2] == 1.0f / 3);

    int *results = mapped_array<int>(6);
    const int saturated[] = {INT_MAX, INT_MIN, 0, -1, 0, 0};
    x[0] = 1e10, x[1] = -1e10, x[2] = NAN;
    saturate<<<1, 3>>>(x, results);
    FINISH();
    for (int i = 0; i < 6; i++)
        EXPECT_EQUAL(results[i], saturated[i]);

    results[0] = 3;
    overflow_halves<<<1, 1>>>(results, x);
    FINISH();
    EXPECT(x[0] == INFINITY && x[1] == INFINITY);
}
