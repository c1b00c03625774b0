#!/usr/bin/env bash
# Fuzzes the parsers under ASan and UBSan. It needs gantry and LLVM on PATH.
#
# usage: fuzz.sh FOLDER LIBFUZZER-OPTION [TARGET]...
#    as: fuzz.sh build/fuzz -max_total_time=600 manifest
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1"
cd "$1"
limit=$2
shift 2
[ $# -gt 0 ] || set -- arguments manifest target-id depfile includes diagnostics entry bundle bitcode pch

build() {
    local libraries
    read -ra libraries < <(pkg-config --cflags --libs glib-2.0 inih libxxhash)
    clang -std=c11 -D_GNU_SOURCE -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
        -I"$source"/{core,driver,api,compat} -include glib-compat.h "$source/tests/fuzz/targets.c" \
        "$source"/core/{support,args}/*.c "$source"/core/{cache/{entry,dependencies,store},plugins/manifest}.c \
        "$source"/driver/formats/{archive,bitcode,bitstream,bundle,depfile,elf,paths,pch}.c \
        "$source"/driver/clang/{includes,option_table,records,repeats}.c "$source"/plugins/amdgpu/{helpers,target_id}.c \
        "${libraries[@]}" -o fuzzer
}

seed() {
    local compile=(gantry -nogpulib -nogpuinc -Wall -c seed.hip)
    mkdir -p arguments manifest target-id depfile includes diagnostics entry bundle bitcode pch
    printf '%s\n' '/* a */' "#define A \\" ' 1 // b' '#if A' '#include <stddef.h>' '#endif' \
        '__attribute__((device)) int one = 1; void f() { int unused; }' | tee includes/seed >seed.hip
    GANTRY_CACHE_DIR=cache "${compile[@]}" -MD -MF depfile/seed -o bundle/object 2>diagnostics/seed
    GANTRY_CACHE_DIR=cache "${compile[@]}" -w -fgpu-rdc -o bundle/a-member-with-a-long-name
    GANTRY_CACHE_DIR=cache "${compile[@]}" -w --offload-device-only -o bundle/fat-binary
    GANTRY_CACHE_DIR=cache "${compile[@]}" -w --offload-host-only -emit-llvm -o bitcode/seed
    echo 'namespace n { int a = 1; } int b = 2;' | clang -cc1 -emit-pch -x c++ -o pch/seed
    llvm-ar rc bundle/library bundle/a-member-with-a-long-name
    for file in cache/entries/?/*.[0-7]; do
        head -c 4096 "$file" >"entry/${file##*/}"
        tail -c +33 "entry/${file##*/}" >"entry/${file##*/}.facts"
    done
    echo "-c 'a b' -Xarch_host -O2 -o \"x\" -sectalign 1 2 3 --offload-arch=a -- -x" >arguments/seed
    echo 'gfx90a:xnack+:sramecc-,gfx90a,fiji,gfx11-generic' >target-id/seed
    cp "$source"/plugins/*/*.ini manifest
}

[ -x fuzzer ] || { build && seed; }
for target in "$@"; do
    # Even the smallest precompiled header has over 170 KB.
    [ "$target" = pch ] && size=500000 || size=16384
    # GLib's own allocator would hide errors from ASan.
    G_SLICE=always-malloc FUZZ_TARGET=$target ./fuzzer "$limit" -seed=1 -max_len="$size" -timeout=30 \
        "$target" 2>"$target.log" || { tail -n 50 "$target.log" && exit 1; }
    echo "$target: $(tail -n 1 "$target.log")"
done
