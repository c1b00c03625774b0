// printf, assert, and the errors that must never pass in silence. Each case ignores its return code
// until the end, as many programs do.
// RUN: %hip %s -o %t
#include "Inputs/check.h"
#include <cassert>
#include <string>

// RUN: %on_each_driver timeout 60 %t printf 2>&1 | FileCheck %s --check-prefix=PRINTF --match-full-lines --strict-whitespace
//      PRINTF:-3 4000000000 -5000000000 ff z|   ab|x  |1.50 2.5e+00|  007|100% 44 (null)
// PRINTF-NEXT:1 2 3 4 5 6 7 8 9 local
// PRINTF-NEXT:abc|ab|  a|abc|
// PRINTF-NEXT:7 ab text 0x10 % 1.5
// PRINTF-NEXT:0x1p-149 -0x1.fffffcp-127 -0x0p+0 0x1.fffffep+127 -inf nan
// PRINTF-COUNT-40:thread {{[0-9]+}} of 20
// PRINTF-NEXT:result: hipSuccess
// PRINTF-NEXT:at exit
__global__ void print_formats(const char *none, char last)
{
    printf("%d %u %lld %x %c|%5s|%-3.1s|%.2f %.1e|%*.*d|100%% %hhd %s\n", -3, 4000000000u,
           -5000000000ll, 255, 'z', "ab", "xy", 1.5f, 2.5, 5, 3, 7, 300, none);
    char local[] = {'l', 'o', 'c', 'a', last, 0};
    printf("%d %d %d %d %d %d %d %d %d %s\n", 1, 2, 3, 4, 5, 6, 7, 8, 9, local);
}

template <typename... Arguments> __device__ void log_line(const char *format, Arguments... arguments)
{
    printf(format, arguments...);
}

__global__ void print_strings(char last, int two)
{
    char unterminated[3] = {'a', 'b', last};
    printf("%.3s|%.*s|%*.1s|%.*s|\n", unterminated, two, unterminated, 3, unterminated, -two, "abc");
    log_line("%d %.*s %s %p %% %.1f\n", 7, two, unterminated, "text", (void *)16, 1.5f);
}

__global__ void print_floats(float a, float b, float c, float d, float e, float f)
{
    printf("%a %a %a %a %a %a\n", a, b, c, d, e, f);
}

__global__ void print_threads()
{
    printf("thread %d %s %d\n", (int)threadIdx.x, "of", (int)blockDim.x);
}

// Launches with no wait between them print more than the buffer holds.
// RUN: %lavapipe %t flood 2>&1 | grep -c '^xxxx*$' | grep -x 40000
__global__ void print_line(const char *line)
{
    log_line("%s\n", line);
}

__global__ void print_at_exit()
{
    printf("at exit\n");
}

// RUN: %lavapipe %t assert 2>&1 | FileCheck %s --check-prefix=ASSERT
// ASSERT: messages.hip:[[@LINE+5]]: void check_limit(unsigned int): Device-side assertion `threadIdx.x < limit' failed.
// ASSERT-NEXT: gantry: error: kernel '{{.*}}check_limit{{.*}}' failed an assertion
// ASSERT-NEXT: result: hipErrorAssert
__global__ void check_limit(unsigned limit)
{
    assert(threadIdx.x < limit);
    __syncthreads();
}

// RUN: %lavapipe %t trap 2>&1 | FileCheck %s --check-prefix=TRAP
// TRAP: kernel '{{.*}}give_up{{.*}}' called abort or trapped
// TRAP-NEXT: result: hipErrorLaunchFailure
__global__ void give_up()
{
    abort();
}

// RUN: %lavapipe %t wide 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: kernel '{{.*}}sum_64_lanes{{.*}}' shuffles across 64 lanes
// WIDE-NEXT: result: hipErrorNotSupported
__global__ void sum_64_lanes(int *out)
{
    float sum = threadIdx.x;
    for (int mask = 32; mask; mask /= 2)
        sum += __shfl_xor(sum, mask);
    *out = sum;
}

// A driver either runs the whole loop, or the launch fails.
// RUN: %on_each_driver %t loop 2>&1 | FileCheck %s --check-prefix=LOOP --implicit-check-not=wrong
// LOOP: result: {{hipSuccess|hipErrorLaunchTimeOut}}
__global__ void count_up(volatile int *count, int limit)
{
    for (int i = 0; i < limit; i++)
        *count = *count + 1;
}

// RUN: %on_each_driver %t jumps 2>&1 | FileCheck %s --check-prefix=LOOP --implicit-check-not=wrong
__global__ void count_by_jumps(volatile int *count, int limit)
{
    if (limit == 1)
        goto second;
first:
    *count = *count;
second:
    if ((*count = *count + 1) < limit)
        goto first;
}

// RUN: %lavapipe %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// SHARED: kernel '{{.*}}use_shared{{.*}}' needs 0 bytes of static and 1048576 of dynamic shared memory, and a block has 65536 in all
// SHARED-NEXT: result: hipErrorLaunchOutOfResources
__global__ void __launch_bounds__(64) use_shared(int *out)
{
    extern __shared__ int values[];
    values[threadIdx.x] = 1;
    __syncthreads();
    *out = values[0];
}

// Clang 19 leaves launch bounds out of the IR.
// RUN: %if since-clang-20 %{ %lavapipe %t bounds 2>&1 | FileCheck %s --check-prefix=BOUNDS %}
// BOUNDS: cannot run in blocks of 65 x 1 x 1 threads; {{.*}} 64 in all
// BOUNDS-NEXT: result: hipErrorInvalidConfiguration

// RUN: %lavapipe %t overrun 2>&1 | FileCheck %s --check-prefix=PAST-END
// PAST-END: runs past the end of an allocation of 4 bytes
// PAST-END-NEXT: result: hipErrorInvalidValue

// RUN: %lavapipe %t pageable 2>&1 | FileCheck %s --check-prefix=FINE
// RUN: env GANTRY_VULKAN_DISCRETE=1 %lavapipe %t pageable 2>&1 | FileCheck %s --check-prefix=PAGEABLE
// FINE: result: hipSuccess
// PAGEABLE: was given host memory that {{.*}} cannot address
// PAGEABLE-NEXT: result: hipErrorInvalidDevicePointer

// RUN: %lavapipe %t indirect 2>&1 | FileCheck %s --check-prefix=FINE
// RUN: env GANTRY_VULKAN_DISCRETE=1 %lavapipe %t indirect 2>&1 | FileCheck %s --check-prefix=INDIRECT
// RUN: env GANTRY_VULKAN_DISCRETE=1 %lavapipe %t stored 2>&1 | FileCheck %s --check-prefix=INDIRECT
// RUN: env GANTRY_VULKAN_DISCRETE=1 %lavapipe %t staged 2>&1 | FileCheck %s --check-prefix=FINE
// INDIRECT: loads pointers from memory while managed or mapped memory is in use
// INDIRECT-NEXT: result: hipErrorNotSupported
__global__ void follow(int **pointer)
{
    **pointer = 1;
}

// RUN: not env VK_ICD_FILENAMES=%t.none %t trap 2>&1 | FileCheck %s --check-prefix=NO-DRIVER
// NO-DRIVER: no usable Vulkan device; install {{.*}} mesa-vulkan-drivers
// RUN: not env GANTRY_VULKAN_DEVICE=abacus %lavapipe %t trap 2>&1 | FileCheck %s --check-prefix=NO-MATCH
// NO-MATCH: GANTRY_VULKAN_DEVICE=abacus names no usable device; device 0 is 'llvmpipe

// A pipeline cache is written, and a damaged one is ignored.
// RUN: rm -rf %t.cache && env GANTRY_CACHE_DIR=%t.cache GANTRY_VULKAN_DEVICE=0 %lavapipe %t pageable
// RUN: test -s %t.cache/pipelines/* && truncate -s 20 %t.cache/pipelines/*
// RUN: env GANTRY_CACHE_DIR=%t.cache %lavapipe %t pageable 2>&1 | FileCheck %s --check-prefix=FINE

// The caches that were used longest ago make room for a new one.
// RUN: rm %t.cache/pipelines/* && truncate -s 200M %t.cache/pipelines/old %t.cache/pipelines/recent
// RUN: touch -d yesterday %t.cache/pipelines/old && env GANTRY_CACHE_DIR=%t.cache %lavapipe %t pageable
// RUN: test -e %t.cache/pipelines/recent && ls %t.cache/pipelines | count 2 && rm -r %t.cache

// A kernel that does not use its dynamic shared memory is held to the limit too.
// RUN: %lavapipe %t unused-shared 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: result: hipErrorLaunchOutOfResources

int main(int, char **argv)
{
    std::string name = argv[1];
    int *value = mapped_array<int>(1), local = 0;
    if (name == "printf") {
        print_formats<<<1, 1>>>(nullptr, 'l');
        print_strings<<<1, 1>>>('c', 2);
        print_floats<<<1, 1>>>(0x1p-149f, -0x1.fffffcp-127f, -0.f, 0x1.fffffep127f, -INFINITY, NAN);
        print_threads<<<2, 20>>>();
    } else if (name == "flood") {
        char *line = (char *)memset(mapped_array<char>(1001), 'x', 1000);
        for (int i = 0; i < 200; i++)
            print_line<<<1, 200>>>(line);
    } else if (name == "assert") {
        check_limit<<<1, 64>>>(63);
    } else if (name == "trap") {
        give_up<<<1, 1>>>();
    } else if (name == "wide") {
        sum_64_lanes<<<1, 64>>>(value);
    } else if (name == "loop" || name == "jumps") {
        (name == "loop" ? count_up : count_by_jumps)<<<1, 1>>>(value, 1000000);
        if (hipDeviceSynchronize() == hipSuccess && *value != 1000000)
            puts("wrong");
    } else if (name == "shared") {
        use_shared<<<1, 64, 1 << 20>>>(value);
    } else if (name == "unused-shared") {
        count_up<<<1, 1, 1 << 20>>>(value, 1);
    } else if (name == "bounds") {
        use_shared<<<1, 65, 1024>>>(value);
    } else if (name == "overrun") {
        (void)hipMemset(value, 0, 5);
    } else if (name == "pageable") {
        count_up<<<1, 1>>>(&local, 1);
    } else if (name == "indirect") {
        int **pointer = mapped_array<int *>(1);
        *pointer = value;
        follow<<<1, 1>>>(pointer);
    } else if (name == "stored" || name == "staged") {
        int **pointer, **staging = mapped_array<int *>(1);
        OK(hipMalloc(&pointer, 2 * sizeof *pointer));
        *staging = name == "stored" ? value : (int *)(pointer + 1);
        OK(hipMemcpy(pointer, staging, sizeof *pointer, hipMemcpyHostToDevice));
        follow<<<1, 1>>>(pointer);
    }
    (void)hipDeviceSynchronize();
    printf("result: %s\n", hipGetErrorName(hipGetLastError()));
    if (name == "printf")
        print_at_exit<<<1, 1>>>();
}
