#include "clang/tree.h"

#include "formats/depfile.h"
#include "clang/header_search.h"
#include "clang/preprocessed.h"
#include "clang/records.h"

#define DEPTH_LIMIT 4
#define HOISTING_MARK "__gantry_hoisted"
#define REPEAT_MACRO "__gantry_repeat"

enum { FIELD_DEPENDENCIES, FIELD_WHY_NOT, FIELD_HOISTED_FILES, FIELD_COUNT };

static const char *find_header(const HeaderSearch *search, const Directive *include,
                               const char *includer)
{
    return header_search_find(search, include->name, *include->header ? NULL : includer);
}

static void spell(Arena *arena, Directive *include, const char *name, bool quoted)
{
    include->text = arena_format(arena, quoted ? "#include \"%s\"" : "#include <%s>", name);
    include->name = name;
    include->header = quoted ? "" : name;
}

static bool is_plain_include(Arena *arena, const Directive *directive)
{
    Directive plain = *directive;
    if (directive->header)
        spell(arena, &plain, directive->name, !*directive->header);
    return directive->header && g_str_equal(plain.text, directive->text) &&
           !strchr(plain.name, '>');
}

/* Spells an include so that it gives the same path from the source's folder, and if possible from
 * any folder, so that more files share it. Gives false if there is no such spelling. */
static bool respell(const HeaderSearch *search, Directive *include, const char *includer,
                    const char *source)
{
    Arena *arena = search->arena;
    if (!is_plain_include(arena, include))
        return false;
    const char *name = include->name, *path = find_header(search, include, includer);
    const char *beside =
        arena_format(arena, "%s%s", header_search_folder_of(arena, includer), name);
    if (*include->header || g_path_is_absolute(name))
        return true;
    if (g_strcmp0(path, beside) != 0 && search->is_plain) {
        include->missing = beside;
        spell(arena, include, name, false);
        return true;
    }
    /* Where a header was found decides where its #include_next goes on. */
    Span text;
    if (!path || !file_map(arena, path, &text, NULL) || span_contains(text, "include_next"))
        return includer == source;
    FOR_EACH (const char, root, search->folders)
        if (search->is_plain && g_str_has_prefix(path, root) &&
            g_strcmp0(header_search_find(search, path + strlen(root), NULL), path) == 0) {
            spell(arena, include, path + strlen(root), false);
            return true;
        }
    const char *folder = header_search_folder_of(arena, source);
    if (g_str_has_prefix(path, folder))
        spell(arena, include, path + strlen(folder), true);
    return g_strcmp0(find_header(search, include, source), path) == 0;
}

/* The route into the header of `from`'s directive number `index`. NULL if it has nothing to hoist.
 */
static Route *descend(const HeaderSearch *search, const char *source, const Route *from,
                      unsigned index)
{
    Arena *arena = search->arena;
    const Directive *entry = from->directives->pdata[index];
    Encloser *encloser = ARENA_NEW(arena, Encloser);
    encloser->path = is_plain_include(arena, entry) ? find_header(search, entry, source) : NULL;
    if (!encloser->path || !g_file_test(encloser->path, G_FILE_TEST_IS_REGULAR) ||
        !file_read(arena, encloser->path, &encloser->text, NULL))
        return NULL;
    Route *route = ARENA_NEW(arena, Route);
    *route = (Route){arena_list(arena), index, arena_list(arena)};
    for (unsigned i = 0; i < index; i++)
        g_ptr_array_add(route->directives, from->directives->pdata[i]);
    FOR_EACH (Encloser, outer, from->enclosers)
        g_ptr_array_add(route->enclosers, outer);
    g_ptr_array_add(route->enclosers, encloser);

    const char *stack =
        entry->include_stack ?: arena_format(arena, INCLUDED_FROM "%s:%u:\n", source, entry->line);
    const Directive *before = index ? from->directives->pdata[index - 1] : &(Directive){0};
    FOR_EACH (Directive, include, includes_scan_header(arena, encloser->text, &encloser->guard)) {
        if (!respell(search, include, encloser->path, source))
            break;
        include->include_stack = arena_format(arena, "%s" INCLUDED_FROM "%s:%u:\n", stack,
                                              encloser->path, include->line);
        include->layer_line = before->layer_line + 1;
        include->end = before->end;
        g_ptr_array_add(route->directives, include);
        before = include;
    }
    return route->directives->len > index ? route : NULL;
}

GPtrArray *tree_find_routes(Arena *arena, const FrontEnd *front_end, Span source)
{
    HeaderSearch search = header_search_start(arena, front_end);
    Route *own = ARENA_NEW(arena, Route), *deeper = NULL;
    *own = (Route){includes_scan(arena, source), 0, arena_list(arena)};
    FOR_EACH (Directive, directive, own->directives)
        respell(&search, directive, front_end->source, front_end->source);
    /* An include that can end a preamble is in no #if. */
    for (; own->common < own->directives->len; own->common++)
        if (((const Directive *)own->directives->pdata[own->common])->ends_preamble &&
            (deeper = descend(&search, front_end->source, own, own->common)))
            break;
    GPtrArray *routes = arena_list(arena);
    g_ptr_array_add(routes, own);
    for (; deeper && routes->len <= DEPTH_LIMIT;
         deeper = descend(&search, front_end->source, deeper, own->common))
        g_ptr_array_add(routes, deeper);
    return routes;
}

static bool reads_an_encloser(Arena *arena, const Route *route, const Layer *layer)
{
    FOR_EACH (const Encloser, encloser, route->enclosers) {
        const char *identity = file_identity(arena, encloser->path);
        Span rest = layer->dependencies;
        for (const Record *record; (record = record_next(&rest));)
            if (record->kind == RECORD_READ && record->identity.size == encloser->text.size &&
                g_strcmp0(file_identity(arena, record->name), identity) == 0)
                return true;
    }
    return false;
}

/* The layer's directives, with a mark before the hoisted ones, which a macro repeats. */
static const char *text_to_compare(Arena *arena, const Route *route, unsigned count,
                                   const char *whole_text)
{
    GString *text = g_string_new(whole_text);
    g_autoptr(GString) hoisted = g_string_new(NULL);
    for (unsigned i = route->common; i < count; i++)
        g_string_append_printf(hoisted, "%s\n",
                               ((const Directive *)route->directives->pdata[i])->text);
    g_string_insert(text, g_strrstr(whole_text, hoisted->str) - whole_text, HOISTING_MARK "\n");
    g_string_append_printf(text, "#ifdef " REPEAT_MACRO "\n%s#endif\n", hoisted->str);
    return span_take(arena, text).data;
}

/* A line marker that ends in the flag 1, perhaps with others after it, enters a file. */
static const char *list_hoisted_files(Arena *arena, const char *preprocessed)
{
    static const char lead[] = "\n# 1 \"";
    const char *mark = strstr(preprocessed, HOISTING_MARK);
    GHashTable *seen = arena_table(arena);
    GPtrArray *paths = arena_list(arena);
    for (const char *at = preprocessed; mark && (at = strstr(at, lead));) {
        at += strlen(lead);
        const char *end = memrchr(at, '"', strcspn(at, "\n")) ?: at;
        const char *path = depfile_spelling(
            arena,
            arena_take(arena, g_strcompress(arena_copy_length(arena, at, (size_t)(end - at)))));
        if (g_str_has_prefix(end, "\" 1") && g_hash_table_add(seen, (void *)path) && at > mark)
            words_add(paths, path);
    }
    return words_join(arena, "\n", words_of(paths));
}

static bool changes_macro(Arena *arena, Span preprocessed, const char *name)
{
    return span_contains(preprocessed, arena_format(arena, "#define %s ", name)) ||
           span_contains(preprocessed, arena_format(arena, "#define %s\n", name)) ||
           span_contains(preprocessed, arena_format(arena, "#undef %s\n", name));
}

/* Preprocesses the directives twice. The second time has all that hoisting changes: the enclosers'
 * guards are defined, the depth of inclusion is not known, and the hoisted headers come again.
 * Gives false if that was interrupted. */
static bool compare(Task *task, const LayerRecipe *recipe, const char *text,
                    const GPtrArray *guards, Dependencies *dependencies, Span fields[FIELD_COUNT])
{
    const char *file = task_temporary(task, &LAYER_FILE_MARK[1]);
    GPtrArray *plain = layer_start_command(task, recipe),
              *changed = layer_start_command(task, recipe);
    WORDS_ADD(plain, "-E", "-dD", "-w");
    WORDS_ADD(changed, "-E", "-dD", "-w", "-D__INCLUDE_LEVEL__=");
    words_add(changed, "-D" REPEAT_MACRO "=");
    FOR_EACH (const char, guard, guards)
        words_add(changed, arena_format(task->arena, "-D%s=", guard));
    Outcome before, after;
    if (!file_write(file, span_of(text), NULL) ||
        layer_run(task, recipe, "check a preamble", plain, file, dependencies, &before) !=
            LAYER_RUN_PASSED ||
        layer_run(task, recipe, "check a preamble", changed, file, dependencies, &after) ==
            LAYER_RUN_INTERRUPTED)
        return false;
    bool is_exact = !after.status &&
                    digest_equal(preprocessed_digest(before.out), preprocessed_digest(after.out));
    FOR_EACH (const char, guard, guards)
        is_exact &= !changes_macro(task->arena, before.out, guard);
    fields[FIELD_WHY_NOT] = span_of(
        is_exact ? "" : "it has no include guard, or depends on the header that includes it");
    fields[FIELD_HOISTED_FILES] = span_of(list_hoisted_files(task->arena, before.out.data));
    return true;
}

const char *tree_check(Task *task, const Route *route, unsigned count, const LayerRecipe *recipe,
                       const Layer *layer, const char **hoisted_files)
{
    Cache *cache = task->context->cache;
    if (reads_an_encloser(task->arena, route, layer))
        return "the header that includes it is read before its end";
    GPtrArray *guards = arena_list(task->arena);
    FOR_EACH (const Encloser, encloser, route->enclosers)
        if (encloser->guard)
            words_add(guards, encloser->guard);
    const char *text = text_to_compare(task->arena, route, count, recipe->whole_text), *change;
    /* A layer's path is new each time that it is built, so it stands for the headers. */
    Digest key =
        digest_add_all(digest_add(digest_span(span_of(layer->path)), text), words_of(guards));
    Span fields[FIELD_COUNT] = {span_of("")};
    if (!cache_find(cache, task->arena, key, NULL, fields, FIELD_COUNT, &change)) {
        Dependencies *dependencies = memo_new_dependencies(task);
        if (!compare(task, recipe, text, guards, dependencies, fields) || dependencies->uncacheable)
            return "its check was interrupted";
        fields[FIELD_DEPENDENCIES] = span_of("");
        dependencies_add_stored(dependencies, layer->dependencies, false);
        if (records_contradict(dependencies))
            return "a header changed during its check";
        cache_store(cache, task->arena, key, fields, FIELD_COUNT);
    }
    *hoisted_files = fields[FIELD_HOISTED_FILES].data;
    return fields[FIELD_WHY_NOT].size ? fields[FIELD_WHY_NOT].data : NULL;
}

bool tree_was_followed(Arena *arena, const Route *route, Span trace)
{
    FOR_EACH (const Encloser, encloser, route->enclosers) {
        Span rest = trace, text;
        const Record *record;
        while ((record = record_next(&rest)) &&
               !(record->kind == RECORD_READ && g_str_equal(record->name, encloser->path)))
            ;
        if (!record || !file_read(arena, encloser->path, &text, NULL) ||
            !digest_equal(digest_span(text), digest_span(encloser->text)))
            return false;
    }
    return true;
}

GPtrArray *tree_order_files(Arena *arena, const Route *route, const char *hoisted_files,
                            const GPtrArray *files)
{
    GHashTable *hoisted = arena_table(arena);
    FOR_EACH (const char, path, words_split(arena, hoisted_files, "\n"))
        g_hash_table_add(hoisted, (void *)path);
    GPtrArray *ordered = arena_list(arena);
    bool is_placed = false;
    FOR_EACH (const char, file, files) {
        if (!is_placed && (is_placed = g_hash_table_contains(hoisted, file)))
            FOR_EACH (const Encloser, encloser, route->enclosers)
                words_add(ordered, depfile_spelling(arena, encloser->path));
        words_add(ordered, file);
    }
    return depfile_unique(arena, ordered);
}
