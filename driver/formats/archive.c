#include "formats/archive.h"

#include <ar.h>

static bool is_thin(Span file)
{
    return span_has_prefix(file, "!<thin>\n");
}

bool archive_recognize(Span file)
{
    return is_thin(file) || span_has_prefix(file, ARMAG);
}

static uint64_t field_number(const char *field, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width && g_ascii_isdigit(field[i]); i++)
        number = number * 10 + (uint64_t)(field[i] - '0');
    return number;
}

/* A name ends in "/"; a long one is "/OFFSET" into the table of names, where "/\n" ends it. */
static const char *member_name(Arena *arena, const struct ar_hdr *header, Span long_names)
{
    Span text = {header->ar_name, sizeof header->ar_name};
    const char *ending = "/";
    if (header->ar_name[0] == '/') {
        uint64_t offset = field_number(header->ar_name + 1, sizeof header->ar_name - 1);
        if (!span_slice(long_names, offset, MIN(long_names.size - offset, PATH_MAX), &text))
            return "";
        ending = "/\n";
    }
    const char *end = memmem(text.data, text.size, ending, strlen(ending));
    return arena_copy_length(arena, text.data, end ? (size_t)(end - text.data) : text.size);
}

GPtrArray *archive_members(Arena *arena, Span file)
{
    GPtrArray *members = arena_list(arena);
    Span long_names = {"", 0}, bytes;
    for (uint64_t offset = SARMAG; span_slice(file, offset, sizeof(struct ar_hdr), &bytes);) {
        const struct ar_hdr *header = (const struct ar_hdr *)bytes.data;
        bool is_table = header->ar_name[0] == '/' && !g_ascii_isdigit(header->ar_name[1]);
        Span contents = {NULL, 0};
        offset += sizeof *header;
        if (is_table || !is_thin(file)) {
            uint64_t size = field_number(header->ar_size, sizeof header->ar_size);
            if (!span_slice(file, offset, size, &contents))
                break;
            offset += size + size % 2;
        }
        if (is_table && header->ar_name[1] == '/')
            long_names = contents;
        if (is_table)
            continue;
        ArchiveMember *member = ARENA_NEW(arena, ArchiveMember);
        *member = (ArchiveMember){member_name(arena, header, long_names), contents};
        g_ptr_array_add(members, member);
    }
    return members;
}

bool archive_member_contents(Arena *arena, const char *archive, const ArchiveMember *member,
                             Span *contents, GError **error)
{
    *contents = member->contents;
    if (contents->data)
        return true;
    const char *path = member->name;
    if (!g_path_is_absolute(path))
        path = arena_format(arena, "%s/%s", path_folder(arena, archive), path);
    return file_map(arena, path, contents, error);
}
