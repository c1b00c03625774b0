/* A preamble is a chain of up to a few layers, keyed by the directives so far. The first holds only
 * what the options include by themselves, and so serves every file.
 *
 * Building a layer costs more than parsing its headers once. So beyond the very first compile with
 * a set of options, a layer is built only for directives that were seen before: at the start of
 * another file, or of the same file on its last compile.
 *
 * With debug information the layers leave a trace in the output (unused using-declarations go), so
 * there the chain is always the same two layers, whatever the cache holds. */
#include "cache/preamble.h"

#include "cache/includes.h"

#include <unistd.h>

/* A place where a preamble may end. */
typedef struct {
    unsigned directives;
    Digest key;
    bool system_only;
} Cut;

typedef struct {
    Task *task;
    const FrontEnd *front_end;
    unsigned constraints;
    GPtrArray *options;
    GPtrArray *system_folders;
    GPtrArray *directives;
    GArray *cuts;
    int last_system_cut;
    /* The chain so far. */
    const Layer *layer;
    int cut; /* -1 with no layer */
    bool built;
    const char *why_not; /* a longer one */
} Chain;

static const Cut *cut_at(const Chain *chain, int index)
{
    return &g_array_index(chain->cuts, Cut, index);
}

static bool needs_project(const Chain *chain, const GPtrArray *folders, const Directive *directive)
{
    const char *header = directive->header;
    if (!header)
        return strstr(directive->text, "__has_") && strchr(directive->text, '"');
    if (!*header || g_path_is_absolute(header))
        return true;
    FOR_EACH (const char, folder, folders)
        if (!words_contain(words_of(chain->system_folders), folder) &&
            access(arena_format(chain->task->arena, "%s/%s", folder, header), F_OK) == 0)
            return true;
    return false;
}

static void find_cuts(Chain *chain)
{
    Arena *arena = chain->task->arena;
    const char *source = chain->front_end->source;
    GPtrArray *folders = front_end_values(arena, chain->front_end, WORDS("-I"));
    Cut cut = {
        0,
        digest_add_all(digest_span(span_of("preamble " GANTRY_VERSION)), words_of(chain->options)),
        true};
    cut.key = digest_add(cut.key, chain->front_end->language);
    g_array_append_val(chain->cuts, cut);
    FOR_EACH (const Directive, directive, chain->directives) {
        if (cut.system_only && needs_project(chain, folders, directive)) {
            if (strchr(source, ';'))
                return;
            cut.system_only = false;
            cut.key = digest_add_all(
                cut.key, WORDS(chain->task->workshop->folder, path_before_base(arena, source)));
        }
        cut.directives++;
        cut.key = digest_add(cut.key, directive->text);
        if (!directive->ends_preamble)
            continue;
        if (cut.system_only)
            chain->last_system_cut = (int)chain->cuts->len;
        g_array_append_val(chain->cuts, cut);
    }
}

static bool is_usable(Chain *chain, const Layer *layer)
{
    if (layer && !layer->path)
        chain->why_not = layer->why_not;
    return layer && layer->path && !(*layer->respelled && chain->constraints & NEEDS_EXACT_PATHS);
}

static const Layer *build(Chain *chain, int index)
{
    unsigned first = chain->layer ? cut_at(chain, chain->cut)->directives : 0;
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = first; i < cut_at(chain, index)->directives; i++)
        g_string_append_printf(text, "%s\n", ((Directive *)chain->directives->pdata[i])->text);
    /* Clang's own header defines two functions that a precompiled header would swap. Declaring the
     * second again keeps it second. */
    if (!index && words_contain(words_of(chain->options), "__clang_hip_runtime_wrapper.h") &&
        words_contain(words_of(chain->options), "-fcuda-is-device"))
        g_string_append(text, "extern \"C\" __device__ void __cxa_deleted_virtual(void);\n");
    LayerRecipe recipe = {chain->front_end,
                          words_of(chain->options),
                          words_of(chain->system_folders),
                          chain->layer,
                          text->str,
                          first,
                          cut_at(chain, index)->system_only,
                          cut_at(chain, index)->key};
    chain->built = true;
    return layer_build(chain->task, &recipe);
}

/* Gives false if the chain cannot reach that cut. */
static bool extend(Chain *chain, int index)
{
    Task *task = chain->task;
    if (index <= chain->cut)
        return true;
    Digest key = cut_at(chain, index)->key;
    bool stale;
    const Layer *layer = layer_find(task, key, &stale);
    if (!layer) {
        int lock = cache_lock(task->workshop->cache, key, &task->cancelled);
        layer = layer_find(task, key, &stale) ?: build(chain, index);
        if (lock >= 0)
            close(lock);
    }

    if (!is_usable(chain, layer))
        return false;
    chain->layer = layer;
    chain->cut = index;
    return true;
}

static Digest seen_key(const Chain *chain, int index)
{
    return digest_add(cut_at(chain, index)->key, "seen");
}

/* Takes the longest layer in the cache, and gives the cut that is worth going on to. */
static int start_from_cache(Chain *chain, bool source_changed)
{
    Task *task = chain->task;
    Cache *cache = task->workshop->cache;
    bool first_ever = !cache_is_marked(cache, task->arena, seen_key(chain, 0));
    int wanted = -1;
    for (int index = (int)chain->cuts->len - 1; index >= 0 && !chain->layer; index--) {
        const Cut *cut = cut_at(chain, index);
        bool stale;
        const Layer *layer = layer_find(task, cut->key, &stale);
        if (is_usable(chain, layer)) {
            chain->layer = layer;
            chain->cut = index;
        }
        /* A header that is being edited would spoil its layer again at once. */
        bool being_edited = stale && !source_changed && !cut->system_only;
        bool seen = first_ever || cache_is_marked(cache, task->arena, seen_key(chain, index));
        if (wanted < 0 && seen && !layer && !being_edited)
            wanted = index;
        if (!seen || first_ever)
            cache_mark(cache, task->arena, seen_key(chain, index));
    }
    return wanted;
}

static void choose_layers(Chain *chain, bool source_changed)
{
    int wanted = chain->constraints & HAS_DEBUG_INFO ? chain->last_system_cut
                                                     : start_from_cache(chain, source_changed);
    /* Without implicit includes there is nothing in the first layer. */
    bool has_base = front_end_values(chain->task->arena, chain->front_end, WORDS("-include"))->len;
    int system = MIN(wanted, chain->last_system_cut);
    if ((!has_base || extend(chain, 0)) && (system <= 0 || extend(chain, system)) && wanted > 0)
        extend(chain, wanted);
}

static const Preamble *obtain(Task *task, const FrontEnd *front_end, bool source_changed,
                              bool system_only)
{
    Arena *arena = task->arena;
    unsigned constraints = front_end_constraints(front_end);
    Span source;
    if (constraints & BARS_PREAMBLE ||
        !(task->workshop->cache->folder || constraints & HAS_DEBUG_INFO) ||
        !g_file_test(front_end->source, G_FILE_TEST_IS_REGULAR) ||
        !file_read(arena, front_end->source, &source, NULL))
        return NULL;
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(Cut));
    Chain chain = {
        .task = task,
        .front_end = front_end,
        .constraints = constraints,
        .options = front_end_words(arena, front_end, NOT_FOR_PREAMBLE),
        .system_folders =
            front_end_values(arena, front_end,
                             WORDS("-internal-isystem", "-internal-externc-isystem", "-idirafter")),
        .directives = includes_scan(arena, source),
        .cuts = cuts,
        .cut = -1,
    };
    /* A compile with no depfile can share the layers of one with -MD. */
    if (!front_end->depfile || words_contain(words_of(front_end->options), "-sys-header-deps"))
        words_add(chain.options, "-sys-header-deps");
    find_cuts(&chain);
    Digest blame = digest_add(cut_at(&chain, (int)cuts->len - 1)->key, front_end->source);
    if (system_only || cache_is_marked(task->workshop->cache, arena, blame))
        g_array_set_size(cuts, (guint)chain.last_system_cut + 1);
    choose_layers(&chain, source_changed);
    if (chain.why_not)
        task_note(task, "some includes are not precompiled, since %s", chain.why_not);
    if (!chain.layer)
        return NULL;

    task_note(task, "%s a preamble", chain.built ? "built" : "reused");
    unsigned count = cut_at(&chain, chain.cut)->directives;
    Preamble *preamble = ARENA_NEW(arena, Preamble);
    *preamble = (Preamble){
        front_end,
        chain.layer,
        chain.directives,
        {source.data, count ? ((Directive *)chain.directives->pdata[count - 1])->end : 0},
        cut_at(&chain, chain.cut)->system_only,
        blame};
    return preamble;
}

const Preamble *preamble_obtain(Task *task, const FrontEnd *front_end, bool source_changed)
{
    return obtain(task, front_end, source_changed, false);
}

const Preamble *preamble_shorten(Task *task, const Preamble *preamble)
{
    return preamble->system_only ? NULL : obtain(task, preamble->front_end, true, true);
}

void preamble_blame(Task *task, const Preamble *preamble)
{
    if (!preamble->system_only)
        cache_mark(task->workshop->cache, task->arena, preamble->blame);
}

void preamble_add_words(Task *task, const Preamble *preamble, GPtrArray *argv)
{
    WORDS_ADD(argv, "-include-pch", preamble->layer->path);
    if (preamble->skipped.size)
        words_add(argv, arena_format(task->arena, "-preamble-bytes=%zu,1", preamble->skipped.size));
    /* For __builtin_FILE and std::source_location in the preamble's inline functions. */
    for (Words pair = words_of(words_split(task->arena, preamble->layer->respelled, "\n"));
         *pair && pair[1]; pair += 2)
        words_add(argv, arena_format(task->arena, "-fmacro-prefix-map=%s=%s", pair[0], pair[1]));
}

/* Turns "In file included from LAYER:LINE:" into the source's name and line. */
static bool restore_include_stacks(const Preamble *preamble, GString *text)
{
    static const char lead[] = "In file included from ";
    for (const char *mark = text->str; (mark = strstr(mark, LAYER_FILE_MARK));) {
        const char *line = memrchr(text->str, '\n', (size_t)(mark - text->str));
        line = line ? line + 1 : text->str;
        const char *start = g_strstr_len(line, mark - line, lead);
        char *end;
        guint64 index = g_ascii_strtoull(mark + strlen(LAYER_FILE_MARK), &end, 10);
        if (!start || *end != ':')
            return false;
        index += g_ascii_strtoull(end + 1, &end, 10) - 1;
        if (index >= preamble->directives->len)
            return false;
        g_autofree char *place =
            g_strdup_printf("%s:%u", preamble->front_end->source,
                            ((Directive *)preamble->directives->pdata[index])->line);
        gssize offset = start + strlen(lead) - text->str;
        g_string_erase(text, offset, end - text->str - offset);
        g_string_insert(text, offset, place);
        mark = text->str + offset + strlen(place);
    }
    return true;
}

static bool restore_messages(Task *task, const Preamble *preamble, Outcome *outcome)
{
    g_autoptr(GString) text = g_string_new_len(outcome->err.data, (gssize)outcome->err.size);
    if (outcome->out.size || !restore_include_stacks(preamble, text))
        return false;
    for (Words pair = words_of(words_split(task->arena, preamble->layer->respelled, "\n"));
         *pair && pair[1]; pair += 2)
        g_string_replace(text, pair[0], pair[1], 0);
    outcome->err = span_of(arena_copy(task->arena, text->str));
    return true;
}

static bool restore_depfile(Task *task, const Preamble *preamble)
{
    const char *path = preamble->front_end->depfile;
    /* Clang leaves a leading "./" out. */
    const char *source = preamble->front_end->source;
    while (g_str_has_prefix(source, "./"))
        source += 1 + strspn(source + 1, "/");
    return !path ||
           file_write(path, span_of(layer_complete_depfile(task, preamble->layer, source, path)),
                      NULL);
}

bool preamble_settle(Task *task, const Preamble *preamble, Facts *facts, Outcome *outcome)
{
    /* The source may have been saved again between our scan and clang's read. */
    Span source;
    if (!file_read(task->arena, preamble->front_end->source, &source, NULL) ||
        source.size < preamble->skipped.size ||
        memcmp(source.data, preamble->skipped.data, preamble->skipped.size) != 0)
        return false;
    facts_add_stored(facts, preamble->layer->facts, false);
    return restore_depfile(task, preamble) && restore_messages(task, preamble, outcome);
}
