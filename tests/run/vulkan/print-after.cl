// --print-after shows the IR that a stage leaves, and does not change the module.
// RUN: clang --target=spirv64 -O0 -c -emit-llvm %s -o %t.bc
// RUN: gantry-spirv %vulkan-target %t.bc -o %t.spv
// RUN: gantry-spirv %vulkan-target %t.bc -o %t.same.spv --print-after=check-input 2> %t.early
// RUN: cmp %t.spv %t.same.spv
// RUN: FileCheck %s --check-prefix=EARLY < %t.early
// EARLY: call {{.*}}get_global_id
// EARLY: store i32
// RUN: gantry-spirv %vulkan-target %t.bc -o %t.spv --print-after=memory 2>&1 | \
// RUN:   FileCheck %s --check-prefix=LATE --implicit-check-not='store i32'
// LATE: call {{.*}}@vulkan.access

// An unknown name lists the stages of the module's language, and each of those prints the module.
// RUN: not gantry-spirv %vulkan-target %t.bc -o %t.spv --print-after=hip-lower 2> %t.error
// RUN: FileCheck %s --check-prefix=OPENCL < %t.error
// OPENCL: no stage 'hip-lower'; its stages are mark-iterations, check-input, builtins, {{.*}}, memory, loop-limit,
// RUN: for stage in $(sed 's/.*stages are //; s/,//g' %t.error); do \
// RUN:   gantry-spirv %vulkan-target %t.bc -o %t.spv --print-after=$stage 2> %t.ll && \
// RUN:   test $(grep -c '^; ModuleID' %t.ll) = 1 || exit 1; \
// RUN: done

// RUN: echo 'target triple = "spirv64-amd-amdhsa"' | \
// RUN:   not gantry-spirv %vulkan-target - -o %t.spv --print-after=list 2>&1 | \
// RUN:   FileCheck %s --check-prefix=HIP
// HIP: check-input, hip-choose-checks, hip-prepare, builtins, {{.*}}, locks, fences, memory, hip-manifest,
// RUN: echo 'define void @main() "hlsl.shader"="compute" { ret void }' | \
// RUN:   not gantry-spirv %vulkan-target - -o %t.spv --print-after=list 2>&1 | \
// RUN:   FileCheck %s --check-prefix=HLSL
// HLSL: mark-iterations, hlsl-prepare, check-input, builtins, {{.*}}, locks, fences,

// The Kernel flavours have one stage.
// RUN: gantry-spirv %t.bc -o %t.spv --print-after=legalize 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: not gantry-spirv %t.bc -o %t.spv --print-after=memory 2>&1 | grep 'its stages are legalize$'
kernel void fill(global int *values)
{
    values[get_global_id(0)] = 7;
}
