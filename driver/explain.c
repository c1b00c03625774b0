#include "explain.h"

#include "args/args.h"

#include <stdio.h>

static const char *const verdict_names[] = {"ran", "hit", "miss"};

/* The time that the task's programs took, without its waits for a slot. */
static gint64 busy_time(const Task *task)
{
    gint64 total = 0;
    for (guint i = 0; i < task->activities->len; i++) {
        const Activity *activity = &g_array_index(task->activities, Activity, i);
        total += activity->end - activity->start;
    }
    return total;
}

static void print_jobs(const GPtrArray *tasks, gint64 start)
{
    g_autoptr(GString) text = g_string_new(NULL);
    gint64 busy = 0;
    FOR_EACH (const Task, task, tasks) {
        g_string_append_printf(text, "%8.3f s  %-4s  %s%s%s\n",
                               (double)busy_time(task) / G_TIME_SPAN_SECOND,
                               verdict_names[task->verdict], task->job->label,
                               task->notes->len ? ": " : "", task->notes->str);
        busy += busy_time(task);
    }
    fprintf(stderr, "%s%8.3f s  in all, for %.3f s of work in %u jobs\n", text->str,
            (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND,
            (double)busy / G_TIME_SPAN_SECOND, tasks->len);
}

static void append_json_string(GString *json, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(json, '"');
    for (const char *c = valid; *c; c++) {
        if (*c == '"' || *c == '\\' || (unsigned char)*c < ' ')
            g_string_append_printf(json, "\\u%04x", *c);
        else
            g_string_append_c(json, *c);
    }
    g_string_append_c(json, '"');
}

static void append_event(GString *json, const Task *task, const char *name, gint64 start,
                         gint64 end)
{
    g_string_append(json, json->len > 1 ? ",\n{\"name\":" : "\n{\"name\":");
    append_json_string(json, name);
    g_string_append_printf(json,
                           ",\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%" G_GINT64_FORMAT
                           ",\"dur\":%" G_GINT64_FORMAT ",\"args\":{\"cache\":\"%s\",\"why\":",
                           task->job->index + 1, start, end - start, verdict_names[task->verdict]);
    append_json_string(json, task->notes->str);
    g_string_append(json, "}}");
}

/* Each job has a row, with its programs inside it. */
static bool write_timeline(const GPtrArray *tasks, gint64 start, const char *path, GError **error)
{
    g_autoptr(GString) json = g_string_new("[");
    FOR_EACH (const Task, task, tasks) {
        append_event(json, task, task->job->label, task->start - start, task->end - start);
        for (guint i = 0; i < task->activities->len; i++) {
            const Activity *activity = &g_array_index(task->activities, Activity, i);
            append_event(json, task, activity->name, activity->start - start,
                         activity->end - start);
        }
    }
    g_string_prepend(json, "{\"traceEvents\":");
    g_string_append(json, "\n]}\n");
    return file_write(path, span_of(json->str), error);
}

bool explain_report(const void *args, const GPtrArray *tasks, gint64 start, GError **error)
{
    const char *timeline = args_value(args, "--trace=");
    if (ARGS_HAVE(args, "--explain"))
        print_jobs(tasks, start);
    return !timeline || write_timeline(tasks, start, timeline, error);
}
