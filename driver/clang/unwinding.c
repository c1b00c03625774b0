#include "clang/unwinding.h"

/* An entry starts with this, and a function's goes on with the address of its code. */
typedef struct {
    uint32_t length;          /* of what follows */
    uint32_t to_common_entry; /* back from this field; 0 in that entry itself */
} Header;

static bool read_entry(Span table, uint64_t offset, Header *header, Span *entry)
{
    return span_read(table, offset, header, sizeof *header) &&
           header->length >= sizeof header->to_common_entry &&
           span_slice(table, offset, (uint64_t)header->length + sizeof header->length, entry);
}

bool unwinding_copy_entry(const ObjectSection *from, ObjectRelocation *relocation,
                          ObjectSection *to)
{
    Span table = {from->contents->str, from->contents->len}, common, entry;
    GString *bytes = to->contents;
    Header header;
    uint64_t start = relocation->offset - sizeof header;
    if (!read_entry(table, 0, &header, &common) || !read_entry(table, start, &header, &entry) ||
        header.to_common_entry != start + sizeof header.length)
        return false;
    if (!bytes->len)
        g_string_append_len(bytes, common.data, (gssize)common.size);
    if (bytes->len < common.size || memcmp(bytes->str, common.data, common.size) != 0)
        return false;
    header.to_common_entry = (uint32_t)(bytes->len + sizeof header.length);
    g_string_append_len(bytes, (const char *)&header, sizeof header);
    relocation->offset = bytes->len;
    g_string_append_len(bytes, entry.data + sizeof header, (gssize)(entry.size - sizeof header));
    return true;
}

void unwinding_finish(ObjectSection *table)
{
    GString *bytes = table->contents;
    const ObjectRelocation *last = table->relocations->pdata[table->relocations->len - 1];
    size_t start = last->offset - sizeof(Header);
    while (bytes->len % table->header.sh_addralign)
        g_string_append_c(bytes, '\0');
    uint32_t length = (uint32_t)(bytes->len - start - sizeof length);
    memcpy(bytes->str + start, &length, sizeof length);
}
