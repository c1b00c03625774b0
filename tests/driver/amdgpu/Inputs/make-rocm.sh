#!/bin/sh
# make-rocm.sh ROOT MAJOR MINOR BITCODE_FOLDER: a ROCm of empty files, which is enough for -###.
set -eu
mkdir -p "$1/share/hip" "$1/lib/cmake/hip-lang" "$1/$4"
printf 'HIP_VERSION_MAJOR=%s\nHIP_VERSION_MINOR=%s\nHIP_VERSION_PATCH=0\n' "$2" "$3" > "$1/share/hip/version"
touch "$1/lib/libamdhip64.so" "$1/lib/cmake/hip-lang/hip-lang-config.cmake"
cd "$1/$4"
touch ocml.bc ockl.bc opencl.bc oclc_isa_version_90a.bc
for version in 4 5 6; do
    touch "oclc_abi_version_${version}00.bc"
done
for name in unsafe_math finite_only correctly_rounded_sqrt wavefrontsize64; do
    touch "oclc_${name}_on.bc" "oclc_${name}_off.bc"
done
