#include "clang/watch.h"

#include "clang/remote_job.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define KILL_AFTER_MILLISECONDS 2000

struct Watch {
    Task *task;
    GThread *thread;
    int asks;
    int may_start;
    int milliseconds;
    gint has_ended;
    bool has_slot;
    bool is_late;
};

static void stop_launcher(Watch *watch)
{
    Task *task = watch->task;
    g_mutex_lock(&task->context->children);
    if (task->child)
        kill(task->child, watch->is_late ? SIGKILL : SIGTERM);
    task->context->has_stragglers = true;
    g_mutex_unlock(&task->context->children);
    watch->is_late = true;
    watch->milliseconds = KILL_AFTER_MILLISECONDS;
}

static void *keep_watch(void *data)
{
    Watch *watch = data;
    while (!g_atomic_int_get(&watch->has_ended)) {
        struct pollfd event = {watch->asks, POLLIN, 0};
        char byte;
        /* A job that runs here has as long as it needs, like any other. */
        if (poll(&event, 1, watch->has_slot ? -1 : watch->milliseconds) == 0) {
            stop_launcher(watch);
        } else if (read(watch->asks, &byte, 1) == 1 && !g_atomic_int_get(&watch->has_ended)) {
            watch->has_slot =
                watch->has_slot || slots_acquire(watch->task->context->slots, &watch->has_ended);
            file_write_descriptor(watch->may_start, span_of("."));
        }
    }
    return NULL;
}

static int open_pipe(Arena *arena, const char *turn, const char *suffix)
{
    const char *path = arena_format(arena, "%s%s", turn, suffix);
    return mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
}

static void close_pipes(const Watch *watch)
{
    close(watch->asks);
    close(watch->may_start);
}

Watch *watch_start(Task *task, const char *turn, guint64 seconds)
{
    Watch *watch = ARENA_NEW(task->arena, Watch);
    *watch = (Watch){task, .asks = open_pipe(task->arena, turn, WORKER_ASKS),
                     .may_start = open_pipe(task->arena, turn, WORKER_MAY_START),
                     .milliseconds = (int)MIN(seconds * 1000, G_MAXINT)};
    if (watch->asks >= 0 && watch->may_start >= 0 &&
        (watch->thread = g_thread_try_new("watch", keep_watch, watch, NULL)))
        return watch;
    close_pipes(watch);
    return NULL;
}

bool watch_finish(Watch *watch)
{
    g_atomic_int_set(&watch->has_ended, true);
    file_write_descriptor(watch->asks, span_of("."));
    g_thread_join(watch->thread);
    if (watch->has_slot)
        slots_release(watch->task->context->slots, 0);
    close_pipes(watch);
    return !watch->is_late;
}
