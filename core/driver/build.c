/* The way from arguments to outputs: targets, phases, jobs, and the run. The printing options stop
 * after their stage. */
#include "driver/driver.h"

#include "plan/phases.h"
#include "run/runner.h"

#include <stdio.h>

#define JOB_LIMIT 1024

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

static void format_plan(const Planner *planner, GString *text)
{
    if (ARGS_HAVE(planner->args, "-ccc-print-phases")) {
        phases_format(planner, text);
    } else if (ARGS_HAVE(planner->args, "-ccc-print-bindings")) {
        FOR_EACH (const char, line, planner->bindings)
            g_string_append_printf(text, "%s\n", line);
    } else {
        FOR_EACH (const Job, job, planner->plan.jobs) {
            FOR_EACH (const Command, command, job->commands)
                job_format(text, job, command);
            fputs(text->str, stderr);
            g_string_truncate(text, 0);
        }
    }
}

static bool plan_and_run(Driver *driver, Planner *planner, GError **error)
{
    const ArgList *args = driver->args;
    RunOptions options = {
        .verbose = ARGS_HAVE(args, "-v"),
        .explain = ARGS_HAVE(args, "--explain"),
        .colour = driver->colour,
        .trace_path = args_value(args, "--trace="),
        .tracer = arena_format(driver->arena, "%s/tracer.so", driver->own_folder),
    };
    if (!read_job_count(args, &options.jobs, error) || !planner_prepare(planner))
        return false;
    if (options.verbose)
        report_verbose(planner);
    if (planner_is_plain(planner))
        return plain_execute(planner, error);
    if (!planner_add_phases(planner) ||
        (!ARGS_HAVE(args, "-ccc-print-phases") && !planner_add_jobs(planner)))
        return false;

    if (!ARGS_HAVE(args, "-w"))
        FOR_EACH (const char, warning, planner->warnings)
            message_print(driver->colour, "warning", warning);
    if (!ARGS_HAVE(args, "-ccc-print-phases", "-ccc-print-bindings", "-###"))
        return runner_run(&planner->plan, &options, &driver->signal, error);
    g_autoptr(GString) text = g_string_new(NULL);
    format_plan(planner, text);
    fputs(text->str, stderr);
    return true;
}

bool build_run(Driver *driver, GError **error)
{
    Planner *planner = planner_new(driver->registry, driver->args, driver->self);
    planner->colour = driver->colour;
    bool succeeded = plan_and_run(driver, planner, error);
    return planner->error ? fail(error, "%s", planner->error->message) : succeeded;
}
