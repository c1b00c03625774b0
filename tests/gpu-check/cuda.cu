// A whole CUDA program: registration, a variable, shared memory and a shuffle, against the host.
#include <cstdio>
#include <cstdlib>

enum { THREADS = 64, BLOCKS = 4 };

// With separable compilation, these come from another object.
#ifdef __CUDACC_RDC__
extern __constant__ int offset;
__host__ __device__ long long mix(int index);
#else
#include "cuda-mix.cu"
#endif

// Each block writes its results in reverse, and with neighbours swapped.
__global__ void reverse(long long *out)
{
    __shared__ long long results[THREADS];
    int index = blockIdx.x * THREADS + threadIdx.x;
    results[threadIdx.x] = mix(index + offset);
    __syncthreads();
    out[index] = __shfl_xor_sync(~0u, results[THREADS - 1 - threadIdx.x], 1);
}

static void check(cudaError_t code)
{
    if (code == cudaSuccess)
        return;
    bool has_driver = code != cudaErrorInsufficientDriver && code != cudaErrorNoDevice;
    fprintf(stderr, "%s%s\n", has_driver ? "" : "no NVIDIA driver: ", cudaGetErrorString(code));
    exit(1);
}

int main()
{
    const int five = 5;
    long long *device, out[BLOCKS * THREADS];
    check(cudaMalloc(&device, sizeof out));
    check(cudaMemcpyToSymbol(offset, &five, sizeof five));
    reverse<<<BLOCKS, THREADS>>>(device);
    check(cudaGetLastError());
    check(cudaMemcpy(out, device, sizeof out, cudaMemcpyDeviceToHost));
    for (int i = 0; i < BLOCKS * THREADS; i++)
        if (out[i] != mix((i ^ (THREADS - 2)) + five))
            return fprintf(stderr, "thread %d got %lld\n", i, out[i]), 1;
}
