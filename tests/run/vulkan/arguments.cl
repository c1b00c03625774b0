// RUN: %vulkan-script expect.py %s %t
// RUN: FileCheck %s < %t/module.json

// CHECK: "features": ["bufferDeviceAddress", "vulkanMemoryModel"
// CHECK-NOT: storagePushConstant
// CHECK: "properties": [{{.*}}"shaderSignedZeroInfNanPreserveFloat32"

// CHECK-LABEL: "name": "mixed"
// CHECK-NEXT: "workgroup_size": [1, 1, 1]
// CHECK:      "block": {"kind": "push_constant", "size": 64}
// CHECK:      {"name": "a", "kind": "value", "offset": 0, "size": 1}
// CHECK-NEXT: "kind": "pointer", "offset": 8, "size": 8}
// CHECK-NEXT: "kind": "value", "offset": 16, "size": 2}
// CHECK-NEXT: "kind": "value", "offset": 18, "size": 3}
// CHECK-NEXT: "kind": "value", "offset": 32, "size": 16}
// CHECK-NEXT: "kind": "local", "offset": 48, "size": 8, "spec_id": 3}
// CHECK-NEXT: "kind": "value", "offset": 56, "size": 8}
// LAUNCH: --entry=mixed i8:-2 0*5 i16:-300 i8:7,8,9 f32:1,2,3,0 4 i64:0x500000000 --print=1
// EXPECT: 1 = -2 -300 9 3 5
typedef struct { char bytes[3]; } Odd;
__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void mixed(char a, global int *out, short b, Odd odd, float3 v, local int *unused, long c) {
    out[0] = a, out[1] = b, out[2] = odd.bytes[-a], out[3] = v.z, out[4] = c >> 32;
}

// Each thread indexes the struct differently, which push constants do not allow.
// CHECK-LABEL: "name": "fits"
// CHECK:      "block": {"kind": "push_constant", "size": 128}
// LAUNCH: --entry=fits --size=3 0*3 100..129 --print=0
// EXPECT: 0 = 100 114 128
typedef struct { int values[30]; } Small;
kernel void fits(global int *out, Small small) {
    out[get_local_id(0)] = small.values[14 * get_local_id(0)];
}

// CHECK-LABEL: "name": "overflows"
// CHECK:      "block": {"kind": "uniform", "size": 2016, "set": 0, "binding": 0}
// LAUNCH: --entry=overflows --size=3 0*3 i16:0..999 7 --print=0
// EXPECT: 0 = 7 506 1005
typedef struct { short values[1000]; } Large;
kernel void overflows(global int *out, Large large, int last) {
    out[get_local_id(0)] = large.values[499 * get_local_id(0)] + last;
}

// An argument is the thread's own copy.
// LAUNCH: --entry=changes --size=2 0*2 i16:0..999 --print=0
// EXPECT: 0 = 51 50
kernel void changes(global int *out, Large large) {
    large.values[get_local_id(0)] = 50;
    out[get_local_id(0)] = large.values[0] + large.values[1];
}
