// A typical file: a few kernels, and host code that feeds and checks them.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <random>
#include <vector>

#define CHECK(call)                                                                                \
    if (hipError_t status = (call); status != hipSuccess) {                                        \
        std::cerr << hipGetErrorString(status) << " at line " << __LINE__ << "\n";                 \
        std::exit(1);                                                                              \
    }

constexpr int tile = 16;

__global__ void multiply(const float *a, const float *b, float *c, int n)
{
    __shared__ float left[tile][tile], right[tile][tile];
    int row = blockIdx.y * tile + threadIdx.y, column = blockIdx.x * tile + threadIdx.x;
    float sum = 0;
    for (int step = 0; step < n; step += tile) {
        left[threadIdx.y][threadIdx.x] = a[row * n + step + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(step + threadIdx.y) * n + column];
        __syncthreads();
        for (int k = 0; k < tile; k++)
            sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

__global__ void activate(float *values, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] = 1.0f / (1.0f + expf(-values[i] * KERNEL_EDIT));
}

__global__ void total(const float *values, float *result, int count)
{
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        sum += values[i];
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        sum += __shfl_down(sum, offset);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(result, sum);
}

static float *upload(const std::vector<float> &values)
{
    float *copy;
    CHECK(hipMalloc(&copy, values.size() * sizeof(float)));
    CHECK(hipMemcpy(copy, values.data(), values.size() * sizeof(float), hipMemcpyHostToDevice));
    return copy;
}

static double on_host(const std::vector<float> &a, const std::vector<float> &b, int n)
{
    double result = 0;
    for (int row = 0; row < n; row++) {
        for (int column = 0; column < n; column++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[row * n + k] * b[k * n + column];
            result += 1 / (1 + std::exp(-sum));
        }
    }
    return result;
}

int main()
{
    const int n = 256;
    std::mt19937 engine(1);
    std::uniform_real_distribution<float> uniform(-1, 1);
    std::vector<float> a(n * n), b(n * n);
    std::generate(a.begin(), a.end(), [&] { return uniform(engine); });
    std::generate(b.begin(), b.end(), [&] { return uniform(engine); });
    float *left = upload(a), *right = upload(b), *product = upload(a), *sum = upload({0.0f});

    auto start = std::chrono::steady_clock::now();
    multiply<<<dim3(n / tile, n / tile), dim3(tile, tile)>>>(left, right, product, n);
    activate<<<n, n>>>(product, n * n);
    total<<<16, 256>>>(product, sum, n * n);
    float result;
    CHECK(hipMemcpy(&result, sum, sizeof result, hipMemcpyDeviceToHost));
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    std::printf("%f against %f in %f s\n", result, on_host(a, b, n), elapsed.count());
    for (float *buffer : {left, right, product, sum})
        CHECK(hipFree(buffer));
    return 0;
}
