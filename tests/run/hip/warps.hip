// Shuffles, votes and ballots give what a 32-wide SIMD machine would, wherever threads diverge.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t
#include "Inputs/check.h"
#include <hip/hip_cooperative_groups.h>

__device__ int flat_id()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__global__ void shuffles(int *out, double *wide)
{
    int id = flat_id();
    out[id * 5] = __shfl(id, 3);
    out[id * 5 + 1] = __shfl_up(id, 2, 16);
    out[id * 5 + 2] = __shfl_down(id, 9);
    out[id * 5 + 3] = __shfl_xor(id, 21);
    out[id * 5 + 4] = __lane_id() + warpSize * 100;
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
        int lane = id % 32;
        EXPECT_EQUAL(out[id * 5], id - lane + 3);
        EXPECT_EQUAL(out[id * 5 + 1], lane % 16 < 2 ? id : id - 2);
        EXPECT_EQUAL(out[id * 5 + 2], lane + 9 < 32 ? from(id + 9) : id);
        EXPECT_EQUAL(out[id * 5 + 3], from(id ^ 21));
        EXPECT_EQUAL(out[id * 5 + 4], lane + 3200);
        EXPECT_EQUAL(wide[id], (id ^ 1) + 0.1);
    }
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
    __shared__ int partial[32];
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

// The last steps rely on a warp's lockstep, with no barrier.
__global__ void volatile_sum(int *out)
{
    __shared__ int values[64];
    values[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (threadIdx.x < 32) {
        volatile int *view = values;
        for (int offset = 32; offset; offset /= 2)
            view[threadIdx.x] += view[threadIdx.x + offset];
    }
    if (threadIdx.x == 0)
        *out = values[0];
}

// So does this, with neither a barrier nor `volatile`.
__global__ void transpose(int *out, int rounds)
{
    __shared__ int tile[2][32][32];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    for (int round = 0; round < rounds + warp; round++) {
        for (int i = 0; i < 32; i++)
            tile[warp][i][lane] = lane * round;
        for (int i = 0; i < 32; i++)
            out[threadIdx.x] += tile[warp][lane][i];
    }
}

// A block of one warp, in code that never mentions its size.
__global__ void rotate(int *out)
{
    extern __shared__ int ring[];
    ring[threadIdx.x] = threadIdx.x;
    ring[threadIdx.x] = ring[(threadIdx.x + blockDim.x - 9) % blockDim.x];
    out[threadIdx.x] = ring[(threadIdx.x + 20) % blockDim.x];
}

// All lanes read before any writes.
__global__ void permute_in_place(int *out)
{
    struct Triple { int x, y, z; };
    __shared__ Triple values[32];
    values[threadIdx.x] = {0, 0, (int)threadIdx.x};
    __syncthreads();
    if (threadIdx.x < 20)
        values[19 - threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = values[threadIdx.x].z;
}

__global__ void use_groups(int *out)
{
    namespace cg = cooperative_groups;
    cg::thread_block block = cg::this_thread_block();
    auto tile = cg::tiled_partition<16>(block);
    int sum = block.thread_rank();
    for (int offset = tile.size() / 2; offset; offset /= 2)
        sum += tile.shfl_xor(sum, offset);
    tile.sync();
    if (sum && threadIdx.x % 3 == 0) {
        cg::coalesced_group active = cg::coalesced_threads();
        sum += 1000 * active.thread_rank() + 100000 * active.shfl((int)threadIdx.x, 1);
    }
    cg::sync(block);
    out[threadIdx.x] = sum;
}

static void test_groups()
{
    int *out = mapped_array<int>(64);
    use_groups<<<1, 64>>>(out);
    FINISH();
    for (int id = 0; id < 64; id++) {
        int first = id < 32 ? 0 : 33;
        int coalesced = id % 3 ? 0 : 1000 * (id - first) / 3 + 100000 * (first + 3);
        EXPECT_EQUAL(out[id], id / 16 * 256 + 120 + coalesced);
    }
}

static void test_implied_lockstep()
{
    int *out = mapped_array<int>(64);
    transpose<<<1, 64>>>(out, 3);
    FINISH();
    for (int id = 0; id < 64; id++)
        EXPECT_EQUAL(out[id], 31 * 16 * (id < 32 ? 3 : 6));
    rotate<<<1, 32, 128>>>(out);
    FINISH();
    for (int id = 0; id < 32; id++)
        EXPECT_EQUAL(out[id], (id + 11) % 32);
    permute_in_place<<<1, 32>>>(out);
    FINISH();
    for (int id = 0; id < 32; id++)
        EXPECT_EQUAL(out[id], id < 20 ? 19 - id : id);
}

// The loop has two entries. All lanes of a warp take the same one.
__global__ void jump_into_loop(int *out, int rounds)
{
    int value = threadIdx.x;
    if (threadIdx.x >= 32)
        goto middle;
    do {
        value += __shfl_xor(value, 16);
    middle:
        value += __shfl_xor(value, 8);
    } while (--rounds);
    out[threadIdx.x] = value;
}

static void test_irreducible_loop()
{
    int *out = mapped_array<int>(64);
    jump_into_loop<<<1, 64>>>(out, 2);
    FINISH();
    for (int id = 0; id < 64; id++)
        EXPECT_EQUAL(out[id], id < 32 ? 16 * (id % 8 + 12) : 8 * (id % 8 + 44));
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

static void test_polling()
{
    int *chain = mapped_array<int>(65);
    chain[64] = 1;
    count_from_end<<<1, 64>>>(chain);
    FINISH();
    EXPECT_EQUAL(chain[0], 65);
}

static void test_reductions()
{
    int *out = mapped_array<int>(3);
    block_sum<<<3, 1024>>>(out);
    FINISH();
    for (int block = 0; block < 3; block++)
        EXPECT_EQUAL(out[block], 1023 * 512 + 1024 * block);
    volatile_sum<<<1, 64>>>(out);
    FINISH();
    EXPECT_EQUAL(*out, 63 * 32);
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
    mine[2] = __any(id == 40) + 2 * __all(id < 60);
    // Lanes leave one by one, and each warp goes round a different number of times.
    for (int round = 0; round < id; round++)
        if (round % 2 == id % 2)
            mine[3] += __popcll(__ballot(1));
    mine[4] = __ballot(1);
    mine[5] = __syncthreads_count(id % 5 == 0) + 100 * __syncthreads_and(id < live) +
              1000 * __syncthreads_or(id == 69);
}

static void test_votes()
{
    const int live = 70;
    auto *out = mapped_array<unsigned long long>(live * 6);
    votes<<<1, 128>>>(out, live);
    FINISH();
    for (int id = 0; id < live; id++) {
        auto ballot = [=](auto predicate) {
            unsigned bits = 0;
            for (int lane = 0, other = id / 32 * 32; lane < 32 && other < live; lane++, other++)
                bits |= unsigned(predicate(other)) << lane;
            return bits;
        };
        EXPECT_EQUAL(out[id * 6], ballot([](int t) { return t % 3 == 0; }));
        EXPECT_EQUAL(out[id * 6 + 1], id % 2 ? ballot([](int t) { return t % 2; })
                                             : ballot([](int t) { return t % 4 == 0; }) + 1);
        EXPECT_EQUAL(out[id * 6 + 2], (id / 32 == 1) + 2 * (id < 32));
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
    test_shuffles(96);
    test_shuffles(dim3(5, 4, 2));
    test_reductions();
    test_implied_lockstep();
    test_irreducible_loop();
    test_groups();
    test_polling();
    test_votes();
}
