#include "run/execute.h"

#include "cache/memo.h"

#include <sys/wait.h>
#include <unistd.h>

G_GNUC_PRINTF(2, 3) static bool show_error(Task *task, const char *format, ...)
{
    g_autofree char *message = FORMAT_VARIADIC(format);
    message_append(task->err, task->context->colour, "error", message);
    return false;
}

static void explain_failure(Task *task, const Command *command, const Outcome *outcome)
{
    const char *program = path_base(command->argv->pdata[0]);
    /* A compiler's driver, and a shell script, turn a child's signal into a status above 128. 255
     * is exit(-1), an ordinary failure. */
    int code = WEXITSTATUS(outcome->status);
    bool crashed = WIFSIGNALED(outcome->status) || (code > 128 && code < 255) ||
                   task_has_crash_report(task, outcome);
    const char *label = task->job->label;
    if (!crashed) {
        if (!span_contains(outcome->err, "error"))
            show_error(task, "%s: %s failed with status %d", label, program, code);
        return;
    }
    const char *how =
        WIFSIGNALED(outcome->status)
            ? arena_format(task->arena, "was killed (%s)", g_strsignal(WTERMSIG(outcome->status)))
            : "crashed";
    show_error(task, "%s: %s %s. This command reproduces it%s:", label, program, how,
               task->job->needs->len ? ", after a build with -save-temps" : "");
    g_autoptr(GString) line = g_string_new(NULL);
    job_format(line, task->job, command);
    g_string_append(task->err, task_without_scratch_folder(task, span_of(line->str)).data);
}

/* An option such as -Wl,--version makes a tool print in place of its work. Any other tool that
 * leaves no output has failed. */
static bool check_output(Task *task)
{
    const Job *job = task->job;
    if (!job->output || job->output_is_optional || task->out->len ||
        g_file_test(job->output, G_FILE_TEST_EXISTS))
        return true;
    const Command *last = job->commands->pdata[job->commands->len - 1];
    return show_error(task, "%s: '%s' ended without writing its output", job->label,
                      *words_of(last->argv));
}

static bool run_command(Task *task, const Command *command)
{
    Invocation invocation = {
        .activity = "run",
        .argv = words_of(command->argv),
        .environment = words_of(command->environment),
        .stdin_path = command->reads_stdin ? task->context->stdin_path : NULL,
        .forkable = command->forkable && task->job->cacheable,
        .stdout_path = command->stdout_path,
    };
    Outcome outcome;
    bool succeeded = command->run           ? command->run(task, command, &outcome)
                     : task->job->cacheable ? memo_run_command(task, command, &invocation, &outcome)
                                            : task_spawn(task, &invocation, &outcome);
    task_show(task, &outcome);
    /* A job that the command added has explained its own failure. */
    if (!succeeded && outcome.status && !task_is_cancelled(task))
        explain_failure(task, command, &outcome);
    return succeeded;
}

static bool deliver(Task *task)
{
    const Job *job = task->job;
    g_autoptr(GError) error = NULL;
    if (!job->destination || !g_file_test(job->output, G_FILE_TEST_EXISTS))
        return true;
    if (!g_str_equal(job->destination, "-"))
        return file_install(job->output, job->destination, &error) ||
               show_error(task, "%s", error->message);
    Span text;
    if (!file_map(task->arena, job->output, &text, &error))
        return show_error(task, "%s", error->message);
    g_string_append_len(task->out, text.data, (gssize)text.size);
    return true;
}

bool task_execute(Task *task)
{
    const Job *job = task->job;
    const Janitor *janitor = &task->context->janitor;
    bool in_place = job->output && !g_str_has_prefix(job->output, task->context->scratch);
    if (task_is_cancelled(task))
        return false;
    if (in_place)
        janitor_watch(janitor, job->output);
    /* What an earlier build left there must not pass for this job's output. */
    if (in_place && job->keep_output && job->commands->len && !job->output_is_optional &&
        g_file_test(job->output, G_FILE_TEST_IS_REGULAR))
        unlink(job->output);
    FOR_EACH (const Command, command, job->commands) {
        if (task->context->verbose)
            job_format(task->err, job, command);
        if (!run_command(task, command))
            return false;
    }
    if (in_place && job->keep_output)
        janitor_spare(janitor, job->output);
    return !task_is_cancelled(task) && check_output(task) && deliver(task);
}

static void execute_added(void *data, void *failures)
{
    Task *task = data;
    g_autoptr(Arena) arena = task->arena = arena_new();
    if (!task_execute(task))
        g_atomic_int_inc((gint *)failures);
}

bool task_run_jobs(Task *task, const GPtrArray *jobs)
{
    BuildContext *context = task->context;
    Task *added = arena_take(task->arena, g_new(Task, jobs->len));
    g_mutex_lock(&context->children);
    for (guint i = 0; i < jobs->len; i++) {
        added[i] = task_start(context, jobs->pdata[i]);
        added[i].cancelled = task_is_cancelled(task);
        task->added = g_slist_prepend(task->added, &added[i]);
    }
    g_mutex_unlock(&context->children);

    /* This thread runs the first job, and all of them if no further thread could be started. */
    gint failures = 0;
    g_autoptr(GError) shortage = NULL;
    GThreadPool *pool =
        g_thread_pool_new(execute_added, &failures, (int)jobs->len - 1, TRUE, &shortage);
    for (guint i = jobs->len; i-- > 0;) {
        if (i && !shortage)
            g_thread_pool_push(pool, &added[i], NULL);
        else
            execute_added(&added[i], &failures);
    }
    if (pool)
        g_thread_pool_free(pool, FALSE, TRUE);

    g_mutex_lock(&context->children);
    g_slist_free(g_steal_pointer(&task->added));
    g_mutex_unlock(&context->children);
    for (Task *each = added; each < added + jobs->len; each++) {
        task_show(task, &(Outcome){.out = {each->out->str, each->out->len},
                                   .err = {each->err->str, each->err->len}});
        g_array_append_vals(task->activities, each->activities->data, each->activities->len);
        task->verdict = MAX(task->verdict, each->verdict);
        task_clear(each);
    }
    return !failures;
}
