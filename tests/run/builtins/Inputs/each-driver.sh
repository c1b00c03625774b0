#!/bin/sh
# Usage: each-driver.sh COMMAND...
#
# Runs the command on each Vulkan driver in $DRIVERS. It must print the same on all of them; that is
# printed once.
set -eu
for driver in $DRIVERS; do
    output=$(VK_ICD_FILENAMES=$driver "$@")
    if [ "$output" != "${first=$output}" ]; then
        printf '%s\ndiffers from the first driver on %s:\n%s\n' "$first" "$driver" "$output" >&2
        exit 1
    fi
done
printf '%s\n' "$first"
