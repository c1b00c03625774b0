// -fsanitize=thread: each mistake is reported at its lines, and a right program passes.
// RUN: %hip -fsanitize=thread -g %s -o %t 2>&1 | not grep sanitize
// RUN: %on_each_driver %t right
// RUN: %lavapipe env GANTRY_VULKAN_DISCRETE=1 %t right
// RUN: for driver in $DRIVERS; do VK_ICD_FILENAMES=$driver not %t wrong 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error --implicit-check-not=WARNING || exit 1; done
#include "Inputs/check.h"
#include <string>
#include <thread>

template <bool WAITS> __global__ void reverse(int *out)
{
    __shared__ int tile[256];
    // CHECK-DAG: error: data race between warps on shared memory [-fsanitize=thread]
    // CHECK-DAG: of kernel 'void reverse<false>(int*)'
    // CHECK-DAG: #0 reverse{{.*}}sanitize-thread.hip:[[@LINE+3]]:
    // CHECK-DAG: #0 reverse{{.*}}sanitize-thread.hip:[[@LINE+5]]:
    // CHECK-DAG: of the shared variable '{{.*}}tile', which has 1024 bytes
    tile[threadIdx.x] = threadIdx.x;
    if (WAITS)
        __syncthreads();
    out[threadIdx.x] = tile[255 - threadIdx.x];
}

// Each byte is another warp's, and the next round overwrites what is still being read.
template <bool WAITS> __global__ void pass_on(int *out)
{
    extern __shared__ char slots[];
    int warp = threadIdx.x / 32, value = warp;
    for (int round = 0; round < 3; round++) {
        // CHECK:      error: data race
        // CHECK-NEXT: pass_on<false>
        // CHECK-NEXT: write of 1 byte by thread
        // CHECK-NEXT: :[[@LINE+3]]:
        // CHECK-NEXT: with no barrier between it and the read of 1 byte by thread
        // CHECK-NEXT: :[[@LINE+3]]:
        slots[warp] = value;
        __syncthreads();
        value = slots[(warp + 1) % 4];
        if (WAITS)
            __syncthreads();
    }
    out[threadIdx.x] = value;
}

template <bool WAITS> __global__ void tally(int *out)
{
    __shared__ int total;
    // CHECK:      error: data race
    // CHECK:      atomic update of 4 bytes
    // CHECK:      with no barrier between it and the write of 4 bytes by thread (0, 0, 0)
    // CHECK-NEXT: :[[@LINE+2]]:
    if (!threadIdx.x)
        total = 0;
    if (WAITS)
        __syncthreads();
    atomicAdd(&total, 1);
    __syncthreads();
    *out = total;
}

__global__ void sum_first(int *out, int written)
{
    __shared__ double terms[64];
    if (int(threadIdx.x) < written)
        terms[threadIdx.x] = 1;
    __syncthreads();
    // CHECK:      error: read of shared memory that was never written
    // CHECK:      read of 8 bytes by thread (0, 0, 0)
    // CHECK-NEXT: :[[@LINE+2]]:
    // CHECK-NEXT: at offset 504 of
    out[threadIdx.x] = terms[63 - threadIdx.x];
}

__global__ void wait_in_part(int *out, int count)
{
    // CHECK:      error: barrier that only part of a warp reaches
    // CHECK:      wait_in_part {{.*}}:[[@LINE+3]]:
    // CHECK-NEXT: but not by the lanes 0xffffff00 of its warp
    if (int(threadIdx.x) < count)
        __syncthreads();
    out[threadIdx.x] = 1;
}

// Lanes may leave before a barrier, keep step within a warp, and all write one value.
__global__ void reduce(int *out, int count)
{
    __shared__ volatile int sums[64];
    __shared__ int limit;
    int thread = threadIdx.x;
    limit = count;
    if (thread >= limit) {
        out[thread] = -1;
        return;
    }
    sums[thread] = 1;
    __syncthreads();
    for (int step = 32; step && thread < 32; step /= 2)
        if (thread + step < count)
            sums[thread] += sums[thread + step];
    if (!thread)
        *out = sums[0];
}

// Warps may take turns under a lock, and build an atomic from compare-and-swap.
__global__ void take_turns(int *out)
{
    __shared__ int lock, guarded, product;
    if (!threadIdx.x)
        lock = guarded = 0, product = 1;
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        while (atomicCAS(&lock, 0, 1))
            ;
        __threadfence_block();
        guarded++;
        __threadfence_block();
        atomicExch(&lock, 0);
    }
    __syncthreads();
    for (int old = product, seen; threadIdx.x % 32 == 0 && (seen = atomicCAS(&product, old, old * 2)) != old;)
        old = seen;
    __syncthreads();
    *out = guarded * 100 + product;
}

__attribute__((no_sanitize("thread"))) __global__ void race_on_purpose(int *out)
{
    __shared__ int last;
    last = threadIdx.x;
    out[threadIdx.x] = last;
}

static int first_of(int *values)
{
    FINISH();
    return *values;
}

static void run_right(int *out)
{
    reverse<true><<<dim3(7, 11, 2), 256>>>(out);
    EXPECT_EQUAL(first_of(out), 255);
    pass_on<true><<<1, 128, 4>>>(out);
    EXPECT_EQUAL(first_of(out), 3);
    tally<true><<<3, 100>>>(out);
    EXPECT_EQUAL(first_of(out), 100);
    sum_first<<<1, 64>>>(out, 64);
    wait_in_part<<<1, 64>>>(out, 32);
    reduce<<<1, 64>>>(out, 50);
    EXPECT_EQUAL(first_of(out), 50);
    take_turns<<<1, 128>>>(out);
    EXPECT_EQUAL(first_of(out), 416);
    race_on_purpose<<<1, 64>>>(out);

    // The host's own sanitizer sees the order that HIP gives to callbacks and to other threads.
    static int calls;
    auto call = [] {
        void *memory;
        OK(hipMallocAsync(&memory, 4, nullptr));
        OK(hipMemsetAsync(memory, 0, 4, nullptr));
        OK(hipStreamAddCallback(nullptr, [](hipStream_t, hipError_t, void *) { calls++; }, nullptr, 0));
        OK(hipFreeAsync(memory, nullptr));
    };
    std::thread other(call);
    call();
    other.join();
    FINISH();
    EXPECT_EQUAL(calls, 2);
}

int main(int, char **argv)
{
    int *out = mapped_array<int>(256);
    if (std::string(argv[1]) == "right")
        return run_right(out), 0;
    for (int repeat = 0; repeat < 2; repeat++) {
        reverse<false><<<100, 256>>>(out);
        FINISH();
        pass_on<false><<<1, 128, 4>>>(out);
        FINISH();
        tally<false><<<1, 64>>>(out);
        FINISH();
        sum_first<<<1, 64>>>(out, 63);
        FINISH();
        wait_in_part<<<1, 64>>>(out, 40);
        FINISH();
    }
}
