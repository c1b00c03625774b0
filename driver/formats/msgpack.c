#include "formats/msgpack.h"

enum { SHORT_ARRAY = 0x90, ARRAY_16 = 0xdc, ARRAY_32 = 0xdd };

typedef enum { COUNTS_NOTHING, COUNTS_BYTES, COUNTS_VALUES, COUNTS_PAIRS } Meaning;

/* A value starts with a tag. A number follows in `width` bytes, or else is the tag less `first`. */
static const struct {
    uint8_t first, last, width;
    Meaning meaning;
} formats[] = {
    {0x00, 0x7f, 0, COUNTS_NOTHING}, {0x80, 0x8f, 0, COUNTS_PAIRS},
    {0x90, 0x9f, 0, COUNTS_VALUES},  {0xa0, 0xbf, 0, COUNTS_BYTES},
    {0xc0, 0xc3, 0, COUNTS_NOTHING}, {0xcc, 0xcc, 1, COUNTS_NOTHING},
    {0xcd, 0xcd, 2, COUNTS_NOTHING}, {0xce, 0xce, 4, COUNTS_NOTHING},
    {0xcf, 0xcf, 8, COUNTS_NOTHING}, {0xd0, 0xd0, 1, COUNTS_NOTHING},
    {0xd1, 0xd1, 2, COUNTS_NOTHING}, {0xd2, 0xd2, 4, COUNTS_NOTHING},
    {0xd3, 0xd3, 8, COUNTS_NOTHING}, {0xd9, 0xd9, 1, COUNTS_BYTES},
    {0xda, 0xda, 2, COUNTS_BYTES},   {0xdb, 0xdb, 4, COUNTS_BYTES},
    {0xdc, 0xdc, 2, COUNTS_VALUES},  {0xdd, 0xdd, 4, COUNTS_VALUES},
    {0xde, 0xde, 2, COUNTS_PAIRS},   {0xdf, 0xdf, 4, COUNTS_PAIRS},
    {0xe0, 0xff, 0, COUNTS_NOTHING},
};

static bool skip(Span *rest, uint64_t size)
{
    return size <= rest->size && span_slice(*rest, size, rest->size - size, rest);
}

static bool take_header(Span *rest, Meaning *meaning, uint64_t *number)
{
    const uint8_t *bytes = (const uint8_t *)rest->data;
    for (size_t i = 0; rest->size && i < G_N_ELEMENTS(formats); i++) {
        if (*bytes < formats[i].first || *bytes > formats[i].last)
            continue;
        if (!skip(rest, 1 + formats[i].width))
            return false;
        *meaning = formats[i].meaning;
        *number = *bytes - formats[i].first;
        for (int place = 1; place <= formats[i].width; place++)
            *number = *number << 8 | bytes[place];
        return true;
    }
    return false;
}

bool msgpack_take_value(Span *rest, Span *value)
{
    const char *start = rest->data;
    for (uint64_t awaited = 1, number; awaited; awaited--) {
        Meaning meaning;
        if (!take_header(rest, &meaning, &number) ||
            (meaning == COUNTS_BYTES && !skip(rest, number)))
            return false;
        if (meaning == COUNTS_VALUES || meaning == COUNTS_PAIRS)
            awaited += meaning == COUNTS_PAIRS ? 2 * number : number;
    }
    *value = (Span){start, (size_t)(rest->data - start)};
    return true;
}

bool msgpack_take_array_header(Span *rest, uint64_t *count)
{
    Meaning meaning;
    return take_header(rest, &meaning, count) && meaning == COUNTS_VALUES;
}

void msgpack_append_array_header(GString *bytes, uint32_t count)
{
    int width = count < 16 ? 0 : count <= UINT16_MAX ? 2 : 4;
    g_string_append_c(bytes, (char)(!width       ? SHORT_ARRAY + count
                                    : width == 2 ? ARRAY_16
                                                 : ARRAY_32));
    while (width--)
        g_string_append_c(bytes, (char)(count >> 8 * width));
}
