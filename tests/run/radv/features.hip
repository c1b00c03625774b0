// What the runtime asks of a GPU at load, in the code that RADV makes of it.
// REQUIRES: radv
// RUN: gantry --offload-arch=vulkan --offload-device-only -c %s -o %t
// RUN: %radv RADV_FORCE_FAMILY=navi21 %compile-kernels %t 2>&1 | FileCheck %s
// CHECK: s_memrealtime
// CHECK: NAVI21) compiled 1 kernels
#include <hip/hip_runtime.h>

// The clock of a subgroup has 20 bits on this GPU.
__global__ void read_clock(long long *time)
{
    *time = clock64();
}
