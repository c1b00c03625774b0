#!/bin/sh
# Usage: add-options.sh PROGRAM PAGE
#
# Prints the man page, with the options of `PROGRAM --help` in place of the line @OPTIONS@.
set -eu
help=$(LC_ALL=C "$1" --help)

sed '/^@OPTIONS@$/,$d' "$2"
printf '%s\n' "$help" | sed -nE '
    s/\\/\\e/g
    s/-/\\-/g
    s/^OPTIONS OF PLUGIN (.*):$/.SS Options of plugin \1/p
    /^  \\-/ { s/  +/\n/2; s/^  (.*)\n/.TP\n\\fB\1\\fR\n\\\&/p }
'
sed '1,/^@OPTIONS@$/d' "$2"
