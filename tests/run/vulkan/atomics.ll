; RUN: %vulkan-script expect.py %s %t
target triple = "spir64"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"

declare i32 @vulkan.input.27(i32)
declare void @vulkan.barrier(i32, i32)

; LAUNCH: --entry=integers --groups=4 --size=16 0,100,0,0,i64:0xffffffff --print=0
; EXPECT: 0 = 64 -15 4 6 63 1
define spir_kernel void @integers(ptr addrspace(1) %data) {
  %thread = call i32 @vulkan.input.27(i32 0)
  %negated = sub i32 0, %thread
  %least = getelementptr i32, ptr addrspace(1) %data, i32 1
  %up = getelementptr i32, ptr addrspace(1) %data, i32 2
  %down = getelementptr i32, ptr addrspace(1) %data, i32 3
  %long = getelementptr i32, ptr addrspace(1) %data, i32 4
  atomicrmw add ptr addrspace(1) %data, i32 1 seq_cst
  atomicrmw min ptr addrspace(1) %least, i32 %negated monotonic
  atomicrmw uinc_wrap ptr addrspace(1) %up, i32 9 acquire
  atomicrmw udec_wrap ptr addrspace(1) %down, i32 9 release
  atomicrmw add ptr addrspace(1) %long, i64 1 syncscope("device") monotonic
  ret void
}

; LAUNCH: --entry=floats --groups=4 --size=16 f32:0,3 f64:1 --print=0:f32 --print=1:f64
; EXPECT: 0 = 32 15
; EXPECT: 1 = -15
define spir_kernel void @floats(ptr addrspace(1) %floats, ptr addrspace(1) %double) {
  %thread = call i32 @vulkan.input.27(i32 0)
  %number = uitofp i32 %thread to float
  %greatest = getelementptr float, ptr addrspace(1) %floats, i32 1
  atomicrmw fadd ptr addrspace(1) %floats, float 0.5 monotonic
  atomicrmw fmax ptr addrspace(1) %greatest, float %number monotonic
  atomicrmw fsub ptr addrspace(1) %double, double 0.25 acq_rel
  ret void
}

; A byte wraps without carrying into its neighbour.
; LAUNCH: --entry=bytes --size=16 u8:254,1,2,3 --print=0:u8
; EXPECT: 0 = 2 5 6 7
define spir_kernel void @bytes(ptr addrspace(1) %data) {
  %thread = call i32 @vulkan.input.27(i32 0)
  %index = and i32 %thread, 3
  %byte = getelementptr i8, ptr addrspace(1) %data, i32 %index
  atomicrmw add ptr addrspace(1) %byte, i8 1 monotonic
  ret void
}

; Workgroup memory with atomics of three widths, a float among them. One thread wins the exchange.
; LAUNCH: --entry=shared --size=16 0*5 --print=0:x32
; EXPECT: 0 = 00000000 00000008 41800000 00070000 00000001
@counters = internal addrspace(3) global { i64, float, i16, i16 } undef, align 8
define spir_kernel void @shared(ptr addrspace(1) %out) {
  %sum = getelementptr i8, ptr addrspace(3) @counters, i32 8
  %flag = getelementptr i8, ptr addrspace(3) @counters, i32 14
  %winners = getelementptr i32, ptr addrspace(1) %out, i32 4
  store <4 x i32> zeroinitializer, ptr addrspace(3) @counters, align 8
  call void @vulkan.barrier(i32 2, i32 1)
  atomicrmw add ptr addrspace(3) @counters, i64 2147483648 syncscope("workgroup") monotonic
  atomicrmw fadd ptr addrspace(3) %sum, float 1.0 monotonic
  %result = cmpxchg ptr addrspace(3) %flag, i16 0, i16 7 acq_rel acquire
  %won = extractvalue { i16, i1 } %result, 1
  %count = zext i1 %won to i32
  atomicrmw add ptr addrspace(1) %winners, i32 %count monotonic
  fence acq_rel
  call void @vulkan.barrier(i32 2, i32 1)
  %all = load <4 x i32>, ptr addrspace(3) @counters, align 8
  store <4 x i32> %all, ptr addrspace(1) %out, align 4
  ret void
}

; Through a pointer that is private for odd threads.
; LAUNCH: --entry=generic --size=4 0*5 --print=0
; EXPECT: 0 = 10 15 10 15 10
define spir_kernel void @generic(ptr addrspace(1) %data) {
  %own = alloca i32
  store i32 10, ptr %own
  %thread = call i32 @vulkan.input.27(i32 0)
  %is_odd = trunc i32 %thread to i1
  %last = getelementptr i32, ptr addrspace(1) %data, i32 4
  %first = addrspacecast ptr %own to ptr addrspace(4)
  %second = addrspacecast ptr addrspace(1) %last to ptr addrspace(4)
  %either = select i1 %is_odd, ptr addrspace(4) %first, ptr addrspace(4) %second
  atomicrmw add ptr addrspace(4) %either, i32 5 monotonic
  %kept = load i32, ptr %own
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %thread
  store atomic i32 %kept, ptr addrspace(1) %slot release, align 4
  ret void
}
