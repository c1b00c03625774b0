#!/bin/sh
# Usage: adapt-ocml.sh LLVM_BINDIR OCML.bc OUTPUT.ll
#
# Turns ROCm's math library into IR for any device: the instructions that only AMD GPUs have, or
# that Vulkan allows to be loose, become calls to library/hardware.cl.
set -eu

# The half forms go: the float ones serve. The settings are those of a GPU with no fast float fma.
# A step of a polynomial, which adds a constant, needs no fused multiply-add; Newton's steps add 1
# or 1/2 and do.
"$1/llvm-extract" -S --delete --rfunc='^__ocml.*(f16|_2f32)$' --rfunc='^__ocml_native_' "$2" |
    sed -E '
        /^target /d
        s/,? addrspace\([45]\)//g
        s/@__ocml_(asinpi|erf|expm1|log1p|sinpi|cospi|tanpi|remquo)_/@ocml_\1_/
        s/@__ocml_tgamma_f32/@ocml_tgamma_f32/
        s/@__ocml_/@builtin_/g
        s/^(@__oclc_ISA_version =).*/\1 internal constant i32 8003/
        s/^(@__oclc_[a-z0-9_]+ =).*/\1 internal constant i8 0/
        s/ (protected|hidden) / /
        s/, !fpmath ![0-9]+//
        /call.*@llvm\.fma\..*, (float|double) -?[0-9][^,]*\)/ {
            / -?(1\.000000e\+00|5\.000000e-01)\)/! s/@llvm\.fma\./@llvm.fmuladd./
        }
        s/@llvm\.fma\.(f32|f64)\(([^,]+%[^,]+), ([^,]+), \2\)/@builtin_grow_\1(\2, \3)/
        s/@llvm\.fma\.(f32|f64)/@builtin_fused_\1/
        s/@llvm\.ldexp\.(f32|f64)\.i32/@builtin_scale_\1/
        s/@llvm\.(exp2|log2)\.f32/@hardware_\1_f32/
        s/@llvm\.amdgcn\.(frexp|trig)\.([a-z]+)(\.i32)?\.f/@builtin_amdgcn_\1_\2_f/
        s/@llvm\.amdgcn\.([a-z0-9]+)\.f/@builtin_amdgcn_\1_f/
        $a declare float @builtin_grow_f32(float, float)
        $a declare double @builtin_grow_f64(double, double)
    ' >"$3"
