#include "clang/preprocessed.h"

#include "clang/isa_version.h"

static bool is_empty_definition(Span line)
{
    if (!span_has_prefix(line, "#define "))
        return false;
    const char *name = line.data + strlen("#define "), *after = name + strcspn(name, " \n");
    return after + strspn(after, " ") == line.data + line.size;
}

Digest preprocessed_digest(Span text)
{
    Digest digest = {0};
    uint64_t file = 0, number = 0;
    bool is_built_in = false;
    for (const char *at = text.data, *end; at < text.data + text.size; at = end + 1) {
        end = memchr(at, '\n', text.size - (size_t)(at - text.data)) ?: text.data + text.size;
        Span line = {at, (size_t)(end - at)};
        if (!span_has_prefix(line, "# ")) {
            if (line.size && !is_built_in && !is_empty_definition(line))
                digest = digest_join(digest, XXH3_128bits_withSeed(at, line.size, file + number));
            number++;
            continue;
        }
        /* # LINE "PATH" FLAGS, where 1 enters a file, 2 returns to one, and 3 marks a system
         * header. */
        char *path;
        number = g_ascii_strtoull(at + strlen("# "), &path, 10);
        const char *flags = memrchr(at, '"', line.size) ?: end;
        is_built_in = g_str_has_prefix(path, " \"<built-in>\"");
        file = XXH3_64bits_withSeed(path, (size_t)(flags - path),
                                    memchr(flags, '3', (size_t)(end - flags)) != NULL);
    }
    return digest;
}

/* As in __attribute__((target("arch=gfx1030"))). The string may be written in pieces. */
static bool has_target_attribute(const char *text)
{
    for (const char *at = text; (at = strstr(at, "target")); at++) {
        const char *next = at + strlen("target");
        next += strspn(next, "_ \n");
        if (*next != '(' || next[1 + strspn(next + 1, " \n")] != '"')
            continue;
        g_autoptr(GString) value = g_string_new(NULL);
        for (; *next && *next != ')'; next++)
            if (g_ascii_isalnum(*next))
                g_string_append_c(value, *next);
        if (strstr(value->str, "gfx"))
            return true;
    }
    return false;
}

const char *preprocessed_asks_for_processor(Span text)
{
    /* The last three are for the assembler: a directive, and the starts of its own symbols. */
    static const char *const names[] = {
        "__builtin_amdgcn_processor_is", ISA_VERSION_SYMBOL,       ".amdgcn_target",
        "amdgcn.gfx_generation",         "option.machine_version", NULL};
    for (Words name = names; *name; name++)
        if (span_contains(text, *name))
            return *name;
    return has_target_attribute(text.data) ? "a target attribute" : NULL;
}
