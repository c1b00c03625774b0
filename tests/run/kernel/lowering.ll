; What OpenCL C does not reach, or SPIR-V has no direct form for, run. `expect` compares bits.
; REQUIRES: since-llvm-21, new-spirv-val, pocl
; RUN: for version in 1.0 1.4; do \
; RUN:   gantry-spirv --spirv-version=$version %s -o %t.spv && %newest-spirv-val %t.spv && \
; RUN:   %opencl-run %t.spv | FileCheck %s || exit 1; \
; RUN: done
; CHECK: {{^}}736 right, 0 wrong
target triple = "spirv64"

%odd = type { i1, i24, [0 x i8], <3 x i5>, ptr addrspace(2), i128 }
@words = addrspace(2) constant [3 x i64] [i64 10, i64 20, i64 30]
@mixed = addrspace(2) constant %odd { i1 true, i24 -2, [0 x i8] zeroinitializer, <3 x i5> <i5 1, i5 2, i5 31>,
  ptr addrspace(2) getelementptr ([3 x i64], ptr addrspace(2) @words, i64 0, i64 2), i128 u0x50000000000000007 }
@second = alias i64, ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @words, i64 8)

define internal spir_func void @expect(ptr addrspace(1) %data, i64 %found, i64 %wanted) {
  %wrong = icmp ne i64 %found, %wanted
  %index = zext i1 %wrong to i64
  %counter = getelementptr i64, ptr addrspace(1) %data, i64 %index
  atomicrmw add ptr addrspace(1) %counter, i32 1 syncscope("device") monotonic
  ret void
}

define internal spir_func void @initializers(ptr addrspace(1) %data) {
  %all = load volatile %odd, ptr addrspace(2) @mixed
  %flag = extractvalue %odd %all, 0
  %a = zext i1 %flag to i64
  call spir_func void @expect(ptr addrspace(1) %data, i64 %a, i64 1)
  %three = extractvalue %odd %all, 1
  %b = sext i24 %three to i64
  call spir_func void @expect(ptr addrspace(1) %data, i64 %b, i64 -2)
  %lanes = extractvalue %odd %all, 3
  %bits = bitcast <3 x i5> %lanes to i15
  %c = zext i15 %bits to i64
  call spir_func void @expect(ptr addrspace(1) %data, i64 %c, i64 u0x7C41)
  %pointer = extractvalue %odd %all, 4
  %d = load i64, ptr addrspace(2) %pointer
  call spir_func void @expect(ptr addrspace(1) %data, i64 %d, i64 30)
  %wide = extractvalue %odd %all, 5
  %high = lshr i128 %wide, 64
  %e = trunc i128 %high to i64
  call spir_func void @expect(ptr addrspace(1) %data, i64 %e, i64 5)
  %f = load i64, ptr addrspace(2) @second
  call spir_func void @expect(ptr addrspace(1) %data, i64 %f, i64 20)
  ret void
}

define internal spir_func void @wide(ptr addrspace(1) %data, i64 %seven) {
entry:
  %small = sext i64 %seven to i200
  %large = shl i200 %small, 150
  %negative = sub i200 -3, %large
  %quotient = sdiv i200 %negative, 1267650600228229401496703205376
  %a = trunc i200 %quotient to i64
  call spir_func void @expect(ptr addrspace(1) %data, i64 %a, i64 -7881299347898368)
  %remainder = srem i200 %negative, %small
  %b = trunc i200 %remainder to i64
  call spir_func void @expect(ptr addrspace(1) %data, i64 %b, i64 -3)
  %real = sitofp i200 %negative to double
  %c = bitcast double %real to i64
  call spir_func void @expect(ptr addrspace(1) %data, i64 %c, i64 u0xC97C000000000000)
  switch i200 %large, label %other [ i200 0, label %join
                                     i200 u0x1C0000000000000000000000000000000000000, label %join ]
other:
  br label %join
join:
  %d = phi i64 [ 1, %entry ], [ 1, %entry ], [ 2, %other ]
  call spir_func void @expect(ptr addrspace(1) %data, i64 %d, i64 1)
  ret void
}

define internal spir_func void @brain_floats(ptr addrspace(1) %data, double %above_tie) {
  %x = fptrunc double %above_tie to bfloat
  %x_bits = bitcast bfloat %x to i16
  %a = zext i16 %x_bits to i64
  call spir_func void @expect(ptr addrspace(1) %data, i64 %a, i64 u0x3F81)
  %y = fmul bfloat %x, 0xR4300
  %b = fptosi bfloat %y to i64
  call spir_func void @expect(ptr addrspace(1) %data, i64 %b, i64 129)
  %power = call double @llvm.powi(double 2.0, i32 -2)
  %c = bitcast double %power to i64
  call spir_func void @expect(ptr addrspace(1) %data, i64 %c, i64 u0x3FD0000000000000)
  ret void
}

define spir_kernel void @test(ptr addrspace(1) %data) {
  call spir_func void @initializers(ptr addrspace(1) %data)
  call spir_func void @wide(ptr addrspace(1) %data, i64 7)
  call spir_func void @brain_floats(ptr addrspace(1) %data, double 0x3FF0100000000001)
  %cells = getelementptr [1 x i64], ptr addrspace(1) %data, <8 x i64> <i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9>
  %p2 = extractelement <8 x ptr addrspace(1)> %cells, i32 0
  atomicrmw uinc_wrap ptr addrspace(1) %p2, i32 4 monotonic
  %p3 = extractelement <8 x ptr addrspace(1)> %cells, i32 1
  atomicrmw udec_wrap ptr addrspace(1) %p3, i32 4 acq_rel
  %p4 = extractelement <8 x ptr addrspace(1)> %cells, i32 2
  atomicrmw fadd ptr addrspace(1) %p4, double 0.5 seq_cst
  %p5 = extractelement <8 x ptr addrspace(1)> %cells, i32 3
  atomicrmw fsub ptr addrspace(1) %p5, <2 x float> <float 1.0, float -2.0> monotonic
  %p6 = extractelement <8 x ptr addrspace(1)> %cells, i32 4
  atomicrmw fminimum ptr addrspace(1) %p6, float -0.0 monotonic
  %p7 = extractelement <8 x ptr addrspace(1)> %cells, i32 5
  atomicrmw fmax ptr addrspace(1) %p7, float 0x7FF8000000000000 monotonic
  %p8 = extractelement <8 x ptr addrspace(1)> %cells, i32 6
  cmpxchg ptr addrspace(1) %p8, ptr addrspace(1) null, ptr addrspace(1) %data acquire monotonic
  %p9 = extractelement <8 x ptr addrspace(1)> %cells, i32 7
  atomicrmw usub_sat ptr addrspace(1) %p9, i32 1 monotonic
  atomicrmw nand ptr addrspace(1) %p9, i32 0 monotonic
  fence syncscope("workgroup") release
  ret void
}

define internal spir_func void @expect_word(ptr addrspace(1) %data, i64 %index, i64 %wanted) {
  %place = getelementptr i64, ptr addrspace(1) %data, i64 %index
  %found = load atomic i64, ptr addrspace(1) %place acquire, align 8
  call spir_func void @expect(ptr addrspace(1) %data, i64 %found, i64 %wanted)
  ret void
}

define spir_kernel void @check(ptr addrspace(1) %data) {
  %scratch = alloca [2 x i64]
  call spir_func void @expect_word(ptr addrspace(1) %data, i64 2, i64 2)
  call spir_func void @expect_word(ptr addrspace(1) %data, i64 3, i64 3)
  call spir_func void @expect_word(ptr addrspace(1) %data, i64 4, i64 u0x4030000000000000)
  call spir_func void @expect_word(ptr addrspace(1) %data, i64 5, i64 u0x42800000C2000000)
  call spir_func void @expect_word(ptr addrspace(1) %data, i64 6, i64 u0x80000000)
  call spir_func void @expect_word(ptr addrspace(1) %data, i64 7, i64 0)
  %address = ptrtoint ptr addrspace(1) %data to i64
  call spir_func void @expect_word(ptr addrspace(1) %data, i64 8, i64 %address)
  call spir_func void @expect_word(ptr addrspace(1) %data, i64 9, i64 u0xFFFFFFFF)

  store i64 u0x0807060504030201, ptr %scratch
  %shifted = getelementptr i8, ptr %scratch, i64 2
  call void @llvm.memmove(ptr %shifted, ptr %scratch, i32 6, i1 false)
  %moved = load i64, ptr %scratch
  call spir_func void @expect(ptr addrspace(1) %data, i64 %moved, i64 u0x0605040302010201)
  call void @llvm.memset(ptr %shifted, i8 -1, i64 3, i1 false)
  %filled = load i64, ptr %scratch
  call spir_func void @expect(ptr addrspace(1) %data, i64 %filled, i64 u0x060504FFFFFF0201)
  ret void
}
