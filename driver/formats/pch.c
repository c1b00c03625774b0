/* A precompiled header lists the definitions that every compile must emit, such as variables with
 * initialisers. Clang emits them in the order of that list, and has written it breadth first. So
 * `namespace n { A a; } B b;` comes out with `b` before `a`, and is initialised in that order.
 *
 * The file also lists the members of each namespace and class, in the order of the source. Walking
 * those lists depth first gives the order that a plain parse would have. The sorted list takes as
 * many bits as before, so nothing else in the file moves. */
#include "formats/pch.h"

#include "formats/bitstream.h"

enum { AST = 8, DECLARATIONS = 11 };
enum { AST_OFFSETS = 2, AST_DEFINITIONS = 6, AST_TOP_LEVEL = 22 };

#define PCH_MAGIC 0x48435043

/* The members of a namespace or class: for each, a kind and an ID. */
typedef struct {
    uint64_t offset; /* in bits, from the start of the block of declarations */
    Span members;
} Scope;

typedef struct {
    Bitstream stream; /* first, so that the callbacks can get back to the rest */
    const PchFormat *format;
    uint64_t declarations_start;
    GArray *scopes;
    Span top_level;
    /* An entry for each of the file's own declarations, which ends with that one's offset. */
    Span offsets;
    uint64_t count;
    uint64_t first_id;
    GArray *definitions; /* their IDs */
    uint64_t definitions_end;
} Reader;

static bool wants_block(Bitstream *stream, uint64_t block)
{
    if (block == DECLARATIONS)
        ((Reader *)stream)->declarations_start = stream->position;
    stream->finished |= block == AST;
    return block == AST || block == DECLARATIONS;
}

static bool take_record(Bitstream *stream, uint64_t block)
{
    Reader *reader = (Reader *)stream;
    uint64_t code = bitstream_field(stream, 0);
    if (block == DECLARATIONS && code == reader->format->lexical_code) {
        Scope scope = {stream->position - reader->declarations_start, stream->blob};
        g_array_append_val(reader->scopes, scope);
    } else if (block == AST && code == AST_TOP_LEVEL) {
        reader->top_level = stream->blob;
    } else if (block == AST && code == AST_OFFSETS) {
        reader->offsets = stream->blob;
        reader->count = bitstream_field(stream, 1);
        /* Clang 18 numbers on from the file below, and says here by how much. */
        reader->first_id = reader->format->first_id + bitstream_field(stream, 2);
    } else if (block == AST && code == AST_DEFINITIONS && stream->is_in_full) {
        g_array_set_size(reader->definitions, 0);
        g_array_append_vals(reader->definitions, (uint64_t *)stream->record->data + 1,
                            stream->record->len - 1);
        reader->definitions_end = stream->position;
    }
    return true;
}

/* A number of `size` bytes, or 0 outside the span. */
static uint64_t number_at(Span span, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    span_read(span, offset, &number, size);
    return GUINT64_FROM_LE(number);
}

typedef struct {
    Span members; /* those that the walk has yet to visit */
    bool is_definition;
} Declaration;

/* Declarations are stored in the order of their IDs, each just after the list of its members. */
static void find_members(const Reader *reader, Declaration *declarations)
{
    uint64_t entry_size = reader->offsets.size / reader->count;
    guint next = 0;
    for (uint64_t i = 0; i < reader->count && next < reader->scopes->len; i++) {
        const Scope *scope = &g_array_index(reader->scopes, Scope, next);
        if (scope->offset <= number_at(reader->offsets, (i + 1) * entry_size - 8, 8)) {
            declarations[i].members = scope->members;
            next++;
        }
    }
}

/* The IDs of the definitions. Those that are in no list of members stay at the end. */
static GArray *list_in_source_order(const Reader *reader)
{
    g_autofree Declaration *declarations = g_new0(Declaration, reader->count);
    g_autoptr(GArray) open_scopes = g_array_new(FALSE, FALSE, sizeof(Span));
    GArray *sorted = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const uint64_t *definitions = (const uint64_t *)reader->definitions->data;
    size_t id_size = reader->format->id_size;
    find_members(reader, declarations);
    for (guint i = 0; i < reader->definitions->len; i++)
        if (definitions[i] - reader->first_id < reader->count)
            declarations[definitions[i] - reader->first_id].is_definition = true;

    g_array_append_val(open_scopes, reader->top_level);
    while (open_scopes->len) {
        Span *members = &g_array_index(open_scopes, Span, open_scopes->len - 1);
        uint64_t id = number_at(*members, id_size, id_size);
        if (!span_slice(*members, 2 * id_size, members->size - 2 * id_size, members)) {
            g_array_set_size(open_scopes, open_scopes->len - 1);
        } else if (id - reader->first_id < reader->count) {
            Declaration *declaration = &declarations[id - reader->first_id];
            if (declaration->is_definition)
                g_array_append_val(sorted, id);
            g_array_append_val(open_scopes, declaration->members);
            *declaration = (Declaration){0};
        }
    }

    for (guint i = 0; i < reader->definitions->len; i++) {
        uint64_t index = definitions[i] - reader->first_id;
        if (index >= reader->count || declarations[index].is_definition)
            g_array_append_val(sorted, definitions[i]);
    }
    return sorted;
}

Span pch_sort_definitions(Arena *arena, Span file, const PchFormat *format)
{
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(Scope));
    g_autoptr(GArray) definitions = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Reader reader = {.stream = {.arena = arena,
                                .file = file,
                                .wants_block = wants_block,
                                .take_record = take_record},
                     .format = format,
                     .scopes = scopes,
                     .definitions = definitions};
    if (!bitstream_read(&reader.stream, PCH_MAGIC) || !definitions->len || !reader.count ||
        reader.count > reader.offsets.size / 8)
        return (Span){NULL, 0};
    g_autoptr(GArray) sorted = list_in_source_order(&reader);
    if (sorted->len != definitions->len ||
        !memcmp(sorted->data, definitions->data, sorted->len * sizeof(uint64_t)))
        return (Span){NULL, 0};
    char *copy = arena_take(arena, g_memdup2(file.data, file.size));
    uint64_t position = reader.definitions_end;
    for (guint i = 0; i < sorted->len; i++)
        position -= bitstream_width_of(g_array_index(sorted, uint64_t, i));
    for (guint i = 0; i < sorted->len; i++)
        position = bitstream_overwrite(copy, position, g_array_index(sorted, uint64_t, i));
    return (Span){copy, file.size};
}
