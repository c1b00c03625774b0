#include "clang/launcher.h"

#include "args/response.h"
#include "support/error.h"
#include "clang/records.h"
#include "clang/remote_job.h"
#include "clang/watch.h"

#include <unistd.h>

/* A job that takes longer is run here. Clang needs a few seconds for each megabyte. */
#define LEAST_SECONDS 30
#define SECONDS_PER_MEGABYTE 60
#define LONGEST_TIMEOUT 86400

Launcher *launcher_new(Arena *arena, const char *self, GError **error)
{
    const char *text = g_getenv("GANTRY_LAUNCHER"), *timeout = g_getenv("GANTRY_LAUNCHER_TIMEOUT");
    GPtrArray *words = arena_list(arena);
    if (!text || !response_split(arena, "GANTRY_LAUNCHER", span_of(text), words, error) ||
        !words->len)
        return NULL;
    Launcher *launcher = ARENA_NEW(arena, Launcher);
    *launcher = (Launcher){words_of(words), .worker = arena_format(arena, "%s/" WORKER_NAME,
                                                                   path_folder(arena, self))};
    if (timeout && *timeout &&
        !g_ascii_string_to_unsigned(timeout, 10, 1, LONGEST_TIMEOUT, &launcher->timeout, NULL))
        fail(error, "GANTRY_LAUNCHER_TIMEOUT is '%s'; give seconds, from 1 to %d", timeout,
             LONGEST_TIMEOUT);
    else if (!arena_take(arena, g_find_program_in_path(*launcher->words)))
        fail(error,
             "GANTRY_LAUNCHER names '%s', which is no program; install it, or unset the variable",
             *launcher->words);
    else
        return launcher;
    return NULL;
}

bool launcher_is_in_use(const Task *task)
{
    Launcher *launcher = task->context->hooks.shared;
    return launcher && !g_atomic_int_get(&launcher->has_hung);
}

static void complain(Task *task, const char *text)
{
    Launcher *launcher = task->context->hooks.shared;
    char *copy = g_strdup(text);
    if (!g_atomic_pointer_compare_and_exchange(&launcher->complaint, NULL, copy))
        g_free(copy);
}

static bool give_up(Task *task, const char *reason)
{
    const char *note = arena_format(task->arena, "ran the back end here, since %s", reason);
    if (!strstr(task->notes->str, note))
        task_note(task, "%s", note);
    return false;
}

/* The line of `text` that starts at `start`. */
static const char *line_from(Task *task, const char *start)
{
    return arena_copy_length(task->arena, start, strcspn(start, "\n"));
}

/* A result depends on the compiler's programs and libraries, wherever it was made. */
static const char *identify(Task *task, const char *clang, Dependencies *dependencies)
{
    const Launcher *launcher = task->context->hooks.shared;
    Words argv = WORDS(launcher->worker, WORKER_IDENTIFY, clang);
    Memo memo = memo_for(task, argv, NULL, NULL);
    Outcome outcome;
    if (!memo_replay(task, &memo, &outcome)) {
        Dependencies *found = memo_new_dependencies(task);
        Invocation invocation = {.activity = "identify clang", .argv = argv, .has_fallback = true};
        if (!memo_spawn(task, invocation, found, &outcome)) {
            if (outcome.err.size)
                complain(task, line_from(task, outcome.err.data));
            return NULL;
        }
        found->uses_folder = false;
        memo_record(task, &memo, found, &outcome);
        memo.dependencies = dependencies_serialize(found);
        dependencies->uncacheable = dependencies->uncacheable ?: found->uncacheable;
    }
    for (const Record *record; (record = record_next(&memo.dependencies));)
        if (record->kind == RECORD_PROGRAM)
            records_add(dependencies, record_new(dependencies->arena, *record, record->name));
    return line_from(task, outcome.out.data);
}

static bool describe(Task *task, const Invocation *invocation, Dependencies *dependencies,
                     RemoteJob *job)
{
    for (Words word = invocation->argv + 1; *word; word++) {
        words_add(job->options, *word);
        Span library;
        if (!g_str_equal(*word, LIBRARY_OPTION) || !word[1])
            continue;
        /* If it changes in between, the two records contradict each other, and never hold. */
        dependencies_observe(dependencies, RECORD_READ, *++word);
        if (!file_read(task->arena, *word, &library, NULL))
            return false;
        dependencies_observe(dependencies, RECORD_READ, *word);
        g_array_append_val(job->libraries, library);
        words_add(job->options, "-");
    }
    return file_map(task->arena, invocation->stdin_path, &job->input, NULL);
}

static void add_default(Arena *arena, GPtrArray *variables, const char *name, const char *value)
{
    if (!g_getenv(name))
        words_add(variables, arena_format(arena, "%s=%s", name, value));
}

static Words make_variables(Task *task, const char *clang, const char *turn, guint64 seconds)
{
    Arena *arena = task->arena;
    const Launcher *launcher = task->context->hooks.shared;
    GPtrArray *variables = arena_list(arena);
    WORDS_ADD(variables,
              arena_format(arena, "PATH=%s:%s", path_folder(arena, launcher->worker),
                           g_getenv("PATH") ?: ""),
              arena_format(arena, "GANTRY_LLVM_PATH=%s", path_folder(arena, clang)),
              arena_format(arena, WORKER_TURN_VARIABLE "=%s", turn));
    /* distcc would hide why a worker has refused. */
    add_default(arena, variables, "DISTCC_FALLBACK", "0");
    /* If distcc notices a hanging worker before we do, it avoids that one for the next jobs. */
    add_default(arena, variables, "DISTCC_IO_TIMEOUT",
                arena_format(arena, "%u", (unsigned)MAX(seconds * 2 / 3, 1)));
    /* The job names its compiler, and its own path is random. */
    add_default(arena, variables, "CCACHE_COMPILERCHECK", "none");
    add_default(arena, variables, "CCACHE_NODIRECT", "1");
    return words_of(variables);
}

/* Gives why there is no result, or NULL. */
static const char *launch(Task *task, const char *clang, const char *activity, Span job,
                          RemoteResult *result)
{
    Launcher *launcher = task->context->hooks.shared;
    const char *input = task_temporary(task, "i"), *output = task_temporary(task, "o");
    guint64 seconds =
        launcher->timeout ?: LEAST_SECONDS + SECONDS_PER_MEGABYTE * job.size / 1000000;
    GPtrArray *argv = arena_list(task->arena);
    words_add_all(argv, launcher->words);
    /* A launcher that misreads the binary file still tells two jobs apart by this option. */
    WORDS_ADD(
        argv, WORKER_NAME,
        arena_format(task->arena, "-frandom-seed=%s", digest_text(task->arena, digest_span(job))),
        "-c", input, "-o", output);
    /* sccache does not know the suffix .i. */
    if (g_str_equal(path_base(*launcher->words), "sccache"))
        WORDS_ADD(argv, "-x", "c");
    Watch *watch = file_write(input, job, NULL) ? watch_start(task, input, seconds) : NULL;
    if (!watch)
        return "the job could not be written";
    Invocation invocation = {.activity = activity,
                             .argv = words_of(argv),
                             .environment = make_variables(task, clang, input, seconds),
                             .is_launcher = true};
    Outcome outcome;
    bool succeeded = task_spawn(task, &invocation, &outcome), is_in_time = watch_finish(watch);
    Span file;
    bool is_whole = succeeded && file_read(task->arena, output, &file, NULL) &&
                    remote_result_decode(file, job, result);
    unlink(input);
    unlink(output);
    const char *refusal = strstr(outcome.err.data, WORKER_REFUSES);
    if (is_whole)
        return NULL;
    if (!is_in_time) {
        g_atomic_int_set(&launcher->has_hung, true);
        return arena_format(task->arena, "the launcher did not answer in %u s", (unsigned)seconds);
    }
    if (refusal) {
        refusal = arena_format(task->arena, "a worker has refused a job: %s",
                               line_from(task, refusal + strlen(WORKER_REFUSES)));
        complain(task, refusal);
    }
    return refusal
               ?: succeeded ? "the launcher's result is damaged"
                            : arena_format(task->arena, "the launcher failed: %s",
                                           line_from(task, outcome.err.data));
}

bool launcher_run(Task *task, const FrontEnd *front_end, const Invocation *invocation,
                  const char *output, Dependencies *dependencies, Outcome *outcome)
{
    RemoteJob job = remote_job_start(task->arena);
    if (!launcher_is_in_use(task) || !describe(task, invocation, dependencies, &job))
        return false;
    const char *barred = remote_job_find_barred_option(&job);
    if (barred)
        return give_up(task, arena_format(task->arena, "workers do not take %s", barred));
    job.version = front_end->version;
    if (!(job.compiler = identify(task, front_end->program, dependencies)))
        return give_up(task, "the compiler's build cannot be identified");
    RemoteResult result;
    const char *fault = launch(task, front_end->program, invocation->activity,
                               remote_job_encode(task->arena, &job), &result);
    if (fault)
        return give_up(task, fault);
    *outcome = (Outcome){.out = result.record, .err = result.err};
    return file_write(output, result.output, NULL);
}
