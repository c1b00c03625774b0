; The loose device does get wrong what a module leaves to it. These instructions are asked for by
; number: OpSRem, OpFDiv and OpShiftLeftLogical.
; RUN: gantry-spirv --target=spirv-unknown-vulkan1.3-compute %s -o %t.spv --reflect=%t.json
; RUN: for driver in $DRIVERS; do VK_ICD_FILENAMES=$driver %build/tests/run/builtins/vulkan-launch \
; RUN:   %t.spv %t.json 0*3 -1 100 f32:41 --print=0:x32; done | FileCheck %s

; CHECK: 0 = ffffffff 3f800000 fffffff0
; CHECK-NEXT: 0 = 0000005f 3f800002 45454545
declare i32 @vulkan.pure.138.1.vv.i32(i32, i32)
declare float @vulkan.pure.136.1.vv.f32(float, float)
declare i32 @vulkan.pure.196.1.vv.i32(i32, i32)

define spir_kernel void @probe(ptr addrspace(1) %out, i32 %left, i32 %right, float %x) {
  %remainder = call i32 @vulkan.pure.138.1.vv.i32(i32 %left, i32 %right)
  store i32 %remainder, ptr addrspace(1) %out
  %quotient = call float @vulkan.pure.136.1.vv.f32(float %x, float %x)
  %second = getelementptr i32, ptr addrspace(1) %out, i64 1
  store float %quotient, ptr addrspace(1) %second
  %shifted = call i32 @vulkan.pure.196.1.vv.i32(i32 %left, i32 %right)
  %third = getelementptr i32, ptr addrspace(1) %out, i64 2
  store i32 %shifted, ptr addrspace(1) %third
  ret void
}
