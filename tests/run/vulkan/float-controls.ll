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
; CHECK-NEXT: OpDecorate [[NEGATED:%[0-9]+]] NoContraction
; CHECK-NEXT: OpDecorate [[FUSED:%[0-9]+]] NoContraction
; CHECK-NEXT: OpDecorate [[QUOTIENT:%[0-9]+]] NoContraction
; CHECK-NOT: NoContraction
; CHECK: [[EXACT]] = OpFMul
; CHECK-NEXT: [[NEGATED]] = OpFNegate
; CHECK-NEXT: [[FUSED]] = OpExtInst {{.*}} Fma [[NEGATED]] {{.*}} [[EXACT]]
; CHECK-NEXT: [[QUOTIENT]] = OpFDiv
; CHECK-NEXT: OpFAdd
define spir_kernel void @scale(ptr addrspace(1) %out, float %x) {
  %exact = fmul float %x, 3.0
  %square = fmul contract float %x, %x
  %fused = fsub contract float %exact, %square
  %quotient = fdiv contract afn float %fused, %x
  %loose = fadd reassoc float %quotient, 1.0
  store float %loose, ptr addrspace(1) %out
  ret void
}
