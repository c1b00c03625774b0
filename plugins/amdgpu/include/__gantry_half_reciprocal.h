/* Older hip_fp16.h calls two functions that clang's wrapper header no longer defines. */
#pragma once

__attribute__((device)) inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 x)
{
    return __builtin_amdgcn_rcph(x);
}

typedef _Float16 __gantry_half2 __attribute__((ext_vector_type(2)));

__attribute__((device)) inline __gantry_half2 __llvm_amdgcn_rcp_2f16(__gantry_half2 x)
{
    return __gantry_half2{__llvm_amdgcn_rcp_f16(x.x), __llvm_amdgcn_rcp_f16(x.y)};
}
