#include "formats/bitcode.h"

#include "formats/bitstream.h"
#include "support/words.h"

enum { MODULE = 8, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12, STRING_TABLE = 23 };
enum { FUNCTION_BLOCK_COUNT = 1 };
enum { MODULE_ASSEMBLY = 4, MODULE_VARIABLE = 7, MODULE_FUNCTION = 8 };
enum { CONSTANT_ARRAY_OF_CHARACTERS = 8, CONSTANT_C_STRING = 9, CONSTANT_ASSEMBLY = 30 };

enum { ATTRIBUTE_WITH_VALUE = 4 };

#define BITCODE_MAGIC 0xdec04342

typedef struct {
    BitcodeSymbol symbol;
    uint64_t offset; /* of its name in the string table, which comes last */
    uint64_t size;
} NamedSymbol;

typedef struct {
    Bitstream stream; /* first, so that the callbacks can get back to the rest */
    Bitcode *result;
    /* The operands of an attribute to look for, and the positions just after it. */
    Span attribute;
    GArray *attribute_ends;
} Reader;

static uint64_t field(const Reader *reader, uint64_t index)
{
    return bitstream_field(&reader->stream, index);
}

static void add_text(Reader *reader, GPtrArray *list, guint first)
{
    char *text = arena_take(reader->stream.arena, g_malloc0(reader->stream.record->len));
    for (guint i = first; i < reader->stream.record->len; i++)
        text[i - first] = (char)field(reader, i);
    words_add(list, text);
}

static void take_contents(Reader *reader, uint64_t block)
{
    uint64_t code = field(reader, 0);
    if (block == MODULE && (code == MODULE_VARIABLE || code == MODULE_FUNCTION)) {
        /* The fifth operand is a variable's initialiser, and whether a function lacks a body. */
        bool is_function = code == MODULE_FUNCTION;
        NamedSymbol *named = ARENA_NEW(reader->stream.arena, NamedSymbol);
        *named = (NamedSymbol){{NULL, is_function, is_function == !field(reader, 5)},
                               field(reader, 1),
                               field(reader, 2)};
        g_ptr_array_add(reader->result->symbols, named);
    } else if (block == MODULE && code == MODULE_ASSEMBLY) {
        add_text(reader, reader->result->assembly, 1);
    } else if (block == CONSTANTS && code == CONSTANT_ASSEMBLY) {
        add_text(reader, reader->result->assembly, 4);
    } else if (block == CONSTANTS &&
               (code == CONSTANT_C_STRING || code == CONSTANT_ARRAY_OF_CHARACTERS)) {
        add_text(reader, reader->result->strings, 1);
    }
}

/* LLVM writes these records in full. The record has just been read. */
static void find_attribute(Reader *reader)
{
    uint64_t end = reader->stream.position;
    for (guint count = reader->stream.record->len; count >= reader->attribute.size; count--) {
        size_t same = 0;
        while (same < reader->attribute.size &&
               field(reader, count - reader->attribute.size + same) ==
                   (uint64_t)reader->attribute.data[same])
            same++;
        if (same == reader->attribute.size)
            g_array_append_val(reader->attribute_ends, end);
        end -= bitstream_width_of(field(reader, count - 1));
    }
}

static bool take_record(Bitstream *stream, uint64_t block)
{
    Reader *reader = (Reader *)stream;
    stream->finished = stream->blob.data;
    if (block != ATTRIBUTE_GROUPS)
        take_contents(reader, block);
    else if (stream->is_in_full)
        find_attribute(reader);
    else
        stream->damaged = true;
    /* A function's constants come before its instructions. */
    return block != FUNCTION || field(reader, 0) == FUNCTION_BLOCK_COUNT;
}

static bool wants_block(Bitstream *stream, uint64_t block)
{
    return block == MODULE || block == STRING_TABLE ||
           (((Reader *)stream)->attribute.size ? block == ATTRIBUTE_GROUPS
                                               : block == CONSTANTS || block == FUNCTION);
}

/* Leaves the string table in the stream's blob. */
static bool read_file(Arena *arena, Span file, Reader *reader)
{
    reader->stream = (Bitstream){
        .arena = arena, .file = file, .wants_block = wants_block, .take_record = take_record};
    *reader->result = (Bitcode){arena_list(arena), arena_list(arena), arena_list(arena)};
    return bitstream_read(&reader->stream, BITCODE_MAGIC) && reader->stream.finished;
}

bool bitcode_read(Arena *arena, Span file, Bitcode *bitcode)
{
    Reader reader = {.result = bitcode};
    if (!read_file(arena, file, &reader))
        return false;
    FOR_EACH (NamedSymbol, named, bitcode->symbols) {
        Span name;
        if (!span_slice(reader.stream.blob, named->offset, named->size, &name))
            return false;
        named->symbol.name = arena_copy_length(arena, name.data, name.size);
    }
    return true;
}

Span bitcode_replace_attribute(Arena *arena, Span file, const char *name, const char *from,
                               const char *to)
{
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    GString *operands = g_string_append_c(g_string_new(NULL), ATTRIBUTE_WITH_VALUE);
    g_string_append_len(operands, name, (gssize)strlen(name) + 1);
    g_string_append_len(operands, from, (gssize)strlen(from) + 1);
    Span attribute = span_take(arena, operands);
    Reader reader = {
        .result = ARENA_NEW(arena, Bitcode), .attribute = attribute, .attribute_ends = ends};
    if (!read_file(arena, file, &reader))
        return (Span){NULL, 0};
    char *copy = arena_take(arena, g_memdup2(file.data, file.size));
    for (guint i = 0; i < ends->len; i++) {
        /* A printable character takes 12 bits, and the value's NUL takes 6. */
        uint64_t start = g_array_index(ends, uint64_t, i) - 6 - 12 * strlen(to);
        for (size_t k = 0; to[k]; k++)
            start = bitstream_overwrite(copy, start, (uint64_t)to[k]);
    }
    return (Span){copy, file.size};
}
