/* gantry-nvcc includes this before every CUDA source. It defines what nvcc would, where clang does
 * not. Where clang would ignore a keyword and so build a wrong program, it makes that an error. */
#pragma once
#pragma clang system_header
#ifdef __CUDA__

#include <__gantry_cache_hints.h>

#undef __managed__
#define __managed__                                                                                \
    _Pragma("GCC error \"clang has no __managed__ variables; use cudaMallocManaged\"")

#if !__has_attribute(cluster_dims)
#undef __cluster_dims__
#define __cluster_dims__(...) _Pragma("GCC error \"__cluster_dims__ needs clang 22 or later\"")
#endif

#if !defined __CUDA_ARCH_SPECIFIC__ &&                                                             \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1209 &&                                   \
    (__CUDA_ARCH_FEAT_SM90_ALL || __CUDA_ARCH_FEAT_SM100_ALL || __CUDA_ARCH_FEAT_SM101_ALL ||      \
     __CUDA_ARCH_FEAT_SM103_ALL || __CUDA_ARCH_FEAT_SM110_ALL || __CUDA_ARCH_FEAT_SM120_ALL ||     \
     __CUDA_ARCH_FEAT_SM121_ALL)
#define __CUDA_ARCH_SPECIFIC__ __CUDA_ARCH__
#define __CUDA_ARCH_FAMILY_SPECIFIC__ __CUDA_ARCH__
#endif

/* nvcc replaces a __device__ lambda with a wrapper in the host's code, and these ask whether a type
 * is such a wrapper. Clang needs none. */
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

#endif
