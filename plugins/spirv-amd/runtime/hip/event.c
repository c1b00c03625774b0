/* Events. An event is a timestamp in the queue, or a place in a capture. */
#include "runtime.h"

struct ihipEvent_t {
    unsigned flags;
    Timestamp *timestamp; /* of its last record, if that was not captured */
    uint64_t position;    /* in the backlog, of that record */
    CapturePlace place;
};

static void forget_record(hipEvent_t event)
{
    g_clear_pointer(&event->timestamp, g_rc_box_release);
    event->position = 0;
    capture_leave(&event->place);
}

void event_free(void *event)
{
    forget_record(event);
    g_free(event);
}

static hipError_t event_check(const Runtime *runtime, hipEvent_t event)
{
    REQUIRE(g_hash_table_contains(runtime->events, event), hipErrorInvalidHandle);
    return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(event);
    *event = g_new0(struct ihipEvent_t, 1);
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
    Stream *found;
    RETURN_IF_FAILED(stream_find(runtime, stream, &found));
    RETURN_IF_FAILED(event_check(runtime, event));
    if (capture_of(&found->place)) {
        forget_record(event);
        return capture_follow(&event->place, &found->place);
    }
    g_autoptr(Timestamp) timestamp = g_rc_box_new0(Timestamp);
    RETURN_IF_FAILED(
        operation_submit(runtime, stream, (Operation){OPERATION_MARK, .timestamp = timestamp}));
    RETURN_IF_FAILED(event_check(runtime, event));
    forget_record(event);
    event->position = timestamp->batch ? 0 : runtime->backlog.added;
    event->timestamp = g_steal_pointer(&timestamp);
    return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned int flags)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(!flags);
    Stream *found;
    RETURN_IF_FAILED(stream_find(runtime, stream, &found));
    RETURN_IF_FAILED(event_check(runtime, event));
    if (capture_of(&event->place)) {
        REQUIRE(!stream_is_null(stream), hipErrorInvalidHandle);
        return capture_follow(&found->place, &event->place);
    }
    stream_follow(runtime, found, event->position);
    return hipSuccess;
}

static hipError_t check_not_captured(const Runtime *runtime, hipEvent_t event)
{
    RETURN_IF_FAILED(event_check(runtime, event));
    return capture_refuse(&event->place, hipErrorCapturedEvent);
}

static hipError_t poll_event(Runtime *runtime, hipEvent_t event)
{
    if (!backlog_poll(runtime, event->position))
        return hipErrorNotReady;
    return queue_poll(runtime->queue, event->timestamp ? event->timestamp->batch : 0);
}

hipError_t hipEventQuery(hipEvent_t event)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(check_not_captured(runtime, event));
    return poll_event(runtime, event);
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(check_not_captured(runtime, event));
    /* Another thread may record the event again, or destroy it, during the wait. */
    g_autoptr(Timestamp) timestamp = event->timestamp ? g_rc_box_acquire(event->timestamp) : NULL;
    backlog_wait(runtime, event->position);
    return queue_wait(runtime->queue, timestamp ? timestamp->batch : 0);
}

static hipError_t check_timed(Runtime *runtime, hipEvent_t event)
{
    RETURN_IF_FAILED(event_check(runtime, event));
    REQUIRE(event->timestamp && !(event->flags & hipEventDisableTiming), hipErrorInvalidHandle);
    return poll_event(runtime, event);
}

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(ms);
    RETURN_IF_FAILED(check_timed(runtime, start));
    RETURN_IF_FAILED(check_timed(runtime, stop));
    /* The counter may have fewer than 64 bits, and may have wrapped. */
    unsigned unused_bits = 64 - runtime->device.timestamp_bits;
    int64_t ticks =
        (int64_t)((stop->timestamp->ticks - start->timestamp->ticks) << unused_bits) >> unused_bits;
    *ms = (float)((double)ticks * runtime->device.properties.limits.timestampPeriod / 1e6);
    return hipSuccess;
}
