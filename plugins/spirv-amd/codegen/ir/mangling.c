/* A recursive reader for the part of the Itanium grammar that OpenCL C uses. */
#include "mangling.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SUBSTITUTIONS = 48, MAX_DEPTH = 16 };

typedef struct {
    const char *next;
    MangledType substitutions[MAX_SUBSTITUTIONS];
    unsigned count;
} Reader;

static const struct {
    const char *code;
    MangledKind kind;
    unsigned bits;
} scalars[] = {
    {"v", MANGLED_OTHER, 0},      {"z", MANGLED_OTHER, 0},     {"b", MANGLED_UNSIGNED, 1},
    {"c", MANGLED_SIGNED, 8},     {"a", MANGLED_SIGNED, 8},    {"h", MANGLED_UNSIGNED, 8},
    {"s", MANGLED_SIGNED, 16},    {"t", MANGLED_UNSIGNED, 16}, {"i", MANGLED_SIGNED, 32},
    {"j", MANGLED_UNSIGNED, 32},  {"l", MANGLED_SIGNED, 64},   {"m", MANGLED_UNSIGNED, 64},
    {"x", MANGLED_SIGNED, 64},    {"y", MANGLED_UNSIGNED, 64}, {"Dh", MANGLED_FLOAT, 16},
    {"DF16_", MANGLED_FLOAT, 16}, {"f", MANGLED_FLOAT, 32},    {"d", MANGLED_FLOAT, 64},
};

static bool accept(Reader *reader, const char *prefix)
{
    if (!g_str_has_prefix(reader->next, prefix))
        return false;
    reader->next += strlen(prefix);
    return true;
}

static unsigned long read_number(Reader *reader)
{
    char *end = NULL;
    unsigned long number = strtoul(reader->next, &end, 10);
    reader->next = end;
    return number;
}

/* Skips a length and that many characters. Returns the length, or 0. */
static size_t skip_name(Reader *reader)
{
    size_t length = read_number(reader);
    if (strnlen(reader->next, length) < length)
        return 0;
    reader->next += length;
    return length;
}

static bool read_substitution(Reader *reader, MangledType *type)
{
    char *end = NULL;
    unsigned long index = strtoul(reader->next, &end, 36);
    if (end != reader->next)
        index++;
    reader->next = end;
    if (!accept(reader, "_") || index >= reader->count)
        return false;
    *type = reader->substitutions[index];
    return true;
}

/* Address spaces and cv-qualifiers count as one substitution together; _Atomic is its own. */
static bool skip_qualifiers(Reader *reader)
{
    const char *start = reader->next;
    if (accept(reader, "U7_Atomic"))
        return true;
    if (accept(reader, "U"))
        skip_name(reader);
    reader->next += strspn(reader->next, "rVK");
    return reader->next != start;
}

static bool read_type(Reader *reader, MangledType *type, unsigned depth)
{
    if (depth == MAX_DEPTH)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++) {
        if (accept(reader, scalars[i].code)) {
            *type = (MangledType){scalars[i].kind, scalars[i].bits, 1, false};
            return true;
        }
    }
    if (accept(reader, "S"))
        return read_substitution(reader, type);

    bool read;
    if (accept(reader, "P")) {
        read = read_type(reader, type, depth + 1);
        type->is_pointer = true;
    } else if (accept(reader, "Dv")) {
        unsigned lanes = read_number(reader);
        read = accept(reader, "_") && read_type(reader, type, depth + 1);
        type->lanes = lanes;
    } else if (skip_qualifiers(reader)) {
        read = read_type(reader, type, depth + 1);
    } else {
        read = skip_name(reader) > 0;
        *type = (MangledType){MANGLED_OTHER, 0, 1, false};
    }
    if (!read || reader->count == MAX_SUBSTITUTIONS)
        return false;
    reader->substitutions[reader->count++] = *type;
    return true;
}

bool mangling_parse(const char *symbol, MangledFunction *function)
{
    Reader reader = {.next = symbol};
    *function = (MangledFunction){0};
    if (!accept(&reader, "_Z"))
        return false;
    size_t length = skip_name(&reader);
    if (length == 0 || length >= MANGLED_MAX_NAME)
        return false;
    g_strlcpy(function->name, reader.next - length, length + 1);
    if (strcmp(reader.next, "v") == 0)
        return true;
    while (*reader.next) {
        if (function->count == MANGLED_MAX_PARAMETERS ||
            !read_type(&reader, &function->parameters[function->count], 0))
            return false;
        function->count++;
    }
    return true;
}
