// Memory, streams, events and threads, as on a CPU device and as on one with memory of its own.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t
// RUN: %on_each_driver env GANTRY_VULKAN_DISCRETE=1 %t
#include "Inputs/check.h"
#include <thread>
#include <vector>

__global__ void add(int *value, int amount)
{
    *value += amount;
}

template <typename T> static std::vector<T> download(const void *device, size_t count)
{
    std::vector<T> host(count);
    OK(hipMemcpy(host.data(), device, count * sizeof(T), hipMemcpyDefault));
    return host;
}

static void test_properties()
{
    int count, warp;
    hipDeviceProp_t properties;
    OK(hipGetDeviceCount(&count));
    OK(hipGetDeviceProperties(&properties, 0));
    OK(hipDeviceGetAttribute(&warp, hipDeviceAttributeWarpSize, 0));
    EXPECT(count == 1 && warp == 32 && properties.name[0] && properties.sharedMemPerBlock >= 16384);
    EXPECT_EQUAL(hipSetDevice(1), hipErrorInvalidDevice);
    EXPECT_EQUAL(hipPeekAtLastError(), hipErrorInvalidDevice);
    EXPECT_EQUAL(hipGetLastError(), hipErrorInvalidDevice);
    OK(hipGetLastError());
    EXPECT(!strcmp(hipGetErrorName(hipErrorNotReady), "hipErrorNotReady"));
    int grid, block;
    OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, add));
    EXPECT(grid > 0 && block > 0 && block <= properties.maxThreadsPerBlock);
}

// Larger than the staging buffer.
static void test_linear_copies()
{
    std::vector<int> source(5 << 20);
    for (size_t i = 0; i < source.size(); i++)
        source[i] = i * 7;
    size_t bytes = source.size() * sizeof(int);
    int *first, *second;
    OK(hipMalloc(&first, bytes));
    OK(hipMalloc(&second, bytes));
    EXPECT_EQUAL((uintptr_t)first % 256, 0);
    OK(hipMemcpy(first, source.data(), bytes, hipMemcpyHostToDevice));
    add<<<1, 1>>>(first + 9, 1);
    OK(hipMemcpyDtoDAsync(second, first, bytes, nullptr));
    source[9]++;
    EXPECT(download<int>(second, source.size()) == source);

    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, first + 100));
    EXPECT(attributes.devicePointer == first + 100 && !attributes.hostPointer);
    OK(hipFree(first));
    OK(hipFree(second));
    EXPECT_EQUAL(hipFree(second), hipErrorInvalidValue);
    EXPECT_EQUAL(hipGetLastError(), hipErrorInvalidValue);
}

static void test_fills()
{
    char *device;
    OK(hipMalloc(&device, 16));
    OK(hipMemsetD32(device, 0x64636261, 4));
    OK(hipMemset(device + 1, 'x', 2));
    OK(hipMemsetD16(device + 6, 0x3231, 3));
    EXPECT(!memcmp(download<char>(device, 16).data(), "axxdab121212abcd", 16));
}

// More rows than one Vulkan command takes.
static void test_pitched_memory()
{
    const size_t width = 5, height = 700, depth = 3;
    hipPitchedPtr device;
    OK(hipMalloc3D(&device, make_hipExtent(width, height, depth)));
    OK(hipMemset3D(device, '.', make_hipExtent(width, height, depth)));
    OK(hipMemset2D(device.ptr, device.pitch, '#', 2, 2));
    OK(hipMemcpy2D((char *)device.ptr + 3, device.pitch, "abcdef", 3, 2, 2, hipMemcpyHostToDevice));
    char patch[] = "wxyz";
    hipMemcpy3DParms copy = {};
    copy.srcPtr = make_hipPitchedPtr(patch, 2, 2, 1);
    copy.dstPtr = device;
    copy.dstPos = make_hipPos(1, 699, 1);
    copy.extent = make_hipExtent(2, 1, 2);
    copy.kind = hipMemcpyHostToDevice;
    OK(hipMemcpy3D(&copy));

    std::vector<char> host(width * height * depth), expected(host.size(), '.');
    OK(hipMemcpy2D(host.data(), width, device.ptr, device.pitch, width, height * depth, hipMemcpyDeviceToHost));
    memcpy(&expected[0], "##.ab##.de", 10);
    memcpy(&expected[1399 * width + 1], "wx", 2);
    memcpy(&expected[2099 * width + 1], "yz", 2);
    EXPECT(host == expected);
}

static void test_streams_and_events()
{
    hipStream_t producer, consumer;
    hipEvent_t start, stop;
    OK(hipStreamCreate(&producer));
    OK(hipStreamCreateWithFlags(&consumer, hipStreamNonBlocking));
    OK(hipEventCreate(&start));
    OK(hipEventCreate(&stop));
    int *value;
    OK(hipMallocManaged(&value, sizeof *value));
    *value = 0;
    OK(hipEventRecord(start, producer));
    OK(hipEventSynchronize(start));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    for (int i = 0; i < 3000; i++)
        add<<<1, 1, 0, producer>>>(value, 1);
    OK(hipEventRecord(stop, producer));
    OK(hipStreamWaitEvent(consumer, stop, 0));
    OK(hipLaunchHostFunc(consumer, [](void *data) { *(int *)data *= 2; }, value));
    add<<<1, 1, 0, consumer>>>(value, 1);
    while (hipStreamQuery(consumer) == hipErrorNotReady)
        std::this_thread::yield();
    EXPECT_EQUAL(*value, 6001);
    float milliseconds;
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    EXPECT(milliseconds >= 20);

    // Launches must start with no further call.
    for (int i = 0; i < 10; i++)
        add<<<1, 1>>>(value, 1);
    while (*(volatile int *)value != 6011)
        std::this_thread::yield();
    OK(hipEventDestroy(stop));
    OK(hipStreamDestroy(consumer));
    EXPECT_EQUAL(hipEventQuery(stop), hipErrorInvalidHandle);
    EXPECT_EQUAL(hipStreamSynchronize(consumer), hipErrorInvalidHandle);
    EXPECT_EQUAL(hipGetLastError(), hipErrorInvalidHandle);
}

__managed__ int shared_with_host = 40;

__global__ void add_to_managed(int amount)
{
    shared_with_host += amount;
}

static void test_managed_variable()
{
    add_to_managed<<<1, 1>>>(2);
    FINISH();
    EXPECT_EQUAL(shared_with_host, 42);
}

static void test_captured_graph()
{
    hipStream_t origin, fork;
    hipEvent_t event;
    OK(hipStreamCreate(&origin));
    OK(hipStreamCreate(&fork));
    OK(hipEventCreate(&event));
    int *value, *result = mapped_array<int>(2);
    OK(hipMalloc(&value, sizeof *value));

    hipGraph_t graph;
    OK(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
    OK(hipMemsetD32Async(value, 5, 1, origin));
    OK(hipEventRecord(event, origin));
    OK(hipStreamWaitEvent(fork, event, 0));
    for (int amount = 1; amount <= 3; amount++)
        add<<<1, 1, 0, fork>>>(value, amount);
    OK(hipEventRecord(event, fork));
    OK(hipStreamWaitEvent(origin, event, 0));
    OK(hipMemcpyAsync(result, value, sizeof *value, hipMemcpyDeviceToHost, origin));
    OK(hipLaunchHostFunc(origin, [](void *data) { ((int *)data)[1] += *(int *)data; }, result));
    OK(hipStreamEndCapture(origin, &graph));

    hipGraphExec_t executable;
    OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    OK(hipGraphDestroy(graph));
    FINISH();
    EXPECT_EQUAL(result[1], 0);
    OK(hipGraphLaunch(executable, fork));
    OK(hipGraphLaunch(executable, nullptr));
    FINISH();
    EXPECT_EQUAL(result[1], 22);
    OK(hipGraphExecDestroy(executable));
}

static void work_alone(int amount)
{
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    for (int round = 0; round < 20; round++) {
        int *value;
        OK(hipMalloc(&value, sizeof *value));
        OK(hipMemsetAsync(value, 0, sizeof *value, stream));
        for (int i = 0; i < 20; i++)
            add<<<1, 1, 0, stream>>>(value, amount);
        OK(hipStreamSynchronize(stream));
        EXPECT_EQUAL(download<int>(value, 1)[0], 20 * amount);
        OK(hipFree(value));
    }
}

static void test_threads()
{
    std::vector<std::thread> threads;
    for (int i = 1; i <= 4; i++)
        threads.emplace_back(work_alone, i);
    for (std::thread &thread : threads)
        thread.join();
}

static void test_reset()
{
    size_t before, after, total;
    void *memory;
    OK(hipDeviceReset());
    OK(hipMemGetInfo(&before, &total));
    OK(hipMalloc(&memory, 1 << 20));
    OK(hipMemGetInfo(&after, &total));
    EXPECT_EQUAL(before - after, 1 << 20);
    OK(hipDeviceReset());
    OK(hipMemGetInfo(&after, &total));
    EXPECT_EQUAL(after, before);
    work_alone(1);
}

int main()
{
    test_properties();
    test_linear_copies();
    test_fills();
    test_pitched_memory();
    test_streams_and_events();
    test_managed_variable();
    test_captured_graph();
    test_threads();
    test_reset();
}
