// RUN: %vulkan-script expect.py %s %t
// FLAG: -cl-fp32-correctly-rounded-divide-sqrt

// LAUNCH: --entry=rounded f32:41,21,1,-1,41,7,3,0,49,2,-0,1e38 --print=0:x32
// EXPECT: 0 = 3f800000 40400000 3eaaaaab ff800000 42240000 40e00000 40400000 00000000 40e00000 3fb504f3 80000000 5f0ac723
kernel void rounded(global float4 *data) {
    data[0] /= data[1];
    data[2] = sqrt(data[2]);
}

// Under fast math, each is one instruction.
// RUN: gantry %vulkan-target -cl-fast-relaxed-math -S %s -o - | FileCheck %s --implicit-check-not=OpIMul
// CHECK: OpFDiv %v4float
// CHECK: OpExtInst %v4float {{.*}} Sqrt
