// The driver's side of --offload-arch=amdgcnspirv.
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{spirv} = --offload-arch=amdgcnspirv -nogpuinc
// DEFINE: %{device} = %{spirv} --offload-device-only
// DEFINE: %{unbundle} = clang-offload-bundler --unbundle --type=o --targets=hip-spirv64-amd-amdhsa--amdgcnspirv

// The back end makes the image: no assembler or linker phase, just as with clang's own back end.
// DEFINE: %{phases} = %{device} --offload-new-driver -save-temps -use-spirv-backend -ccc-print-phases %s
// RUN: gantry %{phases} > ours.txt 2>&1
// RUN: %if clang-22 %{ clang -nogpulib %{phases} 2>&1 | diff - ours.txt %}
// RUN: not grep -e assembler -e 'linker.*amdgcnspirv' ours.txt
// RUN: gantry %{device} --offload-new-driver -save-temps %s
// RUN: spirv-val toolchain-hip-spirv64-amd-amdhsa*.out

// Our generator is the default, with no device library and no LTO.
// RUN: gantry %{spirv} -c %s -### 2>&1 | FileCheck %s --check-prefix=OWN \
// RUN:   --implicit-check-not=llvm-spirv --implicit-check-not=builtin-bitcode --implicit-check-not=-flto
// OWN: "--offload-arch=amdgcnspirv" {{.*}}"-emit-llvm"
// OWN-NEXT: gantry-spirv"
// RUN: mkdir bin && ln -s /bin/true bin/llvm-spirv
// RUN: env PATH=%t/bin:$PATH gantry %{spirv} -no-use-spirv-backend -c %s -### 2>&1 | \
// RUN:   FileCheck %s --check-prefix=EXTERNAL --implicit-check-not='gantry-spirv"'
// EXTERNAL: llvm-spirv" {{.*}}"--spirv-allow-unknown-intrinsics"

// The bundle holds the module beside native code and an empty host entry.
// RUN: gantry %{device} --offload-arch=gfx90a -nogpulib -c %s -o both.fatbin
// RUN: clang-offload-bundler --list --type=o --input=both.fatbin | sort | FileCheck %s --check-prefix=BUNDLE
// BUNDLE: hip-spirv64-amd-amdhsa--amdgcnspirv
// BUNDLE-NEXT: amdgcn-amd-amdhsa--gfx90a
// BUNDLE-NEXT: host-x86_64-unknown-linux-gnu
// RUN: %{unbundle} --input=both.fatbin --output=module.spv
// RUN: spirv-val module.spv

// -S is assembly, -Xarch_ reaches it, and -O3 leaves the optimising to the runtime.
// RUN: gantry %{device} -O3 -Xarch_amdgcnspirv -DFACTOR=77 -S %s -o - | FileCheck %s --check-prefix=TEXT
// TEXT: OpConstant %uint 77
// TEXT: OpVariable %_ptr_Function_uint Function

// The cache serves a second compile, with the bytes that it would have had.
// RUN: env GANTRY_CACHE=0 gantry %{device} -c %s -o same.out && mv same.out first.out
// RUN: env GANTRY_CACHE_DIR=%t/cache gantry %{device} -c %s -o same.out
// RUN: env GANTRY_CACHE_DIR=%t/cache gantry %{device} -c %s -o same.out --explain 2>&1 | grep 'hit *generate'
// RUN: cmp first.out same.out

// -fgpu-rdc joins the files into one module, with nothing left to import.
// RUN: gantry %{spirv} -fgpu-rdc -c -DCALLER %s -o caller.o
// RUN: gantry %{spirv} -fgpu-rdc -c %s -o callee.o
// RUN: gantry %{device} -fgpu-rdc --hip-link caller.o callee.o -o linked.fatbin
// RUN: %{unbundle} --input=linked.fatbin --output=linked.spv
// RUN: spirv-dis linked.spv | FileCheck %s --check-prefix=LINKED --implicit-check-not=Import
// LINKED-DAG: OpName {{.*}} "llvm.cmdline"
// LINKED-DAG: LinkageAttributes "caller" Export
// LINKED-DAG: LinkageAttributes "scale" Export
#ifndef FACTOR
#define FACTOR 2
#endif

extern "C" __attribute__((device)) int scale(int value)
#ifdef CALLER
    ;
extern "C" __attribute__((device)) int caller()
{
    return scale(1);
}
#else
{
    return FACTOR * value;
}
#endif
