/* Older HIP headers do not say that a shuffle's value may be unset, as it is in every lane but one
 * after `if (lane == 0) t = atomicAdd(n, 1);`. Clang then takes it that each lane has set it, and
 * removes the `if`. Only a later declaration can add the attribute, so this header stands in front
 * of HIP's own. */
#pragma once
#pragma clang system_header

#include_next <hip/amd_detail/amd_device_functions.h>

/* Newer headers, which an option may have put before the installed ones, define this. */
#if defined HIP_INCLUDE_HIP_AMD_DETAIL_WARP_FUNCTIONS_H && !defined MAYBE_UNDEF

#define __gantry_shuffles(Type)                                                                    \
    __device__ inline Type __shfl(__attribute__((maybe_undef)) Type, int, int);                    \
    __device__ inline Type __shfl_up(__attribute__((maybe_undef)) Type, unsigned, int);            \
    __device__ inline Type __shfl_down(__attribute__((maybe_undef)) Type, unsigned, int);          \
    __device__ inline Type __shfl_xor(__attribute__((maybe_undef)) Type, int, int)

__gantry_shuffles(int);
__gantry_shuffles(unsigned);
__gantry_shuffles(long);
__gantry_shuffles(unsigned long);
__gantry_shuffles(long long);
__gantry_shuffles(unsigned long long);
__gantry_shuffles(float);
__gantry_shuffles(double);

#undef __gantry_shuffles
#endif
