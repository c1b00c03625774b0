// Where the generator puts barriers, which no run on lavapipe can show.
// RUN: %hip --offload-device-only --no-gpu-bundle-output -c %s -o %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s
#include <hip/hip_runtime.h>

// Code that has its own barriers gets no more, though its loops diverge or end by what they load.
// CHECK-LABEL: %tiles = OpFunction
// CHECK-NOT: OpMemoryBarrier
// CHECK-COUNT-2: OpControlBarrier
// CHECK-NOT: Barrier
extern "C" __global__ void tiles(float *data, int *count)
{
    __shared__ float tile[16][64];
    for (int round = 0; round < *count; round++) {
        for (int row = threadIdx.y; row < 16; row += blockDim.y)
            for (int column = threadIdx.x; column < 64; column += blockDim.x)
                tile[row][column] = data[row * 64 + column];
        __syncthreads();
        data[threadIdx.x] += tile[threadIdx.x % 16][round % 64];
        __syncthreads();
    }
}

// A loop that retries a compare-and-swap does not poll.
// CHECK-LABEL: %retries = OpFunction
// CHECK-NOT: Barrier
extern "C" __global__ void retries(float *sum, unsigned long long *product)
{
    atomicAdd(sum, 1.f);
    unsigned long long old = *product, assumed;
    do {
        assumed = old;
        old = atomicCAS(product, assumed, __double_as_longlong(__longlong_as_double(assumed) * 3));
    } while (assumed != old);
}

// Subgroup operations order no memory, so each has a barrier for the subgroup before it.
// CHECK-LABEL: %exchange = OpFunction
// CHECK: OpControlBarrier %uint_3 %uint_3
// CHECK: OpGroupNonUniformShuffle
// CHECK-LABEL: %vote = OpFunction
// CHECK: OpControlBarrier %uint_3 %uint_3
// CHECK: OpGroupNonUniformBallot
extern "C" __global__ void exchange(int *data)
{
    data[threadIdx.x] = __shfl(data[threadIdx.x], 1);
}

extern "C" __global__ void vote(int *data)
{
    data[threadIdx.x] = __any(data[threadIdx.x]);
}
