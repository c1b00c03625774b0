/* One piece of a stream's work: whether it is captured, deferred or run at once, and running it. */
#include "sanitizers.h"

Operation operation_copy(const Operation *operation)
{
    Operation copy = *operation;
    if (copy.kind == OPERATION_DISPATCH)
        copy.dispatch.arguments =
            g_memdup2(copy.dispatch.arguments, copy.dispatch.kernel->argument_bytes);
    if (copy.timestamp)
        g_rc_box_acquire(copy.timestamp);
    if (copy.allocation)
        copy.allocation->holders++;
    return copy;
}

void operation_clear(void *data)
{
    Operation *operation = data;
    g_free(operation->dispatch.arguments);
    g_clear_pointer(&operation->timestamp, g_rc_box_release);
    Allocation *held = g_steal_pointer(&operation->allocation);
    if (held && !--held->holders && held->is_freed)
        heap_release(runtime_get(), held);
}

bool operation_is_on_host(const Operation *operation)
{
    return operation->kind == OPERATION_HOST || operation->kind == OPERATION_ALLOCATE ||
           operation->kind == OPERATION_FREE || operation->is_host_transfer;
}

/* After a failure, a callback is told of it, and a host function is not called. */
static void call_host(Runtime *runtime, const Operation *operation, hipError_t status)
{
    runtime->backlog.callback_start = g_get_monotonic_time();
    runtime_unlock(runtime);
    if (operation->host.callback)
        operation->host.callback(operation->host.stream, status, operation->host.data);
    else if (status == hipSuccess)
        operation->host.function(operation->host.data);
    runtime_lock();
    runtime->backlog.callback_start = 0;
}

hipError_t operation_run(Runtime *runtime, const Operation *operation)
{
    hipError_t status = hipSuccess;
    if (operation_is_on_host(operation))
        status = queue_wait(runtime->queue, operation->after);
    switch (operation->kind) {
    case OPERATION_DISPATCH:
        return launch_dispatch(runtime, &operation->dispatch);
    case OPERATION_COPY:
    case OPERATION_FILL:
        return status ?: transfer_run(runtime, operation);
    case OPERATION_MARK:
        return queue_mark(runtime->queue, operation->timestamp);
    case OPERATION_ALLOCATE:
        operation->allocation->is_freed = false;
        return status ?: bounds_add(runtime, operation->allocation);
    case OPERATION_FREE:
        return memory_release(runtime, operation->to.pointer, false) ?: status;
    default:
        call_host(runtime, operation, status);
        return status;
    }
}

static bool must_defer(Runtime *runtime, const Stream *stream, const Operation *operation)
{
    if (operation->kind == OPERATION_HOST)
        return true;
    if (operation->blocks_caller)
        return false;
    if (!backlog_has_passed(runtime, stream_position(runtime, stream)))
        return true;
    bool waits_for_device =
        operation_is_on_host(operation) ||
        (operation->kind == OPERATION_DISPATCH && !operation->dispatch.pipeline->handle &&
         device_is_cpu(&runtime->device));
    /* Such work goes to the backlog so that the caller need not wait, since the running kernel may
     * be waiting for what the caller does next. The exception is a backlog with callbacks in it,
     * where the work would also wait for other streams' callbacks. */
    return waits_for_device && !runtime->backlog.callbacks && !runtime_is_idle(runtime);
}

static hipError_t defer(Runtime *runtime, Stream *stream, Operation *operation)
{
    if (operation_is_on_host(operation))
        RETURN_IF_FAILED(queue_flush(runtime->queue));
    operation->after = queue_last_batch(runtime->queue);
    stream_follow(runtime, stream, backlog_add(runtime, operation));
    return hipSuccess;
}

static hipError_t run_now(Runtime *runtime, const Stream *stream, Operation *operation)
{
    backlog_wait(runtime, stream_position(runtime, stream));
    operation->after = queue_last_batch(runtime->queue);
    RETURN_IF_FAILED(operation_run(runtime, operation));
    return operation->blocks_caller && !operation_is_on_host(operation)
               ? queue_finish(runtime->queue)
               : hipSuccess;
}

hipError_t operation_submit(Runtime *runtime, hipStream_t handle, Operation operation)
{
    backlog_wait_for_room(runtime);
    Stream *stream;
    RETURN_IF_FAILED(stream_find(runtime, handle, &stream));
    if (operation.kind == OPERATION_COPY || operation.kind == OPERATION_FILL)
        RETURN_IF_FAILED(transfer_check(runtime, &operation));
    if (capture_of(&stream->place))
        return capture_add(&stream->place, &operation);
    hipError_t code = must_defer(runtime, stream, &operation)
                          ? defer(runtime, stream, &operation)
                          : run_now(runtime, stream, &operation);
    /* Nothing else will wait for what a global's destructor launches. */
    if (process_is_exiting_thread())
        runtime_drain(runtime);
    return code;
}
