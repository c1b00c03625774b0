// What a GPU demands and lavapipe does not, on a lavapipe that is made to look like one.
// RUN: %hip %s -o %t
// RUN: %hip -fgpu-flush-denormals-to-zero --offload-device-only -DMODULE -c %s -o %t.flush
// RUN: %hip --offload-device-only -DMODULE -c %s -o %t.keep
// RUN: export GANTRY_VULKAN_DISCRETE=1
#ifdef MODULE
#include <hip/hip_runtime.h>

extern "C" __global__ void mixed(float *single, double *twice, long *time)
{
    *single *= 3;
    *twice *= 3;
    *time = clock64();
}
#else
#include "Inputs/mock-gpu.h"
#include <vector>

__managed__ int total = 5;

extern "C" __global__ void add(int amount)
{
    total += amount;
}

extern "C" __global__ void count_in_shared(unsigned long long *result, float *scaled)
{
    __shared__ unsigned long long counts[2];
    atomicExch(&counts[threadIdx.x], 1);
    *result = atomicAdd(&counts[threadIdx.x], 1);
    printf("scaled %f\n", *scaled *= 3);
}

static void test_submits()
{
    for (int i = 0; i < 1000; i++)
        add<<<1, 1>>>(1);
    FINISH();
    EXPECT(total == 1005 && gpu.most_dispatches_in_a_submit == 1 && gpu.family == 1);
}

// Neighbours do not overlap, also where they fill the gaps that others left.
static void test_allocations()
{
    int before = gpu.allocations;
    std::vector<std::pair<char *, size_t>> all(200);
    for (size_t step : {1, 3}) {
        for (size_t i = 0; i < all.size(); i += step) {
            OK(hipFree(all[i].first));
            all[i].second = (300 << 10) + i * step * 4000 % (500 << 10);
            OK(hipMalloc(&all[i].first, all[i].second));
        }
    }
    EXPECT(gpu.allocations - before <= 3);
    std::sort(all.begin(), all.end());
    for (size_t i = 1; i < all.size(); i++)
        EXPECT(all[i - 1].first + all[i - 1].second <= all[i].first);
    for (auto [pointer, size] : all)
        OK(hipFree(pointer));
    EXPECT(gpu.allocations <= before);

    size_t free, whole;
    void *everything;
    OK(hipMemGetInfo(&free, &whole));
    EXPECT(free >= 128 << 20);
    OK(hipMalloc(&everything, free));
}

// RUN: %on_each_driver %t run 2>&1 | FileCheck %s --check-prefix=LOST
// LOST: error: the Vulkan device was lost in or after kernel 'add'
static void test_lost_device()
{
    gpu.is_lost = true;
    add<<<1, 1>>>(1);
    EXPECT_EQUAL(hipDeviceSynchronize(), hipErrorLaunchFailure);
    EXPECT_EQUAL(hipGetLastError(), hipErrorLaunchFailure);
    OK(hipDeviceReset());
    add<<<1, 1>>>(2);
    FINISH();
    EXPECT(gpu.devices == 2 && total == 1007);
}

static void launch_module(const char *path)
{
    hipModule_t module;
    hipFunction_t kernel;
    void *memory = mapped_array<double>(1), *arguments[] = {&memory, &memory, &memory};
    OK(hipModuleLoad(&module, path));
    OK(hipModuleGetFunction(&kernel, module, "mixed"));
    (void)hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
}

// A managed variable opens the device before main.
__attribute__((constructor(101))) static void choose_gpu(int, char **argv)
{
    std::string name = argv[1];
    // RUN: %lavapipe %t no-atomics 2>&1 | FileCheck %s --check-prefix=ATOMICS
    // ATOMICS: needs the Vulkan feature shaderSharedInt64Atomics, which {{.*}} [hipErrorNotSupported]
    if (name == "no-atomics")
        gpu.change_features = [](auto &v12, auto &) { v12.shaderSharedInt64Atomics = false; };
    // RUN: %lavapipe %t no-rounding 2>&1 | FileCheck %s --check-prefix=ROUNDING
    // ROUNDING: needs the Vulkan feature shaderRoundingModeRTEFloat32
    if (name == "no-rounding")
        gpu.change_properties = [](auto &v12) { v12.shaderRoundingModeRTEFloat32 = false; };
    // RUN: %lavapipe %t no-doubles | FileCheck %s --check-prefix=PRINTS
    // PRINTS: scaled 1.500000
    if (name == "no-doubles")
        gpu.change_features = [](auto &, auto &core) { core.shaderFloat64 = false; };

    // DEFINE: %{modes} = spirv-val --target-env vulkan1.3 %t.spv && spirv-dis %t.spv | FileCheck %s --implicit-check-not="%%mixed Denorm"
    // RUN: %lavapipe %t plain %t.keep %t.spv && %{modes} --check-prefix=CLOCK
    // CLOCK: OpReadClockKHR %ulong %uint_1{{(_[0-9]+)?$}}
    // RUN: %lavapipe %t independent %t.keep %t.spv && %{modes} --check-prefix=KEEP
    // KEEP: %mixed DenormPreserve 32
    // KEEP: %mixed DenormPreserve 64
    // RUN: %lavapipe %t independent %t.flush %t.spv && %{modes} --check-prefix=FLUSH
    // FLUSH: %mixed DenormFlushToZero 32
    // FLUSH: %mixed DenormPreserve 64
    // RUN: %lavapipe %t tied %t.flush %t.spv && %{modes} --check-prefix=KEEP
    // RUN: %if new-lavapipe %{ %new_lavapipe %t plain %t.keep %t.spv && %new_spirv_val %t.spv \
    // RUN:   && %new_spirv_dis %t.spv | grep "%%mixed MaximallyReconvergesKHR" %}
    static bool is_tied = name == "tied";
    if (name == "independent" || is_tied)
        gpu.change_properties = [](auto &v12) {
            v12.shaderDenormPreserveFloat32 = v12.shaderDenormPreserveFloat64 = true;
            v12.shaderDenormFlushToZeroFloat32 = v12.shaderDenormFlushToZeroFloat64 = true;
            if (is_tied)
                v12.denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
        };
}

int main(int argc, char **argv)
{
    if (argc == 4) {
        gpu.shader_path = argv[3];
        launch_module(argv[2]);
        FINISH();
    } else if (argv[1] == std::string("run")) {
        test_submits();
        test_allocations();
        test_lost_device();
    } else {
        float *scaled = mapped_array<float>(1);
        *scaled = 0.5f;
        count_in_shared<<<1, 1>>>(mapped_array<unsigned long long>(1), scaled);
    }
}
#endif
