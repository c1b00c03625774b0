// The driver's side of --target=spirv64.
// RUN: for standard in 1.2 2.0 3.0; do \
// RUN:   gantry --target=spirv64 -cl-std=CL$standard %s -o %t.spv && \
// RUN:   spirv-val --target-env opencl2.1 %t.spv || exit 1; \
// RUN: done
// RUN: gantry --target=spirv64 --spirv-version=1.4 -S %s -o - | grep 'Version: 1.4'
// RUN: gantry --target=spirv64v1.2 -S %s -o - | grep 'Version: 1.2'

// IR is an input too, and several files are linked.
// RUN: gantry --target=spirv64 -DHELPER -S -emit-llvm %s -o %t.ll
// RUN: gantry --target=spirv64 %s %t.ll -o %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s
// CHECK: OpEntryPoint Kernel {{.*}} "fill"
// CHECK: LinkageAttributes "helper" Export
int helper(int x)
#ifdef HELPER
{
    return x + 1;
}
#else
    ;
kernel void fill(global int *out)
{
    out[get_global_id(0)] = helper(1);
}
#endif
