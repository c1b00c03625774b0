// One struct is two SPIR-V types, and only the one in device memory has a layout.
// RUN: %vulkan-script expect.py %s %t
// RUN: spirv-dis --raw-id %t/module.spv | FileCheck %s

// CHECK:      BuiltIn LocalInvocationId
// CHECK-NEXT: OpDecorate [[STRIDED:%[0-9]+]] ArrayStride 4
// CHECK-NEXT: OpMemberDecorate [[LAID_OUT:%[0-9]+]] 0 Offset 0
// CHECK-NEXT: OpMemberDecorate [[LAID_OUT]] 1 Offset 4
// CHECK-NOT:  Offset
// CHECK:      [[LAID_OUT]] = OpTypeStruct [[INT:%[0-9]+]] [[STRIDED]]
// CHECK:      [[PLAIN:%[0-9]+]] = OpTypeStruct [[INT]]
// CHECK-DAG:  OpTypePointer Function [[PLAIN]]
// CHECK-DAG:  [[ARRAY:%[0-9]+]] = OpTypeArray [[PLAIN]]
// CHECK-DAG:  OpTypePointer Workgroup [[ARRAY]]
// CHECK:      [[LOADED:%[0-9]+]] = OpLoad [[LAID_OUT]]
// CHECK-NEXT: OpCopyLogical [[PLAIN]] [[LOADED]]
// CHECK-NOT:  OpCopyLogical
// CHECK:      OpControlBarrier
// CHECK-NOT:  OpCopyLogical
// CHECK:      [[STORED:%[0-9]+]] = OpCopyLogical [[LAID_OUT]]
// CHECK-NEXT: OpStore {{%[0-9]+}} [[STORED]]

// LAUNCH: --size=2 1,f32:1..4,i32:6,f32:5..8 --print=0:x32
// EXPECT: 0 = 00000006 40a00000 40c00000 41600000 41000000 00000001 3f800000 40800000 40400000 40800000
typedef struct { int pick; float weights[4]; } Record;
kernel void exchange(global Record *records) {
    local Record shared[2];
    int t = get_local_id(0);
    Record own = records[t];
    own.weights[own.pick % 4] *= 2;
    shared[t] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    records[t] = shared[1 - t];
}
