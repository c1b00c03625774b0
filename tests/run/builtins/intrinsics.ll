; The names that C++ front ends use: ocml's, LLVM's with two results, and AMD's.
; REQUIRES: since-llvm-21
; RUN: %vulkan-spirv %s -o %t.spv --reflect=%t.json
; RUN: %each-lavapipe %launch %t.spv %t.json f32:12.5 f32:0*12 --print=1:f32 | FileCheck %s
; CHECK: 1 = 0.78125 4 0.5 12 156.25 13 0.5 1 12 0.5 {{0.14688405[0-9]*}} 8{{$}}
target triple = "spir64"

define spir_kernel void @names(float %x, ptr addrspace(1) %out) {
  %split = call { float, i32 } @llvm.frexp(float %x)
  %mantissa = extractvalue { float, i32 } %split, 0
  call void @put(ptr addrspace(1) %out, i32 0, float %mantissa)
  %exponent = extractvalue { float, i32 } %split, 1
  %exponent.float = sitofp i32 %exponent to float
  call void @put(ptr addrspace(1) %out, i32 1, float %exponent.float)

  %parts = call { float, float } @llvm.modf(float %x)
  %fraction = extractvalue { float, float } %parts, 0
  call void @put(ptr addrspace(1) %out, i32 2, float %fraction)
  %whole = extractvalue { float, float } %parts, 1
  call void @put(ptr addrspace(1) %out, i32 3, float %whole)

  %wide = fpext float %x to double
  %square = call double @llvm.powi(double %wide, i32 2)
  %square.float = fptrunc double %square to float
  call void @put(ptr addrspace(1) %out, i32 4, float %square.float)
  %rounded = call i64 @llvm.lround.i64.f32(float %x)
  %rounded.float = sitofp i64 %rounded to float
  call void @put(ptr addrspace(1) %out, i32 5, float %rounded.float)

  %amd.fraction = call float @llvm.amdgcn.fract(float %x)
  call void @put(ptr addrspace(1) %out, i32 6, float %amd.fraction)
  %positive = call i1 @llvm.amdgcn.class(float %x, i32 256)
  %positive.float = uitofp i1 %positive to float
  call void @put(ptr addrspace(1) %out, i32 7, float %positive.float)

  %second = getelementptr float, ptr addrspace(1) %out, i32 8
  %first = call float @__ocml_modf_f32(float %x, ptr addrspace(1) %second)
  call void @put(ptr addrspace(1) %out, i32 9, float %first)
  %bessel = call double @__ocml_j0_f64(double %wide)
  %bessel.float = fptrunc double %bessel to float
  call void @put(ptr addrspace(1) %out, i32 10, float %bessel.float)
  %powers = call <2 x half> @__ocml_exp2_2f16(<2 x half> <half 1.0, half 3.0>)
  %power = extractelement <2 x half> %powers, i32 1
  %power.float = fpext half %power to float
  call void @put(ptr addrspace(1) %out, i32 11, float %power.float)
  ret void
}

define void @put(ptr addrspace(1) %out, i32 %index, float %value) {
  %address = getelementptr float, ptr addrspace(1) %out, i32 %index
  store float %value, ptr addrspace(1) %address
  ret void
}

declare float @__ocml_modf_f32(float, ptr addrspace(1))
declare double @__ocml_j0_f64(double)
declare <2 x half> @__ocml_exp2_2f16(<2 x half>)
