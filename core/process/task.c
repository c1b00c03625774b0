#include "process/task.h"

#include "process/preload/fork_protocol.h"
#include "process/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int in; /* -1 for the invocation's file */
    int out;
    int err;
    int trace;
} Capture;

Task task_start(BuildContext *context, const Job *job)
{
    return (Task){.context = context,
                  .job = job,
                  .out = g_string_new(NULL),
                  .err = g_string_new(NULL),
                  .notes = g_string_new(NULL),
                  .activities = g_array_new(FALSE, FALSE, sizeof(Activity))};
}

void task_clear(Task *task)
{
    g_string_free(task->out, TRUE);
    g_string_free(task->err, TRUE);
    g_string_free(task->notes, TRUE);
    g_array_unref(task->activities);
}

bool task_has_crash_report(const Task *task, const Outcome *outcome)
{
    const char *report = task->context->hooks.crash_report;
    return report && span_contains(outcome->err, report);
}

void task_show(Task *task, const Outcome *outcome)
{
    g_string_append_len(task->out, outcome->out.data, (gssize)outcome->out.size);
    g_string_append_len(task->err, outcome->err.data, (gssize)outcome->err.size);
}

void task_note(Task *task, const char *format, ...)
{
    g_autofree char *note = FORMAT_VARIADIC(format);
    g_string_append_printf(task->notes, "%s%s", task->notes->len ? "; " : "", note);
}

const char *task_temporary(Task *task, const char *extension)
{
    return arena_format(task->arena, "%s/job%u.%s", task->context->scratch,
                        (unsigned)g_atomic_int_add(&task->context->temporaries, 1), extension);
}

bool task_is_cancelled(const Task *task)
{
    return g_atomic_int_get(&task->cancelled);
}

static void cancel_with_added(void *data, void *signal)
{
    Task *task = data;
    g_atomic_int_set(&task->cancelled, true);
    if (task->child)
        kill(task->child, *(int *)signal);
    g_slist_foreach(task->added, cancel_with_added, signal);
}

void task_cancel(Task *task, int signal)
{
    g_mutex_lock(&task->context->children);
    cancel_with_added(task, &signal);
    g_mutex_unlock(&task->context->children);
}

/* How another process reaches one of our descriptors. */
static const char *path_of(Task *task, int descriptor)
{
    return descriptor < 0 ? "" : arena_format(task->arena, "/proc/%d/fd/%d", getpid(), descriptor);
}

static char **prepend_variable(char **variables, const char *name, const char *value)
{
    const char *before = g_environ_getenv(variables, name);
    g_autofree char *joined = g_strjoin(":", value, before, NULL);
    return g_environ_setenv(variables, name, joined, TRUE);
}

static char **make_environment(Task *task, const Invocation *invocation, const Capture *capture)
{
    const BuildContext *context = task->context;
    char **variables = g_get_environ();
    /* A program's temporary files go into the scratch folder, and are removed with it. A launcher
     * keeps the user's TMPDIR, since it may start a server that outlives that folder. */
    if (!invocation->is_launcher) {
        const char *folder = arena_format(task->arena, "%s/" PROGRAM_TEMPORARIES, context->scratch);
        g_mkdir_with_parents(folder, 0700);
        variables = g_environ_setenv(variables, "TMPDIR", folder, TRUE);
    }
    /* A compiler spends a good part of its time on page faults, which huge pages save. */
    variables = prepend_variable(variables, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
    if (capture->trace >= 0)
        variables =
            g_environ_setenv(variables, TRACE_VARIABLE, path_of(task, capture->trace), TRUE);
    if (invocation->traced && context->tracer) {
        variables = prepend_variable(variables, "LD_PRELOAD", context->tracer);
        /* A tool that was built with ASan would refuse to start behind another library. */
        variables = prepend_variable(variables, "ASAN_OPTIONS", "verify_asan_link_order=0");
    }
    for (Words pair = invocation->environment; pair && *pair; pair++) {
        size_t length = strcspn(*pair, "=");
        variables = g_environ_setenv(variables, arena_copy_length(task->arena, *pair, length),
                                     *pair + length + 1, TRUE);
    }
    return arena_own(task->arena, (void *)variables, (GDestroyNotify)g_strfreev);
}

/* For a command that the kernel finds too long. */
static Words through_response_file(Task *task, Words argv)
{
    GPtrArray *shorter = arena_list(task->arena);
    while (*argv && **argv != '-')
        words_add(shorter, *argv++);
    g_autoptr(GString) text = g_string_new(NULL);
    words_quote(text, argv);
    const char *path = task_temporary(task, "rsp");
    file_write(path, (Span){text->str, text->len}, NULL);
    words_add(shorter, arena_format(task->arena, "@%s", path));
    return words_of(shorter);
}

static int spawn(Task *task, const Invocation *invocation, const Capture *capture, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, capture->out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, capture->err, STDERR_FILENO);
    if (capture->in >= 0)
        posix_spawn_file_actions_adddup2(&actions, capture->in, STDIN_FILENO);
    else
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO,
                                         invocation->stdin_path ?: "/dev/null", O_RDONLY, 0);
    if (invocation->stdout_path)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, invocation->stdout_path,
                                         O_WRONLY | O_CREAT | O_TRUNC, 0666);
    sigset_t none, reset;
    sigemptyset(&none);
    sigemptyset(&reset);
    sigaddset(&reset, SIGPIPE);
    sigaddset(&reset, SIGTERM);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &reset);
    posix_spawnattr_setpgroup(&attributes, task->context->janitor.group);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);

    char **variables = make_environment(task, invocation, capture);
    Words argv = invocation->argv;
    int cause = posix_spawnp(child, *argv, &actions, &attributes, (char **)argv, variables);
    if (cause == E2BIG)
        cause = posix_spawnp(child, *argv, &actions, &attributes,
                             (char **)through_response_file(task, argv), variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

static pid_t start_fork_server(void *task, Words argv, int channel)
{
    Invocation invocation = {
        .argv = argv, .environment = WORDS(FORK_SERVER_VARIABLE "=1"), .traced = true};
    Capture capture = {channel, channel, channel, -1};
    pid_t server;
    return spawn(task, &invocation, &capture, &server) ? 0 : server;
}

static int start(Task *task, const Invocation *invocation, const Capture *capture)
{
    pid_t child = 0;
    bool own_variables = invocation->environment && *invocation->environment;
    if (invocation->forkable && task->context->tracer && !own_variables && !invocation->stdout_path)
        child =
            forks_start(&task->context->forks,
                        WORDS(invocation->stdin_path ?: "/dev/null", path_of(task, capture->out),
                              path_of(task, capture->err), path_of(task, capture->trace)),
                        invocation->argv, start_fork_server, task);
    int cause = child ? 0 : spawn(task, invocation, capture, &child);
    g_mutex_lock(&task->context->children);
    task->child = cause ? 0 : child;
    g_mutex_unlock(&task->context->children);
    if (task_is_cancelled(task))
        task_cancel(task, SIGTERM);
    return cause;
}

/* Waits for the child, and returns its peak memory. It is reaped only after `task->child` is
 * cleared, so that task_cancel cannot signal another process that has got the same ID. */
static uint64_t finish(Task *task, int *status)
{
    pid_t child = task->child;
    siginfo_t ending;
    struct rusage usage = {0};
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT));
    g_mutex_lock(&task->context->children);
    task->child = 0;
    g_mutex_unlock(&task->context->children);
    TEMP_FAILURE_RETRY(wait4(child, status, 0, &usage));
    return (uint64_t)usage.ru_maxrss * 1024;
}

static Span collect(Task *task, int descriptor)
{
    Span text = {"", 0};
    if (lseek(descriptor, 0, SEEK_SET) == 0)
        file_read_descriptor(task->arena, descriptor, SIZE_MAX, &text);
    close(descriptor);
    return text;
}

Span task_without_scratch_folder(Task *task, Span text)
{
    GString *shorter = g_string_new_len(text.data, (gssize)text.size);
    g_string_replace(shorter, arena_format(task->arena, "%s/", task->context->scratch), "", 0);
    return span_take(task->arena, shorter);
}

static int open_trace(const Task *task, const Invocation *invocation)
{
    int trace =
        invocation->traced && task->context->tracer ? memfd_create("trace", MFD_CLOEXEC) : -1;
    if (trace >= 0 && ftruncate(trace, TRACE_CAPACITY) != 0) {
        close(trace);
        return -1;
    }
    return trace;
}

static Span collect_trace(Task *task, int trace)
{
    Span records = {NULL, 0};
    uint64_t used;
    if (trace < 0)
        return records;
    /* An empty log means that the tracer never loaded, as in a statically linked program. */
    if (pread(trace, &used, sizeof used, 0) == sizeof used && used &&
        used <= TRACE_CAPACITY - sizeof used) {
        char *data = arena_take(task->arena, g_malloc(used));
        if (pread(trace, data, used, sizeof used) == (ssize_t)used)
            records = (Span){data, used};
    }
    close(trace);
    return records;
}

static bool spawn_once(Task *task, const Invocation *invocation, Outcome *outcome)
{
    *outcome = OUTCOME_QUIET;
    outcome->status = W_EXITCODE(1, 0);
    if (!invocation->is_launcher && !slots_acquire(task->context->slots, &task->cancelled))
        return false;
    Activity activity = {invocation->activity, g_get_monotonic_time(), 0};
    Capture capture = {-1, memfd_create("out", MFD_CLOEXEC), memfd_create("err", MFD_CLOEXEC),
                       open_trace(task, invocation)};
    int cause = capture.out < 0 || capture.err < 0 ? errno : start(task, invocation, &capture);
    uint64_t peak_memory = cause ? 0 : finish(task, &outcome->status);
    if (!invocation->is_launcher)
        slots_release(task->context->slots, peak_memory);
    activity.end = g_get_monotonic_time();
    g_array_append_val(task->activities, activity);

    outcome->out = collect(task, capture.out);
    outcome->err = collect(task, capture.err);
    if (task->job->cacheable || invocation->traced)
        outcome->err = task_without_scratch_folder(task, outcome->err);
    outcome->trace = collect_trace(task, capture.trace);
    if (cause) {
        GString *text = g_string_new(NULL);
        const char *message =
            arena_format(task->arena, "cannot run '%s': %s", *invocation->argv, g_strerror(cause));
        message_append(text, task->context->colour, "error", message);
        outcome->err = span_take(task->arena, text);
    }
    return outcome->status == 0;
}

bool task_spawn(Task *task, const Invocation *invocation, Outcome *outcome)
{
    bool succeeded = spawn_once(task, invocation, outcome);
    /* A script turns its child's signal into a status above 128. */
    bool killed = WIFSIGNALED(outcome->status) || WEXITSTATUS(outcome->status) > 128;
    if (invocation->has_fallback && (killed || task_has_crash_report(task, outcome)))
        return spawn_once(task, invocation, outcome);
    return succeeded;
}
