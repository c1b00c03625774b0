// Only lane 0 sets the value that is shuffled, and only it may do the atomic.
// REQUIRES: c++-library
// RUN: for type in int unsigned float double 'unsigned long long'; do \
// RUN:   gantry --offload-arch=gfx90a --offload-device-only -O2 -w -S -emit-llvm "-DTYPE=$type" %s -o - \
// RUN:   | FileCheck %s || exit; done
// RUN: %reference --offload-arch=gfx90a --offload-device-only -O2 -w -S -emit-llvm -DTYPE=int %s -o - \
// RUN:   | FileCheck %s
#include <hip/hip_runtime.h>

// CHECK-LABEL: define {{.*}}kernel
// CHECK: br i1
// CHECK: atomicrmw
// CHECK: bpermute
__global__ void kernel(int *next, TYPE *out)
{
    TYPE ticket;
    if (threadIdx.x == 0)
        ticket = atomicAdd(next, 1);
    out[threadIdx.x] = __shfl(ticket, 0);
}
