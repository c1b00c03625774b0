// OpenCL C, IR and assembly go straight to a code object.
//
// RUN: %fresh
// DEFINE: %{gpu} = gantry --target=amdgcn-amd-amdhsa -mcpu=gfx90a:xnack- -O2
// RUN: %{gpu} %s -o source.co && llvm-readelf -h --dyn-syms source.co | FileCheck %s --implicit-check-not=ocml
// RUN: %{gpu} %s -S -emit-llvm -o k.ll && %{gpu} k.ll -o ir.co && llvm-readelf -h --dyn-syms ir.co | FileCheck %s
// RUN: %{gpu} %s -S -o k.s && %{gpu} k.s -o assembly.co && llvm-readelf -h --dyn-syms assembly.co | FileCheck %s
// RUN: %if own-lld %{ %{gpu} %s -flto -o lto.co && llvm-readelf -h --dyn-syms lto.co | FileCheck %s %}
// CHECK: Type: DYN
// CHECK: gfx90a, xnack-
// CHECK: wave.kd
//
// RUN: not gantry --target=amdgcn-amd-amdhsa %s 2>&1 | grep 'pass -mcpu='

kernel void wave(global float *values)
{
    values[get_global_id(0)] = sin(values[0]);
}
