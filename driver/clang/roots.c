#include "clang/roots.h"

#include "clang/records.h"

/* Clang's prefix maps compare plain text, so /a is a root of /ab too. */
static int find_root(Words roots, const char *path)
{
    for (int i = 0; roots[i]; i++)
        if (g_str_has_prefix(path, roots[i]))
            return i;
    return -1;
}

const char *roots_move_path(Arena *arena, const char *path, Words from, Words to)
{
    int index = find_root(from, path);
    return index < 0 ? path : arena_format(arena, "%s%s", to[index], path + strlen(from[index]));
}

const char *roots_move_text(Arena *arena, const char *text, Words from, Words to)
{
    GString *moved = g_string_new(NULL);
    while (*text) {
        int index = find_root(from, text);
        if (index < 0) {
            g_string_append_c(moved, *text++);
            continue;
        }
        g_string_append(moved, to[index]);
        text += strlen(from[index]);
    }
    return span_take(arena, moved).data;
}

const Record *roots_move_record(Arena *arena, const Record *record, Words from, Words to)
{
    const char *name = record->name;
    if (record->kind == RECORD_SAME_FILES) {
        GPtrArray *paths = arena_list(arena);
        FOR_EACH (const char, path, words_split(arena, name, "\n"))
            words_add(paths, roots_move_path(arena, path, from, to));
        name = words_join(arena, "\n", words_of(paths));
    } else if (record->kind != RECORD_PROGRAM && record->kind != RECORD_STORED) {
        name = roots_move_path(arena, name, from, to);
    }
    return name == record->name ? record : record_new(arena, *record, name);
}

static void append_record(GString *records, const Record *record)
{
    g_string_append_len(records, (const char *)record, record->size);
}

/* Search folders may lie in each other, and a path does not say which of them it was tried in. So
 * it is checked in all that it fits, and a path that was missing also where it was. */
static bool move_lookup(const Roots *roots, const Record *record, GString *records)
{
    bool stays = true;
    for (guint i = 0; i < roots->here->len; i++) {
        const char *from = roots->there[i], *to = roots->here->pdata[i];
        if (g_str_equal(from, to))
            continue;
        if (record->kind == RECORD_READ && words_have_prefix_of(WORDS(from, to), record->name))
            return false;
        if (record->kind == RECORD_PROGRAM || !g_str_has_prefix(record->name, from) ||
            !strchr("/", record->name[strlen(from)]))
            continue;
        if (record->kind != RECORD_LOOKUP)
            return false;
        append_record(records, roots_move_record(roots->arena, record, WORDS(from), WORDS(to)));
        stays = !record->value[0];
    }
    if (stays)
        append_record(records, record);
    return true;
}

static const char *apply(Renaming *renaming, Span *dependencies)
{
    static const char does_not_fit[] = "what is stored belongs to another checkout";
    Roots *roots = (Roots *)renaming;
    Arena *arena = roots->arena;
    const Record *record = record_next(dependencies);
    const GPtrArray *there = words_split(arena, record ? record->name : "", "\n");
    if (!record || there->len != roots->here->len)
        return does_not_fit;
    roots->there = g_strv_equal(words_of(there), words_of(roots->here)) ? NULL : words_of(there);
    if (!roots->there)
        return NULL;
    g_autoptr(GString) records = g_string_new(NULL);
    while ((record = record_next(dependencies))) {
        if (roots->moves_only_lookups) {
            if (!move_lookup(roots, record, records))
                return does_not_fit;
            continue;
        }
        const Record *moved = roots_move_record(arena, record, roots->there, words_of(roots->here));
        /* That file was outside the other checkout, and so had no prefix map. */
        if (moved == record && record->kind == RECORD_READ &&
            words_have_prefix_of(words_of(roots->here), record->name))
            return does_not_fit;
        append_record(records, moved);
    }
    *dependencies = span_take(arena, g_steal_pointer(&records));
    return NULL;
}

Roots *roots_new(Arena *arena, bool moves_only_lookups)
{
    Roots *roots = ARENA_NEW(arena, Roots);
    *roots = (Roots){{apply}, arena, arena_list(arena), NULL, moves_only_lookups};
    return roots;
}

const char *roots_mask(const Roots *roots, const char *path)
{
    int index = find_root(words_of(roots->here), path);
    return index < 0 ? path
                     : arena_format(roots->arena, "\n%d\n%s", index,
                                    path + strlen(roots->here->pdata[index]));
}

Record *roots_record(const Roots *roots)
{
    return record_new(roots->arena, (Record){.kind = RECORD_FOLDER},
                      words_join(roots->arena, "\n", words_of(roots->here)));
}
