// Modes that stop in clang's front end give one file, for the host or for the device asked for.
//
// RUN: %fresh && cp %s a.hip
// DEFINE: %{hip} = gantry %tiny --offload-arch=gfx90a a.hip
// RUN: %{hip} --offload-arch=gfx1030 --analyze 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: grep -q 'Division by zero' a.plist
// RUN: %{hip} --analyze --analyzer-output text 2>&1 | FileCheck %s
// RUN: %{hip} --analyze --offload-device-only -o device.plist 2>&1 | FileCheck %s
// RUN: %{hip} -emit-ast && grep -q x86_64 a.ast
// RUN: %{hip} -emit-ast --offload-device-only && grep -q gfx90a a-hip-amdgcn-amd-amdhsa-gfx90a.ast
// RUN: ls | count 5

__device__ int divide(int value)
{
    int zero = 0;
    // CHECK: a.hip:[[@LINE+1]]:18: warning: Division by zero
    return value / zero;
}
