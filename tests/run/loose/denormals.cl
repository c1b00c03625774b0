// The loose device flushes denormals unless it is asked not to. The launcher asks, for doubles.
// RUN: gantry --target=spirv-unknown-vulkan1.3-compute %s -o %t.spv --reflect=%t.json
// RUN: env VK_ICD_FILENAMES=%build/tests/run/loose/loose_icd.json \
// RUN:   %build/tests/run/builtins/vulkan-launch --validate %t.spv %t.json 3,4 i64:3,4 \
// RUN:   --print=0 --print=1:i64 | FileCheck %s

// CHECK: 0 = 0 4
// CHECK-NEXT: 1 = 7 4
kernel void add(global float *floats, global double *doubles) {
    floats[0] += floats[1];
    doubles[0] += doubles[1];
}
