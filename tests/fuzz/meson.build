# fuzz.sh builds the fuzzer itself, with clang. This keeps its source under the usual checks.
static_library('fuzz-targets', 'targets.c', dependencies: driver)
