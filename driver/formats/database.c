/* A database is a JSON array of objects. Each has a "directory" and a "file", and its command as a
 * list of "arguments", as one quoted "command", or as both. */
#include "formats/database.h"

#include "formats/paths.h"
#include "support/error.h"
#include "support/files.h"

#include <jansson.h>
#include <stdlib.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static bool is_list_of_strings(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return json_is_array(list);
}

static const char *text_of(const json_t *entry, const char *key)
{
    return json_string_value(json_object_get(entry, key));
}

static bool check_entries(const char *path, const json_t *entries, GError **error)
{
    if (!json_is_array(entries))
        return fail(error, "%s: this is no compilation database, which would be a JSON array",
                    path);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const json_t *arguments = json_object_get(entry, "arguments");
        if (!text_of(entry, "directory") || !text_of(entry, "file") ||
            !(arguments ? is_list_of_strings(arguments) : text_of(entry, "command") != NULL))
            return fail(error,
                        "%s: entry %zu needs the strings \"directory\" and \"file\", and either a "
                        "\"command\" or a list of \"arguments\"",
                        path, i + 1);
    }
    return true;
}

/* Where both forms are there, "arguments" counts, as it does for clang's tools. */
static Words read_arguments(Arena *arena, const json_t *entry, GError **error)
{
    const json_t *arguments = json_object_get(entry, "arguments");
    char **split = NULL;
    if (!arguments) {
        g_shell_parse_argv(text_of(entry, "command"), NULL, &split, error);
        return (Words)arena_own(arena, (void *)split, (GDestroyNotify)g_strfreev);
    }
    GPtrArray *words = arena_list(arena);
    for (size_t i = 0; i < json_array_size(arguments); i++)
        words_add(words, json_string_value(json_array_get(arguments, i)));
    return words_of(words);
}

static bool write_arguments(json_t *entry, Words words, GError **error)
{
    g_autoptr(GString) command = g_string_new(NULL);
    words_quote(command, words);
    if (!g_utf8_validate(command->str, -1, NULL))
        return fail(error, "its command is not UTF-8, so JSON cannot hold it");
    json_t *arguments = json_array();
    for (; *words; words++)
        json_array_append_new(arguments, json_string(*words));
    if (json_object_get(entry, "arguments"))
        json_object_set(entry, "arguments", arguments);
    if (json_object_get(entry, "command"))
        json_object_set_new(entry, "command", json_string(g_strstrip(command->str)));
    json_decref(arguments);
    return true;
}

/* Returns whether the entry has changed. */
static bool rewrite_entry(const char *path, json_t *entry, EntryRewriter rewrite, void *data)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    /* A relative "directory" starts at the database's own folder. */
    DatabaseEntry given = {
        path_absolute(arena, path_folder(arena, path), text_of(entry, "directory")),
        text_of(entry, "file"), read_arguments(arena, entry, &error)};
    Words words = given.arguments && *given.arguments ? rewrite(data, arena, &given, &error) : NULL;
    bool changed = words && write_arguments(entry, words, &error);
    if (error)
        message_print(false, "warning",
                      arena_format(arena, "the entry for '%s' stays as it is: %s", given.file,
                                   error->message));
    return changed;
}

bool gantry_database_rewrite(const char *path, EntryRewriter rewrite, void *data, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    /* A source tree often has a link to its build's database, and that must stay a link. */
    const char *real = arena_own(arena, realpath(path, NULL), free);
    struct stat status;
    if (!real || stat(real, &status) != 0)
        return fail_errno(error, "cannot read '%s'", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "'%s' is no regular file; name the compile_commands.json to rewrite",
                    path);
    Span text;
    if (!file_read(arena, real, &text, error))
        return false;
    text = span_skip_byte_order_mark(text);
    json_error_t problem;
    g_autoptr(json_t) entries = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &problem);
    if (!entries)
        return fail(error, "%s:%d:%d: not valid JSON in UTF-8: %s", path, problem.line,
                    problem.column, problem.text);
    if (!check_entries(path, entries, error))
        return false;

    bool changed = false;
    for (size_t i = 0; i < json_array_size(entries); i++)
        changed |= rewrite_entry(real, json_array_get(entries, i), rewrite, data);
    if (!changed)
        return true;
    const char *json = arena_own(arena, json_dumps(entries, JSON_INDENT(2)), free);
    if (!json)
        return fail(error, "out of memory for '%s'", path);
    if (!file_replace(real, span_of(arena_format(arena, "%s\n", json)), 0600, error))
        return false;
    chmod(real, status.st_mode & 0777);
    return true;
}
