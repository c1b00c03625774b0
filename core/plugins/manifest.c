/* inih parses the lines. It silently truncates long ones and joins indented ones, so our reader
 * trims each line before inih sees it, and refuses one that would not fit. */
#include "plugins/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <ini.h>

#define INIH_SECTION_LIMIT 49

typedef struct {
    Arena *arena;
    Manifest *manifest;
    Span rest;
    unsigned line;
    unsigned section_line; /* of a section that has no key yet, else 0 */
    ToolchainEntry *toolchain;
    Option *option;
    GHashTable *seen; /* sections, and keys with their sections */
    Vocabulary vocabulary;
} Reader;

G_GNUC_PRINTF(2, 3)
static bool refuse(Reader *reader, const char *format, ...)
{
    g_autofree char *message = FORMAT_VARIADIC(format);
    Manifest *manifest = reader->manifest;
    if (!manifest->problem)
        manifest->problem =
            arena_format(reader->arena, "%s:%u: %s", manifest->path, reader->line, message);
    return false;
}

static bool close_section(Reader *reader)
{
    if (!reader->section_line)
        return true;
    reader->line = reader->section_line;
    return refuse(reader, "the section is empty");
}

static void cut_comment(char *line)
{
    char *c = line;
    while (*c && !((*c == '#' || *c == ';') && (c == line || g_ascii_isspace(c[-1]))))
        c++;
    *c = '\0';
}

static char *next_line(char *buffer, int capacity, void *data)
{
    Reader *reader = data;
    if (!reader->rest.size || reader->manifest->problem)
        return NULL;
    const char *start = reader->rest.data;
    const char *newline = memchr(start, '\n', reader->rest.size);
    size_t length = newline ? (size_t)(newline + 1 - start) : reader->rest.size;
    reader->rest = (Span){start + length, reader->rest.size - length};
    reader->line++;

    g_autofree char *line = g_strstrip(g_strndup(start, length));
    bool lone_return = strchr(line, '\r');
    cut_comment(line);
    if (memchr(start, '\0', length)) {
        refuse(reader, "a NUL byte; save the file as UTF-8");
    } else if (lone_return) {
        refuse(reader, "a line ends in CR alone; save the file with LF or CRLF");
    } else if (strlen(line) + 2 > (size_t)capacity) {
        refuse(reader, "the line is longer than %d bytes; repeat a list's key to go on with it",
               capacity - 2);
    } else if (*line == '[' && strcspn(line + 1, "]") > INIH_SECTION_LIMIT) {
        refuse(reader, "the section's name is longer than %d bytes", INIH_SECTION_LIMIT);
    } else if (*line == '[' ? !strchr(line, ']') : *line && !strchr(line, '=')) {
        refuse(reader, "expected [SECTION] or KEY = VALUE");
    } else if (*line == '[' && close_section(reader)) {
        reader->section_line = reader->line;
    }
    g_snprintf(buffer, (gulong)capacity, "%s\n", line);
    return reader->manifest->problem ? NULL : buffer;
}

static bool set_abi(Reader *reader, const char *value)
{
    g_auto(GStrv) parts = g_strsplit(value, ".", 3);
    guint64 major, minor;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[0], 10, 0, 9999, &major, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, 9999, &minor, NULL))
        return refuse(reader, "abi must be MAJOR.MINOR, not '%s'", value);
    reader->manifest->abi_major = (unsigned)major;
    reader->manifest->abi_minor = (unsigned)minor;
    return true;
}

static bool set_plugin_key(Reader *reader, const char *key, const char *value)
{
    Manifest *manifest = reader->manifest;
    if (g_str_equal(key, "abi"))
        return set_abi(reader, value);
    if (g_str_equal(key, "name"))
        manifest->name = value;
    else if (g_str_equal(key, "description"))
        manifest->description = value;
    else if (!g_str_equal(key, "module"))
        return refuse(reader, "unknown key '%s'; [plugin] has name, abi, module, description", key);
    else if (strchr(value, '/'))
        return refuse(reader, "module must be a file beside the manifest, with no '/'");
    else
        manifest->module = value;
    return true;
}

static bool add_models(Reader *reader, const GPtrArray *names)
{
    FOR_EACH (const char, name, names) {
        size_t model = 0;
        Words models = reader->vocabulary.models;
        while (models[model] && g_ascii_strcasecmp(name, models[model]))
            model++;
        if (!models[model])
            return refuse(reader, "unknown model '%s'; use %s", name,
                          words_join(reader->arena, ", ", models));
        reader->toolchain->models |= 1U << model;
    }
    return true;
}

static bool set_toolchain_key(Reader *reader, const char *key, const char *value)
{
    ToolchainEntry *toolchain = reader->toolchain;
    GPtrArray *list = words_split(reader->arena, value, " \t,");
    if (g_str_equal(key, "models"))
        return add_models(reader, list);
    if (g_str_equal(key, "triples"))
        words_add_all(toolchain->triples, words_of(list));
    else if (g_str_equal(key, "archs"))
        words_add_all(toolchain->archs, words_of(list));
    else if (g_str_equal(key, "borrowed_options"))
        words_add_all(toolchain->borrowed_options, words_of(list));
    else if (g_str_equal(key, "extends"))
        toolchain->extends = value;
    else if (g_str_equal(key, "default_arch"))
        toolchain->default_arch = value;
    else if (g_str_equal(key, "runtime"))
        toolchain->runtime = value;
    else if (g_str_equal(key, "personality"))
        toolchain->personality = value;
    else
        return refuse(reader,
                      "unknown key '%s'; a toolchain has models, triples, archs, default_arch, "
                      "extends, runtime, personality, borrowed_options",
                      key);
    return true;
}

static bool read_yes_or_no(Reader *reader, const char *key, const char *value, bool *yes)
{
    *yes = g_ascii_strcasecmp(value, "yes") == 0;
    return *yes || g_ascii_strcasecmp(value, "no") == 0 ||
           refuse(reader, "%s must be yes or no, not '%s'", key, value);
}

static bool set_option_key(Reader *reader, const char *key, const char *value)
{
    Option *option = reader->option;
    bool yes;
    if (g_str_equal(key, "help")) {
        option->help = value;
    } else if (g_str_equal(key, "alias")) {
        option->alias_of = value;
    } else if (g_str_equal(key, "separate")) {
        if (read_yes_or_no(reader, key, value, &yes) && yes)
            option->form = FORM_SEPARATE;
    } else if (g_str_equal(key, reader->vocabulary.compiler)) {
        if (read_yes_or_no(reader, key, value, &yes) && !yes)
            option->flags |= OPTION_OURS;
    } else {
        refuse(reader, "unknown key '%s'; an option has help, alias, separate, %s", key,
               reader->vocabulary.compiler);
    }
    return !reader->manifest->problem;
}

static bool open_section(Reader *reader, const char *section)
{
    Arena *arena = reader->arena;
    GPtrArray *parts = words_split(arena, section, " \t");
    const char *kind = arena_take(arena, g_ascii_strdown(parts->len ? parts->pdata[0] : "", -1));
    const char *name = parts->len == 2 ? parts->pdata[1] : NULL;
    unsigned key_line = reader->line;
    reader->line = reader->section_line;
    reader->section_line = 0;
    reader->toolchain = NULL;
    reader->option = NULL;

    if (!g_hash_table_add(reader->seen, (void *)arena_format(arena, "%s %s", kind, name ?: "")))
        return refuse(reader, "[%s] comes twice", section);
    if (name && g_str_equal(kind, "toolchain")) {
        reader->toolchain = ARENA_NEW(arena, ToolchainEntry);
        *reader->toolchain =
            (ToolchainEntry){reader->manifest, name, .triples = arena_list(arena),
                             .archs = arena_list(arena), .borrowed_options = arena_list(arena)};
        g_ptr_array_add(reader->manifest->toolchains, reader->toolchain);
    } else if (name && name[0] == '-' && name[1] && g_str_equal(kind, "option")) {
        reader->option = ARENA_NEW(arena, Option);
        *reader->option = (Option){name, g_str_has_suffix(name, "=") ? FORM_JOINED : FORM_FLAG,
                                   .flags = OPTION_OFFLOAD};
        g_ptr_array_add(reader->manifest->options, reader->option);
    } else if (parts->len != 1 || !g_str_equal(kind, "plugin")) {
        return refuse(reader,
                      "unknown section [%s]; use [plugin], [toolchain NAME], [option -NAME]",
                      section);
    }
    reader->line = key_line;
    return true;
}

static int take_key(void *data, const char *section, const char *written_key, const char *value)
{
    Reader *reader = data;
    Arena *arena = reader->arena;
    if (reader->section_line && !open_section(reader, section))
        return false;
    const char *key = arena_take(arena, g_ascii_strdown(written_key, -1));
    if (!*section)
        return refuse(reader, "'%s' comes before the first section", key);
    if (!*value)
        return refuse(reader, "'%s' has no value", key);
    if (!words_contain(WORDS("models", "triples", "archs", "borrowed_options"), key) &&
        !g_hash_table_add(reader->seen, (void *)arena_format(arena, "[%s]%s", section, key)))
        return refuse(reader, "'%s' comes twice", key);

    size_t length = strlen(value);
    bool quoted =
        length > 2 && strchr("\"'", *value) && strchr(value + 1, *value) == value + length - 1;
    value = quoted ? arena_copy_length(arena, value + 1, length - 2) : arena_copy(arena, value);
    if (!words_contain(WORDS("description", "help", "module"), key) && !g_str_is_ascii(value))
        return refuse(reader, "the value of '%s' is not ASCII; does it hold a no-break space?",
                      key);
    if (reader->toolchain)
        return set_toolchain_key(reader, key, value);
    return reader->option ? set_option_key(reader, key, value) : set_plugin_key(reader, key, value);
}

static void check_complete(Reader *reader)
{
    const Manifest *manifest = reader->manifest;
    reader->line = MAX(reader->line, 1);
    if (!manifest->module || !(manifest->abi_major || manifest->abi_minor))
        refuse(reader, "[plugin] needs 'abi' and 'module'");
    if (!manifest->toolchains->len)
        refuse(reader, "there is no [toolchain NAME]");
    FOR_EACH (const ToolchainEntry, toolchain, manifest->toolchains)
        if (!toolchain->models || !toolchain->triples->len)
            refuse(reader, "[toolchain %s] needs 'models' and 'triples'", toolchain->name);
}

static Manifest *new_manifest(Arena *arena, const char *path)
{
    Manifest *manifest = ARENA_NEW(arena, Manifest);
    *manifest = (Manifest){path, path_without_extension(arena, path_base(path)), .description = "",
                           .toolchains = arena_list(arena), .options = arena_list(arena)};
    return manifest;
}

Manifest *manifest_parse(Arena *arena, Vocabulary vocabulary, const char *path, Span text)
{
    Reader reader = {arena, new_manifest(arena, path), span_skip_byte_order_mark(text),
                     .seen = arena_table(arena), .vocabulary = vocabulary};
    int bad_line = ini_parse_stream(next_line, &reader, take_key, &reader);
    if (bad_line) {
        reader.line = (unsigned)bad_line;
        refuse(&reader, "expected [SECTION] or KEY = VALUE");
    }
    close_section(&reader);
    check_complete(&reader);
    return reader.manifest;
}

Manifest *manifest_read(Arena *arena, Vocabulary vocabulary, const char *path)
{
    Span text;
    if (file_read_at_most(arena, path, O_NONBLOCK, MANIFEST_BYTE_LIMIT, &text))
        return manifest_parse(arena, vocabulary, path, text);
    const char *cause = errno == EFBIG ? "a manifest may hold 1 MiB" : g_strerror(errno);
    Manifest *manifest = new_manifest(arena, path);
    manifest->problem = arena_format(arena, "%s: %s", path, cause);
    return manifest;
}
