/* The -M family. Each pass lists what it read, and one more job merges the lists into one rule. */
#include "clang/tool.h"

#include "formats/builtins.h"
#include "formats/depfile.h"

typedef struct {
    const Input *source;
    const char *path;
    Job *job;
} PassList;

static const Arg *mode_of(const PlanContext *context)
{
    return args_last(context->args, WORDS("-M", "-MM"))
               ?: args_last(context->args, WORDS("-MD", "-MMD", "-Wp,-MD,", "-Wp,-MMD,"));
}

static GPtrArray *pass_lists(PlanContext *context)
{
    GPtrArray **lists = (GPtrArray **)context_memory(context, "driver: depfiles", sizeof(void *));
    return *lists = *lists ?: arena_list(context->arena);
}

const char *depfiles_request(const gantry_call *call, const gantry_step *step)
{
    PlanContext *context = target_of(call)->context;
    const File *input = (const File *)step->inputs[0];
    if (!mode_of(context) || !input || input->producer || !input->source->language->preprocessed)
        return NULL;
    PassList *list = ARENA_NEW(context->arena, PassList);
    *list =
        (PassList){input->source, context_temporary(context, "pass", "d"), context->binder->job};
    g_ptr_array_add(pass_lists(context), list);
    return list->path;
}

void depfiles_add_words(const PlanContext *context, const char *path, GPtrArray *argv)
{
    /* Clang's driver ignores -MD in a device-only compile. */
    GPtrArray *words = arena_list(context->arena);
    WORDS_ADD(words, "-dependency-file", path, "-MT", "pass");
    if (!strstr(mode_of(context)->as.name, "-MM"))
        words_add(words, "-sys-header-deps");
    if (ARGS_HAVE(context->args, "-M", "-MM") && ARGS_HAVE(context->args, "-MG"))
        words_add(words, "-MG");
    FOR_EACH (const char, word, words)
        WORDS_ADD(argv, "-Xpreprocessor", word);
}

/* The name of a source's object or depfile when -o gives none. */
static const char *default_name(const Targets *targets, const Input *source, const char *extension)
{
    const char *output = name_by_pattern(targets, source) ?: path_base(source->path);
    return arena_format(targets->context->arena, "%s.%s",
                        path_without_extension(targets->context->arena, output), extension);
}

/* The depfile that all sources share, or NULL if each has its own. */
static const char *common_path(const Targets *targets)
{
    const Request *request = targets->request;
    const char *given = args_value(targets->context->args, "-MF");
    if (given || *mode_of(targets->context)->as.value)
        return given ?: mode_of(targets->context)->as.value;
    if (request->dependencies_only)
        return request->output ?: "-";
    if (!request->output || g_str_equal(request->output, "-") ||
        g_str_has_prefix(request->output, "/dev/"))
        return NULL;
    return arena_format(targets->context->arena, "%s.d",
                        path_without_extension(targets->context->arena, request->output));
}

/* The targets of every rule, or NULL if each source has its own. */
static const char *common_targets(const Targets *targets)
{
    Arena *arena = targets->context->arena;
    const Request *request = targets->request;
    GPtrArray *goals = arena_list(arena);
    FOR_EACH (const Arg, arg, targets->context->args) {
        if (arg_is(arg, "-MT"))
            words_add(goals, arg->as.value);
        else if (arg_is(arg, "-MQ"))
            words_add(goals, depfile_escape(arena, arg->as.value));
    }
    if (!goals->len && request->output && !request->dependencies_only)
        words_add(goals, depfile_escape(arena, request->output));
    return goals->len ? words_join(arena, " ", words_of(goals)) : NULL;
}

void depfiles_add_jobs(Binder *binder)
{
    const Targets *targets = binder->targets;
    Arena *arena = targets->context->arena;
    if (!pass_lists(targets->context)->len)
        return;
    const char *all_path = common_path(targets), *all_targets = common_targets(targets);
    const char *phony = ARGS_HAVE(targets->context->args, "-MP") ? "phony" : "plain";
    GHashTable *jobs = arena_table(arena);
    FOR_EACH (const PassList, list, pass_lists(targets->context)) {
        const char *path = all_path ?: default_name(targets, list->source, "d");
        Job *job = g_hash_table_lookup(jobs, path);
        if (!job) {
            job = binder_add_job(binder, arena_format(arena, "write %s", path));
            job->output = context_temporary(targets->context, "rule", "d");
            job->destination = path;
            WORDS_ADD(builtin_add_command(binder, "depfile")->argv, job->output, phony);
            g_hash_table_insert(jobs, (void *)path, job);
        }
        const char *goals =
            all_targets ?: depfile_escape(arena, default_name(targets, list->source, "o"));
        WORDS_ADD(((Command *)job->commands->pdata[0])->argv, goals, list->path);
        g_ptr_array_add(job->needs, list->job);
    }
}
