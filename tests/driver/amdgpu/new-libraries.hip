// ROCm 6.4's device libraries serve newer and generic processors, and give clang's bytes.
//
// REQUIRES: conda-rocm-device-libs, since-clang-19, own-lld
// RUN: %fresh
// DEFINE: %{flags} = %bare -O2 -cuid=1 --offload-arch=gfx{942,1100,11-generic} -mcode-object-version=6 -c %s
// RUN: gantry %{flags} --rocm-path=%new_rocm -o ours.o && %images ours.o > ours.txt && FileCheck %s < ours.txt
// RUN: clang %{flags} --rocm-device-lib-path=%new_rocm/lib/amdgcn/bitcode -o theirs.o
// RUN: %images theirs.o | diff ours.txt -
// CHECK: gfx11-generic [tail]
// CHECK: gfx1100 [tail]
// CHECK: gfx942 [tail]

extern "C" __device__ float __ocml_erfc_f32(float);
extern "C" __global__ void tail(float *value) { *value = __ocml_erfc_f32(*value); }
