/* Bitcode is a stream of bits that holds nested blocks of records. A record is a list of numbers,
 * written either in full or by an abbreviation that was defined before it. A block states its
 * length, so the blocks that we do not need are skipped. See "LLVM Bitcode File Format". */
#include "formats/bitcode.h"

#include "formats/alignment.h"
#include "support/words.h"

enum { END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, FULL_RECORD, FIRST_ABBREVIATION };
enum { LITERAL, FIXED, VARIABLE, ARRAY, CHAR6, BLOB };
enum {
    INFO = 0,
    MODULE = 8,
    ATTRIBUTE_GROUPS = 10,
    CONSTANTS = 11,
    FUNCTION = 12,
    STRING_TABLE = 23,
    BLOCK_KINDS
};
enum { INFO_SELECT_BLOCK = 1, FUNCTION_BLOCK_COUNT = 1 };
enum { MODULE_ASSEMBLY = 4, MODULE_VARIABLE = 7, MODULE_FUNCTION = 8 };
enum { CONSTANT_ARRAY_OF_CHARACTERS = 8, CONSTANT_C_STRING = 9, CONSTANT_ASSEMBLY = 30 };

enum { ATTRIBUTE_WITH_VALUE = 4 };

#define BITCODE_MAGIC 0xdec04342
#define NESTING_LIMIT 3 /* constants, in a function, in a module */

typedef struct {
    unsigned encoding;
    uint64_t value; /* of a literal; otherwise the width */
} Operand;

typedef struct {
    BitcodeSymbol symbol;
    uint64_t offset; /* of its name in the string table, which comes last */
    uint64_t size;
} NamedSymbol;

typedef struct {
    Arena *arena;
    Span file;
    uint64_t position; /* in bits */
    bool damaged;
    GArray *record; /* its code, then its operands */
    GPtrArray *shared_abbreviations[BLOCK_KINDS];
    uint64_t described_block;
    Span blob;
    Bitcode *result;
    /* The operands of an attribute to look for, and the positions just after it. */
    Span attribute;
    GArray *attribute_ends;
} Reader;

static uint64_t read_fixed(Reader *reader, uint64_t width)
{
    uint64_t bits = 0, byte = reader->position / 8;
    reader->damaged |= width > 32 || reader->position + width > reader->file.size * 8;
    if (reader->damaged)
        return 0;
    memcpy(&bits, reader->file.data + byte, MIN(sizeof bits, reader->file.size - byte));
    bits = GUINT64_FROM_LE(bits) >> reader->position % 8;
    reader->position += width;
    return bits & (((uint64_t)1 << width) - 1);
}

/* The top bit of each chunk says that another follows. */
static uint64_t read_variable(Reader *reader, uint64_t width)
{
    uint64_t value = 0, more = width ? (uint64_t)1 << (width - 1) % 32 : 0, chunk = more;
    for (uint64_t shift = 0; chunk & more; shift += width - 1) {
        chunk = read_fixed(reader, width);
        value |= (chunk & (more - 1)) << shift % 64;
    }
    return value;
}

/* Reads a count. Each item takes at least a bit, so a count above the file's size is damage. */
static uint64_t read_count(Reader *reader, unsigned width)
{
    uint64_t count = read_variable(reader, width);
    reader->damaged |= count > reader->file.size * 8;
    return reader->damaged ? 0 : count;
}

static void add_operand(Reader *reader, Operand operand)
{
    static const char char6[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._";
    uint64_t value = operand.encoding == FIXED      ? read_fixed(reader, operand.value)
                     : operand.encoding == VARIABLE ? read_variable(reader, operand.value)
                     : operand.encoding == CHAR6    ? (uint64_t)char6[read_fixed(reader, 6)]
                                                    : operand.value;
    g_array_append_val(reader->record, value);
}

static GArray *read_abbreviation(Reader *reader)
{
    GArray *operands = arena_own(reader->arena, g_array_new(FALSE, FALSE, sizeof(Operand)),
                                 (GDestroyNotify)g_array_unref);
    for (uint64_t count = read_count(reader, 5); count && !reader->damaged; count--) {
        Operand operand = {read_fixed(reader, 1) ? LITERAL : (unsigned)read_fixed(reader, 3), 0};
        if (operand.encoding <= VARIABLE)
            operand.value = read_variable(reader, operand.encoding == LITERAL ? 8 : 5);
        g_array_append_val(operands, operand);
    }
    return operands;
}

static void read_blob(Reader *reader)
{
    uint64_t size = read_count(reader, 6), start = align_up(reader->position, 32) / 8;
    reader->damaged |= !span_slice(reader->file, start, size, &reader->blob);
    reader->position = align_up(start + size, 4) * 8;
}

/* `abbreviation` is NULL for a record that is written in full. */
static void read_record(Reader *reader, const GArray *abbreviation)
{
    static const Operand in_full[] = {{VARIABLE, 6}, {ARRAY, 0}, {VARIABLE, 6}};
    const Operand *operand = abbreviation ? (const Operand *)abbreviation->data : in_full;
    g_array_set_size(reader->record, 0);
    for (guint left = abbreviation ? abbreviation->len : 3; left; left--, operand++) {
        if (operand->encoding == ARRAY && left == 2) {
            for (uint64_t count = read_count(reader, 6); count && !reader->damaged; count--)
                add_operand(reader, operand[1]);
            break;
        }
        if (operand->encoding == BLOB)
            read_blob(reader);
        else
            add_operand(reader, *operand);
    }
    reader->damaged |= !reader->record->len;
}

static uint64_t field(const Reader *reader, uint64_t index)
{
    return index < reader->record->len ? g_array_index(reader->record, uint64_t, index) : 0;
}

static void add_text(Reader *reader, GPtrArray *list, guint first)
{
    char *text = arena_take(reader->arena, g_malloc0(reader->record->len));
    for (guint i = first; i < reader->record->len; i++)
        text[i - first] = (char)field(reader, i);
    words_add(list, text);
}

static void take_record(Reader *reader, uint64_t block)
{
    uint64_t code = field(reader, 0);
    if (block == INFO && code == INFO_SELECT_BLOCK) {
        reader->described_block = field(reader, 1);
    } else if (block == MODULE && (code == MODULE_VARIABLE || code == MODULE_FUNCTION)) {
        /* The fifth operand is a variable's initialiser, and whether a function lacks a body. */
        bool is_function = code == MODULE_FUNCTION;
        NamedSymbol *named = ARENA_NEW(reader->arena, NamedSymbol);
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

/* LLVM writes these records in full, so each number has chunks of six bits, five of them its own.
 * The record has just been read. */
static void find_attribute(Reader *reader)
{
    uint64_t end = reader->position;
    for (guint count = reader->record->len; count >= reader->attribute.size; count--) {
        size_t same = 0;
        while (same < reader->attribute.size &&
               field(reader, count - reader->attribute.size + same) ==
                   (uint64_t)reader->attribute.data[same])
            same++;
        if (same == reader->attribute.size)
            g_array_append_val(reader->attribute_ends, end);
        end -= (uint64_t)(g_bit_storage(field(reader, count - 1)) + 4) / 5 * 6;
    }
}

static void read_block(Reader *reader, unsigned depth);

static void read_contents(Reader *reader, uint64_t block, uint64_t width, unsigned depth)
{
    g_autoptr(GPtrArray) abbreviations =
        g_ptr_array_copy(reader->shared_abbreviations[block], NULL, NULL);
    for (uint64_t id; (id = read_fixed(reader, width)) != END_BLOCK;) {
        if (id == ENTER_BLOCK) {
            read_block(reader, depth + 1);
        } else if (id == DEFINE_ABBREVIATION) {
            bool is_shared = block == INFO && reader->described_block < BLOCK_KINDS;
            g_ptr_array_add(is_shared ? reader->shared_abbreviations[reader->described_block]
                                      : abbreviations,
                            read_abbreviation(reader));
        } else if (id >= FIRST_ABBREVIATION + (uint64_t)abbreviations->len) {
            reader->damaged = true;
        } else {
            read_record(reader,
                        id == FULL_RECORD ? NULL : abbreviations->pdata[id - FIRST_ABBREVIATION]);
            /* A function's constants come before its instructions. */
            if (block == FUNCTION && field(reader, 0) != FUNCTION_BLOCK_COUNT)
                return;
            if (block != ATTRIBUTE_GROUPS)
                take_record(reader, block);
            else if (id == FULL_RECORD)
                find_attribute(reader);
            else
                reader->damaged = true;
        }
    }
}

static void read_block(Reader *reader, unsigned depth)
{
    uint64_t block = read_variable(reader, 8), width = read_variable(reader, 4);
    reader->position = align_up(reader->position, 32);
    uint64_t words = read_fixed(reader, 32), end = reader->position + words * 32;
    bool is_wanted = reader->attribute.size ? block == ATTRIBUTE_GROUPS
                                            : block == CONSTANTS || block == FUNCTION;
    if (depth <= NESTING_LIMIT &&
        (is_wanted || block == INFO || block == MODULE || block == STRING_TABLE))
        read_contents(reader, block, width, depth);
    reader->position = end;
}

static bool read_file(Reader *reader)
{
    Arena *arena = reader->arena;
    reader->record = arena_own(arena, g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                               (GDestroyNotify)g_array_unref);
    *reader->result = (Bitcode){arena_list(arena), arena_list(arena), arena_list(arena)};
    for (size_t i = 0; i < BLOCK_KINDS; i++)
        reader->shared_abbreviations[i] = arena_list(arena);
    if (read_fixed(reader, 32) != BITCODE_MAGIC)
        return false;
    while (!reader->blob.data && read_fixed(reader, 2) == ENTER_BLOCK)
        read_block(reader, 1);
    return !reader->damaged && reader->blob.data;
}

bool bitcode_read(Arena *arena, Span file, Bitcode *bitcode)
{
    Reader reader = {.arena = arena, .file = file, .result = bitcode};
    if (!read_file(&reader))
        return false;
    FOR_EACH (NamedSymbol, named, bitcode->symbols) {
        Span name;
        if (!span_slice(reader.blob, named->offset, named->size, &name))
            return false;
        named->symbol.name = arena_copy_length(arena, name.data, name.size);
    }
    return true;
}

/* A printable character takes two chunks: its low five bits and a 1, then the rest. */
static void write_character(char *file, uint64_t position, unsigned character)
{
    unsigned bits = (character & 31) | 32 | (character >> 5) << 6;
    for (uint64_t at = position; at < position + 12; at++, bits >>= 1)
        file[at / 8] = (char)((file[at / 8] & ~(1 << at % 8)) | (int)(bits & 1) << at % 8);
}

Span bitcode_replace_attribute(Arena *arena, Span file, const char *name, const char *from,
                               const char *to)
{
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    GString *operands = g_string_append_c(g_string_new(NULL), ATTRIBUTE_WITH_VALUE);
    g_string_append_len(operands, name, (gssize)strlen(name) + 1);
    g_string_append_len(operands, from, (gssize)strlen(from) + 1);
    Span attribute = span_take(arena, operands);
    Reader reader = {.arena = arena,
                     .file = file,
                     .result = ARENA_NEW(arena, Bitcode),
                     .attribute = attribute,
                     .attribute_ends = ends};
    if (!read_file(&reader))
        return (Span){NULL, 0};
    char *copy = arena_take(arena, g_memdup2(file.data, file.size));
    for (guint i = 0; i < ends->len; i++) {
        /* The value's NUL takes one chunk. */
        uint64_t start = g_array_index(ends, uint64_t, i) - 6 - 12 * strlen(to);
        for (size_t k = 0; to[k]; k++)
            write_character(copy, start + 12 * k, (unsigned)to[k]);
    }
    return (Span){copy, file.size};
}
