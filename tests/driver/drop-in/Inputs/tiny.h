/* As much of HIP as a kernel and its launch need. */
#pragma once
#ifdef __HIP__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
struct dim3 {
    unsigned x, y, z;
    dim3(unsigned width = 1) : x(width), y(1), z(1)
    {
    }
};
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
#endif
