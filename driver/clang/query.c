#include "clang/query.h"

#include "cache/memo.h"
#include "run/runner.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { FIELD_DEPENDENCIES, FIELD_ANSWER, FIELD_COUNT };

struct Queries {
    Arena *arena;
    const char *tracer;
    Cache *cache;        /* NULL until the first question */
    GHashTable *answers; /* by their keys; NULL where the program failed */
    /* This is started at the first miss, and kept for later ones, so that LLVM is loaded once. */
    BuildContext build;
    bool is_running;
    /* These signals are ignored meanwhile. A clang that later takes our place must not inherit
     * that. */
    struct sigaction on_pipe, on_file_size;
};

void queries_finish(Queries *queries)
{
    if (!queries || !queries->is_running)
        return;
    queries->is_running = false;
    forks_finish(&queries->build.forks);
    janitor_finish(&queries->build.janitor, false);
    cache_finish(queries->build.cache, 0, 0);
    sigaction(SIGPIPE, &queries->on_pipe, NULL);
    sigaction(SIGXFSZ, &queries->on_file_size, NULL);
}

static bool start(Queries *queries, PlanContext *context)
{
    const char *scratch = arena_format(queries->arena, "%s-queries", context->scratch);
    RunOptions options = {.jobs = 1, .tracer = queries->tracer};
    queries->build = runner_new_context(queries->arena, scratch, &options, &context->error);
    signal(SIGCHLD, SIG_DFL);
    if (!queries->build.cache || !janitor_start(&queries->build.janitor, scratch, &context->error))
        return false;
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGPIPE, &ignore, &queries->on_pipe);
    sigaction(SIGXFSZ, &ignore, &queries->on_file_size);
    return queries->is_running = true;
}

/* The program is traced, so the answer holds also where it is a script that chooses a compiler. */
static const char *ask(Queries *queries, Words argv, Digest key)
{
    Task task = task_start(&queries->build, job_new(queries->arena, *argv));
    task.arena = queries->arena;
    Dependencies *dependencies = memo_new_dependencies(&task);
    Invocation invocation = {.activity = "query",
                             .argv = argv,
                             .forkable = !program_is_script(*argv),
                             .has_fallback = true};
    Outcome outcome;
    const char *answer = memo_spawn(&task, invocation, dependencies, &outcome)
                             ? arena_format(task.arena, "%s%s", outcome.out.data, outcome.err.data)
                             : NULL;
    if (answer && !dependencies->uncacheable)
        cache_store(queries->build.cache, task.arena, key,
                    (Span[]){dependencies_serialize(dependencies), span_of(answer)}, FIELD_COUNT);
    task_clear(&task);
    return answer;
}

static Queries **queries_of(PlanContext *context)
{
    return (Queries **)context_memory(context, "driver: queries", sizeof(void *));
}

Queries *queries_new(Arena *arena, const char *tracer)
{
    Queries *queries = ARENA_NEW(arena, Queries);
    *queries = (Queries){.arena = arena, .tracer = tracer, .answers = arena_table(arena)};
    return queries;
}

void queries_attach(Queries *queries, PlanContext *context)
{
    *queries_of(context) = queries;
}

const char *query_program(PlanContext *context, Words argv)
{
    Queries *queries = *queries_of(context);
    Arena *arena = queries->arena;
    Digest key = digest_add_all(digest_span(span_of("query " GANTRY_VERSION)), argv);
    const char *name = digest_text(arena, key), *answer = NULL, *change;
    if (g_hash_table_lookup_extended(queries->answers, name, NULL, (void **)&answer) ||
        context->error)
        return answer;
    queries->cache = queries->cache ?: cache_open(arena, NULL, &context->error);
    Span fields[FIELD_COUNT];
    if (!queries->cache)
        return NULL;
    if (cache_find(queries->cache, arena, key, NULL, fields, FIELD_COUNT, &change))
        answer = fields[FIELD_ANSWER].data;
    else if (queries->is_running || start(queries, context))
        answer = ask(queries, argv, key);
    g_hash_table_insert(queries->answers, (void *)name, (void *)answer);
    return answer;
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
