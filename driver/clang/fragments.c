#include "clang/fragments.h"

#include "formats/alignment.h"
#include "formats/msgpack.h"
#include "clang/unwinding.h"

#define DESCRIPTOR_SIZE 64
#define NT_AMDGPU_METADATA 32

static bool read_metadata(Arena *arena, const ObjectSection *note, Metadata *metadata)
{
    Span contents = {note->contents->str, note->contents->len}, rest, key;
    Elf64_Nhdr header;
    if (!span_read(contents, 0, &header, sizeof header) || header.n_type != NT_AMDGPU_METADATA)
        return false;
    size_t start = sizeof header + align_up(header.n_namesz, 4);
    if (start + align_up(header.n_descsz, 4) != contents.size || !header.n_descsz)
        return false;
    metadata->head = (Span){contents.data, start};
    /* The map is short enough for a header of one byte, and its keys are sorted. */
    rest = (Span){contents.data + start + 1, header.n_descsz - 1};
    if (!msgpack_take_value(&rest, &key) || !span_contains(key, "amdhsa.kernels"))
        return false;
    metadata->before = (Span){contents.data + start, 1 + key.size};
    metadata->kernels = arena_list(arena);
    uint64_t count;
    if (!msgpack_take_array_header(&rest, &count))
        return false;
    while (count--) {
        Span *kernel = ARENA_NEW(arena, Span);
        if (!msgpack_take_value(&rest, kernel))
            return false;
        g_ptr_array_add(metadata->kernels, kernel);
    }
    metadata->after = rest;
    return true;
}

bool fragments_read(Arena *arena, Span file, Generated *generated)
{
    if (!object_read(arena, file, &generated->object))
        return false;
    generated->symbols = arena_table(arena);
    FOR_EACH (ObjectSymbol, symbol, generated->object.symbols)
        g_hash_table_insert(generated->symbols, (void *)symbol->name, symbol);
    const ObjectSection *note = object_find_section(&generated->object, METADATA_SECTION);
    return note && read_metadata(arena, note, &generated->metadata);
}

/* A private variable has the prefix since LLVM 22. */
ObjectSymbol *fragments_find_symbol(const Generated *generated, const IrEntity *entity)
{
    g_autofree char *temporary = g_strconcat(TEMPORARY_PREFIX, entity->name + 1, NULL);
    ObjectSymbol *symbol =
        ir_has_trait(entity, "private") ? g_hash_table_lookup(generated->symbols, temporary) : NULL;
    return symbol ?: g_hash_table_lookup(generated->symbols, entity->name + 1);
}

typedef struct {
    const Generated *generated;
    Arena *arena;
    GHashTable *entities;  /* by their symbols, and by the sections that they have to themselves */
    GHashTable *followers; /* for a function's name, the symbols that add a suffix to it */
    const ObjectSection *descriptors;
    const ObjectSection *unwinding;
} Cutter;

static void find_entities(Cutter *cutter, const Pieces *pieces)
{
    FOR_EACH (IrEntity, entity, pieces->ir.entities) {
        ObjectSymbol *symbol = entity->kind == IR_FUNCTION || pieces_is_data(entity)
                                   ? fragments_find_symbol(cutter->generated, entity)
                                   : NULL;
        if (!symbol || !symbol->section)
            continue;
        g_hash_table_insert(cutter->entities, symbol, entity);
        if (!(symbol->section->header.sh_flags & SHF_MERGE))
            g_hash_table_insert(cutter->entities, symbol->section, entity);
    }
}

/* The followers are a kernel's descriptor, and absolute symbols for what a function needs. Gives
 * false if there is any other symbol than those, the entities' and temporary ones. */
static bool find_followers(Cutter *cutter)
{
    FOR_EACH (ObjectSymbol, symbol, cutter->generated->object.symbols) {
        if (g_hash_table_contains(cutter->entities, symbol) || object_is_section_symbol(symbol) ||
            g_str_has_prefix(symbol->name, TEMPORARY_PREFIX) ||
            g_str_has_prefix(symbol->name, STUB_PREFIX))
            continue;
        const char *dot = strrchr(symbol->name, '.') ?: symbol->name;
        const char *name =
            arena_copy_length(cutter->arena, symbol->name, (size_t)(dot - symbol->name));
        GPtrArray *followers = g_hash_table_lookup(cutter->followers, name);
        if (!followers || (symbol->section ? symbol->section != cutter->descriptors
                                           : symbol->entry.st_shndx != SHN_ABS))
            return false;
        g_ptr_array_add(followers, symbol);
    }
    return true;
}

static bool has_only_known_sections(const Cutter *cutter)
{
    FOR_EACH (const ObjectSection, section, cutter->generated->object.sections)
        if (!g_hash_table_contains(cutter->entities, section) &&
            !(section->header.sh_flags & SHF_MERGE && !section->relocations->len) &&
            !words_contain(WORDS(".text", DESCRIPTORS_SECTION, METADATA_SECTION, UNWINDING_SECTION),
                           section->name) &&
            !strstr(section->name, STUB_PREFIX) && section->header.sh_size)
            return false;
    return true;
}

static ObjectSection *copy_bytes(Object *fragment, const ObjectSection *from, Span bytes)
{
    ObjectSection *section = object_add_section(fragment, from->name, from);
    g_string_append_len(section->contents, bytes.data, (gssize)bytes.size);
    return section;
}

static bool copy_relocation(const Cutter *cutter, const Piece *piece, Object *fragment,
                            ObjectSection *section, ObjectRelocation relocation)
{
    bool through_section = object_is_section_symbol(relocation.symbol);
    const IrEntity *target = g_hash_table_lookup(
        cutter->entities, through_section ? (void *)relocation.symbol->section : relocation.symbol);
    guint index;
    if (!target || !g_ptr_array_find(piece->closure, target, &index))
        return false;
    if (through_section)
        relocation.addend -=
            (int64_t)fragments_find_symbol(cutter->generated, target)->entry.st_value;
    relocation.symbol = object_add_symbol(
        fragment, (ObjectSymbol){.name = arena_format(cutter->arena, "%u", index),
                                 .entry.st_info = ELF64_ST_INFO(
                                     STB_LOCAL, through_section ? STT_SECTION : STT_NOTYPE)});
    object_add_relocation(fragment, section, relocation);
    return true;
}

/* Descriptors and entries of the metadata come in the same order. */
static bool copy_descriptor(const Cutter *cutter, const Piece *piece, Object *fragment,
                            ObjectSymbol *symbol)
{
    const ObjectSection *all = cutter->descriptors;
    const GPtrArray *entries = cutter->generated->metadata.kernels;
    uint64_t start = symbol->entry.st_value, index = start / DESCRIPTOR_SIZE;
    if (symbol->entry.st_size != DESCRIPTOR_SIZE || index >= entries->len ||
        all->contents->len != (size_t)entries->len * DESCRIPTOR_SIZE ||
        all->relocations->len != entries->len || start % DESCRIPTOR_SIZE)
        return false;
    Span entry = *(const Span *)entries->pdata[index];
    symbol->entry.st_value = 0;
    symbol->section =
        copy_bytes(fragment, all, (Span){all->contents->str + start, DESCRIPTOR_SIZE});
    copy_bytes(fragment, &(ObjectSection){METADATA_SECTION, .header.sh_type = SHT_PROGBITS}, entry);
    ObjectRelocation to_code = *(const ObjectRelocation *)all->relocations->pdata[index];
    to_code.offset -= start;
    return to_code.offset < DESCRIPTOR_SIZE && span_contains(entry, symbol->name) &&
           copy_relocation(cutter, piece, fragment, symbol->section, to_code);
}

static bool copy_unwinding(const Cutter *cutter, const Piece *piece, const ObjectSection *code,
                           Object *fragment)
{
    const ObjectSection *table = cutter->unwinding;
    for (guint i = 0; table && i < table->relocations->len; i++) {
        ObjectRelocation to_code = *(const ObjectRelocation *)table->relocations->pdata[i];
        if (to_code.symbol->section != code)
            continue;
        ObjectSection *own = object_add_section(fragment, table->name, table);
        return i + 1 < table->relocations->len && unwinding_copy_entry(table, &to_code, own) &&
               copy_relocation(cutter, piece, fragment, own, to_code);
    }
    return true;
}

static Span cut_one(const Cutter *cutter, const Piece *piece)
{
    Span nothing = {NULL, 0};
    const ObjectSymbol *function = fragments_find_symbol(cutter->generated, piece->function);
    const ObjectSection *code = function ? function->section : NULL;
    if (!code || g_hash_table_lookup(cutter->entities, code) != piece->function ||
        (code->group && code->group != function))
        return nothing;
    Object fragment = object_new(cutter->arena, &cutter->generated->object);
    ObjectSymbol *own = object_add_symbol(&fragment, *function);
    own->section = copy_bytes(&fragment, code, (Span){code->contents->str, code->contents->len});
    own->section->group = code->group ? own : NULL;
    FOR_EACH (const ObjectRelocation, relocation, code->relocations)
        if (!copy_relocation(cutter, piece, &fragment, own->section, *relocation))
            return nothing;
    const GPtrArray *followers = g_hash_table_lookup(cutter->followers, piece->name);
    FOR_EACH (const ObjectSymbol, follower, followers) {
        ObjectSymbol *copy = object_add_symbol(&fragment, *follower);
        if (copy->section && !copy_descriptor(cutter, piece, &fragment, copy))
            return nothing;
    }
    return fragment.sections->len == (piece->is_kernel ? 3 : 1) &&
                   copy_unwinding(cutter, piece, code, &fragment)
               ? object_write(&fragment)
               : nothing;
}

Span *fragments_cut(const Generated *generated, const Pieces *pieces, const GPtrArray *included)
{
    Arena *arena = pieces->arena;
    Cutter cutter = {generated,
                     arena,
                     arena_set(arena),
                     arena_table(arena),
                     object_find_section(&generated->object, DESCRIPTORS_SECTION),
                     object_find_section(&generated->object, UNWINDING_SECTION)};
    FOR_EACH (const Piece, piece, included)
        g_hash_table_insert(cutter.followers, (void *)piece->name, arena_list(arena));
    find_entities(&cutter, pieces);
    if (!find_followers(&cutter) || !has_only_known_sections(&cutter))
        return NULL;
    Span *fragments = arena_take(arena, g_new(Span, included->len + 1));
    for (guint i = 0; i < included->len; i++)
        if (!(fragments[i] = cut_one(&cutter, included->pdata[i])).data)
            return NULL;
    return fragments;
}
