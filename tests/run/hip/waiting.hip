// Warps wait for each other: at barriers of their own, by polling, and for locks.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t
// RUN: %hip -DWARP=8 %s -o %t.native
// RUN: %on_each_driver env GANTRY_VULKAN_WARP_SIZE=8 %t.native
#include "Inputs/warps.h"

const int THREADS = 3 * WARP;

// Each warp is a stage of a pipeline, with a loop of its own.
__global__ void stages(int *out, int items)
{
    __shared__ int first[WARP], second[WARP];
    int lane = threadIdx.x % WARP, total = 0;
    switch (threadIdx.x / WARP) {
    case 2:
        for (int item = 0; item < items; item++) {
            first[lane] = lane + item;
            __syncthreads();
            __syncthreads();
        }
        break;
    case 0:
        for (int item = 0; item < items; item++) {
            __syncthreads();
            second[lane] = 2 * first[lane];
            __syncthreads();
        }
        break;
    default:
        for (int step = 1; step <= 2 * items; step++) {
            __syncthreads();
            total += step % 2 ? 0 : second[lane];
        }
        out[lane] = total;
    }
}

// All warps share the loop, but each is a different number of barriers behind.
__global__ void stagger(int *out)
{
    __shared__ int token;
    int warp = threadIdx.x / WARP;
    token = 1;
    __syncthreads();
    for (int i = warp; i < 2; i++)
        __syncthreads();
    for (int lap = 0; lap < 2; lap++) {
        token = token * 4 + warp;
        for (int i = 0; i < 3; i++)
            __syncthreads();
    }
    if (warp == 0)
        *out = token;
}

// A barrier counts the votes from wherever they wait, and waits for warps that end without it.
__global__ void count_apart(int *out)
{
    __shared__ int parting_gift;
    int id = threadIdx.x;
    if (id < WARP) {
        out[id] = __syncthreads_count(id < 3);
        out[id] += parting_gift;
    } else if (id < 2 * WARP) {
        out[id] = 200 + __syncthreads_count(id % WARP < 4);
    } else {
        parting_gift = __shfl(100, 1);
    }
}

static void test_barriers()
{
    int *out = mapped_array<int>(THREADS);
    stages<<<1, THREADS>>>(out, 5);
    EXPECT_EACH(out, WARP, 10 * id + 20);
    stagger<<<1, THREADS>>>(out);
    EXPECT_EACH(out, 1, 0b1'10'01'00'10'01'00);
    count_apart<<<1, THREADS>>>(out);
    EXPECT_EACH(out, 2 * WARP, id < WARP ? 107 : 207);
}

template <int form> __device__ void wait_for(int *flag, int value)
{
    if (form == 0) {
        while (*(volatile int *)flag != value) {}
    } else if (form == 1) {
        while (atomicOr(flag, 0) != value) {}
    } else if (form == 2) {
        while (atomicCAS(flag, value, value) != value) {}
    } else if (form == 3) {
        while (*flag != value)
            __threadfence();
    } else if (form == 4) {
        while (__float_as_int(atomicAdd((float *)flag, 0.f)) != value) {}
    } else if (form == 5) {
        for (int seen = -1; seen != value;)
            seen = __shfl(__atomic_load_n(flag, __ATOMIC_RELAXED), 0);
    } else {
        if (value & 1)
            goto second;
    first:
        if (atomicAdd(flag, 0) == value)
            return;
    second:
        if (atomicMax(flag, 0) != value)
            goto first;
    }
}

// A baton goes round the warps from the last to the first. Only a warp's first lane waits for it,
// and the others stay with that lane.
template <int form> __global__ void relay(int *out, int *global_baton, int laps)
{
    const int start = 0x40000000; // No denormal, if taken for a float.
    __shared__ int shared_baton;
    int *baton = form % 2 ? global_baton : &shared_baton, turn = 2 - threadIdx.x / WARP;
    *baton = start;
    __syncthreads();
    for (; turn < 3 * laps; turn += 3) {
        if (threadIdx.x % WARP == 0)
            wait_for<form>(baton, start + turn);
        __threadfence_block();
        out[threadIdx.x % WARP] = out[threadIdx.x % WARP] * 2 + turn;
        __threadfence_block();
        if (threadIdx.x % WARP == WARP - 1)
            atomicAdd(baton, 1);
    }
}

// Each thread waits for the one after it.
__global__ void count_from_end(volatile int *chain)
{
    while (!chain[threadIdx.x]) {
        int next = chain[threadIdx.x + 1];
        if (next)
            chain[threadIdx.x] = next + 1;
    }
}

// The barrier holds the first warp back until the second has done with polling.
__global__ void poll_before_barrier(int *out)
{
    __shared__ volatile int flag, answer;
    flag = answer = 0;
    __syncthreads();
    if (threadIdx.x == WARP) {
        while (!flag) {}
        answer = flag + 1;
    }
    if (threadIdx.x == 2 * WARP)
        flag = 41;
    __syncthreads();
    out[threadIdx.x] = answer;
}

template <int... forms> static void test_polling()
{
    for (auto kernel : {relay<forms>...}) {
        int *out = mapped_array<int>(WARP);
        kernel<<<1, THREADS>>>(out, mapped_array<int>(1), 2);
        EXPECT_EACH(out, WARP, 16 + 2 * 8 + 3 * 4 + 4 * 2 + 5);
    }
    int *out = mapped_array<int>(THREADS + 1);
    out[THREADS] = 1;
    count_from_end<<<1, THREADS>>>(out);
    EXPECT_EACH(out, THREADS, THREADS + 1 - id);
    poll_before_barrier<<<1, THREADS>>>(out);
    EXPECT_EACH(out, THREADS, 42);
}

// The second lock is written the way that AMD's hardware needs.
__global__ void lock_twice(int *lock, int *count)
{
    while (atomicCAS(lock, 0, 1)) {}
    __threadfence();
    count[0]++;
    __threadfence();
    atomicExch(lock, 0);
    for (bool is_done = false; !is_done;) {
        if (atomicExch(lock, 1) == 0) {
            ((volatile int *)count)[1] += 1;
            is_done = true;
            __threadfence();
            atomicExch(lock, 0);
        }
    }
}

static void test_locks()
{
    int *count = mapped_array<int>(2);
    lock_twice<<<1, THREADS>>>(mapped_array<int>(1), count);
    EXPECT_EACH(count, 2, THREADS);
}

int main()
{
    test_barriers();
    test_polling<0, 1, 2, 3, 4, 5, 6>();
    test_locks();
}
