/* A layer is built in three cases:
 *
 *   - the source has no layer at all, and another compile has begun with the same directives;
 *   - the source is compiled again, with the same directives;
 *   - earlier compiles with the same layer and directives still had many headers to parse, and have
 *     spent as much on those as one more layer would cost.
 *
 * A route that goes less deep covers more, and comes first. But it cannot build on the layer of a
 * deeper one, so it replaces such a layer only in the third case.
 *
 * A sweep is the rebuilding of many sources after a header's change. It says nothing about which
 * source will be edited next. So in a sweep the first two cases only restore the layers that the
 * change has spoilt, and the third counts anew. */
#include "clang/demand.h"

/* The headers that a compile has left to parse are many if they have this size, and a quarter of
 * the size of its layer's. */
#define MANY_BYTES (512 << 10)
/* After a header's change, its layer is built again once this many sources have done without. One
 * or two would lose more by building it than they gain. */
#define SOURCES_BEFORE_REBUILD 2
/* What a layer with the user's headers costs beyond one of the toolchain's, in parses of its own
 * headers. It needs a further check, and the first compiles that use it are parsed twice. */
#define COST_OF_USER_HEADERS 8

/* For one chain, the longest cut that each case asks for, or -1. */
typedef struct {
    int seen;
    int repeated;
    GArray *candidates; /* the indices of all cuts that may be built, longest first */
    bool is_stale;      /* it had a layer, which a header has spoilt */
} Demand;

/* Records that a compile has come to this point. Gives how many did so before, up to `limit`. The
 * cache keeps only single marks, so the count is a chain of marks. */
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

/* Stands for the present state of the file with whose path `change` starts. */
static Digest version_of(Arena *arena, const char *change)
{
    struct stat status = {0};
    stat(arena_copy_length(arena, change, (size_t)((strrchr(change, ' ') ?: change) - change)),
         &status);
    Identity version = identity_of(&status);
    return digest_span((Span){(const char *)&version, sizeof version});
}

/* Whether enough compiles with this key have met this change. A header that is being edited would
 * spoil its layer again at once, so each of its versions is counted by itself. */
static bool has_reached_many(Task *task, Digest key, const char *change)
{
    key = digest_join(key, version_of(task->arena, change));
    return count_earlier_compiles(task, key, SOURCES_BEFORE_REBUILD) == SOURCES_BEFORE_REBUILD;
}

/* Starts the chain with the longest usable layer among these cuts, and notes the demand for the
 * cuts above it. */
static void look_at_cuts(Chain *chain, int highest, int lowest, bool source_changed, Demand *demand)
{
    Task *task = chain->task;
    for (int index = highest; index >= lowest && !chain->layer; index--) {
        const Cut *cut = chain_cut(chain, index);
        const char *change;
        const Layer *layer = layer_find(task, chain_layer_key(chain, index), chain->roots, &change);
        if (layer && !chain_adopt(chain, index, layer)) {
            demand->seen = demand->repeated = -1;
            g_array_set_size(demand->candidates, 0);
        }
        bool by_any = count_earlier_compiles(task, cut->key, 1);
        bool by_this = count_earlier_compiles(
            task, digest_add_all(cut->key, WORDS(task->context->folder, chain->front_end->source)),
            1);
        bool is_spoilt = change && index > chain->last_toolchain_cut;
        demand->is_stale |= is_spoilt;
        if (layer || (is_spoilt && !source_changed && !has_reached_many(task, cut->key, change)))
            continue;
        g_array_append_val(demand->candidates, index);
        if (chain->sweep && !is_spoilt && index > chain->last_toolchain_cut)
            continue;
        if (by_any)
            demand->seen = MAX(demand->seen, index);
        if (by_this)
            demand->repeated = MAX(demand->repeated, index);
    }
}

static Digest left_many_key(const Chain *chain, int index, const Chain *used)
{
    Digest key = digest_join(chain_cut(chain, index)->key, chain_layer_key(used, used->cut));
    return chain->sweep ? digest_join(key, *chain->sweep) : key;
}

/* The longest cut for which the third case holds, or -1. */
static int find_heavy_cut(const Chain *chain, const Demand *demand, const Chain *used)
{
    for (guint i = 0; i < demand->candidates->len; i++) {
        int index = g_array_index(demand->candidates, int, i);
        if (cache_is_marked(chain->task->context->cache, chain->task->arena,
                            left_many_key(chain, index, used)))
            return index;
    }
    return -1;
}

static Demand *new_demands(Arena *arena, guint count)
{
    Demand *demands = arena_take(arena, g_new(Demand, count));
    for (guint i = 0; i < count; i++)
        demands[i] = (Demand){
            -1, -1,
            arena_own(arena, g_array_new(FALSE, FALSE, sizeof(int)), (GDestroyNotify)g_array_unref),
            false};
    return demands;
}

static void detect_sweep(const GPtrArray *chains, const char *change)
{
    const Chain *own = chains->pdata[0];
    if (!has_reached_many(own->task, digest_add(chain_cut(own, 0)->key, "sweep"), change))
        return;
    Digest *version = ARENA_NEW(own->task->arena, Digest);
    *version = version_of(own->task->arena, change);
    FOR_EACH (Chain, chain, chains)
        chain->sweep = version;
}

Chain *demand_choose(const GPtrArray *chains, const char *header_change)
{
    bool source_changed = !header_change;
    if (header_change)
        detect_sweep(chains, header_change);
    Chain *own = chains->pdata[0], *used = NULL;
    Demand *demands = new_demands(own->task->arena, chains->len + 1),
           *common = &demands[chains->len];
    /* `established` is the first route that has a layer of its own, or has had one. */
    guint count = 0, established = chains->len;
    for (; count < chains->len && !used; count++) {
        Chain *chain = chains->pdata[count];
        look_at_cuts(chain, (int)chain->cuts->len - 1, chain->last_common_cut + 1, source_changed,
                     &demands[count]);
        used = chain->layer ? chain : NULL;
        if (used || demands[count].is_stale)
            established = MIN(established, count);
    }
    /* All routes have the rest in common. */
    Chain start = *own;
    start.why_not = NULL;
    if (!used)
        look_at_cuts(&start, own->last_common_cut, 0, source_changed, common);

    const Chain *present = used ?: start.layer ? &start : NULL;
    for (guint i = 0; i <= count; i++) {
        Chain *chain = i < count ? chains->pdata[i] : own;
        const Demand *demand = i < count ? &demands[i] : common;
        bool is_replacing = i < established && established < chains->len;
        int wanted = is_replacing ? -1 : present ? demand->repeated : demand->seen;
        if (present && (used || !is_replacing))
            wanted = MAX(wanted, find_heavy_cut(chain, demand, present));
        /* A refused header that all routes start with rules out each one's own cuts. */
        if (chain != used && i < count && (wanted < 0 || start.why_not))
            continue;
        if (chain != used) {
            chain->layer = start.layer;
            chain->cut = start.cut;
            chain->refused_cut =
                MIN(chain->refused_cut, start.why_not ? start.refused_cut : G_MAXINT);
            chain->why_not = start.why_not ?: chain->why_not;
        }
        chain_extend(chain, wanted);
        return chain;
    }
    return own;
}

static uint64_t size_of_headers(const Chain *chain, Span records)
{
    uint64_t size = 0;
    for (const Record *record; (record = record_next(&records));)
        if (record->kind == RECORD_READ &&
            !words_contain(WORDS("bc", "pch"), path_extension(record->name)) &&
            !g_str_equal(record->name, chain->front_end->source))
            size += record->identity.size;
    return size;
}

void demand_note_parse(const GPtrArray *chains, const Chain *chosen, Span trace)
{
    Task *task = chosen->task;
    uint64_t left = size_of_headers(chosen, trace);
    uint64_t covered = size_of_headers(chosen, chosen->layer->dependencies);
    /* A parse that is repeated with less of the preamble says nothing about the next one. */
    if (!g_ptr_array_find((GPtrArray *)chains, chosen, NULL) || left < MAX(MANY_BYTES, covered / 4))
        return;
    /* Checking a layer parses the headers of those below it too. */
    unsigned cost = 1 + covered / left;
    FOR_EACH (const Chain, chain, chains)
        for (int index = 1; index < (int)chain->cuts->len; index++) {
            unsigned earlier = cost + (index > chain->last_toolchain_cut) * COST_OF_USER_HEADERS;
            Digest key = left_many_key(chain, index, chosen);
            if (count_earlier_compiles(task, key, earlier) == earlier)
                cache_mark(task->context->cache, task->arena, key);
        }
}
