// A plain program on the installed HIP headers needs nothing that Debian's validator lacks, even
// with debug information.
// REQUIRES: new-spirv-val
// RUN: gantry --offload-arch=amdgcnspirv --offload-device-only --no-gpu-bundle-output -g -c %s -o %t.spv
// RUN: spirv-val %t.spv && %newest-spirv-val %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s
// CHECK-DAG: OpString "{{.*}}hip-headers.hip"
// CHECK-DAG: LinkageAttributes "__ocml_sin_f32" Import
// CHECK-DAG: OpAtomicCompareExchange
#include <hip/hip_runtime.h>

__device__ unsigned ring;

__global__ void wave(float *out)
{
    out[blockIdx.x * blockDim.x + threadIdx.x] = sinf(atomicInc(&ring, 7)) + __shfl_down(out[0], 1);
}
