// Callbacks, the work that waits behind them, and the rules of stream capture.
// RUN: %hip %s -o %t
// RUN: %on_each_driver timeout 120 %t
// RUN: %on_each_driver env GANTRY_VULKAN_DISCRETE=1 timeout 120 %t
#include "Inputs/check.h"
#include <atomic>
#include <mutex>
#include <thread>

__global__ void append_digit(int *value, int digit)
{
    *value = *value * 10 + digit;
}

static hipStream_t new_stream(unsigned flags = hipStreamDefault)
{
    hipStream_t stream;
    OK(hipStreamCreateWithFlags(&stream, flags));
    return stream;
}

static hipEvent_t new_event()
{
    hipEvent_t event;
    OK(hipEventCreate(&event));
    return event;
}

static std::mutex gate;

static void append_one_past_gate(void *value)
{
    std::lock_guard<std::mutex> passing(gate);
    *(int *)value = *(int *)value * 10 + 1;
}

// No call may wait for the callback, which needs a lock that the caller holds.
static void test_work_behind_a_callback()
{
    hipStream_t held = new_stream(), follower = new_stream(), other = new_stream();
    hipEvent_t event = new_event();
    int *host = mapped_array<int>(3), *device;
    OK(hipMalloc(&device, sizeof *device));
    gate.lock();
    OK(hipLaunchHostFunc(held, append_one_past_gate, host));
    OK(hipMemcpyAsync(device, host, sizeof *host, hipMemcpyHostToDevice, held));
    append_digit<<<1, 1, 0, held>>>(device, 2);
    OK(hipEventRecord(event, held));
    OK(hipStreamWaitEvent(follower, event, 0));
    append_digit<<<1, 1, 0, follower>>>(device, 3);
    EXPECT_EQUAL(hipStreamQuery(follower), hipErrorNotReady);
    EXPECT_EQUAL(hipEventQuery(event), hipErrorNotReady);

    append_digit<<<1, 1, 0, other>>>(host + 1, 7);
    OK(hipMemcpyAsync(host + 2, host + 1, sizeof *host, hipMemcpyDefault, other));
    OK(hipStreamSynchronize(other));
    EXPECT_EQUAL(host[2], 7);

    // The null stream follows every blocking stream, and they follow it.
    append_digit<<<1, 1>>>(device, 4);
    OK(hipMemcpyAsync(host, device, sizeof *host, hipMemcpyDeviceToHost, other));
    OK(hipFreeAsync(device, other));
    EXPECT_EQUAL(hipStreamQuery(other), hipErrorNotReady);
    OK(hipStreamSynchronize(new_stream(hipStreamNonBlocking)));
    OK(hipStreamDestroy(held));
    gate.unlock();
    OK(hipStreamSynchronize(other));
    EXPECT_EQUAL(host[0], 1234);
    OK(hipEventQuery(event));
}

static void test_callback_runs_unasked()
{
    static std::atomic<std::thread::id> thread;
    static hipStream_t stream = new_stream();
    int *value = mapped_array<int>(1);
    append_digit<<<1, 1, 0, stream>>>(value, 5);
    auto callback = [](hipStream_t given, hipError_t status, void *data) {
        EXPECT(given == stream && status == hipSuccess && *(int *)data == 5);
        thread = std::this_thread::get_id();
    };
    OK(hipStreamAddCallback(stream, callback, value, 0));
    while (thread == std::thread::id())
        std::this_thread::yield();
    EXPECT(thread != std::this_thread::get_id());
}

static void test_graph_with_a_callback()
{
    int *value = mapped_array<int>(1);
    hipGraph_t graph;
    hipGraphExec_t executable;
    OK(hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal));
    OK(hipLaunchHostFunc(hipStreamPerThread, append_one_past_gate, value));
    append_digit<<<1, 1, 0, hipStreamPerThread>>>(value, 2);
    OK(hipStreamEndCapture(hipStreamPerThread, &graph));
    OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    gate.lock();
    OK(hipGraphLaunch(executable, nullptr));
    OK(hipGraphLaunch(executable, nullptr));
    OK(hipGraphExecDestroy(executable));
    gate.unlock();
    FINISH();
    EXPECT_EQUAL(*value, 1212);
}

// The body runs in a capture, with an event recorded in it. Returns what ending the capture gives.
template <typename Body>
static hipError_t capture(Body body, hipStreamCaptureMode mode = hipStreamCaptureModeGlobal)
{
    hipStream_t stream = new_stream();
    hipEvent_t event = new_event();
    OK(hipStreamBeginCapture(stream, mode));
    OK(hipEventRecord(event, stream));
    body(stream, event);
    hipGraph_t graph;
    hipError_t code = hipStreamEndCapture(stream, &graph);
    EXPECT_EQUAL(graph != nullptr, code == hipSuccess);
    OK(hipStreamSynchronize(stream));
    (void)hipGetLastError();
    return code;
}

#define EXPECT_INVALIDATES(call, code)                                                             \
    EXPECT_EQUAL(capture([&](hipStream_t stream, hipEvent_t event) { EXPECT_EQUAL(call, code); }), \
                 hipErrorStreamCaptureInvalidated)

static void test_calls_that_capture_forbids()
{
    int *value = mapped_array<int>(1), local;
    hipStream_t other = new_stream();
    EXPECT_INVALIDATES(hipStreamSynchronize(stream), hipErrorStreamCaptureUnsupported);
    EXPECT_INVALIDATES(hipStreamQuery(stream), hipErrorStreamCaptureUnsupported);
    EXPECT_INVALIDATES(hipStreamSynchronize(other), hipErrorStreamCaptureUnsupported);
    EXPECT_INVALIDATES(hipDeviceSynchronize(), hipErrorStreamCaptureUnsupported);
    EXPECT_INVALIDATES(hipMalloc(&value, 0), hipErrorStreamCaptureUnsupported);
    value = mapped_array<int>(1);
    EXPECT_INVALIDATES(hipFree(value), hipErrorStreamCaptureUnsupported);
    EXPECT_INVALIDATES(hipMemcpy(&local, value, 4, hipMemcpyDefault), hipErrorStreamCaptureImplicit);
    EXPECT_INVALIDATES(hipMemset(value, 0, 4), hipErrorStreamCaptureImplicit);
    EXPECT_INVALIDATES(hipEventQuery(event), hipErrorCapturedEvent);
    EXPECT_INVALIDATES(hipEventSynchronize(event), hipErrorCapturedEvent);
    EXPECT_INVALIDATES(((void)hipStreamQuery(stream), hipMemsetAsync(value, 0, 4, stream)),
                       hipErrorStreamCaptureInvalidated);

    auto allocate = [&](hipStream_t, hipEvent_t) { OK(hipMalloc(&value, 4)); };
    OK(capture(allocate, hipStreamCaptureModeRelaxed));
    OK(capture([&](auto... both) { std::thread(allocate, both...).join(); },
               hipStreamCaptureModeThreadLocal));
    OK(capture([&](auto... both) {
        hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
        OK(hipThreadExchangeStreamCaptureMode(&mode));
        allocate(both...);
        OK(hipThreadExchangeStreamCaptureMode(&mode));
    }));
}

static void test_beginning_and_ending_capture()
{
    hipStream_t fork = new_stream();
    hipGraph_t graph;
    EXPECT_EQUAL(hipStreamEndCapture(fork, &graph), hipErrorIllegalState);
    EXPECT_EQUAL(hipStreamBeginCapture(nullptr, hipStreamCaptureModeGlobal),
                 hipErrorStreamCaptureUnsupported);
    OK(capture([&](hipStream_t stream, hipEvent_t event) {
        EXPECT_EQUAL(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipErrorIllegalState);
        std::thread([&] {
            EXPECT_EQUAL(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureWrongThread);
        }).join();
        OK(hipStreamWaitEvent(fork, event, 0));
        EXPECT_EQUAL(hipStreamEndCapture(fork, &graph), hipErrorStreamCaptureUnmatched);
    }));

    // The fork is joined before its last launch, and so not in whole.
    int *value = mapped_array<int>(1);
    auto join_too_soon = [&](hipStream_t stream, hipEvent_t event) {
        OK(hipStreamWaitEvent(fork, event, 0));
        append_digit<<<1, 1, 0, fork>>>(value, 1);
        OK(hipEventRecord(event, fork));
        append_digit<<<1, 1, 0, fork>>>(value, 2);
        OK(hipStreamWaitEvent(stream, event, 0));
    };
    EXPECT_EQUAL(capture(join_too_soon), hipErrorStreamCaptureUnjoined);

    OK(hipStreamBeginCapture(fork, hipStreamCaptureModeGlobal));
    OK(hipStreamDestroy(fork));
    FINISH();
    EXPECT_EQUAL(*value, 0);
}

int main()
{
    test_work_behind_a_callback();
    test_callback_runs_unasked();
    test_graph_with_a_callback();
    test_calls_that_capture_forbids();
    test_beginning_and_ending_capture();
}
