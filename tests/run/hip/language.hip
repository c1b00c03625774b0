// The kernel language: indices, shared memory, variables, arguments, atomics, half types and math.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t
#include "Inputs/check.h"
#include <hip/hip_fp16.h>

__global__ void count_visits(int *visits)
{
    int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    atomicAdd(&visits[block * blockDim.x * blockDim.y * blockDim.z + thread], 1);
}

static void test_indices(dim3 grid, dim3 block)
{
    size_t count = grid.x * grid.y * grid.z * block.x * block.y * block.z;
    int *visits = mapped_array<int>(count);
    count_visits<<<grid, block>>>(visits);
    hipLaunchKernelGGL(count_visits, grid, block, 0, 0, visits);
    void *arguments[] = {&visits};
    OK(hipLaunchKernel((const void *)count_visits, grid, block, arguments, 0, nullptr));
    FINISH();
    for (size_t i = 0; i < count; i++)
        EXPECT_EQUAL(visits[i], 3);
}

__global__ void reverse(double *out)
{
    extern __shared__ char dynamic[];
    __shared__ short fixed[64];
    double *reals = (double *)dynamic;
    char *bytes = dynamic + blockDim.x * sizeof(double);
    int id = threadIdx.x, other = blockDim.x - 1 - id;
    reals[id] = id * 0.5;
    bytes[id] = id;
    fixed[id] = id * 100;
    __syncthreads();
    out[id] = reals[other] + bytes[other] + fixed[other];
}

static void test_shared_memory()
{
    double *out = mapped_array<double>(64);
    reverse<<<1, 64, 64 * 9>>>(out);
    FINISH();
    for (int id = 0; id < 64; id++)
        EXPECT_EQUAL(out[id], (63 - id) * 101.5);
}

__device__ int table[4] = {1, 2, 3, 4};
__device__ int *into_table = &table[2];
__constant__ float scale = 2;
static __device__ long total;

__global__ void use_variables()
{
    total = (*into_table + table[threadIdx.x]) * scale;
}

static void test_variables()
{
    float three = 3;
    int ten = 10;
    OK(hipMemcpyToSymbol(scale, &three, sizeof three));
    OK(hipMemcpyToSymbol(table, &ten, sizeof ten, 2 * sizeof ten));
    use_variables<<<1, 1>>>();
    long result;
    OK(hipMemcpyFromSymbol(&result, total, sizeof result));
    EXPECT_EQUAL(result, 33);
    size_t size;
    OK(hipGetSymbolSize(&size, table));
    EXPECT_EQUAL(size, sizeof table);
}

struct Empty {};
struct Large {
    char tag;
    int values[900];
    int *out;
};

__global__ void take_structs(bool flag, Empty, char3 small, Large large, float4 aligned, short last)
{
    large.out[threadIdx.x] = flag + small.z + large.tag + large.values[threadIdx.x * 100] + aligned.w + last;
}

template <typename Function> __global__ void for_each(Function function)
{
    function(threadIdx.x);
}

static void test_arguments()
{
    Large large = {7, {}, mapped_array<int>(9)};
    for (int i = 0; i < 900; i++)
        large.values[i] = i;
    take_structs<<<1, 9>>>(true, {}, make_char3(1, 2, 3), large, make_float4(0, 0, 0, 20), -5);
    for_each<<<1, 9>>>([out = large.out, factor = 2.0] __device__(int id) { out[id] *= factor; });
    FINISH();
    for (int id = 0; id < 9; id++)
        EXPECT_EQUAL(large.out[id], 2 * (26 + id * 100));
}

struct Counters {
    int sum, least, most, exchanged;
    unsigned up, down, bits;
    float real;
    double wide_real;
    unsigned long long wide, swapped;
};

__device__ void bump(Counters *counters, int id)
{
    atomicAdd(&counters->sum, id);
    atomicMin(&counters->least, -id);
    atomicMax(&counters->most, id);
    atomicExch(&counters->exchanged, 5);
    atomicInc(&counters->up, 9);
    atomicDec(&counters->down, 9);
    atomicOr(&counters->bits, 1u << id % 8);
    atomicAdd(&counters->real, 0.5f);
    atomicAdd(&counters->wide_real, 0.25);
    atomicAdd(&counters->wide, 1ull << 33);
    atomicCAS(&counters->swapped, 0ull, 77ull);
}

__global__ void use_atomics(Counters *out)
{
    __shared__ Counters shared;
    if (threadIdx.x == 0)
        shared = {};
    __syncthreads();
    bump(&shared, threadIdx.x);
    bump(out, threadIdx.x);
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        out[1] = shared;
}

static void test_atomics()
{
    Counters *out = mapped_array<Counters>(2);
    use_atomics<<<1, 64>>>(out);
    FINISH();
    for (Counters got : {out[0], out[1]}) {
        EXPECT(got.sum == 2016 && got.least == -63 && got.most == 63 && got.exchanged == 5);
        EXPECT(got.up == 4 && got.down == 6 && got.bits == 255);
        EXPECT(got.real == 32 && got.wide_real == 16 && got.wide == 64ull << 33 && got.swapped == 77);
    }
}

__global__ void compute(double *out, float x, int n)
{
    __half2 pair = __hfma2(__floats2half2_rn(x, 2), __float2half2_rn(4), __float2half2_rn(1));
    out[0] = __low2float(pair) + __high2float(pair) * 100;
    out[1] = sinf(x * 1000);
    out[2] = exp((double)x);
    out[3] = powf(x, 2.5f);
    out[4] = __clz(n) + 100 * __popc(n) + 10000 * __ffs(n);
    out[5] = __mul24(-n, 0x1000003);
    out[6] = __umulhi(n, 0xf0000000u);
    out[7] = __byte_perm(0x33221100 + n, 0x77665544, 0x7140);
    out[8] = amd_mixed_dot(make_char4(1, -2, 3, n), make_char4(5, 6, 7, -1), 100, false);
    out[9] = __usad(3, n, 1);
}

static void test_arithmetic()
{
    double *out = mapped_array<double>(10);
    compute<<<1, 1>>>(out, 1.5f, 48);
    FINISH();
    EXPECT_EQUAL(out[0], 907);
    EXPECT(fabs(out[1] - sin(1500.0)) < 2e-7);
    EXPECT(fabs(out[2] - exp(1.5)) < 2e-15);
    EXPECT(fabs(out[3] - pow(1.5, 2.5)) < 5e-7);
    EXPECT_EQUAL(out[4], 50226);
    EXPECT_EQUAL(out[5], -144);
    EXPECT_EQUAL(out[6], 45);
    EXPECT_EQUAL(out[7], 0x77114430);
    EXPECT_EQUAL(out[8], 66);
    EXPECT_EQUAL(out[9], 46);
}

// A driver may neither reorder a sum nor divide by a reciprocal, and __expf must not drift.
__global__ void accumulate(float *out, const float *in, int count)
{
    float sum = 0, product = 1;
    for (int i = 0; i < count; i++) {
        sum += in[i] / in[0] * (in[i] > 0) + in[count - 1 - i] / in[0] * (in[i] > 1);
        out[2 + i] = in[i] / in[0];
        product *= __expf(in[i] * 1e-5f);
    }
    out[0] = sum;
    out[1] = product;
}

static void test_rounding()
{
    const int count = 1000;
    float *in = mapped_array<float>(count), *out = mapped_array<float>(count + 2);
    for (int i = 0; i < count; i++)
        in[i] = 3 + i * 0.37f;
    accumulate<<<1, 1>>>(out, in, count);
    FINISH();
    float sum = 0;
    double exponent = 0;
    for (int i = 0; i < count; i++) {
        sum += in[i] / in[0] * (in[i] > 0) + in[count - 1 - i] / in[0] * (in[i] > 1);
        exponent += in[i] * 1e-5f;
        EXPECT_EQUAL(out[2 + i], in[i] / in[0]);
    }
    EXPECT_EQUAL(out[0], sum);
    EXPECT(fabs(out[1] / exp(exponent) - 1) < 5e-6);
}

// Together these take more than the heap holds, unless freed memory is used again.
__global__ void use_heap(int *out)
{
    for (int round = 0; round < 40; round++) {
        int *numbers = (int *)malloc(100000);
        for (int i = 0; i < 4; i++)
            numbers[i * 8000] = threadIdx.x + i;
        __threadfence();
        out[threadIdx.x] += numbers[round % 4 * 8000];
        free(numbers);
    }
}

static void test_heap()
{
    int *out = mapped_array<int>(32);
    use_heap<<<1, 32>>>(out);
    FINISH();
    for (int id = 0; id < 32; id++)
        EXPECT_EQUAL(out[id], 40 * id + 60);
}

int main()
{
    test_indices(dim3(3, 2, 4), dim3(5, 3, 2));
    test_indices(dim3(70000, 2), 1);
    test_indices(dim3(2, 1, 66000), 1);
    test_shared_memory();
    test_variables();
    test_arguments();
    test_atomics();
    test_arithmetic();
    test_rounding();
    test_heap();
}
