#include "clang/preamble.h"

#include "formats/depfile.h"
#include "clang/demand.h"
#include "clang/messages.h"
#include "clang/spelling.h"

static const Chain *own_chain(const GPtrArray *chains)
{
    return chains->pdata[0];
}

/* Marks a source whose result changed with the user's headers in its preamble. */
static Digest source_key(const GPtrArray *chains)
{
    const Chain *own = own_chain(chains);
    return digest_add(chain_cut(own, (int)own->cuts->len - 1)->key, own->front_end->source);
}

static const Preamble *make_preamble(const GPtrArray *chains, const Chain *chain, Span source)
{
    if (!chain->layer)
        return NULL;
    unsigned count = chain_cut(chain, chain->cut)->directives;
    const Directive *last = count ? chain->route->directives->pdata[count - 1] : NULL;
    Preamble *preamble = ARENA_NEW(chain->task->arena, Preamble);
    *preamble = (Preamble){
        chain->front_end,        chain->layer, chains, chain, source, last ? last->end : 0,
        chain_cut(chain, 0)->key};
    return preamble;
}

/* A new chain with the longest layer in the cache that has only the toolchain's headers. */
static Chain *find_toolchain_layer(const GPtrArray *chains)
{
    const Chain *own = own_chain(chains);
    Chain *chain = chain_new(own->task, own->front_end, own->route);
    for (int index = chain->last_toolchain_cut; index >= 0 && !chain->layer; index--) {
        const char *change;
        const Layer *layer =
            layer_find(chain->task, chain_layer_key(chain, index), chain->roots, &change);
        if (layer && !layer->user_names.size)
            chain_adopt(chain, index, layer);
    }
    return chain;
}

const Preamble *preamble_obtain(Task *task, const FrontEnd *front_end, const char *header_change)
{
    Span source;
    if (front_end->constraints & BARS_PREAMBLE || !task->context->cache->folder ||
        !task->context->tracer || !g_file_test(front_end->source, G_FILE_TEST_IS_REGULAR) ||
        !file_read(task->arena, front_end->source, &source, NULL))
        return NULL;
    GPtrArray *chains = arena_list(task->arena);
    FOR_EACH (const Route, route, tree_find_routes(task->arena, front_end, source))
        g_ptr_array_add(chains, chain_new(task, front_end, route));
    bool is_avoided = cache_is_marked(task->context->cache, task->arena, source_key(chains));
    if (is_avoided)
        task_note(task, "its own headers are not precompiled, since that changed its result");
    const Chain *chain =
        is_avoided ? find_toolchain_layer(chains) : demand_choose(chains, header_change);
    FOR_EACH (const Chain, each, chains)
        chain_explain_refusal(each);
    if (chain->layer)
        task_note(task, "%s a preamble%s", chain->built ? "built" : "reused",
                  chain->hoisted_files
                      ? arena_format(task->arena, " of what %s includes",
                                     ((const Encloser *)chain->route->enclosers
                                          ->pdata[chain->route->enclosers->len - 1])
                                         ->path)
                      : "");
    return make_preamble(chains, chain, source);
}

const Preamble *preamble_shorten(const Preamble *preamble)
{
    if (!preamble->layer->user_names.size)
        return NULL;
    return make_preamble(preamble->chains, find_toolchain_layer(preamble->chains),
                         preamble->source);
}

void preamble_avoid(Task *task, const Preamble *preamble)
{
    if (preamble->layer->user_names.size)
        cache_mark(task->context->cache, task->arena, source_key(preamble->chains));
}

void preamble_avoid_instances(Task *task, const Preamble *preamble)
{
    cache_mark(task->context->cache, task->arena, chain_uses_instance_key(preamble->chain));
}

void preamble_add_words(Task *task, const Preamble *preamble, GPtrArray *argv)
{
    layer_add_options(task, preamble->layer, preamble->skipped, argv);
}

static bool restore_depfile(Task *task, const Preamble *preamble)
{
    const char *path = preamble->front_end->depfile;
    const Chain *chain = preamble->chain;
    if (!path)
        return true;
    const GPtrArray *files = layer_complete_depfile(
        task, preamble->layer, depfile_spelling(task->arena, preamble->front_end->source), path);
    if (chain->hoisted_files)
        files = tree_order_files(task->arena, chain->route, chain->hoisted_files, files);
    return file_write(path, span_of(depfile_format(task->arena, "pass", words_of(files), false)),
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

/* The source may have been saved again between our scan and clang's read. */
static bool was_scanned_as_read(Task *task, const Preamble *preamble, Span trace)
{
    Span source;
    return file_read(task->arena, preamble->front_end->source, &source, NULL) &&
           digest_equal(digest_span(source), digest_span(preamble->source)) &&
           (!preamble->chain->hoisted_files ||
            tree_was_followed(task->arena, preamble->chain->route, trace));
}

bool preamble_settle(Task *task, const Preamble *preamble, Dependencies *dependencies,
                     Outcome *outcome)
{
    const GPtrArray *directives = preamble->chain->route->directives;
    if (!was_scanned_as_read(task, preamble, outcome->trace) ||
        respells_other_file(preamble, outcome->trace))
        return false;
    dependencies_add_stored(dependencies, preamble->layer->dependencies, false);
    for (unsigned i = 0; i < chain_cut(preamble->chain, preamble->chain->cut)->directives; i++) {
        const Directive *directive = directives->pdata[i];
        if (!directive->missing)
            continue;
        dependencies_observe(dependencies, RECORD_LOOKUP, directive->missing);
        if (g_file_test(directive->missing, G_FILE_TEST_IS_REGULAR))
            return false;
    }
    demand_note_parse(preamble->chains, preamble->chain, outcome->trace);
    const char *messages = messages_join(task->arena, preamble->layer->messages, outcome->err.data);
    outcome->err = span_of(messages ?: "");
    return messages && restore_depfile(task, preamble) &&
           spelling_restore_messages(task->arena, preamble->layer->spellings,
                                     preamble->front_end->source, directives, &outcome->err);
}
