/* NVIDIA's header of this name takes __NVCC__ to mean that nvcc's extensions are there. Without the
 * macro, it chooses its code for clang. */
#pragma clang system_header
#pragma push_macro("__NVCC__")
#undef __NVCC__
#include_next <cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")
