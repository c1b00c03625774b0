; The parts of the library that OpenCL C cannot express.

; Workgroup memory for groups.cl. OpenCL C can declare it only inside a kernel.
@builtin.scratch = internal addrspace(3) global [128 x i64] undef, align 8

define ptr addrspace(3) @builtin_scratch() alwaysinline {
  ret ptr addrspace(3) @builtin.scratch
}

; llvm.frexp, which ocml calls from ROCm 6 on. It returns a struct in registers.
declare float @builtin_amdgcn_frexp_mant_f32(float)
declare i32 @builtin_amdgcn_frexp_exp_f32(float)

define { float, i32 } @hardware_frexp_f32(float %x) alwaysinline {
  %mantissa = call float @builtin_amdgcn_frexp_mant_f32(float %x)
  %exponent = call i32 @builtin_amdgcn_frexp_exp_f32(float %x)
  %first = insertvalue { float, i32 } poison, float %mantissa, 0
  %both = insertvalue { float, i32 } %first, i32 %exponent, 1
  ret { float, i32 } %both
}

declare double @builtin_amdgcn_frexp_mant_f64(double)
declare i32 @builtin_amdgcn_frexp_exp_f64(double)

define { double, i32 } @hardware_frexp_f64(double %x) alwaysinline {
  %mantissa = call double @builtin_amdgcn_frexp_mant_f64(double %x)
  %exponent = call i32 @builtin_amdgcn_frexp_exp_f64(double %x)
  %first = insertvalue { double, i32 } poison, double %mantissa, 0
  %both = insertvalue { double, i32 } %first, i32 %exponent, 1
  ret { double, i32 } %both
}
