#!/bin/sh
# rebuilds.sh PROGRAM COMMAND...: the command builds the project in the working folder, and builds
# it again after an edit to a header that only gfx1030 reads.
set -eu
program=$1
shift
expect() {
    "$@"
    "$program"
    python3 "$(dirname "$0")/images.py" "$program" > images
    grep -F "gfx1030 [$kernel]" images
    grep -F 'gfx90a [usual]' images
}
kernel=before
expect "$@"
kernel=after
echo '#define KERNEL after' > device_only.h
expect "$@"
