// The lanes of a warp talk through memory with no barrier, in each way that docs/warps.md allows.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t
// RUN: %hip -DWARP=8 %s -o %t.native
// RUN: %on_each_driver env GANTRY_VULKAN_WARP_SIZE=8 %t.native
#include "Inputs/warps.h"

const int LAST = WARP - 1;

__global__ void transpose(int *out, int rounds)
{
    __shared__ int tile[2][WARP][WARP];
    int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    for (int round = 0; round < rounds + warp; round++) {
        for (int i = 0; i < WARP; i++)
            tile[warp][i][lane] = lane * round;
        for (int i = 0; i < WARP; i++)
            out[threadIdx.x] += tile[warp][lane][i];
    }
}

// Nothing here shows that its author thought of warps.
__global__ void rotate(int *out, int rounds)
{
    extern __shared__ int ring[];
    ring[threadIdx.x] = threadIdx.x;
    for (int round = 0; round < rounds; round++)
        ring[threadIdx.x] = ring[(threadIdx.x + blockDim.x - 1) % blockDim.x];
    out[threadIdx.x] = ring[threadIdx.x];
}

// To an optimiser, the load is the same in every iteration.
__global__ void shift(int *out, int rounds)
{
    __shared__ int row[2 * WARP];
    int *mine = row + threadIdx.x;
    mine[0] = threadIdx.x;
    mine[WARP] = 100;
    __syncthreads();
    for (int round = 0; round < rounds; round++)
        mine[0] = mine[1];
    out[threadIdx.x] = mine[0];
}

// All lanes read before any writes.
__global__ void permute_in_place(int *out)
{
    struct Triple { int x, y, z; };
    __shared__ Triple values[WARP];
    values[threadIdx.x] = {0, 0, (int)threadIdx.x};
    __syncthreads();
    if (threadIdx.x < LAST)
        values[LAST - 1 - threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = values[threadIdx.x].z;
}

// The later of two writes wins, though its lane has the lower number.
__global__ void mark(int *out)
{
    __shared__ int flags[WARP];
    flags[threadIdx.x] = 0;
    if (threadIdx.x < 2)
        flags[LAST - threadIdx.x] = 1;
    out[threadIdx.x] = flags[threadIdx.x];
}

// Each side of the branch has the scratch space to itself.
__global__ void share_scratch(int *out)
{
    __shared__ int scratch[WARP / 2];
    int rank = threadIdx.x / 2;
    if (threadIdx.x % 2) {
        scratch[rank] = rank;
        out[threadIdx.x] = scratch[WARP / 2 - 1 - rank];
    } else {
        scratch[rank] = -1;
        out[threadIdx.x] = 2 * scratch[0];
    }
}

// The loop needs a vote, and the array leaves no shared memory for it.
__global__ void fill_shared_memory(int *out)
{
    const int count = 32768 / sizeof(double);
    __shared__ double all[count];
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        all[i] = i + 0.5;
    for (int i = 0; i < threadIdx.x; i++)
        all[threadIdx.x] += 1;
    out[threadIdx.x] = 2 * all[threadIdx.x ^ LAST] + __popcll(__ballot(1));
}

static void test_shared_memory()
{
    int *out = mapped_array<int>(2 * WARP);
    transpose<<<1, 2 * WARP>>>(out, 3);
    EXPECT_EACH(out, 2 * WARP, LAST * WARP / 2 * (id < WARP ? 3 : 6));
    rotate<<<1, WARP, WARP * sizeof(int)>>>(out, 5);
    EXPECT_EACH(out, WARP, (id + WARP - 5) % WARP);
    shift<<<1, WARP>>>(out, 3);
    EXPECT_EACH(out, WARP, id + 3 < WARP ? id + 3 : 100);
    permute_in_place<<<1, WARP>>>(out);
    EXPECT_EACH(out, WARP, id < LAST ? LAST - 1 - id : id);
    mark<<<1, WARP>>>(out);
    EXPECT_EACH(out, WARP, id >= WARP - 2);
    share_scratch<<<1, WARP>>>(out);
    EXPECT_EACH(out, WARP, id % 2 ? WARP / 2 - 1 - id / 2 : -2);
    fill_shared_memory<<<1, 2 * WARP>>>(out);
    EXPECT_EACH(out, 2 * WARP, 4 * (id ^ LAST) + 1 + WARP);
}

enum Detour { NUMBER, SHARED_SLOT, GLOBAL_SLOT, LOCAL_TABLE, SHUFFLE };

template <Detour detour> __global__ void lose_track(int *out, int **slots, int zero)
{
    __shared__ int values[WARP + 16], *shared_slot;
    int *row, *table[] = {values, out, out};
    if (detour == NUMBER) {
        row = (int *)(((uintptr_t)values + 63 + zero) / 64 * 64);
    } else if (detour == LOCAL_TABLE) {
        row = table[zero];
    } else if (detour == SHUFFLE) {
        row = (int *)__shfl((unsigned long long)values, zero);
    } else {
        int **slot = detour == SHARED_SLOT ? &shared_slot : slots;
        if (threadIdx.x == 0)
            *slot = values;
        __syncthreads();
        row = slot[zero];
    }
    row[threadIdx.x] = 10 * threadIdx.x + detour;
    out[threadIdx.x] = row[LAST - threadIdx.x];
}

template <Detour detour> static void test_pointer()
{
    int *out, **slots, result[WARP];
    OK(hipMalloc(&out, sizeof result));
    OK(hipMalloc(&slots, sizeof *slots));
    lose_track<detour><<<1, WARP>>>(out, slots, 0);
    OK(hipMemcpy(result, out, sizeof result, hipMemcpyDeviceToHost));
    EXPECT_EACH(result, WARP, 10 * (LAST - id) + detour);
}

// The built-ins are what later versions of HIP expand their fences and __syncwarp to.
template <int form> __device__ void fence(int *spare)
{
    switch (form) {
    case 0: return __threadfence_block();
    case 1: return __threadfence();
    case 2: return __threadfence_system();
    case 3: return __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    case 4: return __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
    case 5: return __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    case 6: return __builtin_amdgcn_wave_barrier();
    case 7: return (void)__atomic_fetch_add(spare, 1, __ATOMIC_ACQ_REL);
    case 8: return (void)*(volatile int *)spare;
    case 9: return (void)__any(1);
    }
}

template <int form> __global__ void reverse_twice(int *data)
{
    int id = threadIdx.x;
    if (id % 7 == 0 || (id ^ LAST) % 7 == 0)
        return;
    data[id] = id + 1;
    fence<form>(data);
    int other = data[id ^ LAST];
    fence<form>(data);
    data[id] = other;
}

template <int... forms> static void test_fences()
{
    for (auto kernel : {reverse_twice<forms>...}) {
        int *data = mapped_array<int>(2 * WARP);
        kernel<<<1, 2 * WARP>>>(data);
        FINISH();
        for (int id = 1; id < 2 * WARP; id++)
            EXPECT_EQUAL(data[id], id % 7 && (id ^ LAST) % 7 ? (id ^ LAST) + 1 : 0);
    }
}

template <bool is_shared> __global__ void scan(int *data)
{
    __shared__ int copy[WARP];
    volatile int *view = is_shared ? copy : data;
    view[threadIdx.x] = threadIdx.x;
    for (unsigned offset = 1; offset < blockDim.x; offset *= 2)
        if (threadIdx.x >= offset)
            view[threadIdx.x] += view[threadIdx.x - offset];
    data[threadIdx.x] = view[threadIdx.x];
}

__global__ void overwrite(int *data)
{
    data[threadIdx.x] = 1;
    if (threadIdx.x == 0)
        ((volatile int *)data)[LAST] = 2;
}

static void test_volatile()
{
    for (auto kernel : {scan<true>, scan<false>}) {
        int *data = mapped_array<int>(WARP);
        kernel<<<1, WARP>>>(data);
        EXPECT_EACH(data, WARP, id * (id + 1) / 2);
    }
    int *data = mapped_array<int>(WARP);
    overwrite<<<1, WARP>>>(data);
    EXPECT_EACH(data, WARP, id == LAST ? 2 : 1);
}

// Every lane of a row runs the update, which takes effect once.
__global__ void update_by_rows(int *data, int count)
{
    data[threadIdx.y] += 35;
    for (int i = blockDim.y + threadIdx.y; i < count; i += blockDim.y)
        for (int k = 0; k < i % 3; k++)
            data[i] = data[i] * 2 + 1;
}

static void test_rows()
{
    for (dim3 block : {dim3(WARP, 3), dim3(WARP / 2, 3), dim3(1, 3)}) {
        int *data = mapped_array<int>(10);
        update_by_rows<<<1, block>>>(data, 10);
        EXPECT_EACH(data, 10, id < 3 ? 35 : (1 << id % 3) - 1);
    }
}

int main()
{
    test_shared_memory();
    test_pointer<NUMBER>();
    test_pointer<SHARED_SLOT>();
    test_pointer<GLOBAL_SLOT>();
    test_pointer<LOCAL_TABLE>();
    test_pointer<SHUFFLE>();
    test_fences<0, 1, 2, 3, 4, 5, 6, 7, 8, 9>();
    test_volatile();
    test_rows();
}
