// REQUIRES: new-spirv-val
// RUN: %opencl-ir -O2 %s -o %t.bc

// Text, bitcode and the standard input give the same bytes, and so does text from Windows.
// RUN: gantry-spirv %t.bc -o %t.spv
// RUN: gantry-spirv - -o - < %t.bc | cmp - %t.spv
// RUN: llvm-dis %t.bc -o %t.ll && gantry-spirv -O0 %t.ll -o - | cmp - %t.spv
// RUN: (printf '\357\273\277'; sed 's/$/\r/' %t.ll) | gantry-spirv --no-validate - -o - | cmp - %t.spv

// The version is the lowest that serves, unless one is chosen.
// RUN: gantry-spirv -S %t.bc -o - | grep 'Version: 1.0'
// RUN: for minor in 0 1 2 3 4 5 6; do \
// RUN:   gantry-spirv --spirv-version=1.$minor %t.bc -o %t.spv && \
// RUN:   spirv-val --target-env spv1.$minor %t.spv && %newest-spirv-val %t.spv || exit 1; \
// RUN: done
// RUN: not gantry-spirv --spirv-version=2.0 %t.bc -o %t.spv 2>&1 | grep 'choose 1.0 to 1.6'
// RUN: %opencl-ir -cl-std=CL2.0 -DELECT %s -o %t.elect.bc
// RUN: not gantry-spirv --spirv-version=1.2 %t.elect.bc -o %t.spv 2>&1 | grep 'needs --spirv-version=1.3'

// RUN: not gantry-spirv %t.bc 2>&1 | grep 'expected one input file and -o OUTPUT'
// RUN: not gantry-spirv %t.bc -o /dev/full 2>&1 | grep "cannot write '/dev/full'"

// RUN: %opencl-ir -g -O2 %s -o %t.bc && gantry-spirv -S %t.bc -o - | FileCheck %s
// CHECK: [[FILE:%[0-9]+]] = OpString "{{.*}}command-line.cl"
constant int steps[] = {1, 2, 3};

kernel void scale(global float4 *values, int index)
{
    // CHECK: OpLine [[FILE]] [[@LINE+2]] 30
    // CHECK-NEXT: OpLoad %v4float
    values[get_global_id(0)] *= steps[index];
#ifdef ELECT
    values[0] = sub_group_elect();
#endif
}
