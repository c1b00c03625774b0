/* The binary form is the magic, a count, a table of (offset, size, length of ID, ID), and the
 * contents. Numbers have 64 bits, little-endian. */
#include "formats/bundle.h"

#include "formats/alignment.h"
#include "formats/elf.h"

#define MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define MAGIC_LENGTH (sizeof MAGIC - 1)

static void add_entry(Arena *arena, GPtrArray *entries, const char *id, Span contents)
{
    BundleEntry *entry = ARENA_NEW(arena, BundleEntry);
    *entry = (BundleEntry){id, contents};
    g_ptr_array_add(entries, entry);
}

static bool read_number(Span file, uint64_t *position, uint64_t *number)
{
    if (!span_read(file, *position, number, sizeof *number))
        return false;
    *number = GUINT64_FROM_LE(*number);
    *position += sizeof *number;
    return true;
}

bool bundle_is_binary(Span file)
{
    return span_has_prefix(file, MAGIC);
}

static void read_binary(Arena *arena, Span file, GPtrArray *entries)
{
    uint64_t position = MAGIC_LENGTH, count, offset, size, id_length;
    Span id, contents;
    if (!read_number(file, &position, &count))
        return;
    while (count-- && read_number(file, &position, &offset) &&
           read_number(file, &position, &size) && read_number(file, &position, &id_length) &&
           span_slice(file, position, id_length, &id) &&
           span_slice(file, offset, size, &contents)) {
        position += id_length;
        add_entry(arena, entries, arena_copy_length(arena, id.data, id.size), contents);
    }
}

Span bundle_find(Span file)
{
    const char *start = file.size ? memmem(file.data, file.size, MAGIC, MAGIC_LENGTH) : NULL;
    return start ? (Span){start, file.size - (start - file.data)} : (Span){0};
}

GPtrArray *bundle_entries(Arena *arena, Span file)
{
    GPtrArray *entries = arena_list(arena);
    if (bundle_is_binary(file))
        read_binary(arena, file, entries);
    GArray *sections = elf_sections(arena, file);
    for (guint i = 0; i < sections->len; i++) {
        const ElfSection *section = &g_array_index(sections, ElfSection, i);
        if (g_str_has_prefix(section->name, MAGIC))
            add_entry(arena, entries, section->name + MAGIC_LENGTH, section->contents);
    }
    return entries;
}

static void append_number(GString *bytes, uint64_t number)
{
    number = GUINT64_TO_LE(number);
    g_string_append_len(bytes, (const char *)&number, sizeof number);
}

Span bundle_write_binary(Arena *arena, const GPtrArray *entries, size_t alignment)
{
    GString *bytes = g_string_new(MAGIC);
    append_number(bytes, entries->len);
    size_t offset = bytes->len;
    FOR_EACH (BundleEntry, entry, entries)
        offset += 3 * sizeof(uint64_t) + strlen(entry->id);
    FOR_EACH (BundleEntry, entry, entries) {
        offset = align_up(offset, alignment);
        append_number(bytes, offset);
        append_number(bytes, entry->contents.size);
        append_number(bytes, strlen(entry->id));
        g_string_append(bytes, entry->id);
        offset += entry->contents.size;
    }
    FOR_EACH (BundleEntry, entry, entries) {
        size_t end = bytes->len;
        g_string_set_size(bytes, align_up(end, alignment));
        memset(bytes->str + end, 0, bytes->len - end);
        g_string_append_len(bytes, entry->contents.data, (gssize)entry->contents.size);
    }
    return span_take(arena, bytes);
}

Span bundle_write_object(Arena *arena, const GPtrArray *entries)
{
    const BundleEntry *host = entries->len ? entries->pdata[entries->len - 1] : NULL;
    if (!host || !elf_sections(arena, host->contents)->len)
        return bundle_write_binary(arena, entries, 1);
    ElfSection *sections = arena_take(arena, g_new0(ElfSection, entries->len)), *section = sections;
    /* The host's own section holds one NUL, and stands for the rest of the object. */
    FOR_EACH (const BundleEntry, entry, entries)
        *section++ = (ElfSection){.name = arena_format(arena, MAGIC "%s", entry->id),
                                  .contents = entry == host ? (Span){"", 1} : entry->contents};
    return elf_add_sections(arena, host->contents, sections, entries->len);
}

Span bundle_write_text(Arena *arena, const GPtrArray *entries, const char *comment)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (BundleEntry, entry, entries) {
        g_string_append_printf(text, "\n%s " MAGIC "__START__ %s\n", comment, entry->id);
        g_string_append_len(text, entry->contents.data, (gssize)entry->contents.size);
        g_string_append_printf(text, "\n%s " MAGIC "__END__ %s\n", comment, entry->id);
    }
    return span_take(arena, text);
}

bool bundle_id_is_host(const char *id)
{
    return g_str_has_prefix(id, "host-");
}

/* The kind and the triple's four parts come first. Older compilers left out the empty fourth. */
const char *bundle_id_arch(const char *id)
{
    for (int part = 0; part < 4; part++) {
        const char *dash = strchr(id, '-');
        if (!dash)
            return "";
        id = dash + 1;
    }
    if (g_str_has_prefix(id, "unknown-"))
        return id + strlen("unknown-");
    return *id == '-' ? id + 1 : id;
}
