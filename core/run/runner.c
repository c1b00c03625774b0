/* A job goes to the thread pool when all the jobs that it needs have ended. Only the main thread
 * takes signals, starts jobs and prints. When a job fails, those after it in the plan are stopped
 * and those before it finish, so the error shown is the one that a serial build would show. */
#include "run/runner.h"

#include "cache/store.h"
#include "run/execute.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* More tasks than slots are under way, so that cache hits and waits for a lock hold up nothing. */
#define THREADS_PER_SLOT 4
#define TICK_MILLISECONDS 250
#define PROGRESS_AFTER (2 * G_TIME_SPAN_SECOND)
#define KILL_AFTER (2 * G_TIME_SPAN_SECOND)

typedef struct Entry {
    Task task;
    unsigned waiting;
    GSList *dependents;
    bool started;
    bool ended;
    bool succeeded;
} Entry;

typedef struct {
    Arena *arena;
    const RunOptions *options;
    BuildContext context;
    Entry *entries;
    unsigned count;
    unsigned active;
    unsigned ended;
    unsigned printed;
    unsigned stop_at; /* the first job that failed, or `count` */
    GThreadPool *pool;
    GAsyncQueue *finished;
    int wake;
    int signals;
    int signal;
    gint64 start;
    gint64 stopped;
    GHashTable *seen_by_unit;
    bool progress_shown;
} Runner;

static void work(void *data, void *shared)
{
    Entry *entry = data;
    Runner *runner = shared;
    entry->task.arena = arena_new();
    entry->task.start = g_get_monotonic_time();
    entry->succeeded = task_execute(&entry->task);
    entry->task.end = g_get_monotonic_time();
    g_clear_pointer(&entry->task.arena, arena_free);
    g_async_queue_push(runner->finished, entry);
    eventfd_write(runner->wake, 1);
}

static int earlier_first(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    return (left > right) - (left < right);
}

static void start_if_ready(Runner *runner, Entry *entry)
{
    if (entry->waiting || task_is_cancelled(&entry->task))
        return;
    entry->started = true;
    runner->active++;
    g_thread_pool_push(runner->pool, entry, NULL);
}

static void stop_from(Runner *runner, unsigned first, int signal)
{
    for (unsigned i = first; i < runner->count; i++) {
        Entry *entry = &runner->entries[i];
        if (entry->started && !entry->ended)
            runner->stopped = g_get_monotonic_time();
        task_cancel(&entry->task, signal);
    }
}

static void note_failure(Runner *runner, unsigned index)
{
    if (index < runner->stop_at)
        stop_from(runner, (runner->stop_at = index) + 1, SIGTERM);
}

static void clear_progress(Runner *runner)
{
    if (runner->progress_shown)
        fputs("\r\033[K", stderr);
    runner->progress_shown = false;
}

static void show_progress(Runner *runner)
{
    gint64 elapsed = g_get_monotonic_time() - runner->start;
    if (elapsed < PROGRESS_AFTER || runner->printed >= runner->count || !isatty(STDERR_FILENO) ||
        g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    fprintf(stderr, "\r\033[Kgantry: %u of %u jobs, %d s: %.44s", runner->ended, runner->count,
            (int)(elapsed / G_TIME_SPAN_SECOND), runner->entries[runner->printed].task.job->label);
    runner->progress_shown = true;
}

static void print_task(Runner *runner, const Task *task)
{
    if (task->err->len || task->out->len)
        clear_progress(runner);
    Span messages = {task->err->str, task->err->len};
    g_autoptr(GString) shown = g_string_new(NULL);
    if (messages.size && runner->context.hooks.filter_repeats) {
        GHashTable *seen = g_hash_table_lookup(runner->seen_by_unit, task->job->unit)
                               ?: arena_table(runner->arena);
        g_hash_table_insert(runner->seen_by_unit, (void *)task->job->unit, seen);
        runner->context.hooks.filter_repeats(runner->arena, seen, messages, shown);
        messages = (Span){shown->str, shown->len};
    }
    file_write_descriptor(STDERR_FILENO, messages);
    if (!file_write_descriptor(STDOUT_FILENO, (Span){task->out->str, task->out->len})) {
        message_print(runner->options->colour, "error", "cannot write to standard output");
        note_failure(runner, task->job->index);
    }
}

static void take_finished(Runner *runner)
{
    for (Entry *entry; (entry = g_async_queue_try_pop(runner->finished));) {
        entry->ended = true;
        runner->active--;
        runner->ended++;
        if (!entry->succeeded)
            note_failure(runner, entry->task.job->index);
        for (GSList *link = entry->dependents; link && entry->succeeded; link = link->next) {
            ((Entry *)link->data)->waiting--;
            start_if_ready(runner, link->data);
        }
    }
    while (!runner->signal && runner->printed < runner->count &&
           runner->printed <= runner->stop_at && runner->entries[runner->printed].ended)
        print_task(runner, &runner->entries[runner->printed++].task);
}

static void wait_for_jobs(Runner *runner)
{
    while (runner->active) {
        struct pollfd events[] = {{runner->wake, POLLIN, 0}, {runner->signals, POLLIN, 0}};
        struct signalfd_siginfo received;
        eventfd_t count;
        poll(events, G_N_ELEMENTS(events), TICK_MILLISECONDS);
        eventfd_read(runner->wake, &count);
        if (read(runner->signals, &received, sizeof received) == sizeof received) {
            runner->signal = (int)received.ssi_signo;
            stop_from(runner, 0, SIGTERM);
            kill(-runner->context.janitor.group, SIGTERM);
        }
        if (runner->stopped && g_get_monotonic_time() - runner->stopped > KILL_AFTER)
            stop_from(runner, runner->signal ? 0 : runner->stop_at + 1, SIGKILL);
        take_finished(runner);
        show_progress(runner);
    }
    clear_progress(runner);
}

static void make_entries(Runner *runner, const Plan *plan)
{
    runner->entries = arena_take(runner->arena, g_new0(Entry, runner->count));
    FOR_EACH (const Job, job, plan->jobs) {
        Entry *entry = &runner->entries[job->index];
        entry->task = task_start(&runner->context, job);
        entry->waiting = job->needs->len;
        FOR_EACH (const Job, need, job->needs) {
            GSList **dependents = &runner->entries[need->index].dependents;
            *dependents = g_slist_prepend(*dependents, entry);
        }
    }
}

static void free_entries(Runner *runner)
{
    for (Entry *entry = runner->entries; entry < runner->entries + runner->count; entry++) {
        task_clear(&entry->task);
        g_slist_free(entry->dependents);
    }
}

/* GLib returns a pool even if it could not start the threads. Jobs would wait in it for ever. */
static bool start_threads(Runner *runner, GError **error)
{
    g_autoptr(GError) shortage = NULL;
    unsigned threads =
        THREADS_PER_SLOT * slots_ceiling(runner->context.slots) + runner->options->remote_jobs;
    runner->pool =
        g_thread_pool_new(work, runner, (int)MIN(threads, runner->count), TRUE, &shortage);
    if (shortage)
        return fail(error, "%s; raise the limit on processes (ulimit -u), or lower GANTRY_JOBS",
                    shortage->message);
    g_thread_pool_set_sort_function(runner->pool, earlier_first, NULL);
    return true;
}

static bool run_jobs(Runner *runner, GError **error)
{
    /* A signal that the caller ignores, as under nohup, stays ignored. */
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t taken, before;
    sigemptyset(&taken);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&taken, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &taken, &before);
    runner->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    runner->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    runner->finished = g_async_queue_new();
    bool started = start_threads(runner, error);
    for (unsigned i = 0; started && i < runner->count; i++)
        start_if_ready(runner, &runner->entries[i]);
    wait_for_jobs(runner);

    if (runner->pool)
        g_thread_pool_free(runner->pool, FALSE, TRUE);
    forks_finish(&runner->context.forks);
    g_async_queue_unref(runner->finished);
    close(runner->wake);
    close(runner->signals);
    janitor_finish(&runner->context.janitor, runner->stopped || runner->context.has_stragglers);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* Copies standard input to a file, since every pass needs it and it can be read only once. */
static bool keep_stdin(Runner *runner, const Plan *plan, GError **error)
{
    bool needed = false;
    FOR_EACH (const Job, job, plan->jobs)
        FOR_EACH (const Command, command, job->commands)
            needed |= command->reads_stdin;
    if (!needed)
        return true;
    Span text;
    runner->context.stdin_path = arena_format(runner->arena, "%s/stdin", plan->scratch);
    if (!file_read_descriptor(runner->arena, STDIN_FILENO, SIZE_MAX, &text))
        return fail_errno(error, "cannot read standard input");
    return file_write(runner->context.stdin_path, text, error);
}

/* The tracer's name for LD_PRELOAD, or NULL if it cannot be used. That variable has no quoting, so
 * a path with a space, say, is replaced by the path of a descriptor. */
static const char *preloadable(Arena *arena, const char *path)
{
    /* The library finds our descriptors under /proc, which may be another PID namespace's. */
    const char *seen_as = arena_take(arena, g_file_read_link("/proc/self", NULL));
    if (access(path, R_OK) != 0 || g_strcmp0(seen_as, arena_format(arena, "%d", getpid())) != 0)
        return NULL;
    if (!strpbrk(path, " :$"))
        return path;
    return arena_format(arena, "/proc/%d/fd/%d", getpid(), open(path, O_RDONLY | O_CLOEXEC));
}

static bool report(Runner *runner, GError **error)
{
    GPtrArray *tasks = arena_list(runner->arena);
    unsigned hits = 0, misses = 0;
    for (Entry *entry = runner->entries; entry < runner->entries + runner->count; entry++) {
        if (entry->ended)
            g_ptr_array_add(tasks, &entry->task);
        hits += entry->task.verdict == VERDICT_HIT;
        misses += entry->task.verdict == VERDICT_MISS;
    }
    cache_finish(runner->context.cache, hits, misses);
    const RunOptions *options = runner->options;
    return !options->report || options->report(options->report_data, tasks, runner->start, error);
}

BuildContext runner_new_context(Arena *arena, const char *scratch, const RunOptions *options,
                                GError **error)
{
    return (BuildContext){.scratch = scratch,
                          .folder = arena_take(arena, g_get_current_dir()),
                          .slots = slots_new(arena, options->jobs),
                          .tracer = preloadable(arena, options->tracer),
                          .cache = cache_open(arena, options->hooks.uncacheable_text, error),
                          .colour = options->colour,
                          .verbose = options->verbose,
                          .hooks = options->hooks};
}

bool runner_run(const Plan *plan, const RunOptions *options, int *ending_signal, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Runner runner = {
        .arena = arena,
        .options = options,
        .context = runner_new_context(arena, plan->scratch, options, error),
        .count = plan->jobs->len,
        .stop_at = plan->jobs->len,
        .start = g_get_monotonic_time(),
        .seen_by_unit = arena_set(arena),
    };
    if (!runner.context.cache || !runner.count)
        return runner.context.cache;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    if (!janitor_start(&runner.context.janitor, plan->scratch, error))
        return false;
    if (!keep_stdin(&runner, plan, error)) {
        janitor_finish(&runner.context.janitor, false);
        return false;
    }
    make_entries(&runner, plan);
    bool ran = run_jobs(&runner, error);
    *ending_signal = runner.signal;
    bool succeeded =
        ran && !runner.signal && report(&runner, error) && runner.stop_at == runner.count;
    free_entries(&runner);
    return succeeded;
}
