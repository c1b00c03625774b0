// -fsanitize=address: each mistake is reported at its line, and a right program passes.
// RUN: %hip -g -fsanitize=address %s -o %t 2>&1 | not grep sanitize
// RUN: %on_each_driver %t right
// RUN: %lavapipe env GANTRY_VULKAN_DISCRETE=1 %t right
// RUN: finds() { not %t $1 2>&1 | FileCheck %s --check-prefix=$1; }
// RUN: find_all() { for mistake in "$@"; do finds $mistake || return; done; }
// RUN: for driver in $DRIVERS; do VK_ICD_FILENAMES=$driver find_all PAST SHARED PRIVATE ENDLESS || exit 1; done
// RUN: export VK_ICD_FILENAMES=${DRIVERS%%%% *}
// RUN: find_all BEFORE FREED MISALIGNED DYNAMIC LITERAL GLOBAL LOADED WILD COPY STALE TWICE HOST
// RUN: GANTRY_VULKAN_DISCRETE=1 find_all PAST FREED COPY
#include "Inputs/check.h"
#include <string>

struct Triple { int members[3]; };

__global__ void fill(int *values, int first)
{
    // PAST:      error: out-of-bounds access [-fsanitize=address]
    // PAST-NEXT: in block (1, 0, 0) of kernel 'fill(int*, int)'
    // PAST-NEXT: write of 4 bytes by thread (31, 0, 0)
    // PAST-NEXT: #0 fill {{.*}}sanitize-address.hip:[[@LINE+14]]:
    // PAST-NEXT: at offset 256 of the 256 bytes of device memory
    // PAST-NEXT: allocated by
    // PAST:      main {{.*}}sanitize-address.hip
    // BEFORE:    thread (0, 0, 0)
    // BEFORE:    at offset -4 of the 256 bytes
    // FREED:     error: use after free
    // FREED:     sanitize-address.hip:[[@LINE+7]]:
    // FREED:     freed by
    // FREED-NEXT: main
    // MISALIGNED: error: misaligned access
    // MISALIGNED: aligned to 4 bytes
    // WILD:      in no memory that HIP has allocated or registered

    values[first + int(blockIdx.x * blockDim.x + threadIdx.x)] = 1;
}

__device__ int read(const int *values, int index) { return values[index]; }

__global__ void shift(int *out, int by)
{
    __shared__ int tile[32], neighbour[32];
    tile[threadIdx.x] = neighbour[threadIdx.x] = threadIdx.x;
    __syncthreads();
    // SHARED:      read of 4 bytes by thread (31, 0, 0)
    // SHARED-NEXT: #0 read
    // SHARED-NEXT: #1 shift {{.*}}:[[@LINE+2]]:
    // SHARED-NEXT: at offset 128 of the shared variable '{{.*}}tile', which has 128 bytes
    out[threadIdx.x] = read(tile, threadIdx.x + by) + neighbour[0];
}

__global__ void sum_dynamic(int *out)
{
    extern __shared__ int dynamic[];
    // DYNAMIC: :[[@LINE+2]]:
    // DYNAMIC: at offset 124 of the dynamic shared memory, which has 124 bytes
    dynamic[threadIdx.x] = 1;
    __syncthreads();
    atomicAdd(out, dynamic[31 - threadIdx.x]);
}

template <int LAST> __global__ void count(int *out)
{
    int squares[4];
    // PRIVATE: :[[@LINE+3]]:
    // PRIVATE: at offset 16 of the private variable 'squares', which has 16 bytes
    for (int i = 0; i <= LAST; i++)
        squares[i] = i * i;
    for (int square : squares)
        *out += square;
}

__global__ void read_last(int *out)
{
    int pair[2] = {out[0], out[1]};
    // LITERAL: :[[@LINE+2]]:
    // LITERAL: at offset 8 of the private variable 'pair'
    *out = *(pair + 2);
}

__device__ Triple triples[2] = {{1, 2, 3}, {4, 5, 6}};

__global__ void copy_triple(Triple *out, int index)
{
    // GLOBAL: :[[@LINE+2]]:
    // GLOBAL: of the device variable 'triples', which has 24 bytes
    *out = triples[index];
}

// The pointer may lead to any of the three kinds of memory, and has been through memory itself.
__global__ void follow(int *out, int which, int index)
{
    __shared__ int common[2];
    int own[2] = {10, 11}, *pointers[] = {out, common, own};
    common[0] = 20, common[1] = 21;
    // LOADED: :[[@LINE+2]]:
    // LOADED: at offset 8 of the shared variable '{{.*}}common'
    *out = pointers[which][index];
}

__global__ void search(int *values)
{
    int i = 0;
    // ENDLESS: :[[@LINE+1]]:
    while (values[i % 65] != 7)
        i = i % 65 + 1;
    *values = i;
}

__attribute__((no_sanitize("address"))) __device__ int peek(const int *values) { return values[64]; }

__global__ void use_services(int *out, int *lock)
{
    int *own = new int(peek(out) * 0 + 1);
    while (atomicCAS(lock, 0, 1))
        ;
    __threadfence();
    *out += *own;
    __threadfence();
    atomicExch(lock, 0);
    delete own;
    if (!threadIdx.x)
        printf("%s %g\n", "checked", sin(double(*lock)));
}

static int first_of(int *values)
{
    int first;
    OK(hipMemcpy(&first, values, sizeof first, hipMemcpyDefault));
    OK(hipMemset(values, 0, sizeof first));
    return first;
}

static void run_right(int *values, int *other)
{
    // An argument may point outside its allocation, as long as no access does.
    fill<<<2, 32>>>(values - 100000, 100000);
    EXPECT_EQUAL(first_of(values), 1);
    sum_dynamic<<<1, 32, 128>>>(values);
    EXPECT_EQUAL(first_of(values), 32);
    count<3><<<1, 1>>>(values);
    EXPECT_EQUAL(first_of(values), 14);
    shift<<<1, 32>>>(values, 0);
    copy_triple<<<1, 1>>>((Triple *)values, 1);
    EXPECT_EQUAL(first_of(values), 4);
    for (int which = 0; which < 3; which++) {
        follow<<<1, 1>>>(values, which, 1);
        EXPECT_EQUAL(first_of(values), which == 0 ? 5 : which == 1 ? 21 : 11);
    }
    OK(hipMemset(other, 0, 4));
    use_services<<<1, 40>>>(values, other);
    EXPECT_EQUAL(first_of(values), 40);
    fill<<<2, 32>>>(mapped_array<int>(64), 0);
    FINISH();
}

int main(int, char **argv)
{
    std::string mistake = argv[1];
    int *values, *other, host[65];
    OK(hipMalloc(&values, 256));
    OK(hipMalloc(&other, 256));
    OK(hipMemset(values, 0, 256));
    if (mistake == "FREED" || mistake == "STALE" || mistake == "TWICE") {
        OK(hipFree(values));
        OK(hipMalloc(&other, 256));
    }
    if (mistake == "right") run_right(values, other);
    if (mistake == "PAST") fill<<<2, 32>>>(values, 1);
    if (mistake == "BEFORE") fill<<<2, 32>>>(other, -1);
    if (mistake == "FREED") fill<<<2, 32>>>(values, 0);
    if (mistake == "MISALIGNED") fill<<<1, 32>>>((int *)((char *)values + 2), 0);
    if (mistake == "WILD") fill<<<1, 32>>>(nullptr, 0);
    if (mistake == "SHARED") shift<<<1, 32>>>(values, 1);
    if (mistake == "DYNAMIC") sum_dynamic<<<1, 32, 124>>>(values);
    if (mistake == "PRIVATE") count<4><<<1, 1>>>(values);
    if (mistake == "LITERAL") read_last<<<1, 1>>>(values);
    if (mistake == "GLOBAL") copy_triple<<<1, 1>>>((Triple *)values, 2);
    if (mistake == "LOADED") follow<<<1, 1>>>(values, 1, 2);
    if (mistake == "ENDLESS") search<<<1, 1>>>(values);
    // COPY:      error: out-of-bounds access
    // COPY-NEXT: read of 260 bytes by a copy or fill
    // COPY-NEXT: main {{.*}}:[[@LINE+1]]
    if (mistake == "COPY") (void)hipMemcpy(host, values, sizeof host, hipMemcpyDeviceToHost);
    // STALE: error: use after free
    if (mistake == "STALE") (void)hipMemset(values, 0, 4);
    // TWICE: error: double free
    if (mistake == "TWICE") (void)hipFree(values);
    // The host's own sanitizer knows the bounds of pinned memory.
    // HOST: ERROR: AddressSanitizer
    if (mistake == "HOST") mapped_array<int>(2)[2] = 1;
}
