// RUN: %hip -O0 %s -o %t && %on_each_driver %t
// RUN: %hip -O2 %s -o %t && %on_each_driver %t
#include "Inputs/check.h"

constexpr int THREADS = 64;

// What a thread loaded in its last iteration is still there when the others have gone on.
__host__ __device__ int last_loaded(const int *values, int count, int stop)
{
    int value = -1;
    for (int i = 0; i < count; i++)
        if ((value = values[i] + 7) == stop)
            return -i;
    return value;
}

__global__ void leave_loop(const int *values, int *results)
{
    int t = threadIdx.x;
    results[t] = last_loaded(values, values[t] % 11, values[t / 2] + 7);
}

// Each form counts the lanes that share a key, by letting one key's lanes leave at a time.
__device__ bool has_first_key(int key)
{
    return key == __builtin_amdgcn_readfirstlane(key);
}

__device__ int active_lanes()
{
    return __popcll(__ballot(1));
}

__device__ int count_before_break(int key)
{
    int count;
    for (;;) {
        int copy = key; // Its lifetime sends the break through a clean-up block.
        if (has_first_key(copy)) {
            count = active_lanes();
            count += active_lanes() - count;
            break;
        }
    }
    return count;
}

__device__ int count_before_return(int key)
{
    for (int round = 0; round < 32; round++)
        if (has_first_key(key))
            return active_lanes();
    return 0;
}

__device__ int count_under_flag(int key)
{
    int count = 0;
    for (bool done = false; !done;) {
        if (has_first_key(key)) {
            count = active_lanes();
            done = true;
        }
    }
    return count;
}

__device__ int count_in_unrolled_loop(int key)
{
    for (int candidate = 0; candidate < 3; candidate++)
        if (key == candidate)
            return active_lanes();
    return 0;
}

__device__ int count_in_inner_loop(int key)
{
    for (;;) {
        if (has_first_key(key)) {
            int count = 0;
            for (int i = 0; i <= key; i++)
                count += active_lanes();
            return count / (key + 1);
        }
    }
}

__device__ int count_after_continue(int key)
{
    while (true) {
        if (!has_first_key(key))
            continue;
        return active_lanes();
    }
}

// Here the lanes have met again.
__device__ int count_after_loop(int key)
{
    while (!has_first_key(key))
        ;
    return active_lanes();
}

template <int (*count)(int)> __global__ void count_keys(int *results)
{
    results[threadIdx.x] = count(threadIdx.x % 32 % 3);
}

template <int (*count)(int)> void expect_counts(int *results, int first, int second, int third)
{
    count_keys<count><<<1, THREADS>>>(results);
    FINISH();
    for (int t = 0; t < THREADS; t++)
        EXPECT_EQUAL(results[t], (t % 32 % 3 == 0 ? first : t % 32 % 3 == 1 ? second : third));
}

// One lane sets each variable, and all lanes compute with it before that lane's result is taken.
struct Ticket {
    int number, spare;
};

__device__ int larger(int x, int y)
{
    return x > y ? x : y;
}

__global__ void use_unset(int *counters, int *results)
{
    int scalar, array[2];
    Ticket ticket;
    if (threadIdx.x % 32 == 5) {
        scalar = atomicAdd(counters, 1);
        ticket.number = atomicAdd(counters + 1, 1);
        for (int i = 0; i < 2; i++)
            array[i] = atomicAdd(counters + 2, 1);
    }
    results[threadIdx.x] = __shfl(larger(scalar, 10), 5) + __shfl(larger(ticket.number, 10), 5) +
                           __shfl(larger(array[1], 10), 5);
}

int main()
{
    int *values = mapped_array<int>(THREADS), *results = mapped_array<int>(THREADS);
    for (int t = 0; t < THREADS; t++)
        values[t] = t * 37 % 23;
    leave_loop<<<1, THREADS>>>(values, results);
    FINISH();
    for (int t = 0; t < THREADS; t++)
        EXPECT_EQUAL(results[t], last_loaded(values, values[t] % 11, values[t / 2] + 7));

    expect_counts<count_before_break>(results, 11, 11, 10);
    expect_counts<count_before_return>(results, 11, 11, 10);
    expect_counts<count_under_flag>(results, 11, 11, 10);
    expect_counts<count_in_unrolled_loop>(results, 11, 11, 10);
    expect_counts<count_in_inner_loop>(results, 11, 11, 10);
    expect_counts<count_after_continue>(results, 11, 11, 10);
    expect_counts<count_after_loop>(results, 32, 32, 32);

    int *counters = mapped_array<int>(3);
    use_unset<<<1, THREADS>>>(counters, results);
    FINISH();
    EXPECT(counters[0] == 2 && counters[1] == 2 && counters[2] == 4);
    for (int t = 0; t < THREADS; t++)
        EXPECT_EQUAL(results[t], 30);
}
