#include "clang/checkout.h"

#include "formats/depfile.h"
#include "clang/records.h"

#define MACRO_MAP "-fmacro-prefix-map="
#define DEBUG_MAP "-fdebug-prefix-map="
#define DEBUG_FOLDER "-fdebug-compilation-dir="
#define FOLDER_OPTIONS WORDS(DEBUG_FOLDER, "-fcoverage-compilation-dir=")
#define MAP_OPTIONS WORDS(MACRO_MAP, DEBUG_MAP, "-fcoverage-prefix-map=")
#define SEARCH_OPTIONS WORDS("-I", "-iquote", "-isystem")

static bool records_folder(const FrontEnd *front_end)
{
    return front_end_has_option(front_end, WORDS("-debug-info-kind=", "-Rpass="));
}

/* The folders that no output has. Bitcode names its source as it is, and relocatable code has a
 * hash of that name. */
static Roots *find_mapped_roots(Arena *arena, const FrontEnd *front_end)
{
    Roots *roots = roots_new(arena, false);
    GPtrArray *mapped = arena_list(arena);
    FOR_EACH (const char, word, front_end->options) {
        if (!g_str_has_prefix(word, MACRO_MAP "/") || strpbrk(word, "\n\\"))
            continue;
        const char *map = word + strlen(MACRO_MAP);
        if (!records_folder(front_end) ||
            words_contain(words_of(front_end->options), arena_format(arena, DEBUG_MAP "%s", map)))
            words_add(mapped, arena_copy_length(arena, map, strcspn(map, "=")));
    }
    if (!words_contain(WORDS("-emit-obj", "-S"), front_end->action) ||
        front_end_is_relocatable(front_end))
        return roots;
    FOR_EACH (const char, root, mapped) {
        bool is_outermost = !words_contain(words_of(roots->here), root);
        FOR_EACH (const char, other, mapped)
            is_outermost &= !g_str_has_prefix(root, other) || g_str_equal(root, other);
        if (is_outermost)
            words_add(roots->here, root);
    }
    return roots;
}

/* Where the path in a word starts, or NULL if the word is not known to be one. */
static const char *path_in(const FrontEnd *front_end, const char *before, const char *word)
{
    if (word == front_end->source || words_contain(SEARCH_OPTIONS, before) ||
        words_contain(WORDS("-include", "-idirafter"), before))
        return word;
    if (g_str_has_prefix(word, "-I"))
        return word + strlen("-I");
    bool is_joined = g_str_has_prefix(word, "-f") && (words_have_prefix_of(FOLDER_OPTIONS, word) ||
                                                      words_have_prefix_of(MAP_OPTIONS, word));
    return is_joined ? strchr(word, '=') + 1 : NULL;
}

static Words mask_words(const FrontEnd *front_end, const Roots *roots, Words argv)
{
    GPtrArray *masked = arena_list(roots->arena);
    bool keeps_folder = records_folder(front_end);
    for (const char *before = ""; *argv; before = *argv++) {
        const char *path = roots->here->len ? path_in(front_end, before, *argv) : NULL;
        if (!keeps_folder && words_have_prefix_of(FOLDER_OPTIONS, *argv))
            continue;
        words_add(masked, path ? arena_format(roots->arena, "%.*s%s", (int)(path - *argv), *argv,
                                              roots_mask(roots, path))
                               : *argv);
    }
    return words_of(masked);
}

Memo checkout_memo(Task *task, const FrontEnd *front_end, Words argv, Words further,
                   const GPtrArray *outputs)
{
    Roots *roots = find_mapped_roots(task->arena, front_end);
    Memo memo = memo_for(task, mask_words(front_end, roots, argv), further, outputs);
    memo.renaming = &roots->renaming;
    memo.place = digest_add_all(memo.place, words_of(roots->here));
    FOR_EACH (const char, word, front_end->options)
        if (words_have_prefix_of(FOLDER_OPTIONS, word))
            memo.place = digest_add(memo.place, word);
    return memo;
}

bool checkout_replay(Task *task, const FrontEnd *front_end, Memo *memo, Outcome *outcome)
{
    Arena *arena = task->arena;
    const Roots *roots = (const Roots *)memo->renaming;
    if (!memo_replay(task, memo, outcome))
        return false;
    if (!roots || !roots->there)
        return true;
    Words here = words_of(roots->here);
    outcome->err = span_of(roots_move_text(arena, outcome->err.data, roots->there, here));
    Span rule;
    if (!front_end->depfile || !file_read(arena, front_end->depfile, &rule, NULL))
        return !front_end->depfile;
    GPtrArray *files = arena_list(arena);
    FOR_EACH (const char, file, depfile_parse(arena, rule.data))
        words_add(files, roots_move_path(arena, file, roots->there, here));
    return file_write(front_end->depfile,
                      span_of(depfile_format(arena, "pass", words_of(files), false)), NULL);
}

static bool mentions_any(Span text, Words folders)
{
    for (; *folders; folders++)
        if (span_contains(text, *folders))
            return true;
    return false;
}

static bool file_mentions_any(const char *path, Words folders)
{
    g_autoptr(Arena) arena = arena_new();
    Span text;
    return !file_map(arena, path, &text, NULL) || mentions_any(text, folders);
}

/* Whether the user's own text has one of the folders, as in -DDATA="/a/data" or #include "/a/x.h".
 * Such a path does not move with the checkout. */
static bool is_spelled_out(const FrontEnd *front_end, const Roots *roots,
                           const Dependencies *dependencies, Words folders)
{
    Arena *arena = roots->arena;
    GPtrArray *words = front_end_words(arena, front_end, 0);
    words_add(words, front_end->source);
    for (Words word = mask_words(front_end, roots, words_of(words)); *word; word++)
        if (mentions_any(span_of(*word), folders))
            return true;
    Words system = words_of(front_end_system_folders(arena, front_end));
    FOR_EACH (const Record, record, dependencies->records)
        if (record->kind == RECORD_READ && !words_have_prefix_of(system, record->name) &&
            file_mentions_any(record->name, folders))
            return true;
    return false;
}

static bool holds_only_here(const FrontEnd *front_end, const Roots *roots,
                            const Dependencies *dependencies)
{
    Words here = words_of(roots->here);
    /* With no unit's ID, clang makes one of the source's inode. */
    if (front_end->constraints & USES_FOLDER ||
        words_contain(words_of(front_end->options), DEBUG_FOLDER) ||
        (front_end_is_relocatable(front_end) && !front_end_has_option(front_end, WORDS("-cuid="))))
        return true;
    return *here && (is_spelled_out(front_end, roots, dependencies, here) ||
                     file_mentions_any(front_end->output, here));
}

/* A precompiled header makes clang look at its headers by their absolute paths, which a plain
 * compile would not. */
static bool has_made_paths_absolute(const FrontEnd *front_end, const Roots *roots,
                                    const Dependencies *dependencies, const char *folder)
{
    if (words_have_prefix_of(words_of(roots->here), folder))
        return false;
    FOR_EACH (const Record, record, dependencies->records)
        if (record->kind != RECORD_PROGRAM && g_str_has_prefix(record->name, folder))
            return !is_spelled_out(front_end, roots, dependencies, WORDS(folder));
    return false;
}

void checkout_record(Task *task, const FrontEnd *front_end, const Memo *memo,
                     const Dependencies *dependencies, const Outcome *outcome)
{
    const Roots *roots = (const Roots *)memo->renaming;
    const char *folder = task->context->folder;
    Dependencies *stored = memo_new_dependencies(task);
    stored->uncacheable = dependencies->uncacheable;
    if (stored->uncacheable || !task->context->cache->folder)
        return;
    stored->uses_folder = !roots || holds_only_here(front_end, roots, dependencies);
    bool moves =
        !stored->uses_folder && has_made_paths_absolute(front_end, roots, dependencies, folder);
    Words from = WORDS(moves ? arena_format(task->arena, "%s/", folder) : NULL);
    FOR_EACH (const Record, record, dependencies->records) {
        if (moves && record->kind == RECORD_LOOKUP && g_str_equal(record->name, folder))
            continue;
        record = roots_move_record(task->arena, record, from, WORDS("./"));
        records_add(stored, record);
    }
    if (!stored->uses_folder)
        g_ptr_array_insert(stored->records, 0, roots_record(roots));
    memo_record(task, memo, stored, outcome);
}

static const char *folder_identity(Arena *arena, const char *path)
{
    struct stat status;
    return stat(path, &status) != 0
               ? path
               : arena_format(arena, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

Roots *checkout_key_layer(Arena *arena, const FrontEnd *front_end, Words options, Digest *key)
{
    /* Clang searches a folder that is named twice only once, and leaves no trace of the second. */
    GPtrArray *system = front_end_values(arena, front_end, WORDS("-cxx-isystem", "-c-isystem"));
    words_add_all(system, words_of(front_end_system_folders(arena, front_end)));
    GPtrArray *searched = front_end_values(arena, front_end, SEARCH_OPTIONS);
    words_add_all(searched, words_of(system));
    GHashTable *counts = arena_table(arena);
    FOR_EACH (const char, folder, searched) {
        const char *identity = folder_identity(arena, folder);
        g_hash_table_insert(counts, (void *)identity,
                            GINT_TO_POINTER(g_hash_table_contains(counts, identity)));
    }
    Roots *roots = roots_new(arena, true);
    for (const char *before = ""; *options; before = *options++) {
        const char *word = *options;
        bool is_root = words_contain(SEARCH_OPTIONS, before) && *word == '/' &&
                       !g_str_has_suffix(word, "/") && !strchr(word, '\n') &&
                       !g_hash_table_lookup(counts, folder_identity(arena, word));
        /* A prefix map changes __FILE__ in the headers under it, and the toolchain's are not. */
        const char *map = words_have_prefix_of(MAP_OPTIONS, word) ? strchr(word, '=') + 1 : NULL;
        const char *mapped = map ? arena_copy_length(arena, map, strcspn(map, "=")) : NULL;
        if (mapped && *mapped == '/' && !strchr(mapped, '\n') && !g_str_has_suffix(mapped, "/")) {
            is_root = true;
            FOR_EACH (const char, folder, system)
                is_root &= !g_str_has_prefix(folder, mapped);
        }
        if (is_root)
            words_add(roots->here, mapped ?: word);
        *key = digest_add(*key, !is_root ? word
                                : mapped ? arena_format(arena, "%.*s\n%s", (int)(map - word), word,
                                                        map + strlen(mapped))
                                         : "\n");
    }
    return roots;
}
