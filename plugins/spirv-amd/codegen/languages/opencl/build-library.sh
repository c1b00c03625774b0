#!/usr/bin/env bash
# Usage: build-library.sh LLVM_BINDIR NAME OUTPUT.o INPUT...
#
# Compiles OpenCL C and LLVM IR to one optimised bitcode module, and wraps that in an object file
# that defines `const BitcodeLibrary NAME` (see library.h).
set -euo pipefail
bin=$1 name=$2 output=$3
shift 3
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

for input; do
    "$bin/clang" --target=spir64 -cl-std=CL2.0 -O2 -Xclang -disable-llvm-passes -fno-ident \
        -Wall -Werror -Wno-override-module -Wno-bitwise-instead-of-logical -Wno-parentheses \
        -Wno-atomic-alignment \
        -cl-fp32-correctly-rounded-divide-sqrt -emit-llvm -c "$input" \
        -o "$work/$(basename "$input").bc"
done

# A call in another convention than its callee's would be taken for unreachable. The definitions are
# weak while they are optimised, so that all are kept, and then linkonce, so that linking takes only
# those that a module uses.
"$bin/llvm-link" --suppress-warnings -S "$work"/*.bc |
    sed -E '/^target triple/d; s/ spir_func / /; s/^define linkonce_odr /define weak_odr /' |
    "$bin/opt" -S -passes='always-inline,default<O1>,strip-dead-prototypes' |
    sed -E '/^(; ModuleID|source_filename)/d
        /^define (internal|private) /! s/^define (weak_odr )?/define linkonce_odr /' |
    "$bin/llvm-as" -o "$work/library"

"$bin/clang" -x c -std=c23 -fPIC -c --embed-dir="$work" -o "$output" - <<END
alignas(4) static const unsigned char bytes[] = {
#embed <library>
};
const struct { const void *bytes; __SIZE_TYPE__ size; } $name = {bytes, sizeof bytes};
END
