#!/bin/sh
# check.sh PROGRAM NUMBER...: for each arch, one image defines the symbols of both source files.
set -eu
program=$1
shift
for number; do
    test "$(cuobjdump --list-elf "$program" | grep -c "sm_$number")" = 1
    cuobjdump --dump-elf-symbols --gpu-architecture "sm_$number" "$program" >symbols.txt
    for symbol in _Z5applyPi _Z5scalei factor; do
        grep -v ' U ' symbols.txt | grep " $symbol\$"
    done
done
