#include "cache/layer.h"

#include "cache/order_check.h"
#include "formats/depfile.h"

#include <sys/wait.h>

enum { FIELD_FACTS, FIELD_PATH, FIELD_WHY_NOT, FIELD_DEPFILE, FIELD_RESPELLED, FIELD_COUNT };

/* State of the preprocessor or the parser that a precompiled header does not keep. Where there is a
 * second text, it undoes the first. */
static const char *const unkept[][2] = {
    {"__BASE_FILE__", NULL},
    {"redefine_extname", NULL},
    {"clang section", NULL},
    {"push_macro", "pop_macro"},
    {"visibility push", "visibility pop"},
    {"omp begin", "omp end"},
    {"omp requires", NULL},
};

const Layer *layer_find(Task *task, Digest key, bool *stale)
{
    Span fields[FIELD_COUNT];
    const char *change;
    bool found = cache_find(task->workshop->cache, task->arena, key, fields, FIELD_COUNT, &change);
    *stale = !found && change;
    if (!found)
        return NULL;
    Layer *layer = ARENA_NEW(task->arena, Layer);
    *layer = (Layer){fields[FIELD_PATH].size ? fields[FIELD_PATH].data : NULL,
                     fields[FIELD_WHY_NOT].data,
                     fields[FIELD_FACTS],
                     fields[FIELD_DEPFILE].data,
                     fields[FIELD_RESPELLED].data,
                     .shared = true};
    Span rest = layer->facts;
    for (const Record *record; (record = record_next(&rest));)
        if (record->kind == RECORD_STORED)
            cache_mark_used(record->name);
    return layer;
}

static unsigned occurrences(Span text, const char *needle)
{
    unsigned count = 0;
    for (const char *at = text.data;
         needle && (at = memmem(at, text.size - (size_t)(at - text.data), needle, strlen(needle)));
         at++)
        count++;
    return count;
}

/* The compiler's and the system's headers are made to be precompiled. */
static const char *find_unkept_state(Task *task, const LayerRecipe *recipe, const char *path)
{
    Span text;
    if (words_have_prefix_of(recipe->system_folders, path) ||
        !file_map(task->arena, path, &text, NULL))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(unkept); i++)
        if (occurrences(text, unkept[i][0]) > occurrences(text, unkept[i][1]))
            return arena_format(task->arena, "%s uses %s", path, unkept[i][0]);
    return NULL;
}

/* Clang stores headers' paths as absolute ones. */
static void inspect_headers(Task *task, const LayerRecipe *recipe, Facts *facts, Layer *layer)
{
    g_autoptr(GString) respelled = g_string_new(recipe->below ? recipe->below->respelled : "");
    bool relative = false;
    FOR_EACH (const Record, record, facts->records) {
        if (record->kind != RECORD_READ)
            continue;
        layer->why_not = layer->why_not ?: find_unkept_state(task, recipe, record->name);
        const char *absolute = path_absolute(task->arena, task->workshop->folder, record->name);
        if (g_str_equal(absolute, record->name))
            continue;
        if (strpbrk(absolute, "\n="))
            layer->why_not = "a header's path has a '=' or a newline";
        g_string_append_printf(respelled, "%s\n%s\n", absolute, record->name);
        relative |= !g_path_is_absolute(record->name);
    }
    if (relative)
        facts_observe(facts, RECORD_FOLDER, "the working folder");
    layer->respelled = arena_copy(task->arena, respelled->str);
}

const char *layer_complete_depfile(Task *task, const Layer *below, const char *source,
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
        if (!strstr(file, LAYER_FILE_MARK))
            words_add(real, file);
    return depfile_format(task->arena, "pass", words_of(real), false);
}

void layer_add_main_file(Task *task, const LayerRecipe *recipe, const char *text,
                         const char *purpose, GPtrArray *argv)
{
    /* It must seem to stand beside the source, so that quoted headers are found and spelled as from
     * there. */
    const char *source = recipe->front_end->source, *name = text;
    if (!recipe->system_only) {
        name = arena_format(task->arena, "%s%s.%s", path_before_base(task->arena, source), purpose,
                            path_extension(text));
        WORDS_ADD(argv, "-remap-file", arena_format(task->arena, "%s;%s", name, text));
    }
    WORDS_ADD(argv, "-x", recipe->front_end->language, name);
}

static Words make_command(Task *task, const LayerRecipe *recipe, const char *text,
                          const char *depfile, const char *output)
{
    GPtrArray *argv = arena_list(task->arena);
    words_add_all(argv, recipe->options);
    WORDS_ADD(argv, "-emit-pch", "-fno-pch-timestamp", "-dependency-file", depfile, "-MT", "pass",
              "-o", output);
    /* Instantiating saves most of what is left of parsing, but in a project's headers it would
     * change the order of kernels that inline functions launch. A project's layer has to contain
     * its main file, which is not really there. */
    words_add(argv,
              recipe->system_only ? "-fpch-instantiate-templates" : "-fmodules-embed-all-files");
    if (recipe->below)
        WORDS_ADD(argv, "-include-pch", recipe->below->path);
    layer_add_main_file(task, recipe, text, "layer", argv);
    return words_of(argv);
}

/* A device has no initialisers to run, and the system's headers define no kernels. */
static bool needs_order_check(const LayerRecipe *recipe, const Facts *facts)
{
    bool needed = *recipe->text && !words_contain(recipe->options, "-fcuda-is-device");
    FOR_EACH (const Record, record, facts->records)
        needed |= record->kind == RECORD_READ &&
                  !words_have_prefix_of(recipe->system_folders, record->name);
    return needed;
}

bool layer_is_rejected(const Outcome *outcome)
{
    return WIFEXITED(outcome->status) && span_contains(outcome->err, " generated") &&
           !span_contains(outcome->err, "output file") &&
           !span_contains(outcome->err, "precompiled file");
}

/* Moves a file into the cache, where the layer's facts keep an eye on it. */
static bool share(Task *task, const LayerRecipe *recipe, Facts *facts, const char **path)
{
    const char *adopted = cache_adopt(task->workshop->cache, task->arena, recipe->key, *path);
    if (adopted)
        facts_observe(facts, RECORD_STORED, *path = adopted);
    return adopted;
}

static void publish(Task *task, const LayerRecipe *recipe, Facts *facts, Layer *layer)
{
    layer->shared = layer->shared && !facts->doubt &&
                    (!layer->path || share(task, recipe, facts, &layer->path));
    layer->facts = facts_serialize(facts);
    Span fields[FIELD_COUNT] = {layer->facts, span_of(layer->path ?: ""),
                                span_of(layer->why_not ?: ""), span_of(layer->depfile),
                                span_of(layer->respelled)};
    if (layer->shared)
        cache_store(task->workshop->cache, task->arena, recipe->key, fields, FIELD_COUNT);
}

const Layer *layer_build(Task *task, const LayerRecipe *recipe)
{
    const char *text = task_temporary(
        task, arena_format(task->arena, "%s%u", &LAYER_FILE_MARK[1], recipe->first_directive));
    const char *depfile = task_temporary(task, "d"), *output = task_temporary(task, "pch");
    Facts *facts = memo_new_facts(task);
    if (!file_write(text, span_of(recipe->text), NULL))
        return NULL;
    bool shareable = (!recipe->below || recipe->below->shared) &&
                     (!recipe->system_only || share(task, recipe, facts, &text));
    Invocation invocation = {.activity = "build a preamble",
                             .forkable = true,
                             .argv = make_command(task, recipe, text, depfile, output)};
    Outcome outcome;
    if ((!memo_spawn(task, invocation, facts, &outcome) && !layer_is_rejected(&outcome)) ||
        !outcome.trace.data)
        return NULL;

    Layer *layer = ARENA_NEW(task->arena, Layer);
    layer->shared = shareable;
    /* Only a compile without the preamble shows its warnings as they should be. */
    layer->why_not = outcome.err.size || outcome.out.size ? "they give diagnostics" : NULL;
    inspect_headers(task, recipe, facts, layer);
    layer->why_not = layer->why_not ?: facts->doubt;
    OrderVerdict order = !layer->why_not && needs_order_check(recipe, facts)
                             ? order_check(task, recipe, text, output)
                             : ORDER_KEPT;
    if (order == ORDER_UNKNOWN)
        return NULL;
    if (order == ORDER_CHANGED)
        layer->why_not = "clang would not emit their definitions as it does from source";
    layer->path = layer->why_not ? NULL : output;
    layer->depfile = layer_complete_depfile(task, recipe->below, NULL, depfile);
    if (recipe->below)
        facts_add_stored(facts, recipe->below->facts, true);
    publish(task, recipe, facts, layer);
    return layer;
}
