// Prints the CPU time of one launch of each kernel, in microseconds, once it has been compiled.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <hip/hip_runtime.h>

constexpr int SIDE = 512, COUNT = SIDE * SIDE, TILE = 16, BLOCK = 256, MATRIX = 128;

__global__ void saxpy(const float *x, float *y)
{
    int i = blockIdx.x * BLOCK + threadIdx.x;
    y[i] += 2 * x[i];
}

__global__ void stencil(const float *in, float *out)
{
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i >= SIDE && i < COUNT - SIDE)
        out[i] = in[i - SIDE] + in[i - 1] + in[i + 1] + in[i + SIDE] - 4 * in[i];
}

__global__ void multiply(const float *in, float *out)
{
    int row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < MATRIX; k++)
        sum += in[row * MATRIX + k] * in[(MATRIX + k) * MATRIX + column];
    out[row * MATRIX + column] = sum;
}

__global__ void multiply_tiled(const float *in, float *out)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < MATRIX; start += TILE) {
        left[y][x] = in[row * MATRIX + start + x];
        right[y][x] = in[(MATRIX + start + y) * MATRIX + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    out[row * MATRIX + column] = sum;
}

__global__ void reduce(const float *in, float *out)
{
    __shared__ float sums[BLOCK];
    int thread = threadIdx.x;
    sums[thread] = in[blockIdx.x * BLOCK + thread];
    for (int step = BLOCK / 2; step; step /= 2) {
        __syncthreads();
        if (thread < step)
            sums[thread] += sums[thread + step];
    }
    if (!thread)
        out[blockIdx.x] = sums[0];
}

__global__ void histogram(const float *in, float *out)
{
    __shared__ int bins[BLOCK];
    int i = blockIdx.x * BLOCK + threadIdx.x;
    bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[(i * 7 + int(in[i])) % BLOCK], 1);
    __syncthreads();
    out[i] = bins[threadIdx.x];
}

static void check(hipError_t code)
{
    if (code != hipSuccess)
        exit(1);
}

int main()
{
    float *in, *out;
    for (float **array : {&in, &out}) {
        check(hipMalloc(array, COUNT * sizeof(float)));
        check(hipMemset(*array, 0, COUNT * sizeof(float)));
    }
    auto measure = [&](const char *name, void (*kernel)(const float *, float *), dim3 grid, dim3 block) {
        clock_t least = CLOCKS_PER_SEC * 1000L;
        // Lavapipe allocates for each block, and the host's sanitizer gives it new pages until 256 MB
        // have been freed. That cost comes once in a process, and this many launches get past it.
        for (int launch = 0; launch < 80; launch++) {
            clock_t start = clock();
            kernel<<<grid, block>>>(in, out);
            check(hipDeviceSynchronize());
            least = std::min<clock_t>(least, clock() - start);
        }
        printf("%s %.0f\n", name, 1e6 * least / CLOCKS_PER_SEC);
    };
    dim3 tiles(MATRIX / TILE, MATRIX / TILE), tile(TILE, TILE);
    measure("saxpy", saxpy, COUNT / BLOCK, BLOCK);
    measure("stencil", stencil, COUNT / BLOCK, BLOCK);
    measure("multiply", multiply, tiles, tile);
    measure("multiply_tiled", multiply_tiled, tiles, tile);
    measure("reduce", reduce, COUNT / BLOCK, BLOCK);
    measure("histogram", histogram, COUNT / BLOCK, BLOCK);
}
