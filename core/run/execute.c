#include "run/execute.h"

#include "cache/compile.h"
#include "cache/memo.h"
#include "run/builtins.h"

#include <sys/wait.h>
#include <unistd.h>

static bool show_error(Task *task, const char *message)
{
    message_append(task->err, task->workshop->colour, "error", message);
    return false;
}

static void explain_failure(Task *task, const Command *command, const Outcome *outcome)
{
    const char *program = path_base(command->argv->pdata[0]);
    /* Clang's driver, and a shell script, turn a child's signal into a status above 128. 255 is
     * exit(-1), an ordinary failure. */
    int code = WEXITSTATUS(outcome->status);
    bool crashed = WIFSIGNALED(outcome->status) || (code > 128 && code < 255) ||
                   span_contains(outcome->err, LLVM_CRASH_REPORT);
    if (!crashed) {
        if (!span_contains(outcome->err, "error"))
            show_error(task, arena_format(task->arena, "%s: %s failed with status %d",
                                          task->job->label, program, WEXITSTATUS(outcome->status)));
        return;
    }
    const char *how =
        WIFSIGNALED(outcome->status)
            ? arena_format(task->arena, "was killed (%s)", g_strsignal(WTERMSIG(outcome->status)))
            : "crashed";
    show_error(task, arena_format(task->arena, "%s: %s %s. This command reproduces it%s:",
                                  task->job->label, program, how,
                                  task->job->needs->len ? ", after a build with -save-temps" : ""));
    g_autoptr(GString) line = g_string_new(NULL);
    job_format(line, task->job, command);
    g_string_replace(line, arena_format(task->arena, "%s/", task->workshop->scratch), "", 0);
    g_string_append(task->err, line->str);
}

/* Options such as -Xclang -ast-dump and -Wl,--version make a tool print in place of its work. The
 * user gets what clang would give then. Any other tool that leaves no output has failed. */
static bool check_output(Task *task)
{
    const Job *job = task->job;
    if (!job->output || job->output_is_optional || task->out->len ||
        g_file_test(job->output, G_FILE_TEST_EXISTS))
        return true;
    const Command *last = job->commands->pdata[job->commands->len - 1];
    return show_error(task, arena_format(task->arena, "%s: '%s' ended without writing its output",
                                         job->label, (const char *)last->argv->pdata[0]));
}

static bool run_command(Task *task, const Command *command)
{
    if (command->builtin) {
        g_autoptr(GError) error = NULL;
        if (builtin_run(task->arena, words_of(command->argv) + 1, &error))
            return true;
        if (!command->fallback)
            return show_error(task, error->message);
        task_note(task, "compiled again, since %s", error->message);
        command = command->fallback;
    }
    Invocation invocation = {
        .activity = "run",
        .argv = words_of(command->argv),
        .environment = words_of(command->environment),
        .stdin_path = command->reads_stdin ? task->workshop->stdin_path : NULL,
        .forkable = command->of_llvm && task->job->cacheable,
        .stdout_path = command->stdout_path,
    };
    Outcome outcome;
    bool succeeded = command->source        ? compile_run(task, command, &outcome)
                     : task->job->cacheable ? memo_run_command(task, &invocation, &outcome)
                                            : task_spawn(task, &invocation, &outcome);
    task_show(task, &outcome);
    if (!succeeded && !task_is_cancelled(task))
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
               show_error(task, error->message);
    Outcome printed = OUTCOME_QUIET;
    if (!file_map(task->arena, job->output, &printed.out, &error))
        return show_error(task, error->message);
    task_show(task, &printed);
    return true;
}

bool task_execute(Task *task, bool verbose)
{
    const Job *job = task->job;
    const Janitor *janitor = &task->workshop->janitor;
    bool in_place = job->output && !g_str_has_prefix(job->output, task->workshop->scratch);
    if (task_is_cancelled(task))
        return false;
    if (in_place)
        janitor_watch(janitor, job->output);
    /* What an earlier build left there must not pass for this job's output. */
    if (in_place && job->keep_output && job->commands->len && !job->output_is_optional &&
        g_file_test(job->output, G_FILE_TEST_IS_REGULAR))
        unlink(job->output);
    FOR_EACH (const Command, command, job->commands) {
        if (verbose)
            job_format(task->err, job, command);
        if (!run_command(task, command))
            return false;
    }
    if (in_place && job->keep_output)
        janitor_spare(janitor, job->output);
    return !task_is_cancelled(task) && check_output(task) && deliver(task);
}
