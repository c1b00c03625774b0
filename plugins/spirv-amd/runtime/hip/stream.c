/* Streams. All feed one in-order queue, which keeps every order that a program can ask for. A
 * stream adds only its position in the backlog, before which its next work may not start. */
#include "runtime.h"

#define HIGHEST_PRIORITY (-1)
#define LOWEST_PRIORITY 1

bool stream_is_null(hipStream_t handle)
{
    return !handle || handle == STREAM_LEGACY;
}

hipError_t stream_find(Runtime *runtime, hipStream_t handle, Stream **stream)
{
    static _Thread_local Stream per_thread;
    *stream = stream_is_null(handle)         ? &runtime->null_stream
              : handle == hipStreamPerThread ? &per_thread
                                             : g_hash_table_lookup(runtime->streams, handle);
    REQUIRE(*stream, hipErrorInvalidHandle);
    return hipSuccess;
}

/* Work keeps the order in which it was asked for, and overtakes only a callback that it need not
 * follow. The null stream and the blocking streams follow each other. */
uint64_t stream_position(const Runtime *runtime, const Stream *stream)
{
    if (!runtime->backlog.callbacks)
        return runtime->backlog.added;
    if (stream == &runtime->null_stream)
        return runtime->blocking_position;
    if (stream->flags == hipStreamNonBlocking)
        return stream->position;
    return MAX(stream->position, runtime->null_stream.position);
}

void stream_follow(Runtime *runtime, Stream *stream, uint64_t position)
{
    stream->position = MAX(stream->position, position);
    if (stream->flags != hipStreamNonBlocking)
        runtime->blocking_position = MAX(runtime->blocking_position, position);
}

void stream_free(void *data)
{
    capture_abandon(runtime_get(), &((Stream *)data)->place);
    g_free(data);
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned int flags, int priority)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(stream && (flags == hipStreamDefault || flags == hipStreamNonBlocking));
    *stream = g_new(Stream, 1);
    **stream = (Stream){flags, .priority = CLAMP(priority, HIGHEST_PRIORITY, LOWEST_PRIORITY)};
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
    Stream *found;
    RETURN_IF_FAILED(stream_find(runtime, stream, &found));
    REQUIRE_VALUE(flags);
    *flags = found->flags;
    return hipSuccess;
}

hipError_t hipStreamGetPriority(hipStream_t stream, int *priority)
{
    RUNTIME_ENTER(runtime);
    Stream *found;
    RETURN_IF_FAILED(stream_find(runtime, stream, &found));
    REQUIRE_VALUE(priority);
    *priority = found->priority;
    return hipSuccess;
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t *device)
{
    RETURN_IF_FAILED(hipStreamGetFlags(stream, &(unsigned){0}));
    return hipGetDevice(device);
}

int hipGetStreamDeviceId(hipStream_t stream)
{
    hipDevice_t device = -1;
    return hipStreamGetDevice(stream, &device) == hipSuccess ? device : -1;
}

static hipError_t position_to_wait_for(Runtime *runtime, hipStream_t handle, uint64_t *position)
{
    Stream *stream;
    RETURN_IF_FAILED(stream_find(runtime, handle, &stream));
    *position = stream_position(runtime, stream);
    RETURN_IF_FAILED(capture_refuse(&stream->place, hipErrorStreamCaptureUnsupported));
    return stream_is_null(handle) ? hipSuccess : capture_refuse_unless_relaxed(runtime);
}

hipError_t hipStreamQuery(hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    uint64_t position;
    RETURN_IF_FAILED(position_to_wait_for(runtime, stream, &position));
    if (!backlog_poll(runtime, position))
        return hipErrorNotReady;
    return queue_poll(runtime->queue, queue_last_batch(runtime->queue));
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    uint64_t position;
    RETURN_IF_FAILED(position_to_wait_for(runtime, stream, &position));
    backlog_wait(runtime, position);
    return queue_finish(runtime->queue);
}

hipError_t hipDeviceSynchronize(void)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(capture_refuse_in_any_mode(runtime, hipErrorStreamCaptureUnsupported));
    return runtime_finish(runtime);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *userData,
                                unsigned int flags)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(callback && !flags);
    Operation operation = {OPERATION_HOST,
                           .host = {.callback = callback, .stream = stream, .data = userData}};
    return operation_submit(runtime, stream, operation);
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t fn, void *userData)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(fn);
    Operation operation = {OPERATION_HOST, .host = {.function = fn, .data = userData}};
    return operation_submit(runtime, stream, operation);
}
