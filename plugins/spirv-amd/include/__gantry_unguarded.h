/* For a SPIR-V target, clang 23 refuses a built-in function that only some AMD GPUs have, unless a
 * test for it guards the call. HIP's headers call these four without one, so each is replaced by
 * the intrinsic that it stands for. */
#pragma once
#pragma clang system_header

#define __GANTRY_INTRINSIC(result, function, name)                                                 \
    __attribute__((device)) result function __asm__("llvm.amdgcn." name)

__GANTRY_INTRINSIC(_Float16, __gantry_rcph(_Float16), "rcp.f16");
__GANTRY_INTRINSIC(unsigned long, __gantry_s_memtime(), "s.memtime");
__GANTRY_INTRINSIC(unsigned long, __gantry_s_memrealtime(), "s.memrealtime");
__GANTRY_INTRINSIC(int, __gantry_mov_dpp(int, int, int, int, bool), "mov.dpp.i32");
/* The built-in function takes other types too, which must not be converted to int. */
template <typename T> __attribute__((device)) T __gantry_mov_dpp(T, int, int, int, bool) = delete;

#define __builtin_amdgcn_rcph(x) __gantry_rcph(x)
#define __builtin_amdgcn_s_memtime() __gantry_s_memtime()
#define __builtin_amdgcn_s_memrealtime() __gantry_s_memrealtime()
#define __builtin_amdgcn_mov_dpp(...) __gantry_mov_dpp(__VA_ARGS__)
