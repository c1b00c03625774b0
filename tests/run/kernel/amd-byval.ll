; Clang 19 passes a kernel's struct as `byval`, which LLVM refuses on an AMD kernel. It becomes a
; value, which is stored in a variable since the kernel may change its copy.
; RUN: gantry-spirv %s -S -o - | FileCheck %s --implicit-check-not=ByVal
; CHECK: OpDecorate [[COPY:%[0-9]+]] Alignment 8
; CHECK: [[VALUE:%[0-9]+]] = OpFunctionParameter %_arr_ulong_uint_2
; CHECK: [[COPY]] = OpVariable %_ptr_Function__arr_ulong_uint_2 Function
; CHECK-NEXT: OpStore [[COPY]] [[VALUE]]
; CHECK: OpCopyMemorySized
target triple = "spirv64-amd-amdhsa"

define spir_kernel void @change(ptr byval({ i32, double }) align 8 %pair, ptr addrspace(1) %out) {
  store i32 7, ptr %pair
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %pair, i64 16, i1 false)
  ret void
}
