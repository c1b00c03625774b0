#!/usr/bin/env bash
# A tour of Gantry, in the folder given. `./dev demo` runs it with gantry and LLVM on PATH.
set -euo pipefail

mkdir -p "$1"
cp "$(dirname "$0")/saxpy/saxpy.hip" "$1"
cd "$1"
export GANTRY_CACHE_DIR=$PWD/cache
gantry --cache-clear
TIMEFORMAT='  took %R s'

step() {
    printf '\n%s\n$ %s\n' "$1" "${*:2}"
    time "${@:2}"
}

build=(gantry "--offload-arch=gfx906,gfx90a,gfx1010,gfx1030" -O2 saxpy.hip -o saxpy)
step "Build for four AMD GPUs, with an empty cache." "${build[@]}"

printf '\nThe images in the program:\n'
llvm-objcopy --dump-section .hip_fatbin=saxpy.hipfb saxpy /dev/null
clang-offload-bundler --list --type=o --input=saxpy.hipfb | grep -v '^host' | sort | sed 's/^/  /'

sed -i 's/y\[i\] = a \* x\[i\] + y\[i\]/y[i] = fmaf(a, x[i], y[i])/' saxpy.hip
step "Edit the kernel. This second build precompiles the headers, and checks them." "${build[@]}"
sed -i 's/fmaf(a, x\[i\], y\[i\])/a * x[i] + y[i] + 0.f/' saxpy.hip
step "Edit it again." "${build[@]}"
step "Build again with nothing changed." "${build[@]}"

step "Build the same source for Vulkan." gantry --offload-arch=vulkan -O2 saxpy.hip -o saxpy-vulkan
step "Run it on this machine's GPU, or else on its CPU." ./saxpy-vulkan
