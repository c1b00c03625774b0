#include "cache/entry.h"

/* Change the version with the format, or with the meaning of any field. */
#define MAGIC "gantry\0\4"
#define MAGIC_LENGTH 8

typedef struct {
    uint64_t size;
    Digest digest;
} FieldHeader;

static uint64_t padded(uint64_t size)
{
    return (size + 8) & ~(uint64_t)7;
}

/* The digest covers the index, so that a damaged size cannot make one field pass for another. */
static Digest field_digest(Span field, size_t index)
{
    return XXH3_128bits_withSeed(field.data, field.size, index);
}

Span entry_encode(Arena *arena, const Span *fields, size_t count)
{
    size_t size = MAGIC_LENGTH;
    for (size_t i = 0; i < count; i++)
        size += sizeof(FieldHeader) + padded(fields[i].size);
    char *start = arena_take(arena, g_malloc0(size));
    char *end = mempcpy(start, MAGIC, MAGIC_LENGTH);
    for (size_t i = 0; i < count; i++) {
        FieldHeader header = {fields[i].size, field_digest(fields[i], i)};
        end = mempcpy(end, &header, sizeof header);
        memcpy(end, fields[i].data, fields[i].size);
        end += padded(fields[i].size);
    }
    return (Span){start, size};
}

bool entry_field(Span file, size_t index, Span *field)
{
    if (file.size < MAGIC_LENGTH || memcmp(file.data, MAGIC, MAGIC_LENGTH) != 0)
        return false;
    FieldHeader header;
    uint64_t offset = MAGIC_LENGTH;
    for (size_t i = 0; span_read(file, offset, &header, sizeof header); i++) {
        offset += sizeof header;
        if (header.size >= file.size - offset)
            return false;
        *field = (Span){file.data + offset, header.size};
        if (i == index)
            return !field->data[field->size] &&
                   digest_equal(field_digest(*field, index), header.digest);
        offset += padded(header.size);
    }
    return false;
}
