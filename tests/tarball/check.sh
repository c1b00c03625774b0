#!/usr/bin/env bash
# Checks a tarball that `./dev dist` made. usage: check.sh TARBALL ENVIRONMENT
#
# ENVIRONMENT is the conda environment that it was built in, which has glibc 2.28 and patchelf.
set -euo pipefail
trap 'echo "check.sh: line $LINENO failed: $BASH_COMMAND" >&2' ERR
source=$(cd "$(dirname "$0")/../.." && pwd)
old_glibc=$2/x86_64-conda-linux-gnu/sysroot/lib64
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree="$work/with a space"
mkdir "$tree" "$work/home"
mkdir -m 555 "$work/closed"
tar -xf "$1" -C "$tree" --strip-components=1

not() { ! "$@"; }
needed() { readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'; }

echo "Each file needs only glibc 2.28 and the bundled libraries."
while IFS= read -r -d '' file; do
    cmp -s -n 4 "$file" <(printf '\177ELF') || continue
    newest=$(readelf -V "$file" | sed '$a GLIBC_2.28' | grep -o 'GLIBC_[A-Z0-9_.]*' | sort -V | tail -n 1)
    [ "$newest" = GLIBC_2.28 ] || { echo "$file needs $newest" && false; }
    for library in $(needed "$file"); do
        case ${file##*/}:$library in
        *:libc.so.6 | *:libm.so.6 | *:libdl.so.2 | *:libpthread.so.0 | *:librt.so.1 | *:ld-linux-*) ;;
        libgantry-hip.so:libvulkan.so.1) ;;
        tracer.so:* | confine.so:*) echo "$file would bring $library into compilers" && false ;;
        *)
            ldd "$file" | grep -F "$library => $tree/" >/dev/null
            grep -q "^$library: " "$tree/share/doc/gantry/licences/README"
            ;;
        esac
    done
done < <(find "$tree" -type f -print0)

cp "$source/examples/saxpy/saxpy.hip" "$work/home"
mkdir "$work/home/"{first,second}
echo '#define VALUE 1111' >"$work/home/second/value.h"
printf '#include <value.h>\nint value = VALUE;\n' >"$work/home/value.hip"
as_user=()
if [ "$(id -u)" = 0 ]; then
    chmod 755 "$work"
    chown -R nobody "$work/home"
    as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi
cd "$work/home"
run() { "${as_user[@]}" env -i HOME="$PWD" TMPDIR="$PWD" PATH="$tree/bin:/usr/bin:/bin" "$@"; }

echo "A user who is not root builds the example for AMD, and then gets it from the cache."
run gantry-hipcc --offload-arch=gfx90a saxpy.hip -o saxpy
grep -q amdgcn-amd-amdhsa--gfx90a saxpy
run gantry-hipcc --offload-arch=gfx90a saxpy.hip -o saxpy --explain 2>log
grep -q 'hit *compile' log
not grep miss log

echo "The cache sees a header that newly shadows another."
value=(-nogpuinc --offload-host-only -S -o - -Ifirst -Isecond value.hip)
run gantry "${value[@]}" | grep 1111 >/dev/null
echo '#define VALUE 2222' >first/value.h
run gantry "${value[@]}" | grep 2222 >/dev/null

echo "The worker runs a launcher's jobs."
run GANTRY_LAUNCHER=env GANTRY_CACHE=0 gantry --offload-arch=gfx90a -c saxpy.hip --explain 2>log
not grep 'back end here' log

echo "Clang loads none of the bundled libraries."
run LD_DEBUG=libs LD_DEBUG_OUTPUT=loads GANTRY_CACHE=0 gantry "${value[@]}" >/dev/null
grep -l 'init: .*libclang-cpp' loads.* >clang-logs
xargs cat <clang-logs | not grep 'init: .*/bundled/'

echo "A cache that this user cannot make or write says so."
run GANTRY_CACHE_DIR="$work/closed/cache" gantry "${value[@]}" >/dev/null 2>log
grep -q 'warning: .* off, since its folder cannot be made' log
chmod a-w .cache/gantry/entries
run gantry "${value[@]}" >/dev/null 2>log
chmod u+w .cache/gantry/entries
grep -q 'warning: .* is read-only' log

if [ -e "$tree/lib/gantry/spirv-amd/runtime" ]; then
    echo "The example runs on Vulkan, and HLSL compiles."
    run gantry --offload-arch=vulkan saxpy.hip -o on-vulkan
    run ./on-vulkan | grep '1048576 of 1048576' >/dev/null
    echo 'RWStructuredBuffer<int> b; [numthreads(1, 1, 1)] void main() { b[0] = 1; }' >a.hlsl
    run gantry --target=spirv-unknown-vulkan1.3-compute -S a.hlsl -o - | grep GLCompute >/dev/null
fi

echo "The driver runs under glibc 2.28's own loader and libraries."
"$2/bin/patchelf" --set-interpreter "$old_glibc/ld-2.28.so" --force-rpath \
    --add-rpath "$old_glibc" "$tree/bin/gantry"
GANTRY_CACHE_DIR=$work/cache LD_BIND_NOW=1 LD_DEBUG=libs LD_DEBUG_OUTPUT=old \
    "$tree/bin/gantry" --offload-arch=gfx90a -c saxpy.hip
grep -q "init: $old_glibc/libc.so.6" old.*
grep -q amdgcn-amd-amdhsa--gfx90a saxpy.o
echo "The tarball passed."
