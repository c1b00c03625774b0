// A block has 64 KiB of shared memory, static and dynamic, although lavapipe has 32.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t
// RUN: env GANTRY_VULKAN_DISCRETE=1 %lavapipe %t
// RUN: %hip -g -DWARP=8 %s -o %t.native
// RUN: %on_each_driver env GANTRY_VULKAN_WARP_SIZE=8 %t.native
#include "Inputs/warps.h"

constexpr int ALL = 64 << 10, THREADS = 64;

__device__ int block_id()
{
    return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

// Fills the words, and gives each thread the sum of those that another warp's thread has written.
__device__ int fill_and_sum(int *words, int count, int step)
{
    for (int i = threadIdx.x; i < count; i += THREADS * step)
        words[count - 1 - i] = i + block_id();
    __syncthreads();
    int sum = 0;
    for (int i = threadIdx.x ^ 32; i < count; i += THREADS * step)
        sum += words[count - 1 - i];
    return sum;
}

static int expected_sum(int id, int count, int step)
{
    int sum = 0;
    for (int i = id % THREADS ^ 32; i < count; i += THREADS * step)
        sum += i + id / THREADS;
    return sum;
}

// With all of it taken, there is still room for the votes and shuffles of emulated warps.
__global__ void all_static(int *out)
{
    __shared__ int words[ALL / sizeof(int)];
    int sum = __shfl_xor(fill_and_sum(words, ALL / sizeof(int), 1), 1);
    out[block_id() * THREADS + (threadIdx.x ^ 1)] = sum + __syncthreads_count(threadIdx.x < 5) - 5;
}

__global__ void all_dynamic(int *out, int count, int step)
{
    extern __shared__ int words[];
    int sum = __shfl_xor(fill_and_sum(words, count, step), 1);
    out[block_id() * THREADS + (threadIdx.x ^ 1)] = sum + __syncthreads_count(threadIdx.x < 5) - 5;
}

static void test_sizes()
{
    int *out = mapped_array<int>(3 * THREADS);
    all_static<<<3, THREADS>>>(out);
    EXPECT_EACH(out, 3 * THREADS, expected_sum(id, ALL / 4, 1));
    for (int bytes : {1024, 32768, 47 << 10, ALL}) {
        all_dynamic<<<3, THREADS, bytes>>>(out, bytes / 4, 1);
        EXPECT_EACH(out, 3 * THREADS, expected_sum(id, bytes / 4, 1));
    }
}

// More blocks than have a slice at one time, also from a graph.
static void test_grids()
{
    int *out = mapped_array<int>(600 * THREADS);
    for (dim3 grid : {dim3(600), dim3(3, 100, 2), dim3(2, 3, 100)}) {
        memset(out, 0, 600 * THREADS * sizeof *out);
        all_dynamic<<<grid, THREADS, ALL>>>(out, ALL / 4, 100);
        EXPECT_EACH(out, 600 * THREADS, expected_sum(id, ALL / 4, 100));
    }
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t launches;
    OK(hipStreamCreate(&stream));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    all_dynamic<<<300, THREADS, ALL, stream>>>(out, ALL / 4, 50);
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&launches, graph, nullptr, nullptr, 0));
    OK(hipGraphLaunch(launches, stream));
    EXPECT_EACH(out, 300 * THREADS, expected_sum(id, ALL / 4, 50));
}

struct Scale {
    int factors[4];
};

// Static variables of several types beside a dynamic array, reached in every way.
__global__ void mixed(int *out, Scale scale, int last)
{
    __shared__ char bytes[40001];
    __shared__ __attribute__((aligned(256))) double total;
    __shared__ unsigned long long count;
    __shared__ int *stored;
    extern __shared__ __attribute__((aligned(16))) int dynamic[];
    int id = threadIdx.x, own = 7;
    bytes[40000 - id] = id;
    dynamic[last - id] = id * scale.factors[id % 4];
    if (!id)
        total = count = 0, stored = dynamic + last;
    __syncthreads();
    atomicAdd(&total, 0.5);
    atomicAdd(&count, 1ull << 32);
    __syncthreads();
    int *anywhere = id % 3 == 0 ? stored - (id ^ 32) : id % 3 == 1 ? &own : out + THREADS;
    bool kinds_are_right = __builtin_amdgcn_is_shared(anywhere) == (id % 3 == 0) &&
                           __builtin_amdgcn_is_private(anywhere) == (id % 3 == 1);
    bool is_aligned = (uintptr_t)&total % 256 == 0 && (uintptr_t)dynamic % 16 == 0;
    bool sums_are_right = total == THREADS / 2 && count >> 32 == THREADS;
    out[id] = kinds_are_right && is_aligned && sums_are_right
                  ? *anywhere * 100 + bytes[40000 - (id ^ 33)]
                  : -1;
}

static void test_mixed()
{
    hipFuncAttributes attributes;
    OK(hipFuncGetAttributes(&attributes, (const void *)mixed));
    EXPECT_EQUAL(attributes.sharedSizeBytes, 40048);
    int most = attributes.maxDynamicSharedSizeBytes, blocks;
    EXPECT_EQUAL(most, ALL - 40048);
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, mixed, THREADS, most));
    EXPECT_EQUAL(blocks, 1);
    int *out = mapped_array<int>(THREADS + 1);
    out[THREADS] = 9;
    mixed<<<1, THREADS, most>>>(out, {{1, 2, 3, 4}}, most / 4 - 1);
    EXPECT_EACH(out, THREADS,
                (id % 3 == 0 ? (id ^ 32) * (id % 4 + 1) : id % 3 == 1 ? 7 : 9) * 100 + (id ^ 33));
}

// Lanes keep step in it as in any shared memory.
__global__ void warp_reduction(int *out)
{
    __shared__ int words[12000];
    int *own = words + 11000 + threadIdx.x;
    *own = threadIdx.x;
    for (int distance = WARP / 2; distance; distance /= 2)
        if (threadIdx.x % WARP < distance)
            *own += own[distance];
    out[threadIdx.x] = own[-(int)(threadIdx.x % WARP)];
}

__global__ void no_shared(int *out)
{
    out[threadIdx.x] = 3;
}

int main()
{
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, 0));
    EXPECT_EQUAL(device.sharedMemPerBlock, ALL);
    test_sizes();
    test_grids();
    test_mixed();
    OK(hipDeviceReset());
    int *out = mapped_array<int>(THREADS);
    warp_reduction<<<1, THREADS>>>(out);
    EXPECT_EACH(out, THREADS, id / WARP * WARP * WARP + WARP * (WARP - 1) / 2);
    no_shared<<<1, THREADS, ALL>>>(out);
    EXPECT_EACH(out, THREADS, 3);
}
