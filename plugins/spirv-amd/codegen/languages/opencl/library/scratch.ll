; Workgroup memory for groups.cl. OpenCL C can declare it only inside a kernel.
@builtin.scratch = internal addrspace(3) global [128 x i64] undef, align 8

define ptr addrspace(3) @builtin_scratch() alwaysinline {
  ret ptr addrspace(3) @builtin.scratch
}
