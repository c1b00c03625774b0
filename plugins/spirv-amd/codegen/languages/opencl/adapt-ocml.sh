#!/usr/bin/env bash
# Usage: adapt-ocml.sh LLVM_BINDIR OCML.bc OUTPUT.ll
#
# Turns ROCm's math library into IR for any device: the instructions that only AMD GPUs have, or
# that Vulkan allows to be loose, become calls to library/hardware.cl. One that this file lacks stays
# undefined, so that a math function which needs it is a compile error and never a loose result.
set -euo pipefail

# Left out are the half forms, since the float ones serve; the native ones; and those that set the
# GPU's rounding mode, which Vulkan cannot do.
"$1/llvm-extract" -S --delete --rfunc='^__ocml(.*f16$|.*_2f32$|_native_|.*rt[enpz]_)' "$2" |
    sed -E '
        /^@__ocml.*rt[enpz]_.* alias /d
        /^target /d
        s/,? addrspace\([45]\)//g
        s/ (protected|hidden) / /
        s/, !fpmath ![0-9]+//

        # library/corrections.cl wraps some functions. The rest take our names as they are.
        s/@__ocml_(asinpi|erf|expm1|log1p|sinpi|cospi|tanpi|remquo)_/@ocml_\1_/
        s/@__ocml_tgamma_f32/@ocml_tgamma_f32/
        s/@__ocml_/@builtin_/g

        # The settings of a GPU that has no fast float fma, with no fast math.
        s/^(@__oclc_ISA_version =).*/\1 internal constant i32 8003/
        s/^(@__oclc_[a-z0-9_]+ =).*/\1 internal constant i8 0/

        # A step of a polynomial adds a constant and need not be fused. Newton steps add 1 or 1/2.
        /call.*@llvm\.fma\..*, (float|double) (-?[0-9]|f0x)[^,]*\)/ {
            / -?(1\.000000e\+00|5\.000000e-01)\)/! s/@llvm\.fma\./@llvm.fmuladd./
        }
        # fma(a, b, a), and the last step of ncdf, correct a result that may be close to underflow.
        /@llvm\.fma\.f..\(([^,]+%[^,]+), [^,]+, \1\)/ s/@llvm\.fma\./@builtin_correct_/
        /^define.*@builtin_ncdf_/,/^}/ s/@llvm\.fma\./@builtin_correct_/
        $a declare float @builtin_correct_f32(float, float, float)
        $a declare double @builtin_correct_f64(double, double, double)
        s/@llvm\.fma\.(f32|f64)/@builtin_fused_\1/

        s/@llvm\.ldexp\.(f32|f64)\.i32/@builtin_scale_\1/
        s/@llvm\.(exp|exp2|exp10|log|log2|log10|pow|sin|cos|tan|frexp)\.(f32|f64)(\.i32)?/@hardware_\1_\2/
        s/@llvm\.amdgcn\.(frexp|trig)\.([a-z]+)(\.i32)?\.f/@builtin_amdgcn_\1_\2_f/
        s/@llvm\.amdgcn\.([a-z0-9]+)\.f/@builtin_amdgcn_\1_f/
    ' >"$3"
