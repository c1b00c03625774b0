#include "clang/chain.h"

#include "formats/paths.h"
#include "clang/checkout.h"
#include "clang/toolchain_headers.h"

#include <unistd.h>

Digest chain_layer_key(const Chain *chain, int index)
{
    return digest_add(chain_cut(chain, index)->key, chain->instantiates ? "instantiated" : "");
}

Digest chain_uses_instance_key(const Chain *chain)
{
    return digest_add_all(chain_cut(chain, 0)->key,
                          WORDS("uses an early instance", chain->front_end->source));
}

static const Directive *directive_at(const Chain *chain, unsigned index)
{
    return chain->route->directives->pdata[index];
}

static bool depends_on_folder(const Directive *directive)
{
    const char *header = directive->header;
    return header ? !*header || g_path_is_absolute(header) : directive->depends_on_place;
}

static bool has_relative_search_path(const Chain *chain)
{
    FOR_EACH (const char, folder,
              front_end_values(chain->task->arena, chain->front_end, WORDS("-I")))
        if (!g_path_is_absolute(folder))
            return true;
    return false;
}

static void find_cuts(Chain *chain)
{
    Arena *arena = chain->task->arena;
    const char *source = chain->front_end->source;
    Cut cut = {0, digest_span(span_of("preamble " GANTRY_VERSION)), true};
    chain->roots = checkout_key_layer(arena, chain->front_end, words_of(chain->options), &cut.key);
    cut.key = digest_add_all(cut.key,
                             WORDS(chain->front_end->language, chain->task->context->cache->alias));
    g_array_append_val(chain->cuts, cut);
    bool only_toolchain = true, is_relative = has_relative_search_path(chain);
    FOR_EACH (const Directive, directive, chain->route->directives) {
        if (cut.fits_any_folder && depends_on_folder(directive)) {
            /* -remap-file has no way to quote this. */
            if (strchr(source, ';'))
                return;
            cut.fits_any_folder = false;
            cut.key = digest_add_all(
                cut.key, WORDS(chain->task->context->folder, path_before_base(arena, source)));
        }
        only_toolchain &= !directive->header || toolchain_has_name(directive->header);
        /* Builds in several folders would otherwise keep replacing each other's layer. */
        if (!only_toolchain)
            cut.key = digest_add_all(cut.key, words_of(chain->roots->here));
        if (!only_toolchain && is_relative)
            cut.key = digest_add(cut.key, chain->task->context->folder);
        cut.directives++;
        cut.key = digest_add(cut.key,
                             arena_format(arena, "%u %s", directive->layer_line, directive->text));
        if (!directive->ends_preamble)
            continue;
        if (only_toolchain)
            chain->last_toolchain_cut = (int)chain->cuts->len;
        if (cut.directives <= chain->route->common)
            chain->last_common_cut = (int)chain->cuts->len;
        g_array_append_val(chain->cuts, cut);
    }
}

Chain *chain_new(Task *task, const FrontEnd *front_end, const Route *route)
{
    Chain *chain = ARENA_NEW(task->arena, Chain);
    *chain = (Chain){task, front_end, route,
                     front_end_words(task->arena, front_end, NOT_FOR_PREAMBLE), .cut = -1};
    /* A compile with no depfile can share the layers of one with -MD. */
    if (!front_end->depfile || words_contain(words_of(front_end->options), "-sys-header-deps"))
        words_add(chain->options, "-sys-header-deps");
    chain->cuts = arena_own(task->arena, g_array_new(FALSE, FALSE, sizeof(Cut)),
                            (GDestroyNotify)g_array_unref);
    find_cuts(chain);
    chain->instantiates =
        front_end_is_for_device(front_end) &&
        !cache_is_marked(task->context->cache, task->arena, chain_uses_instance_key(chain));
    chain->refused_cut = (int)chain->cuts->len;
    return chain;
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

static LayerRecipe recipe_for(const Chain *chain, int index)
{
    const Cut *cut = chain_cut(chain, index);
    unsigned first = chain->layer ? chain_cut(chain, chain->cut)->directives : 0;
    return (LayerRecipe){chain->front_end,
                         words_of(chain->options),
                         chain->layer,
                         text_of(chain, first, cut->directives),
                         text_of(chain, 0, cut->directives),
                         cut->fits_any_folder,
                         chain->instantiates,
                         chain_layer_key(chain, index),
                         chain->roots};
}

bool chain_adopt(Chain *chain, int index, const Layer *layer)
{
    const char *why_not = layer->path ? NULL : layer->why_not, *hoisted_files = NULL;
    if (!why_not && *layer->spellings && chain->front_end->constraints & NEEDS_EXACT_PATHS)
        why_not = "the options record paths, and a header's path is relative or has a '//'";
    if (!why_not && chain->route->enclosers->len && index > chain->last_common_cut) {
        LayerRecipe recipe = recipe_for(chain, index);
        why_not = tree_check(chain->task, chain->route, chain_cut(chain, index)->directives,
                             &recipe, layer, &hoisted_files);
    }
    if (why_not) {
        chain->refused_cut = index;
        chain->why_not = why_not;
    } else {
        chain->layer = layer;
        chain->cut = index;
        chain->hoisted_files = hoisted_files;
    }
    return !why_not;
}

static const Layer *build(Chain *chain, int index)
{
    LayerRecipe recipe = recipe_for(chain, index);
    chain->built = true;
    return layer_build(chain->task, &recipe);
}

/* Gives false if the layer could be neither built nor refused. */
static bool try_cut(Chain *chain, int index)
{
    Task *task = chain->task;
    Digest key = chain_layer_key(chain, index);
    const char *change;
    const Layer *layer = layer_find(task, key, chain->roots, &change);
    if (!layer) {
        int lock = cache_lock(task->context->cache, key, &task->cancelled);
        layer = layer_find(task, key, chain->roots, &change) ?: build(chain, index);
        if (lock >= 0)
            close(lock);
    }
    if (layer)
        chain_adopt(chain, index, layer);
    return layer;
}

/* If the wanted layer is refused, a binary search finds the longest one that is not. */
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

void chain_extend(Chain *chain, int wanted)
{
    /* The first layer serves other files too, and the second has its templates instantiated. */
    extend(chain, MIN(wanted, 0));
    extend(chain, MIN(wanted, chain->last_toolchain_cut));
    extend(chain, wanted);
}

void chain_explain_refusal(const Chain *chain)
{
    if (!chain->why_not)
        return;
    unsigned count = chain_cut(chain, chain->refused_cut)->directives;
    const char *culprit = "what the options include";
    for (unsigned i = 0; i < count; i++)
        if (directive_at(chain, i)->header)
            culprit = directive_at(chain, i)->text;
    task_note(chain->task, "the preamble ends before %s, since %s", culprit, chain->why_not);
}
