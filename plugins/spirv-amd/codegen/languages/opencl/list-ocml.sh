#!/bin/sh
# Usage: list-ocml.sh ROOT...
#
# Prints each ocml.bc under these installations of ROCm or LLVM, in the layouts that AMD, conda-forge,
# Debian and Fedora use.
for root; do
    for folder in "$root" "$root"/lib "$root"/lib64 "$root"/lib/*-linux-gnu "$root"/lib/llvm \
        "$root"/lib*/clang/* "$root"/lib*/clang/*/lib "$root"/lib/llvm/lib/clang/*/lib \
        "$root"/lib64/rocm/llvm/lib/clang/* "$root"/lib/llvm-*/lib/clang/*; do
        [ ! -f "$folder/amdgcn/bitcode/ocml.bc" ] || echo "$folder/amdgcn/bitcode/ocml.bc"
    done
done
