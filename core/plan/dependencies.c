/* The -M family. Each pass lists what it read, and one more job merges the lists into one rule. */
#include "plan/bind.h"

#include "formats/depfile.h"

typedef struct {
    const Input *source;
    const char *path;
    Job *job;
} PassList;

void dependencies_request(Planner *planner, const Input *source, Command *command)
{
    const Arg *mode = planner->request.dependencies;
    command->depfile = planner_temporary(planner, "pass", "d");
    /* Clang's driver ignores -MD in a device-only compile. */
    GPtrArray *words = arena_list(planner->arena);
    WORDS_ADD(words, "-dependency-file", command->depfile, "-MT", "pass");
    if (!strstr(mode->as.name, "-MM"))
        words_add(words, "-sys-header-deps");
    if (planner->request.dependencies_only && ARGS_HAVE(planner->args, "-MG"))
        words_add(words, "-MG");
    FOR_EACH (const char, word, words)
        WORDS_ADD(command->argv, "-Xpreprocessor", word);

    PassList *list = ARENA_NEW(planner->arena, PassList);
    *list = (PassList){source, command->depfile, planner->job};
    g_ptr_array_add(planner->depfiles, list);
}

static const char *beside_source(Planner *planner, const Input *source, const char *extension)
{
    return arena_format(planner->arena, "%s.%s",
                        path_without_extension(planner->arena, path_base(source->path)), extension);
}

/* The one file for all sources, or NULL if each has its own. */
static const char *common_path(Planner *planner)
{
    const Request *request = &planner->request;
    const char *given = args_value(planner->args, "-MF");
    if (given || *request->dependencies->as.value)
        return given ?: request->dependencies->as.value;
    if (request->dependencies_only)
        return request->output ?: "-";
    if (!request->output || g_str_equal(request->output, "-") ||
        g_str_has_prefix(request->output, "/dev/"))
        return NULL;
    return arena_format(planner->arena, "%s.d",
                        path_without_extension(planner->arena, request->output));
}

/* The targets of every rule, or NULL if each source has its own. */
static const char *common_targets(Planner *planner)
{
    const Request *request = &planner->request;
    GPtrArray *targets = arena_list(planner->arena);
    FOR_EACH (const Arg, arg, planner->args) {
        if (arg_is(arg, "-MT"))
            words_add(targets, arg->as.value);
        else if (arg_is(arg, "-MQ"))
            words_add(targets, depfile_escape(planner->arena, arg->as.value));
    }
    if (!targets->len && request->output && !request->dependencies_only)
        words_add(targets, depfile_escape(planner->arena, request->output));
    return targets->len ? words_join(planner->arena, " ", words_of(targets)) : NULL;
}

void dependencies_add_jobs(Planner *planner)
{
    if (!planner->depfiles->len)
        return;
    const char *all_path = common_path(planner), *all_targets = common_targets(planner);
    const char *phony = ARGS_HAVE(planner->args, "-MP") ? "phony" : "plain";
    GHashTable *jobs = arena_table(planner->arena);
    FOR_EACH (const PassList, list, planner->depfiles) {
        const char *path = all_path ?: beside_source(planner, list->source, "d");
        Job *job = g_hash_table_lookup(jobs, path);
        if (!job) {
            job = planner_add_job(planner, arena_format(planner->arena, "write %s", path));
            job->output = planner_temporary(planner, "rule", "d");
            job->destination = path;
            WORDS_ADD(planner_add_builtin(planner, "depfile")->argv, job->output, phony);
            g_hash_table_insert(jobs, (void *)path, job);
        }
        const char *targets =
            all_targets
                ?: depfile_escape(planner->arena, beside_source(planner, list->source, "o"));
        WORDS_ADD(((Command *)job->commands->pdata[0])->argv, targets, list->path);
        g_ptr_array_add(job->needs, list->job);
    }
}
