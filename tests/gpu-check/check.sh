#!/bin/sh
# Usage: ./check [REGEX]
#
# Runs Gantry's prebuilt run tests, or those whose names match, and prints a verdict for each:
#
#   pass         it did what it does on lavapipe
#   FAIL         it failed one of its own checks, crashed or hung
#   DIFFERS      it ran, but printed or saved something else than on lavapipe
#   unsupported  the device lacks a feature that it needs
#
# logs/ gets the details. A GPU is used if there is one; VK_ICD_FILENAMES chooses among several.
set -u
cd "$(dirname "$0")" || exit
export LD_LIBRARY_PATH="$PWD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" GANTRY_CACHE=0 LC_ALL=C
if VK_LOADER_DRIVERS_DISABLE='*lvp*' ./device-name >/dev/null 2>&1; then
    export VK_LOADER_DRIVERS_DISABLE='*lvp*'
fi
./device-name || exit
rm -rf logs && mkdir logs

# Threads print in any order, so the lines are sorted.
judge_run() {
    rm -rf work && mkdir work
    (cd work && timeout -k 5 300 sh "../$1/command" >../logs/output 2>../logs/errors)
    status=$?
    sort logs/output >work/output
    echo "== $1 ended with status $status" | cat - logs/errors >>"$log"
    if [ $status != 0 ]; then
        grep -q ', which .*lacks\|^no NVIDIA driver' logs/errors && echo unsupported || echo FAIL
        return
    fi
    for expected in "$1"/expected-*; do
        (cd work && sha256sum --status -c "../$expected/sums") && return
    done
    diff "$expected/output" work/output >>"$log"
    (cd work && sha256sum -c "../$expected/sums") >>"$log" 2>&1
    echo DIFFERS
}

for test in runs/*; do
    name=${test#runs/}
    echo "$name" | grep -Eq "${1:-.}" || continue
    log=logs/$name
    verdict=$(for run in "$test"/*; do judge_run "$run"; done | sort | head -n 1)
    printf '%-12s %s\n' "${verdict:-pass}" "$name" | tee -a logs/verdicts
done
rm -rf work logs/output logs/errors
cut -d ' ' -f 1 logs/verdicts | sort | uniq -c
grep -q '^pass' logs/verdicts && ! grep -q '^FAIL\|^DIFFERS' logs/verdicts
