#!/bin/sh
# Runs the command in its arguments, with fatbinary's old -im= option in the spelling of today.
for word; do
    shift
    case $word in
    -im=profile=sm_*) word=--image3=kind=elf,sm=${word#-im=profile=sm_} ;;
    esac
    set -- "$@" "$word"
done
exec "$@"
