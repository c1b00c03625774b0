// For tests that run with warps of two sizes. Warps of 32 are emulated on lavapipe. Built with
// -DWARP=8 and run with GANTRY_VULKAN_WARP_SIZE=8, a warp is one of lavapipe's subgroups.
#pragma once

#ifndef WARP
#define WARP 32
#endif
#undef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE WARP

#include "check.h"

#define EXPECT_EACH(array, count, expected)                                                        \
    do {                                                                                           \
        FINISH();                                                                                  \
        for (int id = 0; id < (count); id++)                                                       \
            EXPECT_EQUAL((array)[id], expected);                                                   \
    } while (0)
