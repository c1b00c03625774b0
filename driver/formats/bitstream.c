/* A stream of bits holds nested blocks of records. A record is a list of numbers, written either in
 * full or by an abbreviation that was defined before it. A block states its length, so the blocks
 * that we do not need are skipped. See "LLVM Bitcode File Format". */
#include "formats/bitstream.h"

#include "formats/alignment.h"
#include "support/words.h"

enum { END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, FULL_RECORD, FIRST_ABBREVIATION };
enum { LITERAL, FIXED, VARIABLE, ARRAY, CHAR6, BLOB };
enum { INFO = 0, INFO_SELECT_BLOCK = 1 };

#define NESTING_LIMIT 3 /* constants, in a function, in a module */

typedef struct {
    unsigned encoding;
    uint64_t value; /* of a literal; otherwise the width */
} Operand;

static uint64_t read_fixed(Bitstream *stream, uint64_t width)
{
    uint64_t bits = 0, byte = stream->position / 8;
    stream->damaged |= width > 32 || stream->position + width > stream->file.size * 8;
    if (stream->damaged)
        return 0;
    memcpy(&bits, stream->file.data + byte, MIN(sizeof bits, stream->file.size - byte));
    bits = GUINT64_FROM_LE(bits) >> stream->position % 8;
    stream->position += width;
    return bits & (((uint64_t)1 << width) - 1);
}

/* The top bit of each chunk says that another follows. */
static uint64_t read_variable(Bitstream *stream, uint64_t width)
{
    uint64_t value = 0, more = width ? (uint64_t)1 << (width - 1) % 32 : 0, chunk = more;
    for (uint64_t shift = 0; chunk & more; shift += width - 1) {
        chunk = read_fixed(stream, width);
        value |= (chunk & (more - 1)) << shift % 64;
    }
    return value;
}

/* Reads a count. Each item takes at least a bit, so a count above the file's size is damage. */
static uint64_t read_count(Bitstream *stream, unsigned width)
{
    uint64_t count = read_variable(stream, width);
    stream->damaged |= count > stream->file.size * 8;
    return stream->damaged ? 0 : count;
}

static void add_operand(Bitstream *stream, Operand operand)
{
    static const char char6[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._";
    uint64_t value = operand.encoding == FIXED      ? read_fixed(stream, operand.value)
                     : operand.encoding == VARIABLE ? read_variable(stream, operand.value)
                     : operand.encoding == CHAR6    ? (uint64_t)char6[read_fixed(stream, 6)]
                                                    : operand.value;
    g_array_append_val(stream->record, value);
}

static GArray *read_abbreviation(Bitstream *stream)
{
    GArray *operands = arena_own(stream->arena, g_array_new(FALSE, FALSE, sizeof(Operand)),
                                 (GDestroyNotify)g_array_unref);
    for (uint64_t count = read_count(stream, 5); count && !stream->damaged; count--) {
        Operand operand = {read_fixed(stream, 1) ? LITERAL : (unsigned)read_fixed(stream, 3), 0};
        if (operand.encoding <= VARIABLE)
            operand.value = read_variable(stream, operand.encoding == LITERAL ? 8 : 5);
        g_array_append_val(operands, operand);
    }
    return operands;
}

static void read_blob(Bitstream *stream)
{
    uint64_t size = read_count(stream, 6), start = align_up(stream->position, 32) / 8;
    stream->damaged |= !span_slice(stream->file, start, size, &stream->blob);
    stream->position = align_up(start + size, 4) * 8;
}

/* `abbreviation` is NULL for a record that is written in full. */
static void read_record(Bitstream *stream, const GArray *abbreviation)
{
    static const Operand in_full[] = {{VARIABLE, 6}, {ARRAY, 0}, {VARIABLE, 6}};
    const Operand *operand = abbreviation ? (const Operand *)abbreviation->data : in_full;
    g_array_set_size(stream->record, 0);
    stream->is_in_full = !abbreviation;
    for (guint left = abbreviation ? abbreviation->len : 3; left; left--, operand++) {
        if (operand->encoding == ARRAY && left == 2) {
            for (uint64_t count = read_count(stream, 6); count && !stream->damaged; count--)
                add_operand(stream, operand[1]);
            break;
        }
        if (operand->encoding == BLOB)
            read_blob(stream);
        else
            add_operand(stream, *operand);
    }
    stream->damaged |= !stream->record->len;
}

uint64_t bitstream_field(const Bitstream *stream, uint64_t index)
{
    return index < stream->record->len ? g_array_index(stream->record, uint64_t, index) : 0;
}

static void read_block(Bitstream *stream, unsigned depth);

static void read_contents(Bitstream *stream, uint64_t block, uint64_t width, unsigned depth)
{
    g_autoptr(GPtrArray) abbreviations =
        g_ptr_array_copy(stream->shared_abbreviations[block], NULL, NULL);
    for (uint64_t id; (id = read_fixed(stream, width)) != END_BLOCK;) {
        if (id == ENTER_BLOCK) {
            read_block(stream, depth + 1);
        } else if (id == DEFINE_ABBREVIATION) {
            bool is_shared = block == INFO && stream->described_block < BITSTREAM_BLOCK_KINDS;
            g_ptr_array_add(is_shared ? stream->shared_abbreviations[stream->described_block]
                                      : abbreviations,
                            read_abbreviation(stream));
        } else if (id >= FIRST_ABBREVIATION + (uint64_t)abbreviations->len) {
            stream->damaged = true;
        } else {
            read_record(stream,
                        id == FULL_RECORD ? NULL : abbreviations->pdata[id - FIRST_ABBREVIATION]);
            if (block == INFO && bitstream_field(stream, 0) == INFO_SELECT_BLOCK)
                stream->described_block = bitstream_field(stream, 1);
            if (block != INFO && !stream->take_record(stream, block))
                return;
        }
    }
}

static void read_block(Bitstream *stream, unsigned depth)
{
    uint64_t block = read_variable(stream, 8), width = read_variable(stream, 4);
    stream->position = align_up(stream->position, 32);
    uint64_t words = read_fixed(stream, 32), end = stream->position + words * 32;
    if (depth <= NESTING_LIMIT && block < BITSTREAM_BLOCK_KINDS &&
        (block == INFO || stream->wants_block(stream, block)))
        read_contents(stream, block, width, depth);
    stream->position = end;
}

bool bitstream_read(Bitstream *stream, uint32_t magic)
{
    stream->record = arena_own(stream->arena, g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                               (GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < BITSTREAM_BLOCK_KINDS; i++)
        stream->shared_abbreviations[i] = arena_list(stream->arena);
    if (read_fixed(stream, 32) != magic)
        return false;
    while (!stream->finished && read_fixed(stream, 2) == ENTER_BLOCK)
        read_block(stream, 1);
    return !stream->damaged;
}

/* Each chunk has five bits of the number, and a sixth that says whether another chunk follows. */
uint64_t bitstream_width_of(uint64_t number)
{
    return (uint64_t)(g_bit_storage(number) + 4) / 5 * 6;
}

uint64_t bitstream_overwrite(char *file, uint64_t position, uint64_t number)
{
    do {
        unsigned bits = (unsigned)(number & 31) | (number > 31 ? 32 : 0);
        for (int i = 0; i < 6; i++, position++, bits >>= 1) {
            char *byte = &file[position / 8];
            *byte = (char)((*byte & ~(1 << position % 8)) | (int)(bits & 1) << position % 8);
        }
    } while (number >>= 5);
    return position;
}
