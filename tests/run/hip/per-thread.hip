// Under -fgpu-default-stream=per-thread, each thread has a default stream of its own.
// RUN: %hip -fgpu-default-stream=per-thread %s -o %t
// RUN: %lavapipe timeout 120 %t
#include "Inputs/check.h"
#include <mutex>
#include <thread>

__device__ int total;
__global__ void add(int *value, int amount) { *value += amount; }

static void add_and_read(int amount)
{
    int *device, result;
    OK(hipMalloc(&device, sizeof *device));
    OK(hipMemset(device, 0, sizeof *device));
    add<<<1, 1>>>(device, amount);
    OK(hipMemcpyToSymbol((const void *)&total, device, sizeof *device, 0, hipMemcpyDeviceToDevice));
    OK(hipMemcpyFromSymbol(&result, (const void *)&total, sizeof result, 0, hipMemcpyDeviceToHost));
    OK(hipStreamSynchronize(nullptr));
    EXPECT_EQUAL(result, amount);
}

int main()
{
    // Another thread's work passes a callback that holds this thread's stream up.
    static std::mutex gate;
    gate.lock();
    auto wait = [](hipStream_t, hipError_t, void *) { std::lock_guard<std::mutex> passed(gate); };
    OK(hipStreamAddCallback(hipStreamPerThread, wait, nullptr, 0));
    std::thread(add_and_read, 5).join();
    EXPECT_EQUAL(hipStreamQuery(nullptr), hipErrorNotReady);
    gate.unlock();
    add_and_read(6);

    // A launch that names no stream goes into the capture of the thread's stream.
    int *value = mapped_array<int>(1);
    hipGraph_t graph;
    size_t nodes;
    OK(hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal));
    add<<<1, 1>>>(value, 1);
    OK(hipStreamEndCapture(hipStreamPerThread, &graph));
    OK(hipGraphGetNodes(graph, nullptr, &nodes));
    OK(hipDeviceSynchronize());
    EXPECT(nodes == 1 && *value == 0);
}
