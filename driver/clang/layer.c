/* A layer is made in three steps, any of which may refuse it: its preprocessed text is surveyed,
 * it is precompiled, and it is compared with a plain parse. A refusal is stored like a layer, so
 * that the next compile does not try again. */
#include "clang/layer.h"

#include "formats/depfile.h"
#include "formats/paths.h"
#include "clang/early_instances.h"
#include "clang/loaded.h"
#include "clang/messages.h"
#include "clang/spelling.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIELD_DEPENDENCIES,
    FIELD_PATH,
    FIELD_WHY_NOT,
    FIELD_DEPFILE,
    FIELD_SPELLINGS,
    FIELD_USER_NAMES,
    FIELD_OTHER_SIDE_NAMES,
    FIELD_USER_FUNCTIONS,
    FIELD_MESSAGES,
    FIELD_EARLY_INSTANCES,
    FIELD_COUNT
};

const Layer *layer_find(Task *task, Digest key, Roots *roots, const char **change)
{
    Span fields[FIELD_COUNT];
    if (!cache_find(task->context->cache, task->arena, key, &roots->renaming, fields, FIELD_COUNT,
                    change))
        return NULL;
    Layer *layer = ARENA_NEW(task->arena, Layer);
    *layer = (Layer){fields[FIELD_PATH].size ? fields[FIELD_PATH].data : NULL,
                     fields[FIELD_WHY_NOT].data,
                     fields[FIELD_DEPENDENCIES],
                     fields[FIELD_DEPFILE].data,
                     fields[FIELD_SPELLINGS].data,
                     fields[FIELD_USER_NAMES],
                     fields[FIELD_OTHER_SIDE_NAMES],
                     fields[FIELD_USER_FUNCTIONS],
                     fields[FIELD_MESSAGES].data,
                     fields[FIELD_EARLY_INSTANCES],
                     .shared = true};
    /* This keeps its files from eviction. Their modification times are part of their Identity. */
    const struct timespec only_accessed[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    Span rest = layer->dependencies;
    for (const Record *record; (record = record_next(&rest));)
        if (record->kind == RECORD_STORED)
            utimensat(AT_FDCWD, record->name, only_accessed, 0);
    return layer;
}

void layer_add_options(Task *task, const Layer *layer, size_t skipped, GPtrArray *argv)
{
    WORDS_ADD(argv, "-include-pch", layer->path);
    if (skipped)
        words_add(argv, arena_format(task->arena, "-preamble-bytes=%zu,1", skipped));
    spelling_add_options(task->arena, layer->spellings, argv);
}

GPtrArray *layer_complete_depfile(Task *task, const Layer *below, const char *source,
                                  const char *path)
{
    Span text = span_of("");
    file_read(task->arena, path, &text, NULL);
    GPtrArray *listed = depfile_parse(task->arena, text.data), *files = arena_list(task->arena);
    if (source)
        words_add(files, source);
    words_add_all(files, words_of(depfile_parse(task->arena, below ? below->depfile : "")));
    words_add_all(files, words_of(listed));
    GPtrArray *real = arena_list(task->arena);
    FOR_EACH (const char, file, depfile_unique(task->arena, files))
        if (!g_str_has_suffix(file, LAYER_FILE_MARK))
            words_add(real, file);
    return real;
}

const char *layer_file_name(Task *task, const LayerRecipe *recipe, const char *file)
{
    if (recipe->fits_any_folder)
        return file;
    /* Beside the source, so that quoted headers are found and spelled as from there. The key keeps
     * the files of one chain apart. */
    return arena_format(task->arena, "%s%.8s.%s",
                        path_before_base(task->arena, recipe->front_end->source),
                        digest_text(task->arena, recipe->key), path_extension(file));
}

static const char clang_crashes[] = "clang crashes there";

static bool has_crashed(const Outcome *outcome)
{
    return WIFSIGNALED(outcome->status) && WTERMSIG(outcome->status) == SIGSEGV;
}

LayerRun layer_run(Task *task, const LayerRecipe *recipe, const char *activity, GPtrArray *argv,
                   const char *file, Dependencies *dependencies, Outcome *outcome)
{
    const char *name = layer_file_name(task, recipe, file);
    if (name != file)
        WORDS_ADD(argv, "-remap-file", arena_format(task->arena, "%s;%s", name, file));
    WORDS_ADD(argv, "-x", recipe->front_end->language, name);
    Invocation invocation = {
        .activity = activity, .forkable = true, .argv = words_of(argv), .has_fallback = true};
    if (memo_spawn(task, invocation, dependencies, outcome))
        return LAYER_RUN_PASSED;
    /* A crash that repeats is clang's own and would come back at every edit, so it refuses the
     * layer. Clang 18 has one when it lists what it loads. */
    if (has_crashed(outcome))
        dependencies->uncacheable = clang_crashes;
    bool rejected =
        WIFEXITED(outcome->status) && span_contains(outcome->err, "error: ") &&
        !span_contains(outcome->err, "output file") && !span_contains(outcome->err, "IO failure") &&
        !span_contains(outcome->err, "precompiled file") && !task_has_crash_report(task, outcome);
    return rejected ? LAYER_RUN_REJECTED : LAYER_RUN_INTERRUPTED;
}

static const char *write_directives(Task *task, const char *text)
{
    const char *file = task_temporary(task, &LAYER_FILE_MARK[1]);
    return file_write(file, span_of(text), NULL) ? file : NULL;
}

GPtrArray *layer_start_command(Task *task, const LayerRecipe *recipe)
{
    GPtrArray *argv = arena_list(task->arena);
    words_add_all(argv, recipe->options);
    return argv;
}

static const char has_diagnostics[] = "clang gives diagnostics there";

/* A warning about a directive itself, or one that counts pasted tokens, cannot be shown later. */
static void keep_messages(Task *task, const Outcome *outcome, Layer *layer)
{
    Span restored = outcome->err;
    if (outcome->status || span_contains(restored, "<scratch space>:") ||
        !spelling_restore_messages(task->arena, "", "", NULL, &restored))
        layer->why_not = has_diagnostics;
    else
        layer->messages = outcome->err.data;
}

LayerRun layer_preprocess(Task *task, const LayerRecipe *recipe, const char *mode,
                          Dependencies *dependencies, Outcome *outcome, const char **name)
{
    const char *file = write_directives(task, recipe->whole_text);
    if (!file)
        return LAYER_RUN_INTERRUPTED;
    if (name)
        *name = layer_file_name(task, recipe, file);
    GPtrArray *argv = layer_start_command(task, recipe);
    WORDS_ADD(argv, "-E", mode, "-w");
    return layer_run(task, recipe, "preprocess a preamble", argv, file, dependencies, outcome);
}

static bool take_survey(Task *task, const LayerRecipe *recipe, Dependencies *dependencies,
                        Layer *layer, Survey *survey)
{
    const char *name;
    Outcome outcome;
    if (layer_preprocess(task, recipe, "-dD", dependencies, &outcome, &name) ==
        LAYER_RUN_INTERRUPTED)
        return false;
    *survey = survey_read(task->arena, recipe->front_end, outcome.out, name);
    const char *spellings =
        spelling_list(task->arena, task->context->folder, words_of(survey->paths));
    FOR_EACH (const char, path, survey->paths)
        if (!g_path_is_absolute(path))
            dependencies_observe(dependencies, RECORD_FOLDER, "the working folder");
    layer->spellings = spellings ?: "";
    layer->user_names = survey->user_names;
    layer->other_side_names = survey->other_side_names;
    layer->why_not = spellings ? survey->why_not : "a header's path has a '=' or a line break";
    layer->why_not = outcome.err.size ? has_diagnostics : layer->why_not ?: dependencies->uncacheable;
    return true;
}

/* Moves a file into the cache, where the layer's dependencies keep an eye on it. */
static bool share(Task *task, const LayerRecipe *recipe, Dependencies *dependencies,
                  const char **path)
{
    Cache *cache = task->context->cache;
    const char *adopted = cache_adopt(cache, task->arena, recipe->key, *path);
    if (!adopted)
        return false;
    *path = roots_move_path(task->arena, adopted, WORDS(cache->folder), WORDS(cache->alias));
    dependencies_observe(dependencies, RECORD_STORED, *path);
    return true;
}

static bool precompile(Task *task, const LayerRecipe *recipe, const Survey *survey,
                       Dependencies *dependencies, Layer *layer)
{
    const char *file = write_directives(task, recipe->text), *depfile = task_temporary(task, "d");
    const char *divider = write_directives(task, LOADED_DIVIDER_DEFINITION);
    if (!file || !divider)
        return false;
    layer->shared &= !recipe->fits_any_folder || share(task, recipe, dependencies, &file);
    layer->path = task_temporary(task, "pch");
    GPtrArray *argv = layer_start_command(task, recipe);
    WORDS_ADD(argv, "-emit-pch", "-fno-pch-timestamp", "-dependency-file", depfile, "-MT", "pass",
              "-o", layer->path);
    /* A template of the user's must wait for the end of the source, which may declare further
     * overloads for it. */
    const char *trace =
        recipe->instantiates && !survey->has_user_headers ? task_temporary(task, "json") : NULL;
    if (trace)
        early_instances_add_options(task->arena, trace, argv);
    /* The file is not really beside the source, so the layer has to contain it. */
    if (!recipe->fits_any_folder)
        words_add(argv, "-fmodules-embed-all-files");
    if (recipe->below) {
        layer_add_options(task, recipe->below, 0, argv);
    } else {
        /* After "clang -cc1", so that it comes before the headers that the options include. */
        layer->shared &= share(task, recipe, dependencies, &divider);
        g_ptr_array_insert(argv, 2, (void *)divider);
        g_ptr_array_insert(argv, 2, "-include");
    }
    Outcome outcome;
    if (layer_run(task, recipe, "build a preamble", argv, file, dependencies, &outcome) ==
        LAYER_RUN_INTERRUPTED)
        return false;
    keep_messages(task, &outcome, layer);
    if (trace && !layer->why_not &&
        !early_instances_read(task->arena, trace, &layer->early_instances))
        layer->why_not = "clang does not say which templates it instantiates there";
    layer->depfile =
        depfile_format(task->arena, "pass",
                       words_of(layer_complete_depfile(task, recipe->below, NULL, depfile)), false);
    return true;
}

static void publish(Task *task, const LayerRecipe *recipe, Dependencies *dependencies, Layer *layer)
{
    if (recipe->below)
        dependencies_add_stored(dependencies, recipe->below->dependencies, true);
    dependencies_add_sameness(dependencies);
    const char *messages =
        messages_join(task->arena, recipe->below ? recipe->below->messages : "", layer->messages);
    bool may_repeat =
        recipe->below &&
        messages_of_same_kind(task->arena, recipe->below->messages, layer->messages)->len;
    layer->why_not = layer->why_not ?: !messages || may_repeat ? has_diagnostics : NULL;
    layer->messages = messages ?: "";
    layer->why_not = layer->why_not ?: dependencies->uncacheable;
    if (layer->why_not && layer->path)
        unlink(g_steal_pointer(&layer->path));
    layer->shared &= !dependencies->files_in_flux &&
                     (!layer->path || share(task, recipe, dependencies, &layer->path));
    layer->dependencies = dependencies_serialize(dependencies);
    g_ptr_array_insert(dependencies->records, 0, roots_record(recipe->roots));
    Span fields[FIELD_COUNT] = {dependencies_serialize(dependencies),
                                span_of(layer->path ?: ""),
                                span_of(layer->why_not ?: ""),
                                span_of(layer->depfile),
                                span_of(layer->spellings),
                                layer->user_names,
                                layer->other_side_names,
                                layer->user_functions,
                                span_of(layer->messages),
                                layer->early_instances};
    if (layer->shared)
        cache_store(task->context->cache, task->arena, recipe->key, fields, FIELD_COUNT);
}

const Layer *layer_build(Task *task, const LayerRecipe *recipe)
{
    Dependencies *dependencies = memo_new_dependencies(task);
    Layer *layer = ARENA_NEW(task->arena, Layer);
    *layer =
        (Layer){.depfile = "",
                .spellings = "",
                .messages = "",
                .user_names = span_of(""),
                .other_side_names = span_of(""),
                .user_functions = span_of(""),
                .early_instances = recipe->below ? recipe->below->early_instances : span_of(""),
                .shared = !recipe->below || recipe->below->shared};
    Survey survey;
    bool judged = take_survey(task, recipe, dependencies, layer, &survey) &&
                  (layer->why_not || precompile(task, recipe, &survey, dependencies, layer)) &&
                  (layer->why_not || layer_check(task, recipe, &survey, dependencies, layer));
    if (!judged && dependencies->uncacheable != clang_crashes)
        return NULL;
    publish(task, recipe, dependencies, layer);
    return layer;
}
