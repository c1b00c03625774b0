// What each clang has stopped giving older HIP headers, Gantry gives them, and the code is clang's.
// REQUIRES: c++-library
// RUN: %fresh
// DEFINE: %{flags} = --offload-arch=gfx90a -O2 -cuid=1 -Werror --offload-device-only -c %s
// RUN: gantry %{flags} -o ours.co && %images ours.co > ours.txt && grep kernel ours.txt
// RUN: %reference %{flags} -o theirs.co && %images theirs.co | diff ours.txt -
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

extern "C" __global__ void kernel(__half2 *halves, unsigned *count, float *real)
{
    *halves = h2rcp(h2floor(*halves));
    *count = atomicInc(count, warpSize) + __double2int_rd(*real);
    __threadfence();
    *real = erfcf(*real);
}
