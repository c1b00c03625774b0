/* Four things count as a use:
 *
 *   - a function of the user's headers that the IR defines, or that clang loaded from the layer at
 *     all, which covers a call that was folded to a constant or is in dead code,
 *     unless the layer's check has cleared it;
 *   - a variable of the user's headers that the host's IR defines, unless the IR shows that clang
 *     knows the host's code to refer to it;
 *   - a symbol of the toolchain's headers that the IR leaves undefined. A call to the wrong side
 *     leaves one, and those headers hold back no other kind of error;
 *   - a warning of a kind that the headers give too.
 *
 * Names are matched by their identifiers alone. That errs on the side of counting too much, which
 * costs one further parse. */
#include "clang/uses.h"

#include "formats/bitcode.h"
#include "clang/early_instances.h"
#include "clang/loaded.h"
#include "clang/messages.h"
#include "clang/name_set.h"
#include "clang/spelling.h"

#include <unistd.h>

enum { FIELD_DEPENDENCIES, FIELD_CONFIRMED, FIELD_COUNT };

typedef struct {
    Arena *arena;
    const Layer *layer;
    bool is_device;
    bool is_relocatable; /* -fgpu-rdc */
    Uses *uses;
} Finder;

/* The identifiers with which a symbol's name starts: `a` and `b` for a::b<int>(char). */
typedef struct {
    GPtrArray *identifiers;
    bool is_standard; /* in namespace std */
    bool is_template;
    bool is_whole; /* they name a function by themselves, and it is no constructor or operator */
} LeadingName;

static LeadingName read_symbol(Arena *arena, const char *symbol)
{
    LeadingName name = {arena_list(arena), .is_whole = true};
    if (!g_str_has_prefix(symbol, "_Z")) {
        words_add(name.identifiers, symbol);
        return name;
    }
    /* These letters stand for nesting, linkage and qualifiers. */
    const char *at = symbol + 2 + strspn(symbol + 2, "NLZKVRO");
    name.is_standard = at[0] == 'S' && g_ascii_islower(at[1]);
    for (at += name.is_standard ? 2 : 0; g_ascii_isdigit(*at); at += *at == 'L') {
        char *start;
        size_t length = g_ascii_strtoull(at, &start, 10);
        length = strnlen(start, length);
        if (!g_str_has_prefix(start, "_GLOBAL__N"))
            words_add(name.identifiers, arena_copy_length(arena, start, length));
        at = start + length;
    }
    name.is_whole = symbol[2] == 'N' ? *at == 'E' : symbol[2] != 'Z' && *at != 'I';
    name.is_template = *at == 'I' && name.identifiers->len;
    return name;
}

static void add_use(UseList *list, const char *use)
{
    if (!name_set_contains(list->confirmed, span_of(use)))
        words_add(list->new_uses, use);
}

/* Each overload or instance that is loaded counts by itself. */
static void add_loaded_functions(Finder *finder, const char *listing)
{
    GHashTable *counts = arena_table(finder->arena);
    FOR_EACH (const char, name, loaded_functions(finder->arena, listing, LOADED_WHILE_PARSING)) {
        if (!name_set_contains(finder->layer->user_functions, span_of(name)))
            continue;
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) + 1;
        g_hash_table_insert(counts, (void *)name, GINT_TO_POINTER(count));
        add_use(&finder->uses->of_user, arena_format(finder->arena, "%s\n%d", name, count));
    }
}

/* `messages` start with the layer's own. */
static void add_warnings(Finder *finder, const char *messages)
{
    const char *of_layer = finder->layer->messages;
    const GPtrArray *lines = messages_of_same_kind(finder->arena, of_layer, messages);
    for (guint i = messages_of_same_kind(finder->arena, of_layer, of_layer)->len; i < lines->len;
         i++)
        add_use(&finder->uses->of_user, lines->pdata[i]);
}

static void add_undefined(Finder *finder, const char *symbol, LeadingName name)
{
    /* Tables of virtual functions and of types belong to neither side. */
    if (g_str_has_prefix(symbol, "_ZT"))
        return;
    if (name_set_contains(finder->layer->other_side_names,
                          span_of(arena_format(finder->arena, SURVEY_OWN_SIDE "%s", symbol))))
        return;
    /* An operator has no identifier, and `throw` calls a function that no header declares. */
    bool counts = name_set_count(finder->layer->other_side_names, name.identifiers) ||
                  !name.identifiers->len ||
                  (finder->is_device && g_str_has_prefix(symbol, "__cxa_"));
    /* The C++ library has no function that only a device can call. */
    if (counts && (finder->is_device || !name.is_standard))
        add_use(&finder->uses->of_toolchain, symbol);
}

static bool is_cleared(const Finder *finder, LeadingName name)
{
    const char *qualified = words_join(finder->arena, "::", words_of(name.identifiers));
    return name.is_whole && !name.is_standard &&
           name_set_contains(finder->layer->user_functions,
                             span_of(arena_format(finder->arena, LAYER_CLEARED "%s", qualified)));
}

static void add_defined(Finder *finder, const BitcodeSymbol *symbol, LeadingName name,
                        GHashTable *referred_to)
{
    const GPtrArray *identifiers = name.identifiers;
    const char *last = identifiers->len ? identifiers->pdata[identifiers->len - 1] : "";
    if (symbol->is_function &&
        early_instances_may_have(finder->arena, finder->layer->early_instances, name.is_standard,
                                 last))
        finder->uses->early_instance = symbol->name;
    if (!finder->layer->user_names.size ||
        name_set_count(finder->layer->user_names, identifiers) < identifiers->len)
        return;
    bool counts;
    /* Nothing is lost about an instance of a template that this compile instantiates itself. */
    if (symbol->is_function)
        counts =
            survey_may_have_function(finder->arena, finder->layer->user_names, identifiers) &&
            !is_cleared(finder, name) &&
            (!name.is_template || name_set_contains(finder->layer->user_functions, span_of(last)));
    else
        counts = !finder->is_device && identifiers->len &&
                 !g_hash_table_contains(referred_to, symbol->name);
    if (counts)
        add_use(&finder->uses->of_user, symbol->name);
}

/* The host registers a variable under its name, so that is among the strings. With -fgpu-rdc, a
 * static variable that the host's code refers to also gets a suffix there, and only that tells. */
static GHashTable *list_referred_variables(const Finder *finder, const Bitcode *bitcode)
{
    GHashTable *names = arena_table(finder->arena);
    FOR_EACH (const char, string, bitcode->strings) {
        const char *name = string;
        if (finder->is_relocatable) {
            const char *suffix = strstr(string, ".static.") ?: strstr(string, "__static__");
            if (!suffix)
                continue;
            name = arena_copy_length(finder->arena, string, (size_t)(suffix - string));
        }
        g_hash_table_add(names, (void *)name);
    }
    return names;
}

static void add_symbols(Finder *finder, const Bitcode *bitcode)
{
    GHashTable *referred_to = finder->is_device ? NULL : list_referred_variables(finder, bitcode);
    FOR_EACH (const BitcodeSymbol, symbol, bitcode->symbols) {
        LeadingName name = read_symbol(finder->arena, symbol->name);
        if (symbol->is_defined)
            add_defined(finder, symbol, name, referred_to);
        else
            add_undefined(finder, symbol->name, name);
    }
}

static UseList load_list(Task *task, Digest key)
{
    Span fields[FIELD_COUNT];
    const char *change;
    bool found =
        cache_find(task->context->cache, task->arena, key, NULL, fields, FIELD_COUNT, &change);
    return (UseList){key, found ? fields[FIELD_CONFIRMED] : span_of(""), arena_list(task->arena)};
}

void uses_add_options(const Preamble *preamble, GPtrArray *argv)
{
    if (preamble->layer->user_names.size && front_end_defers_errors(preamble->front_end))
        words_add(argv, LOADED_OPTION);
}

Uses uses_find(Task *task, const Preamble *preamble, const char *ir, Outcome *outcome)
{
    const Layer *layer = preamble->layer;
    Uses uses = {load_list(task, digest_add(preamble->options_key, "uses")),
                 load_list(task, digest_add(digest_span(span_of(layer->path)), "uses")), NULL,
                 NULL};
    Finder finder = {task->arena, layer, front_end_is_for_device(preamble->front_end),
                     front_end_is_relocatable(preamble->front_end), &uses};
    Span file;
    Bitcode bitcode;
    add_loaded_functions(&finder, outcome->out.data);
    outcome->out = span_of("");
    add_warnings(&finder, outcome->err.data);
    if (!file_map(task->arena, ir, &file, NULL) || !bitcode_read(task->arena, file, &bitcode))
        uses.why_not = "its IR cannot be read";
    else if (spelling_is_stored_form_in(task->arena, layer->spellings, words_of(bitcode.strings)))
        uses.why_not = "a string has a header's path";
    /* A macro that was ever pushed may be popped, and defined again, without these warnings. */
    else if (span_contains(outcome->err, "no matching push_macro") ||
             span_contains(outcome->err, "' macro redefined"))
        uses.why_not = "a header may have pushed the macro that a warning is about";
    /* Clang keeps pasted tokens there, and counts its lines from the end of the preamble. */
    else if (span_contains(outcome->err, "<scratch space>:"))
        uses.why_not = "a diagnostic shows a pasted token";
    else if (front_end_defers_errors(preamble->front_end))
        add_symbols(&finder, &bitcode);
    return uses;
}

const char *uses_reason_to_repeat(Arena *arena, const Uses *uses)
{
    const char *first = *words_of(uses->of_toolchain.new_uses) ?: *words_of(uses->of_user.new_uses);
    if (uses->early_instance)
        return arena_format(arena, "the preamble may have instantiated %s early",
                            uses->early_instance);
    if (uses->why_not || !first)
        return uses->why_not;
    return arena_format(arena, "it is the first to use %.*s", (int)strcspn(first, "\n"), first);
}

static void confirm(Task *task, const UseList *list)
{
    Cache *cache = task->context->cache;
    if (!list->new_uses->len)
        return;
    /* Another compile may have added to the list meanwhile. */
    int lock = cache_lock(cache, list->key, &task->cancelled);
    GHashTable *names = name_set_start(task->arena);
    name_set_add_all(names, load_list(task, list->key).confirmed);
    FOR_EACH (const char, use, list->new_uses)
        name_set_add(names, span_of(use));
    Span fields[FIELD_COUNT] = {span_of(""), name_set_finish(task->arena, names)};
    cache_store(cache, task->arena, list->key, fields, FIELD_COUNT);
    if (lock >= 0)
        close(lock);
}

void uses_confirm(Task *task, const Uses *uses)
{
    confirm(task, &uses->of_toolchain);
    confirm(task, &uses->of_user);
}
