/* The way from arguments to outputs: targets, phases, jobs, and the run. The printing options stop
 * after their stage. */
#include "driver.h"

#include "cache/store.h"
#include "explain.h"
#include "run/runner.h"
#include "clang/compile.h"
#include "clang/launcher.h"
#include "clang/repeats.h"
#include "clang/verify.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define JOB_LIMIT 1024
/* The passes of one command that may wait for a launcher at once. */
#define REMOTE_JOBS 64

static bool read_job_count(const ArgList *args, unsigned *jobs, GError **error)
{
    const char *option = args_value(args, "--offload-jobs=");
    const char *text = option ?: g_getenv("GANTRY_JOBS");
    guint64 count = 0;
    if (text && (option || *text) && !g_str_equal(text, "jobserver") &&
        !g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &count, NULL))
        return fail(error, "%s is '%s'; give a number from 1 up",
                    option ? "--offload-jobs=" : "GANTRY_JOBS", text);
    *jobs = (unsigned)MIN(count, JOB_LIMIT);
    return true;
}

/* A build runs the driver many times, so a file in TMPDIR lists the warnings that were given. Each
 * working folder counts separately, or else a configure step would swallow the only warning. */
static bool is_first_warning(Arena *arena, const char *message)
{
    Digest digest = digest_add_all((Digest){0}, WORDS(message, path_canonical(arena, ".")));
    const char *line = arena_format(arena, "%s\n", digest_text(arena, digest));
    int file = open(arena_format(arena, "%s/gantry-warnings-%u", g_get_tmp_dir(), geteuid()),
                    O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (file < 0)
        return true;
    Span given;
    bool first = flock(file, LOCK_EX | LOCK_NB) == 0 &&
                 file_read_descriptor(arena, file, SIZE_MAX, &given) &&
                 !span_contains(given, line) && file_write_descriptor(file, span_of(line));
    close(file);
    return first;
}

static void warn_about_cache(PlanContext *context)
{
    const Cache *cache = cache_open(context->arena, NULL, NULL);
    if (!cache || !(cache->denied || (cache->folder && access(cache->folder, W_OK) != 0)))
        return;
    const char *message = arena_format(
        context->arena,
        "the cache in '%s/entries' is %s%s; give that folder to this user with mode 700, or set "
        "GANTRY_CACHE_DIR to another place",
        cache->root, cache->denied ? "off, since " : "read-only", cache->why_off ?: "");
    if (is_first_warning(context->arena, message))
        context_warn(context, message);
}

static void print_plan(const Graph *graph, const Plan *plan)
{
    PlanContext *context = graph->targets->context;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!plan) {
        phases_format(graph, text);
    } else if (bindings_of(context)) {
        FOR_EACH (const char, line, bindings_of(context))
            g_string_append_c(g_string_append(text, line), '\n');
    } else {
        FOR_EACH (const Job, job, plan->jobs) {
            FOR_EACH (const Command, command, job->commands)
                job_format(text, job, command);
            fputs(text->str, stderr);
            g_string_truncate(text, 0);
        }
    }
    fputs(text->str, stderr);
}

static bool run_plan(Driver *driver, const Plan *plan, RunOptions *options, GError **error)
{
    Arena *arena = driver->arena;
    Launcher *launcher = options->hooks.shared = launcher_new(arena, driver->self, error);
    options->remote_jobs = launcher ? REMOTE_JOBS : 0;
    bool succeeded = !*error && runner_run(plan, options, &driver->signal, error);
    if (!launcher || !arena_take(arena, launcher->complaint) || ARGS_HAVE(driver->args, "-w"))
        return succeeded;
    const char *message =
        arena_format(arena, "back ends run on this machine, since %s", launcher->complaint);
    if (is_first_warning(arena, message))
        message_print(driver->colour, "warning", message);
    return succeeded;
}

static bool plan_and_run(Driver *driver, Targets *targets, GError **error)
{
    const ArgList *args = driver->args;
    RunOptions options = {
        .hooks = {"PLEASE submit a bug report", repeats_filter, compile_uncacheable_text,
                  .check_hit = verify_is_on() ? verify_hit : NULL},
        .verbose = ARGS_HAVE(args, "-v"),
        .colour = driver->colour,
        .tracer = driver->tracer,
        .report = explain_report,
        .report_data = args,
    };
    if (!read_job_count(args, &options.jobs, error) || !models_choose_targets(targets))
        return false;
    if (options.verbose)
        report_verbose(targets);
    if (models_is_plain(targets))
        return plain_execute(driver, targets, error);
    Graph graph;
    if (!graph_build(targets, &graph))
        return false;
    const Plan *plan = ARGS_HAVE(args, "-ccc-print-phases") ? NULL : planning_finish(&graph);
    if (targets->context->error)
        return false;

    if (!ARGS_HAVE(args, "-w")) {
        if (!targets->request->only_prints)
            warn_about_cache(targets->context);
        FOR_EACH (const char, warning, targets->context->warnings)
            message_print(driver->colour, "warning", warning);
    }
    queries_finish(driver->queries);
    if (!targets->request->only_prints)
        return run_plan(driver, plan, &options, error);
    print_plan(&graph, plan);
    return true;
}

bool build_run(Driver *driver, GError **error)
{
    Targets *targets = planning_start(driver, driver->args);
    bool succeeded = plan_and_run(driver, targets, error);
    const GError *failure = targets->context->error;
    return failure ? fail(error, "%s", failure->message) : succeeded;
}
