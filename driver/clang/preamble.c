/* A preamble is a chain of layers, each keyed by the options and by the directives so far. The
 * shortest holds only what the options include by themselves, and so serves every file.
 *
 * Building and checking a layer costs more than parsing its headers twice. So a layer is built only
 * for directives that were seen before: at the start of another file, or of the same file on its
 * last compile. */
#include "clang/preamble.h"

#include "clang/spelling.h"
#include "clang/toolchain_headers.h"

#include <unistd.h>

/* A layer on top of another saves less, so more files must have begun with its directives. */
#define COMPILES_FOR_FURTHER_LAYER 6

/* A place where a preamble may end. */
typedef struct {
    unsigned directives;
    Digest key;
    bool fits_any_folder;
} Cut;

typedef struct {
    Task *task;
    const FrontEnd *front_end;
    GPtrArray *options;
    GPtrArray *directives;
    GArray *cuts;
    bool instantiates; /* see early_instances.h */
    /* The last cut before a directive that names no header of the toolchain's. */
    int last_toolchain_cut;
    /* The chain so far. */
    const Layer *layer;
    int cut; /* -1 with no layer */
    bool built;
    /* The first cut that is known to be refused, and why. */
    int refused_cut;
    const char *why_not;
} Chain;

static const Cut *cut_at(const Chain *chain, int index)
{
    return &g_array_index(chain->cuts, Cut, index);
}

static Digest layer_key(const Chain *chain, int index)
{
    return digest_add(cut_at(chain, index)->key, chain->instantiates ? "instantiated" : "");
}

/* Marks a source that uses an early instance. */
static Digest uses_instance_key(const Chain *chain)
{
    return digest_add_all(cut_at(chain, 0)->key,
                          WORDS("uses an early instance", chain->front_end->source));
}

static const Directive *directive_at(const Chain *chain, unsigned index)
{
    return chain->directives->pdata[index];
}

static bool depends_on_folder(const Chain *chain, const Directive *directive)
{
    Arena *arena = chain->task->arena;
    const char *header = directive->header;
    if (!header)
        return directive->depends_on_place;
    if (!*header || g_path_is_absolute(header))
        return true;
    Words system_folders = words_of(front_end_system_folders(arena, chain->front_end));
    FOR_EACH (const char, folder, front_end_values(arena, chain->front_end, WORDS("-I")))
        if (!words_contain(system_folders, folder) &&
            access(arena_format(arena, "%s/%s", folder, header), F_OK) == 0)
            return true;
    return false;
}

static void find_cuts(Chain *chain)
{
    Arena *arena = chain->task->arena;
    const char *source = chain->front_end->source;
    Cut cut = {
        0,
        digest_add_all(digest_span(span_of("preamble " GANTRY_VERSION)), words_of(chain->options)),
        true};
    cut.key = digest_add(cut.key, chain->front_end->language);
    g_array_append_val(chain->cuts, cut);
    bool only_toolchain = true;
    FOR_EACH (const Directive, directive, chain->directives) {
        if (cut.fits_any_folder && depends_on_folder(chain, directive)) {
            /* -remap-file has no way to quote this. */
            if (strchr(source, ';'))
                return;
            cut.fits_any_folder = false;
            cut.key = digest_add_all(
                cut.key, WORDS(chain->task->context->folder, path_before_base(arena, source)));
        }
        only_toolchain &= !directive->header || toolchain_has_name(directive->header);
        cut.directives++;
        cut.key = digest_add(cut.key,
                             arena_format(arena, "%u %s", directive->layer_line, directive->text));
        if (!directive->ends_preamble)
            continue;
        if (only_toolchain)
            chain->last_toolchain_cut = (int)chain->cuts->len;
        g_array_append_val(chain->cuts, cut);
    }
}

/* Makes the layer the chain's last if it can be used, and otherwise notes why not. */
static bool adopt(Chain *chain, int index, const Layer *layer)
{
    const char *why_not = layer->path ? NULL : layer->why_not;
    if (!why_not && *layer->spellings && chain->front_end->constraints & NEEDS_EXACT_PATHS)
        why_not = "the options record paths, and a header's path is relative or has a '//'";
    if (why_not) {
        chain->refused_cut = index;
        chain->why_not = why_not;
    } else {
        chain->layer = layer;
        chain->cut = index;
    }
    return !why_not;
}

static const char *text_of(const Chain *chain, unsigned first, unsigned end)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = first, line = 1; i < end; i++, line++) {
        for (; line < directive_at(chain, i)->layer_line; line++)
            g_string_append_c(text, '\n');
        g_string_append_printf(text, "%s\n", directive_at(chain, i)->text);
    }
    /* Clang's own header defines two functions that a precompiled header would swap. Declaring the
     * second again keeps it second. */
    if (!chain->layer && front_end_is_for_device(chain->front_end) &&
        words_contain(words_of(chain->options), "__clang_hip_runtime_wrapper.h"))
        g_string_append(text,
                        "extern \"C\" __attribute__((device)) void __cxa_deleted_virtual(void);\n");
    return span_take(chain->task->arena, text).data;
}

static const Layer *build(Chain *chain, int index)
{
    const Cut *cut = cut_at(chain, index);
    unsigned first = chain->layer ? cut_at(chain, chain->cut)->directives : 0;
    LayerRecipe recipe = {chain->front_end,
                          words_of(chain->options),
                          chain->layer,
                          text_of(chain, first, cut->directives),
                          text_of(chain, 0, cut->directives),
                          cut->fits_any_folder,
                          chain->instantiates,
                          layer_key(chain, index)};
    chain->built = true;
    return layer_build(chain->task, &recipe);
}

/* Gives false if the layer could be neither built nor refused. */
static bool try_cut(Chain *chain, int index)
{
    Task *task = chain->task;
    Digest key = layer_key(chain, index);
    bool stale;
    const Layer *layer = layer_find(task, key, &stale);
    if (!layer) {
        int lock = cache_lock(task->context->cache, key, &task->cancelled);
        layer = layer_find(task, key, &stale) ?: build(chain, index);
        if (lock >= 0)
            close(lock);
    }
    if (layer)
        adopt(chain, index, layer);
    return layer;
}

/* Extends the chain to the wanted cut. If that layer is refused, a binary search finds the longest
 * one that is not, so that the chain ends just before the header at fault. */
static void extend(Chain *chain, int wanted)
{
    /* Without implicit includes there is nothing before the first directive. */
    int lowest =
        front_end_values(chain->task->arena, chain->front_end, WORDS("-include"))->len ? 0 : 1;
    for (int next = wanted; next > chain->cut && next >= lowest && next < chain->refused_cut;) {
        if (!try_cut(chain, next) || chain->cut == wanted)
            return;
        next = (MAX(chain->cut, lowest - 1) + chain->refused_cut + 1) / 2;
    }
}

/* Records that a compile has begun with these directives. Gives how many did so before, up to
 * `limit`. The cache keeps only single marks, so the count is a chain of marks. */
static unsigned count_earlier_compiles(Task *task, Digest key, unsigned limit)
{
    Cache *cache = task->context->cache;
    unsigned count = 0;
    for (; count < limit && cache_is_marked(cache, task->arena, key = digest_add(key, "seen"));
         count++)
        ;
    cache_mark(cache, task->arena, key);
    return count;
}

/* Starts the chain with the longest usable layer in the cache. Gives the longest cut that has come
 * up often enough to be worth a new layer, or -1. */
static int start_from_cache(Chain *chain, bool source_changed)
{
    Task *task = chain->task;
    int seen = -1, seen_often = -1;
    for (int index = (int)chain->cuts->len - 1; index >= 0 && !chain->layer; index--) {
        const Cut *cut = cut_at(chain, index);
        bool stale;
        const Layer *layer = layer_find(task, layer_key(chain, index), &stale);
        if (layer && !adopt(chain, index, layer))
            seen = seen_often = -1;
        /* A header that is being edited would spoil its layer again at once. */
        bool is_candidate = !layer && !(stale && !source_changed && !cut->fits_any_folder);
        unsigned by_any = count_earlier_compiles(task, cut->key, COMPILES_FOR_FURTHER_LAYER);
        unsigned by_this =
            count_earlier_compiles(task, digest_add(cut->key, chain->front_end->source), 1);
        if (is_candidate && by_any)
            seen = MAX(seen, index);
        if (is_candidate && (by_this || by_any == COMPILES_FOR_FURTHER_LAYER))
            seen_often = MAX(seen_often, index);
    }
    return chain->layer ? seen_often : seen;
}

static bool start_chain(Chain *chain, Span *source)
{
    Task *task = chain->task;
    const FrontEnd *front_end = chain->front_end;
    if (front_end->constraints & BARS_PREAMBLE || !task->context->cache->folder ||
        !task->context->tracer || !g_file_test(front_end->source, G_FILE_TEST_IS_REGULAR) ||
        !file_read(task->arena, front_end->source, source, NULL))
        return false;
    chain->options = front_end_words(task->arena, front_end, NOT_FOR_PREAMBLE);
    /* A compile with no depfile can share the layers of one with -MD. */
    if (!front_end->depfile || words_contain(words_of(front_end->options), "-sys-header-deps"))
        words_add(chain->options, "-sys-header-deps");
    chain->directives = includes_scan(task->arena, *source);
    chain->cuts = arena_own(task->arena, g_array_new(FALSE, FALSE, sizeof(Cut)),
                            (GDestroyNotify)g_array_unref);
    find_cuts(chain);
    chain->instantiates =
        front_end_is_for_device(front_end) &&
        !cache_is_marked(task->context->cache, task->arena, uses_instance_key(chain));
    chain->cut = -1;
    chain->refused_cut = (int)chain->cuts->len;
    return true;
}

static Digest source_key(const Chain *chain)
{
    return digest_add(cut_at(chain, (int)chain->cuts->len - 1)->key, chain->front_end->source);
}

static const Preamble *finish_chain(const Chain *chain, Span source)
{
    if (!chain->layer)
        return NULL;
    unsigned count = cut_at(chain, chain->cut)->directives;
    Preamble *preamble = ARENA_NEW(chain->task->arena, Preamble);
    *preamble = (Preamble){
        chain->front_end,        chain->layer,
        chain->directives,       {source.data, count ? directive_at(chain, count - 1)->end : 0},
        cut_at(chain, 0)->key,   source_key(chain),
        uses_instance_key(chain)};
    return preamble;
}

static void find_toolchain_layer(Chain *chain)
{
    for (int index = chain->last_toolchain_cut; index >= 0 && !chain->layer; index--) {
        bool stale;
        const Layer *layer = layer_find(chain->task, layer_key(chain, index), &stale);
        if (layer && !layer->user_names.size)
            adopt(chain, index, layer);
    }
}

static void explain_refusal(const Chain *chain)
{
    unsigned count = cut_at(chain, chain->refused_cut)->directives;
    const char *culprit = "what the options include";
    for (unsigned i = 0; i < count; i++)
        if (directive_at(chain, i)->header)
            culprit = directive_at(chain, i)->text;
    task_note(chain->task, "the preamble ends before %s, since %s", culprit, chain->why_not);
}

const Preamble *preamble_obtain(Task *task, const FrontEnd *front_end, bool source_changed)
{
    Chain chain = {.task = task, .front_end = front_end};
    Span source;
    if (!start_chain(&chain, &source))
        return NULL;
    if (cache_is_marked(task->context->cache, task->arena, source_key(&chain))) {
        task_note(task, "its own headers are not precompiled, since that changed its result");
        find_toolchain_layer(&chain);
    } else {
        int wanted = start_from_cache(&chain, source_changed);
        /* The first layer serves other files too, and the second has its templates instantiated. */
        extend(&chain, MIN(wanted, 0));
        extend(&chain, MIN(wanted, chain.last_toolchain_cut));
        extend(&chain, wanted);
    }
    if (chain.why_not)
        explain_refusal(&chain);
    if (chain.layer)
        task_note(task, "%s a preamble", chain.built ? "built" : "reused");
    return finish_chain(&chain, source);
}

const Preamble *preamble_shorten(Task *task, const Preamble *preamble)
{
    Chain chain = {.task = task, .front_end = preamble->front_end};
    Span source;
    if (!preamble->layer->user_names.size || !start_chain(&chain, &source))
        return NULL;
    find_toolchain_layer(&chain);
    return finish_chain(&chain, source);
}

void preamble_avoid(Task *task, const Preamble *preamble)
{
    if (preamble->layer->user_names.size)
        cache_mark(task->context->cache, task->arena, preamble->source_key);
}

void preamble_avoid_instances(Task *task, const Preamble *preamble)
{
    cache_mark(task->context->cache, task->arena, preamble->uses_instance_key);
}

void preamble_add_words(Task *task, const Preamble *preamble, GPtrArray *argv)
{
    layer_add_options(task, preamble->layer, preamble->skipped.size, argv);
}

static bool restore_depfile(Task *task, const Preamble *preamble)
{
    const char *path = preamble->front_end->depfile;
    /* Clang leaves a leading "./" out, and writes each backslash as a slash. */
    char *source =
        g_strdelimit(arena_take(task->arena, g_strdup(preamble->front_end->source)), "\\", '/');
    while (g_str_has_prefix(source, "./"))
        source += 1 + strspn(source + 1, "/");
    return !path ||
           file_write(path, span_of(layer_complete_depfile(task, preamble->layer, source, path)),
                      NULL);
}

static bool respells_other_file(const Preamble *preamble, Span trace)
{
    g_autoptr(Arena) arena = arena_new();
    for (const Record *record; (record = record_next(&trace));)
        if (record->kind == RECORD_READ &&
            spelling_affects_other_file(arena, preamble->layer->spellings, record->name))
            return true;
    return false;
}

bool preamble_settle(Task *task, const Preamble *preamble, Dependencies *dependencies,
                     Outcome *outcome)
{
    /* The source may have been saved again between our scan and clang's read. */
    Span source;
    if (!file_read(task->arena, preamble->front_end->source, &source, NULL) ||
        source.size < preamble->skipped.size ||
        memcmp(source.data, preamble->skipped.data, preamble->skipped.size) != 0 ||
        respells_other_file(preamble, outcome->trace))
        return false;
    dependencies_add_stored(dependencies, preamble->layer->dependencies, false);
    return restore_depfile(task, preamble) &&
           spelling_restore_messages(task->arena, preamble->layer->spellings,
                                     preamble->front_end->source, preamble->directives,
                                     &outcome->err);
}
