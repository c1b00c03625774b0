/* A value is "@FILE", or items joined by commas, each [TYPE:]NUMBER[..LAST][*COUNT]. A type holds
 * until the next one, and each number is aligned to its size, so a list also spells a C struct.
 * The host is little-endian, as Vulkan devices are. */
#include "values.h"

typedef struct {
    char kind; /* i, u, x (hexadecimal) or f */
    guint size;
} Type;

typedef union {
    guint64 integer;
    float single;
    double real;
    guint8 bytes[8];
} Number;

enum { MOST_BYTES = 1 << 30 };

static gboolean parse_type(const char *name, Type *type, GError **error)
{
    if (!g_regex_match_simple("^([iux](8|16|32|64)|f32|f64)$", name, 0, 0))
        return FAIL(error, "'%s' is no type: use f32, f64, or i, u or x with 8 to 64 bits", name);
    *type = (Type){name[0], g_ascii_strtoull(name + 1, NULL, 10) / 8};
    return TRUE;
}

static void append_number(GByteArray *bytes, Type type, const char *text, guint step, char **end)
{
    Number number = {0};
    if (type.kind != 'f')
        number.integer = g_ascii_strtoull(text, end, type.kind == 'x' ? 16 : 0) + step;
    else
        number.real = step ? g_ascii_strtod(text, end) + step : g_ascii_strtod(text, end);
    if (type.kind == 'f' && type.size == sizeof(float))
        number.single = (float)number.real;
    g_byte_array_append(bytes, (Number){0}.bytes, -bytes->len % type.size);
    g_byte_array_append(bytes, number.bytes, type.size);
}

static gboolean parse_item(const char *item, Type *type, GByteArray *bytes, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?:(\\w+):)?([^*]+?)(?:\\.\\.(-?\\d+))?(?:\\*(\\d+))?()$", item, 0, 0);
    if (g_strv_length(parts) < 6)
        return FAIL(error, "'%s' is not of the form [TYPE:]NUMBER[..LAST][*COUNT]", item);
    const char *type_name = parts[1], *first = parts[2], *last = parts[3], *times = parts[4];
    if (*type_name && !parse_type(type_name, type, error))
        return FALSE;
    double length = *last ? g_ascii_strtod(last, NULL) - g_ascii_strtod(first, NULL) + 1 : 1;
    double count = length * (*times ? g_ascii_strtod(times, NULL) : 1);
    if (!(length >= 1 && bytes->len + count * type->size <= MOST_BYTES))
        return FAIL(error, "'%s' runs backwards, or past 1 GiB", item);
    for (guint index = 0; index < (guint)count; index++) {
        char *end;
        append_number(bytes, *type, first, index % (guint)length, &end);
        if (*end)
            return FAIL(error, "'%s' is no number of type %c%u", first, type->kind, type->size * 8);
    }
    return TRUE;
}

gboolean values_parse(const char *text, GByteArray *bytes, GError **error)
{
    if (text[0] == '@') {
        g_autofree char *contents = NULL;
        gsize length;
        return g_file_get_contents(text + 1, &contents, &length, error) &&
               (length <= MOST_BYTES || FAIL(error, "%s is larger than 1 GiB", text + 1)) &&
               g_byte_array_append(bytes, (guint8 *)contents, length);
    }
    Type type = {'i', 4};
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    for (char **item = items; *item; item++)
        if (!parse_item(*item, &type, bytes, error))
            return FALSE;
    return TRUE;
}

gboolean values_print(const char *label, const char *type_name, const GByteArray *bytes,
                      GError **error)
{
    Type type;
    if (!parse_type(type_name, &type, error))
        return FALSE;
    printf("%s =", label);
    for (guint offset = 0; offset + type.size <= bytes->len; offset += type.size) {
        Number number = {0};
        memcpy(number.bytes, bytes->data + offset, type.size);
        int unused_bits = 64 - 8 * type.size;
        if (type.kind == 'i')
            printf(" %" G_GINT64_FORMAT, (gint64)(number.integer << unused_bits) >> unused_bits);
        else if (type.kind == 'u')
            printf(" %" G_GUINT64_FORMAT, number.integer);
        else if (type.kind == 'x')
            printf(" %0*" G_GINT64_MODIFIER "x", (int)type.size * 2, number.integer);
        else if (type.size == sizeof(float))
            printf(" %.9g", number.single);
        else
            printf(" %.17g", number.real);
    }
    printf("\n");
    return TRUE;
}
