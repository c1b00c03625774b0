// Programs of several files, modules, and what does not link.
// RUN: rm -rf %t && split-file %s %t && cd %t

// With -fgpu-rdc, device code calls across files. One file holds no kernel.
// RUN: %hip -fgpu-rdc -I %S/Inputs -c main.hip library.hip
// RUN: %hip -fgpu-rdc --hip-link main.o library.o -o joined
// RUN: %lavapipe ./joined

// Without it, each file is a module, and a call of another's function is an error.
// RUN: %hip -I %S/Inputs library.hip loader.hip -o loader
// RUN: %hip --offload-device-only -c module.hip -o module.out
// RUN: %lavapipe ./loader module.out

// An image whose manifest has no version loads, and one from a later Gantry is refused.
// RUN: spirv-as --target-env spv1.5 %S/Inputs/manifest-1.spvasm -o first.spv
// RUN: sed 's/"gantry.hip:/"gantry.hip.999:/' %S/Inputs/manifest-1.spvasm | spirv-as - -o later.spv
// RUN: %hip -I %S/Inputs versions.hip -o versions
// RUN: %on_each_driver ./versions first.spv later.spv 2>&1 | FileCheck %s --check-prefix=VERSIONS
// VERSIONS: has version 999 of the launch manifest
// VERSIONS: kernel 'add_base' called abort or trapped
// RUN: not %hip -I %S/Inputs -c main.hip 2>&1 | FileCheck %s --check-prefix=UNDEFINED
// UNDEFINED: error: {{.*}}scale

// RUN: not %hip missing.hip 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: undefined {{.*}}hipIpcCloseMemHandle
// RUN: not %hip --offload-arch=gfx90a missing.hip 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: error: {{.*}}runtime

//--- library.hip
#include "check.h"
__device__ int factor = 6;
__device__ int scale(int value) { return value * factor; }

int read_factor()
{
    int value;
    OK(hipMemcpyFromSymbol(&value, factor, sizeof value));
    return value;
}

//--- main.hip
#include "check.h"
__device__ int scale(int value);
int read_factor();
__global__ void run(int *out) { *out = scale(7); }

int main()
{
    int *out = mapped_array<int>(1);
    run<<<1, 1>>>(out);
    FINISH();
    EXPECT(*out == 42 && read_factor() == 6);
}

//--- module.hip
#include <hip/hip_runtime.h>
extern "C" __global__ void add(int *out, int amount) { *out += amount; }

//--- loader.hip
#include "check.h"
int read_factor();

int main(int, char **argv)
{
    hipModule_t module;
    hipFunction_t add;
    EXPECT_EQUAL(hipModuleLoad(&module, argv[0]), hipErrorNoBinaryForGpu);
    OK(hipModuleLoad(&module, argv[1]));
    OK(hipModuleGetFunction(&add, module, "add"));
    struct { int *out; int amount; } packed = {mapped_array<int>(1), read_factor()};
    size_t size = sizeof packed;
    void *separate[] = {&packed.out, &packed.amount};
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};
    OK(hipModuleLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, separate, nullptr));
    OK(hipModuleLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
    OK(hipModuleUnload(module));
    EXPECT_EQUAL(*packed.out, 12);
}

//--- versions.hip
#include "check.h"

int main(int, char **argv)
{
    hipModule_t module;
    hipFunction_t kernel;
    EXPECT_EQUAL(hipModuleLoad(&module, argv[2]), hipErrorInvalidImage);
    OK(hipModuleLoad(&module, argv[1]));
    OK(hipModuleGetFunction(&kernel, module, "add_base"));
    int *out = mapped_array<int>(1);
    for (int amount : {2, 0}) {
        void *arguments[] = {&out, &amount};
        OK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
        EXPECT_EQUAL(hipDeviceSynchronize(), amount ? hipSuccess : hipErrorLaunchFailure);
        EXPECT_EQUAL(*out, 40 + amount);
    }
}

//--- missing.hip
#include <hip/hip_runtime.h>
int main()
{
    return hipIpcCloseMemHandle(nullptr);
}
