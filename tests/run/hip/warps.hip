// Shuffles, votes and ballots give what a SIMD machine would, wherever threads diverge.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t
// RUN: %hip -DWARP=8 %s -o %t.native
// RUN: %on_each_driver env GANTRY_VULKAN_WARP_SIZE=8 %t.native
#include "Inputs/warps.h"
#include <hip/hip_cooperative_groups.h>

__device__ int flat_id()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__global__ void shuffles(int *out, double *wide)
{
    int id = flat_id();
    out[id * 5] = __shfl(id, 3);
    out[id * 5 + 1] = __shfl_up(id, 2, WARP / 2);
    out[id * 5 + 2] = __shfl_down(id, WARP / 4 + 1);
    out[id * 5 + 3] = __shfl_xor(id, WARP - 3);
    out[id * 5 + 4] = __lane_id() + warpSize * 100 + blockDim.y * 10000;
    wide[id] = __shfl_xor(id + 0.1, 1);
}

static void test_shuffles(dim3 block)
{
    int count = block.x * block.y * block.z;
    int *out = mapped_array<int>(count * 5);
    double *wide = mapped_array<double>(count);
    shuffles<<<1, block>>>(out, wide);
    FINISH();
    auto from = [=](int id) { return id < count ? id : 0; };
    for (int id = 0; id < count; id++) {
        int lane = id % WARP, down = WARP / 4 + 1;
        EXPECT_EQUAL(out[id * 5], id - lane + 3);
        EXPECT_EQUAL(out[id * 5 + 1], lane % (WARP / 2) < 2 ? id : id - 2);
        EXPECT_EQUAL(out[id * 5 + 2], lane + down < WARP ? from(id + down) : id);
        EXPECT_EQUAL(out[id * 5 + 3], from(id ^ (WARP - 3)));
        EXPECT_EQUAL(out[id * 5 + 4], lane + WARP * 100 + block.y * 10000);
        EXPECT_EQUAL(wide[id], (id ^ 1) + 0.1);
    }
}

__global__ void shuffle_from_shared(int *out, int **addresses)
{
    extern __shared__ int values[];
    values[flat_id()] = flat_id();
    out[flat_id()] = __shfl_xor(values[flat_id() ^ 2], 1);
    addresses[blockIdx.x] = values;
}

// This leaves lavapipe no shared memory to emulate a shuffle. An emulated warp therefore has its
// array in device memory, at another address in each block, which shows which way it was run.
static void test_which_path_runs()
{
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, 0));
    EXPECT_EQUAL(device.warpSize, WARP);
    int *out = mapped_array<int>(64), **addresses = mapped_array<int *>(2);
    shuffle_from_shared<<<2, dim3(4, 16), 32768 - 64>>>(out, addresses);
    EXPECT_EACH(out, 64, id ^ 3);
    EXPECT(WARP != 8 || addresses[0] == addresses[1]);
}

__device__ int warp_sum(int value)
{
    for (int offset = warpSize / 2; offset; offset /= 2)
        value += __shfl_down(value, offset);
    return value;
}

// Only the first warp takes part in the second round.
__global__ void block_sum(int *out)
{
    __shared__ int partial[WARP];
    int sum = warp_sum(threadIdx.x + blockIdx.x);
    if (threadIdx.x % warpSize == 0)
        partial[threadIdx.x / warpSize] = sum;
    __syncthreads();
    if (threadIdx.x >= warpSize)
        return;
    sum = warp_sum(threadIdx.x < blockDim.x / warpSize ? partial[threadIdx.x] : 0);
    if (threadIdx.x == 0)
        out[blockIdx.x] = sum;
}

static void test_reduction()
{
    const int threads = WARP * WARP;
    int *out = mapped_array<int>(3);
    block_sum<<<3, threads>>>(out);
    EXPECT_EACH(out, 3, (threads - 1) * threads / 2 + threads * id);
}

template <typename T> __device__ T broadcast(T value, int lane)
{
    return __shfl(value, lane);
}

// The other lanes pass variables that they never set.
__global__ void take_tickets(int *out, int *next, double *half)
{
    int first;
    double share;
    if (__lane_id() == 5) {
        first = atomicAdd(next, WARP);
        share = atomicAdd(half, 0.5);
    }
    out[broadcast(first, 5) + __lane_id()] += 1 + (broadcast(share, 5) > 1);
}

static void test_unset_lanes()
{
    int *out = mapped_array<int>(3 * WARP * WARP), *next = mapped_array<int>(1);
    take_tickets<<<1, 3 * WARP>>>(out, next, mapped_array<double>(1));
    EXPECT_EACH(out, 3 * WARP, 1);
    EXPECT_EQUAL(*next, 3 * WARP);
}

__global__ void use_groups(int *out)
{
    namespace cg = cooperative_groups;
    cg::thread_block block = cg::this_thread_block();
    auto tile = cg::tiled_partition<WARP / 2>(block);
    int sum = block.thread_rank();
    for (int offset = tile.size() / 2; offset; offset /= 2)
        sum += tile.shfl_xor(sum, offset);
    tile.sync();
    // HIP's coalesced groups know only warps of 32 and 64.
    if (WARP == 32 && sum && threadIdx.x % 3 == 0) {
        cg::coalesced_group active = cg::coalesced_threads();
        sum += 1000 * active.thread_rank() + 100000 * active.shfl((int)threadIdx.x, 1);
    }
    cg::sync(block);
    out[threadIdx.x] = sum;
}

static void test_groups()
{
    const int tile = WARP / 2;
    int *out = mapped_array<int>(2 * WARP);
    use_groups<<<1, 2 * WARP>>>(out);
    FINISH();
    for (int id = 0; id < 2 * WARP; id++) {
        int first = id < 32 ? 0 : 33;
        int coalesced = id % 3 || WARP != 32 ? 0 : 1000 * (id - first) / 3 + 100000 * (first + 3);
        EXPECT_EQUAL(out[id], id / tile * tile * tile + tile * (tile - 1) / 2 + coalesced);
    }
}

// The loop has two entries. All lanes of a warp take the same one.
__global__ void jump_into_loop(int *out, int rounds)
{
    int value = threadIdx.x;
    if (threadIdx.x >= WARP)
        goto middle;
    do {
        value += __shfl_xor(value, WARP / 2);
    middle:
        value += __shfl_xor(value, WARP / 4);
    } while (--rounds);
    out[threadIdx.x] = value;
}

static void test_irreducible_loop()
{
    const int quarter = WARP / 4;
    int *out = mapped_array<int>(2 * WARP);
    jump_into_loop<<<1, 2 * WARP>>>(out, 2);
    EXPECT_EACH(out, 2 * WARP,
                id < WARP ? 16 * (id % quarter) + 24 * quarter : 8 * (id % quarter) + 44 * quarter);
}

__global__ void votes(unsigned long long *out, int live)
{
    int id = threadIdx.x;
    if (id >= live)
        return;
    unsigned long long *mine = out + id * 6;
    mine[0] = __ballot(id % 3 == 0);
    if (id % 2)
        mine[1] = __ballot(1);
    else
        mine[1] = __ballot(id % 4 == 0) + 1;
    mine[2] = __any(id == WARP + 3) + 2 * __all(id < 2 * WARP - 4);
    // Lanes leave one by one, and each warp goes round a different number of times.
    for (int round = 0; round < id; round++)
        if (round % 2 == id % 2)
            mine[3] += __popcll(__ballot(1));
    mine[4] = __ballot(1);
    mine[5] = __syncthreads_count(id < 14) + 100 * __syncthreads_and(id < live) +
              1000 * __syncthreads_or(id == live - 1);
}

static void test_votes()
{
    const int live = 2 * WARP + 6;
    auto *out = mapped_array<unsigned long long>(live * 6);
    votes<<<1, 4 * WARP>>>(out, live);
    FINISH();
    for (int id = 0; id < live; id++) {
        auto ballot = [=](auto predicate) {
            unsigned bits = 0;
            for (int lane = 0, other = id - id % WARP; lane < WARP && other < live; lane++, other++)
                bits |= unsigned(predicate(other)) << lane;
            return bits;
        };
        EXPECT_EQUAL(out[id * 6], ballot([](int t) { return t % 3 == 0; }));
        EXPECT_EQUAL(out[id * 6 + 1], id % 2 ? ballot([](int t) { return t % 2; })
                                             : ballot([](int t) { return t % 4 == 0; }) + 1);
        EXPECT_EQUAL(out[id * 6 + 2], (id / WARP == 1) + 2 * (id < WARP));
        unsigned met = 0;
        for (int round = id % 2; round < id; round += 2)
            met += __builtin_popcount(ballot([=](int t) { return round < t && t % 2 == id % 2; }));
        EXPECT_EQUAL(out[id * 6 + 3], met);
        EXPECT_EQUAL(out[id * 6 + 4], ballot([](int) { return 1; }));
        EXPECT_EQUAL(out[id * 6 + 5], 1114);
    }
}

int main()
{
    test_shuffles(3 * WARP);
    test_shuffles(dim3(5, 4, 2));
    test_shuffles(dim3(2, WARP + 2));
    test_which_path_runs();
    test_reduction();
    test_unset_lanes();
    test_irreducible_loop();
    test_groups();
    test_votes();
}
