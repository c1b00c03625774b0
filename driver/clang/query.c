#include "clang/query.h"

#include "cache/memo.h"
#include "run/runner.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { FIELD_DEPENDENCIES, FIELD_ANSWER, FIELD_COUNT };

typedef struct {
    Digest key;
    char *answer;
} Query;

static const char **tracer_of(PlanContext *context)
{
    return (const char **)context_memory(context, "driver: tracer", sizeof(char *));
}

void query_set_tracer(PlanContext *context, const char *tracer)
{
    *tracer_of(context) = tracer;
}

static bool ask_and_store(Task *task, const Command *command, Outcome *outcome)
{
    Query *query = command->details;
    Dependencies *dependencies = memo_new_dependencies(task);
    Invocation invocation = {.activity = "query", .argv = words_of(command->argv)};
    if (memo_spawn(task, invocation, dependencies, outcome))
        query->answer = g_strconcat(outcome->out.data, outcome->err.data, NULL);
    if (query->answer && !dependencies->uncacheable)
        cache_store(task->context->cache, task->arena, query->key,
                    (Span[]){dependencies_serialize(dependencies), span_of(query->answer)},
                    FIELD_COUNT);
    *outcome = OUTCOME_QUIET;
    return true;
}

/* As a job, the program is traced, so the answer holds also where it is a script that chooses
 * between compilers. */
static const char *run_as_job(PlanContext *context, Words argv, Digest key)
{
    Arena *arena = context->arena;
    Query query = {key, NULL};
    Job *job = job_new(arena, *argv);
    Command *command = job_add_command(arena, job, *argv);
    words_add_all(command->argv, argv + 1);
    command->run = ask_and_store;
    command->details = &query;
    Plan plan = {arena_list(arena),
                 arena_format(arena, "%s-%u", context->scratch, context->temporaries++)};
    g_ptr_array_add(plan.jobs, job);
    RunOptions options = {.jobs = 1, .tracer = *tracer_of(context)};
    int ending_signal = 0;
    /* The runner ignores these signals, and a clang that later takes our place must not. */
    struct sigaction on_pipe, on_size;
    sigaction(SIGPIPE, NULL, &on_pipe);
    sigaction(SIGXFSZ, NULL, &on_size);
    runner_run(&plan, &options, &ending_signal, &context->error);
    sigaction(SIGPIPE, &on_pipe, NULL);
    sigaction(SIGXFSZ, &on_size, NULL);
    if (ending_signal)
        raise(ending_signal);
    return arena_take(arena, query.answer);
}

const char *query_program(PlanContext *context, Words argv)
{
    Arena *arena = context->arena;
    Digest key = digest_add_all(digest_span(span_of("query " GANTRY_VERSION)), argv);
    const char **answer =
        (const char **)context_memory(context, digest_text(arena, key), sizeof(char *));
    if (*answer || context->error)
        return *answer;
    Cache *cache = cache_open(arena, NULL, &context->error);
    Span fields[FIELD_COUNT];
    const char *change;
    if (cache)
        *answer = cache_find(cache, arena, key, fields, FIELD_COUNT, &change)
                      ? fields[FIELD_ANSWER].data
                      : run_as_job(context, argv, key);
    return *answer;
}

bool program_is_script(const char *path)
{
    char start[2];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool found = read(file, start, sizeof start) == sizeof start && memcmp(start, "#!", 2) == 0;
    close(file);
    return found;
}
