/* The least that clang needs to compile a kernel and its launch, with or without a toolkit. */
#pragma once
#pragma clang system_header
#ifdef __CUDA__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z)
    {
    }
};
extern "C" int cudaConfigureCall(dim3, dim3, unsigned long = 0, void * = 0);
extern "C" int __cudaPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
#endif
