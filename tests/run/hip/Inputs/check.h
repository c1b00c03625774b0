// What the HIP tests share: checks that name their line, and an array that both sides can use.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>

// Before clang 21, the plain names serve for floats.
#if !__has_builtin(__builtin_elementwise_minnum)
#define __builtin_elementwise_minnum __builtin_elementwise_min
#define __builtin_elementwise_maxnum __builtin_elementwise_max
#endif

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define EXPECT_EQUAL(actual, expected)                                                             \
    do {                                                                                           \
        auto got = (actual);                                                                       \
        decltype(got) wanted = (expected);                                                         \
        if (got != wanted) {                                                                       \
            fprintf(stderr, "%s:%d: %s is %.17g, not %.17g\n", __FILE__, __LINE__, #actual,        \
                    (double)got, (double)wanted);                                                  \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define OK(call) EXPECT_EQUAL(call, hipSuccess)

#define FINISH()                                                                                   \
    do {                                                                                           \
        OK(hipGetLastError());                                                                     \
        OK(hipDeviceSynchronize());                                                                \
    } while (0)

// Zeroed, and never freed.
template <typename T> T *mapped_array(size_t count)
{
    T *array;
    OK(hipHostMalloc(&array, count * sizeof(T)));
    memset((void *)array, 0, count * sizeof(T));
    return array;
}
