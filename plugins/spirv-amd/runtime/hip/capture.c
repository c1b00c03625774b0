/* Stream capture, which adds a node to a graph for each piece of work. What a capture forbids, and
 * the codes for it, are those of ROCm's runtime. */
#include "runtime.h"

/* It is reference-counted. After the capture has ended, a stream or an event that was in it drops
 * its reference at the next capture_of. */
struct Capture {
    Graph *graph;           /* NULL once it has ended */
    GHashTable *loose_ends; /* the nodes that nothing follows yet */
    const CapturePlace *origin;
    GThread *thread;
    hipStreamCaptureMode mode;
    bool is_invalidated;
};

static _Thread_local hipStreamCaptureMode thread_mode = hipStreamCaptureModeGlobal;

static bool is_mode(hipStreamCaptureMode mode)
{
    return (unsigned)mode <= hipStreamCaptureModeRelaxed;
}

void capture_leave(CapturePlace *place)
{
    g_clear_pointer(&place->capture, g_rc_box_release);
    g_clear_pointer(&place->last_nodes, g_hash_table_unref);
}

Capture *capture_of(CapturePlace *place)
{
    if (place->capture && !place->capture->graph)
        capture_leave(place);
    return place->capture;
}

static void enter(CapturePlace *place, Capture *capture)
{
    *place = (CapturePlace){g_rc_box_acquire(capture), g_hash_table_new(NULL, NULL)};
}

void capture_end(void *data)
{
    Capture *capture = data;
    g_clear_pointer(&capture->graph, graph_free);
    g_hash_table_unref(capture->loose_ends);
    g_rc_box_release(capture);
}

void capture_abandon(Runtime *runtime, CapturePlace *place)
{
    if (capture_of(place) && place->capture->origin == place)
        g_ptr_array_remove(runtime->captures, place->capture);
    capture_leave(place);
}

/* Makes `follower` depend on the nodes that come directly before the place. It may be NULL. */
static void take_last_nodes(CapturePlace *place, Node *follower)
{
    GHashTableIter last;
    g_hash_table_iter_init(&last, place->last_nodes);
    for (void *node; g_hash_table_iter_next(&last, &node, NULL); g_hash_table_iter_remove(&last)) {
        g_hash_table_remove(place->capture->loose_ends, node);
        if (follower)
            g_ptr_array_add(follower->dependencies, node);
    }
}

hipError_t capture_add(CapturePlace *place, const Operation *operation)
{
    Capture *capture = place->capture;
    REQUIRE(!capture->is_invalidated, hipErrorStreamCaptureInvalidated);
    if (operation->host.callback)
        return capture_refuse(place, hipErrorStreamCaptureUnsupported);
    g_autoptr(GArray) operations = graph_new_operations();
    graph_append_operation(operations, operation);
    Node *node = graph_add_node(capture->graph, operations);
    take_last_nodes(place, node);
    g_hash_table_add(place->last_nodes, node);
    g_hash_table_add(capture->loose_ends, node);
    return hipSuccess;
}

hipError_t capture_follow(CapturePlace *follower, const CapturePlace *leader)
{
    REQUIRE(!leader->capture->is_invalidated, hipErrorStreamCaptureInvalidated);
    if (!capture_of(follower))
        enter(follower, leader->capture);
    if (follower->capture != leader->capture)
        return capture_refuse(follower, hipErrorStreamCaptureMerge);
    GHashTableIter last;
    g_hash_table_iter_init(&last, leader->last_nodes);
    for (void *node; g_hash_table_iter_next(&last, &node, NULL);)
        g_hash_table_add(follower->last_nodes, node);
    return hipSuccess;
}

static hipError_t explain_refusal(hipError_t code)
{
    return runtime_explain(
        code, "a call that cannot be captured has invalidated a stream capture, "
              "which takes only launches, asynchronous copies, fills, allocations and frees, host "
              "functions, and records of and stream waits for its own events");
}

hipError_t capture_refuse(CapturePlace *place, hipError_t code)
{
    if (!capture_of(place))
        return hipSuccess;
    place->capture->is_invalidated = true;
    return explain_refusal(code);
}

static bool binds_this_thread(const Capture *capture)
{
    if (capture->mode == hipStreamCaptureModeRelaxed || thread_mode == hipStreamCaptureModeRelaxed)
        return false;
    return capture->thread == g_thread_self() || (capture->mode == hipStreamCaptureModeGlobal &&
                                                  thread_mode == hipStreamCaptureModeGlobal);
}

static hipError_t invalidate(Runtime *runtime, bool in_any_mode, hipError_t code)
{
    bool is_refused = false;
    for (guint i = 0; i < runtime->captures->len; i++) {
        Capture *capture = runtime->captures->pdata[i];
        if (in_any_mode || binds_this_thread(capture))
            is_refused = capture->is_invalidated = true;
    }
    return is_refused ? explain_refusal(code) : hipSuccess;
}

hipError_t capture_refuse_in_any_mode(Runtime *runtime, hipError_t code)
{
    return invalidate(runtime, true, code);
}

hipError_t capture_refuse_unless_relaxed(Runtime *runtime)
{
    return invalidate(runtime, false, hipErrorStreamCaptureUnsupported);
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode)
{
    REQUIRE_VALUE(mode && is_mode(*mode));
    hipStreamCaptureMode earlier = thread_mode;
    thread_mode = *mode;
    *mode = earlier;
    return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode)
{
    RUNTIME_ENTER(runtime);
    Stream *origin;
    RETURN_IF_FAILED(stream_find(runtime, stream, &origin));
    if (stream_is_null(stream))
        return runtime_explain(hipErrorStreamCaptureUnsupported,
                               "the null stream cannot be captured; use one from hipStreamCreate");
    REQUIRE_VALUE(is_mode(mode));
    REQUIRE(!capture_of(&origin->place), hipErrorIllegalState);
    Capture *capture = g_rc_box_new(Capture);
    *capture = (Capture){graph_new(), g_hash_table_new(NULL, NULL), &origin->place, g_thread_self(),
                         .mode = mode};
    g_ptr_array_add(runtime->captures, capture);
    enter(&origin->place, capture);
    return hipSuccess;
}

static hipError_t make_graph(Runtime *runtime, CapturePlace *origin, hipGraph_t *graph)
{
    Capture *capture = origin->capture;
    REQUIRE(!capture->is_invalidated, hipErrorStreamCaptureInvalidated);
    take_last_nodes(origin, NULL);
    if (g_hash_table_size(capture->loose_ends))
        return runtime_explain(hipErrorStreamCaptureUnjoined,
                               "a capture ended before its stream had waited for all the work of "
                               "the streams that joined it");
    /* The capture is left with an empty graph, which goes when it ends. */
    *graph = capture->graph;
    capture->graph = graph_new();
    g_hash_table_add(runtime->graphs, *graph);
    return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *pGraph)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(pGraph);
    *pGraph = NULL;
    Stream *origin;
    RETURN_IF_FAILED(stream_find(runtime, stream, &origin));
    const Capture *capture = capture_of(&origin->place);
    REQUIRE(capture, hipErrorIllegalState);
    REQUIRE(capture->origin == &origin->place, hipErrorStreamCaptureUnmatched);
    REQUIRE(capture->mode == hipStreamCaptureModeRelaxed || capture->thread == g_thread_self(),
            hipErrorStreamCaptureWrongThread);
    hipError_t code = make_graph(runtime, &origin->place, pGraph);
    capture_abandon(runtime, &origin->place);
    return code;
}

static bool is_blocking_stream_captured(const Runtime *runtime)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, runtime->streams);
    for (Stream *stream; g_hash_table_iter_next(&all, (void **)&stream, NULL);)
        if (stream->flags != hipStreamNonBlocking && capture_of(&stream->place))
            return true;
    return false;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(pCaptureStatus);
    Stream *found;
    RETURN_IF_FAILED(stream_find(runtime, stream, &found));
    REQUIRE(!stream_is_null(stream) || !is_blocking_stream_captured(runtime),
            hipErrorStreamCaptureImplicit);
    const Capture *capture = capture_of(&found->place);
    *pCaptureStatus = !capture                  ? hipStreamCaptureStatusNone
                      : capture->is_invalidated ? hipStreamCaptureStatusInvalidated
                                                : hipStreamCaptureStatusActive;
    return hipSuccess;
}
