; Neither lavapipe lets a shader choose what happens to denormals, so these are not run.
; RUN: gantry %vulkan-target -S %s -o - | FileCheck %s --implicit-check-not=Denorm
; RUN: gantry %vulkan-target -fdenormal-fp-math-f32=preserve-sign -S %s -o - --reflect=%t | FileCheck %s --check-prefixes=CHECK,FLUSH
; RUN: grep shaderDenormFlushToZeroFloat32 %t
; RUN: gantry --target=spirv-unknown-vulkan1.2-compute -fdenormal-fp-math=ieee -S %s -o - | FileCheck %s --check-prefixes=CHECK,KEEP
; RUN: not gantry-spirv %vulkan-target --denormals=maybe %s -o %t.spv 2>&1 | grep "not 'maybe'"

; CHECK: OpExecutionMode %scale SignedZeroInfNanPreserve 32
; CHECK-NEXT: OpExecutionMode %scale RoundingModeRTE 32
; FLUSH-NEXT: OpExecutionMode %scale DenormFlushToZero 32
; KEEP-NEXT: OpExecutionMode %scale DenormPreserve 32
; CHECK: OpDecorate [[EXACT:%[0-9]+]] NoContraction
; CHECK-NOT: NoContraction
; CHECK: [[EXACT]] = OpFMul
define spir_kernel void @scale(ptr addrspace(1) %out, float %x) {
  %exact = fmul float %x, 3.0
  %loose = fadd contract float %exact, 1.0
  store float %loose, ptr addrspace(1) %out
  ret void
}
