/* Work that cannot go to the device yet, because something that the host carries out comes first:
 * a callback, or a copy or a new pipeline that must wait for a kernel. A thread of its own works
 * through it in the order in which it was asked for, which respects every dependency between
 * streams. Entries have positions, counted from 1. A stream or an event remembers the position of
 * the last entry that it must wait for. */
#include "runtime.h"

/* Past this many entries, whoever adds one waits, so that memory stays bounded. */
#define MOST_ENTRIES 65536

static _Thread_local bool is_worker;

static void run_first(Runtime *runtime)
{
    Backlog *backlog = &runtime->backlog;
    g_autofree Operation *operation = g_queue_pop_head(&backlog->operations);
    operation->after = MAX(operation->after, backlog->last_batch);
    hipError_t code = operation_run(runtime, operation);
    /* The HIP call that asked for this work has already returned, so a failure is kept for the next
     * wait to report. */
    runtime->fault = runtime->fault ?: code;
    if (!operation_is_on_host(operation))
        backlog->last_batch = queue_last_batch(runtime->queue);
    backlog->callbacks -= operation->kind == OPERATION_HOST;
    operation_clear(operation);
    backlog->done++;
    g_cond_broadcast(&backlog->advanced);
}

static void *work(void *unused G_GNUC_UNUSED)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    is_worker = true;
    for (;;) {
        while (g_queue_is_empty(&runtime->backlog.operations))
            runtime_wait(runtime, &runtime->backlog.filled, G_MAXINT64);
        run_first(runtime);
    }
    return NULL;
}

uint64_t backlog_add(Runtime *runtime, const Operation *operation)
{
    Backlog *backlog = &runtime->backlog;
    Operation copy = operation_copy(operation);
    g_queue_push_tail(&backlog->operations, g_memdup2(&copy, sizeof copy));
    backlog->callbacks += operation->kind == OPERATION_HOST;
    if (!backlog->worker)
        backlog->worker = g_thread_new("gantry-callback", work, NULL);
    g_cond_signal(&backlog->filled);
    return ++backlog->added;
}

bool backlog_is_worker(void)
{
    return is_worker;
}

/* A callback that calls HIP must not wait for itself. */
bool backlog_has_passed(const Runtime *runtime, uint64_t position)
{
    return runtime->backlog.done >= position || is_worker;
}

bool backlog_poll(const Runtime *runtime, uint64_t position)
{
    channel_watch(runtime);
    return backlog_has_passed(runtime, position);
}

void backlog_wait(Runtime *runtime, uint64_t position)
{
    while (!backlog_has_passed(runtime, position))
        runtime_await(runtime, &runtime->backlog.advanced);
}

void backlog_wait_for_room(Runtime *runtime)
{
    if (runtime->backlog.operations.length >= MOST_ENTRIES)
        backlog_wait(runtime, runtime->backlog.added - MOST_ENTRIES / 2);
}

void backlog_wait_unless_stuck(Runtime *runtime, GTimeSpan patience)
{
    Backlog *backlog = &runtime->backlog;
    for (uint64_t position = backlog->added; !backlog_has_passed(runtime, position);) {
        if (backlog->callback_start && g_get_monotonic_time() - backlog->callback_start > patience)
            return;
        runtime_await(runtime, &backlog->advanced);
    }
}
