/* Streams and events. All streams feed one in-order queue, which keeps every order that a program
 * can ask for, so a stream is only a checked handle. An event is a timestamp in that queue. */
#include "runtime.h"

#define HIGHEST_PRIORITY (-1)
#define LOWEST_PRIORITY 1

struct ihipStream_t {
    unsigned flags;
    int priority;
    GArray *capture;
    bool began_capture; /* and so owns it; other streams join by waiting for an event */
};

/* A GRcBox, which the queue shares through its first member. */
struct ihipEvent_t {
    Timestamp timestamp;
    unsigned flags;
    GArray *capture; /* if it was last recorded in one that has not ended */
};

static bool is_built_in(hipStream_t stream)
{
    return !stream || stream == hipStreamPerThread;
}

hipError_t stream_check(const Runtime *runtime, hipStream_t stream)
{
    REQUIRE(is_built_in(stream) || g_hash_table_contains(runtime->streams, stream),
            hipErrorInvalidHandle);
    return hipSuccess;
}

GArray *stream_capture(hipStream_t stream)
{
    return is_built_in(stream) ? NULL : stream->capture;
}

static hipError_t check_not_capturing(const Runtime *runtime, hipStream_t stream)
{
    RETURN_IF_FAILED(stream_check(runtime, stream));
    if (stream_capture(stream))
        return runtime_explain(hipErrorStreamCaptureUnsupported,
                               "a stream that is being captured takes only launches, asynchronous "
                               "copies and fills, host functions and events");
    return hipSuccess;
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned int flags, int priority)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(stream && (flags == hipStreamDefault || flags == hipStreamNonBlocking));
    *stream = g_new(struct ihipStream_t, 1);
    **stream = (struct ihipStream_t){flags, .priority =
                                                CLAMP(priority, HIGHEST_PRIORITY, LOWEST_PRIORITY)};
    g_hash_table_add(runtime->streams, *stream);
    return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned int flags)
{
    return hipStreamCreateWithPriority(stream, flags, 0);
}

hipError_t hipStreamCreate(hipStream_t *stream)
{
    return hipStreamCreateWithFlags(stream, hipStreamDefault);
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    REQUIRE(g_hash_table_remove(runtime->streams, stream), hipErrorInvalidHandle);
    return hipSuccess;
}

hipError_t hipDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    if (leastPriority)
        *leastPriority = LOWEST_PRIORITY;
    if (greatestPriority)
        *greatestPriority = HIGHEST_PRIORITY;
    return hipSuccess;
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned int *flags)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(stream_check(runtime, stream));
    REQUIRE_VALUE(flags);
    *flags = is_built_in(stream) ? hipStreamDefault : stream->flags;
    return hipSuccess;
}

hipError_t hipStreamGetPriority(hipStream_t stream, int *priority)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(stream_check(runtime, stream));
    REQUIRE_VALUE(priority);
    *priority = is_built_in(stream) ? 0 : stream->priority;
    return hipSuccess;
}

hipError_t hipStreamQuery(hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(check_not_capturing(runtime, stream));
    return queue_poll(runtime->queue, queue_last_batch(runtime->queue));
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(check_not_capturing(runtime, stream));
    return queue_wait(runtime->queue, queue_last_batch(runtime->queue));
}

hipError_t hipDeviceSynchronize(void)
{
    return hipStreamSynchronize(NULL);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *userData,
                                unsigned int flags)
{
    REQUIRE_VALUE(callback && !flags);
    hipError_t status = hipStreamSynchronize(stream);
    if (status == hipErrorInvalidHandle || status == hipErrorStreamCaptureUnsupported)
        return status;
    callback(stream, status, userData);
    return hipSuccess;
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t fn, void *userData)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(fn);
    return graph_run_or_capture(runtime, stream,
                                &(Operation){OPERATION_HOST, .host = {fn, userData}});
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode G_GNUC_UNUSED)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(check_not_capturing(runtime, stream));
    if (is_built_in(stream))
        return runtime_explain(hipErrorStreamCaptureUnsupported,
                               "only a stream from hipStreamCreate can be captured");
    stream->capture = graph_new();
    stream->began_capture = true;
    return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *pGraph)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(stream_check(runtime, stream));
    REQUIRE_VALUE(pGraph);
    REQUIRE(stream_capture(stream) && stream->began_capture, hipErrorStreamCaptureUnmatched);
    g_autoptr(GArray) operations = stream->capture;
    stream->began_capture = false;
    GHashTableIter all;
    g_hash_table_iter_init(&all, runtime->streams);
    for (hipStream_t other; g_hash_table_iter_next(&all, (void **)&other, NULL);)
        if (other->capture == operations)
            other->capture = NULL;
    g_hash_table_iter_init(&all, runtime->events);
    for (hipEvent_t event; g_hash_table_iter_next(&all, (void **)&event, NULL);)
        if (event->capture == operations)
            event->capture = NULL;
    *pGraph = graph_new_handle(runtime, operations);
    return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(stream_check(runtime, stream));
    REQUIRE_VALUE(pCaptureStatus);
    *pCaptureStatus =
        stream_capture(stream) ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
    return hipSuccess;
}

static hipError_t event_check(const Runtime *runtime, hipEvent_t event)
{
    REQUIRE(g_hash_table_contains(runtime->events, event), hipErrorInvalidHandle);
    return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned int flags)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(!flags);
    RETURN_IF_FAILED(stream_check(runtime, stream));
    RETURN_IF_FAILED(event_check(runtime, event));
    if (!event->capture || event->capture == stream_capture(stream))
        return hipSuccess;
    REQUIRE(!is_built_in(stream) && !stream->capture, hipErrorStreamCaptureMerge);
    stream->capture = event->capture;
    return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(event);
    *event = g_rc_box_new0(struct ihipEvent_t);
    (*event)->flags = flags;
    g_hash_table_add(runtime->events, *event);
    return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t *event)
{
    return hipEventCreateWithFlags(event, hipEventDefault);
}

hipError_t hipEventDestroy(hipEvent_t event)
{
    RUNTIME_ENTER(runtime);
    REQUIRE(g_hash_table_remove(runtime->events, event), hipErrorInvalidHandle);
    return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(stream_check(runtime, stream));
    RETURN_IF_FAILED(event_check(runtime, event));
    event->capture = stream_capture(stream);
    event->timestamp.batch = 0;
    return event->capture ? hipSuccess : queue_mark(runtime->queue, &event->timestamp);
}

hipError_t hipEventQuery(hipEvent_t event)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(event_check(runtime, event));
    return queue_poll(runtime->queue, event->timestamp.batch);
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(event_check(runtime, event));
    return queue_wait(runtime->queue, event->timestamp.batch);
}

static hipError_t event_check_timed(const Runtime *runtime, hipEvent_t event)
{
    RETURN_IF_FAILED(event_check(runtime, event));
    REQUIRE(event->timestamp.batch && !(event->flags & hipEventDisableTiming),
            hipErrorInvalidHandle);
    return queue_poll(runtime->queue, event->timestamp.batch);
}

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(ms);
    RETURN_IF_FAILED(event_check_timed(runtime, start));
    RETURN_IF_FAILED(event_check_timed(runtime, stop));
    /* The counter may have fewer than 64 bits, and may have wrapped. */
    unsigned unused_bits = 64 - runtime->device.timestamp_bits;
    int64_t ticks =
        (int64_t)((stop->timestamp.ticks - start->timestamp.ticks) << unused_bits) >> unused_bits;
    *ms = (float)((double)ticks * runtime->device.properties.limits.timestampPeriod / 1e6);
    return hipSuccess;
}
