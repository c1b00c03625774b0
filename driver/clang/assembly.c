/* Sections and symbols are made in the order in which LLVM's assembler meets them, so that the
 * linked image has the same bytes as clang's. */
#include "clang/assembly.h"

#include "formats/alignment.h"
#include "formats/msgpack.h"
#include "clang/unwinding.h"

#include <stdlib.h>

#define INSTRUCTION_SIZE 4
#define S_NOP "\x00\x00\x80\xbf"
#define FAST_STUB STUB_PREFIX ".fast"
#define SMALL_STUB STUB_PREFIX ".small"
/* LLVM has this section since version 20, which also began to print callees before their callers.
 */
#define MAXIMUMS_SECTION ".AMDGPU.gpr_maximums"

typedef struct {
    ObjectSection *section;
    uint64_t offset;
} Place;

/* A relocation that is to go through the section of its target, once that has a place. */
typedef struct {
    ObjectRelocation *relocation;
    const ObjectSection *target; /* in the frame, or NULL for the relocation's symbol */
} Pending;

typedef struct {
    Arena *arena;
    const Pieces *pieces;
    const Generated *frame;
    OwnSections own;
    Object object;
    GHashTable *shared_sections; /* by name */
    GHashTable *section_symbols; /* by their sections */
    GHashTable *symbols;         /* by name */
    GHashTable *places;          /* of the frame's sections, and of pieces */
    GPtrArray *pending;
    GString *kernels; /* their entries of the metadata */
    guint kernel_count;
    Object tables; /* holds the unwind table, whose place is after all other sections */
    guint unnamed_count;
} Assembler;

static bool has_common_code(const Pieces *pieces, OwnSections own)
{
    FOR_EACH (const Piece, piece, pieces->list)
        if (!own.functions && !ir_has_trait(piece->function, "comdat"))
            return true;
    return false;
}

/* Two stubs show how functions are aligned. An instruction in .text shows what padding follows the
 * last one, which LLVM 22 leaves out of an empty section. */
void assembly_ask_layout(const Pieces *pieces, OwnSections own, GString *frame)
{
    if (has_common_code(pieces, own))
        g_string_append(frame, "define void @" FAST_STUB "() {\n  ret void\n}\n"
                               "define void @" SMALL_STUB "() optsize {\n  ret void\n}\n"
                               "module asm \"s_nop 0\"\n");
}

void assembly_ask_shift(const Piece *piece, GString *module)
{
    g_autoptr(Arena) arena = arena_new();
    Object fragment;
    if (!object_read(arena, piece->fragment, &fragment) || !fragment.sections->len)
        return;
    g_string_append_printf(module,
                           "module asm \".pushsection \\22%s\\22,\\22ax\\22,@progbits\"\n"
                           "module asm \".zero %u\"\nmodule asm \".popsection\"\n",
                           ((const ObjectSection *)fragment.sections->pdata[0])->name,
                           piece->shift);
}

static ObjectSymbol *symbol_named(Assembler *assembler, const char *name)
{
    ObjectSymbol *symbol = g_hash_table_lookup(assembler->symbols, name);
    if (!symbol) {
        symbol = object_add_symbol(
            &assembler->object,
            (ObjectSymbol){name, .is_optional = g_str_has_prefix(name, TEMPORARY_PREFIX)});
        g_hash_table_insert(assembler->symbols, (void *)name, symbol);
        const char *unnamed = strstr(name, IR_UNNAMED);
        if (unnamed)
            symbol->name = arena_format(assembler->arena, "%.*s__unnamed_%u", (int)(unnamed - name),
                                        name, ++assembler->unnamed_count);
    }
    return symbol;
}

static ObjectSymbol *symbol_of(Assembler *assembler, const IrEntity *entity)
{
    const ObjectSymbol *in_frame = fragments_find_symbol(assembler->frame, entity);
    ObjectSymbol *symbol = symbol_named(assembler, in_frame ? in_frame->name : entity->name + 1);
    symbol->is_significant = entity->is_used && !strstr(entity->traits, "unnamed_addr ");
    return symbol;
}

static void define(ObjectSymbol *symbol, const ObjectSymbol *model, Place place)
{
    symbol->entry = model->entry;
    symbol->entry.st_value += place.offset;
    symbol->section = place.section;
}

/* A section with a name of NULL is for `model` alone. */
static ObjectSection *section_for(Assembler *assembler, const char *name,
                                  const ObjectSection *model)
{
    ObjectSection *section = name ? g_hash_table_lookup(assembler->shared_sections, name) : NULL;
    if (section)
        return section;
    section = object_add_section(&assembler->object, name ?: model->name, model);
    if (name)
        g_hash_table_insert(assembler->shared_sections, (void *)name, section);
    ObjectSymbol start = {
        "", {.st_info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION)}, section, .is_optional = true};
    g_hash_table_insert(assembler->section_symbols, section,
                        object_add_symbol(&assembler->object, start));
    return section;
}

/* `filler` has INSTRUCTION_SIZE bytes. */
static void pad(ObjectSection *section, uint64_t alignment, const char *filler)
{
    section->header.sh_addralign = MAX(section->header.sh_addralign, alignment);
    section->header.sh_size = align_up(section->header.sh_size, alignment);
    while (section->header.sh_type != SHT_NOBITS &&
           section->contents->len < section->header.sh_size)
        g_string_append_c(section->contents, filler[section->contents->len % INSTRUCTION_SIZE]);
}

static Place append(Assembler *assembler, const char *name, const ObjectSection *from)
{
    ObjectSection *section = section_for(assembler, name, from);
    pad(section, from->header.sh_addralign,
        from->header.sh_flags & SHF_EXECINSTR ? S_NOP : (char[INSTRUCTION_SIZE]){0});
    Place place = {section, section->header.sh_size};
    g_string_append_len(section->contents, from->contents->str, (gssize)from->contents->len);
    section->header.sh_size += from->header.sh_size;
    return place;
}

/* Where a symbol would be without a section of its own, as .text for .text.main. The names for cold
 * and hot code, such as .text.unlikely., keep their last dot. */
static const char *common_name(Arena *arena, const ObjectSection *section, const char *symbol)
{
    if (section->group || section->header.sh_flags & (SHF_MERGE | SHF_GNU_RETAIN) ||
        !g_str_has_suffix(section->name, symbol) || strlen(section->name) <= strlen(symbol))
        return NULL;
    const char *name =
        arena_copy_length(arena, section->name, strlen(section->name) - strlen(symbol) - 1);
    return g_str_has_prefix(name, ".text.") ? arena_format(arena, "%s.", name) : name;
}

static void add_relocation(Assembler *assembler, Place place, const ObjectRelocation *from,
                           ObjectSymbol *symbol)
{
    object_add_relocation(
        &assembler->object, place.section,
        (ObjectRelocation){place.offset + from->offset, from->type, from->addend, symbol});
    if (!object_is_section_symbol(from->symbol))
        return;
    const GPtrArray *all = place.section->relocations;
    Pending *pending = ARENA_NEW(assembler->arena, Pending);
    *pending = (Pending){all->pdata[all->len - 1], from->symbol->section};
    g_ptr_array_add(assembler->pending, pending);
}

static bool add_relocations(Assembler *assembler, const Piece *piece, Place place,
                            const ObjectSection *from)
{
    FOR_EACH (const ObjectRelocation, relocation, from->relocations) {
        size_t index = strtoul(relocation->symbol->name, NULL, 10);
        if (index >= piece->closure->len)
            return false;
        add_relocation(assembler, place, relocation,
                       symbol_of(assembler, piece->closure->pdata[index]));
    }
    return true;
}

static bool read_fragment(const Assembler *assembler, const Piece *piece, Span bytes,
                          Object *fragment)
{
    return object_read(assembler->arena, bytes, fragment) &&
           fragment->sections->len >= (piece->is_kernel ? 3 : 1) &&
           fragment->header.e_flags == assembler->object.header.e_flags;
}

/* A function that lacks its shifted fragment goes to the next boundary. It ends at the same
 * distance from one in either case, so the shifts of those after it come out right. */
static bool shift(Assembler *assembler, Piece *piece, ObjectSection *section, Object *fragment)
{
    uint64_t boundary = ((const ObjectSection *)fragment->sections->pdata[0])->header.sh_addralign;
    bool is_small = ir_has_attribute(piece->function, " optsize ") ||
                    ir_has_attribute(piece->function, " minsize ");
    const ObjectSymbol *stub =
        g_hash_table_lookup(assembler->frame->symbols, is_small ? SMALL_STUB : FAST_STUB);
    if (!stub || !stub->section)
        return false;
    pad(section, stub->section->header.sh_addralign, S_NOP);
    piece->shift = (guint)(section->header.sh_size % boundary);
    if (!piece->shift || !piece->shifted.data)
        return true;
    if (!read_fragment(assembler, piece, piece->shifted, fragment))
        return false;
    /* The fragment starts at the boundary, so it takes the bytes since then as its own. */
    GString *code = ((const ObjectSection *)fragment->sections->pdata[0])->contents;
    FOR_EACH (const ObjectSymbol, symbol, fragment->symbols)
        if (symbol->section && (symbol->entry.st_value != piece->shift || code->len < piece->shift))
            return false;
    section->header.sh_size -= piece->shift;
    memcpy(code->str, section->contents->str + section->header.sh_size, piece->shift);
    g_string_truncate(section->contents, section->header.sh_size);
    return true;
}

static bool add_unwinding(Assembler *assembler, const Piece *piece, const Object *fragment)
{
    const ObjectSection *from = object_find_section(fragment, UNWINDING_SECTION);
    if (!from)
        return true;
    ObjectSection *table = object_find_section(&assembler->tables, from->name)
                               ?: object_add_section(&assembler->tables, from->name, from);
    FOR_EACH (ObjectRelocation, relocation, from->relocations)
        if (!unwinding_copy_entry(from, relocation, table))
            return false;
    return from->relocations->len == 1 &&
           add_relocations(assembler, piece, (Place){table, 0}, from);
}

static bool add_fragment(Assembler *assembler, Piece *piece)
{
    Object fragment;
    if (!read_fragment(assembler, piece, piece->fragment, &fragment))
        return false;
    const ObjectSection *code = fragment.sections->pdata[0];
    const char *name =
        assembler->own.functions ? NULL : common_name(assembler->arena, code, piece->name);
    if (name && !piece->is_kernel) {
        if (!shift(assembler, piece, section_for(assembler, name, code), &fragment))
            return false;
        code = fragment.sections->pdata[0];
    }
    ObjectSymbol *group = code->group ? symbol_of(assembler, piece->function) : NULL;
    Place place = append(assembler, name, code), descriptor = {0};
    place.section->group = group;
    symbol_of(assembler, piece->function);
    if (!add_relocations(assembler, piece, place, code))
        return false;
    if (piece->is_kernel) {
        const GString *entry = ((const ObjectSection *)fragment.sections->pdata[2])->contents;
        g_string_append_len(assembler->kernels, entry->str, (gssize)entry->len);
        assembler->kernel_count++;
        descriptor = append(assembler, DESCRIPTORS_SECTION, fragment.sections->pdata[1]);
        if (!add_relocations(assembler, piece, descriptor, fragment.sections->pdata[1]))
            return false;
    }
    FOR_EACH (const ObjectSymbol, symbol, fragment.symbols)
        if (symbol->entry.st_shndx != SHN_UNDEF)
            define(symbol_named(assembler, symbol->name), symbol,
                   !symbol->section          ? (Place){0}
                   : symbol->section == code ? place
                                             : descriptor);
    return add_unwinding(assembler, piece, &fragment);
}

static bool add_with_callees(Assembler *assembler, Piece *piece)
{
    if (!g_hash_table_add(assembler->places, piece))
        return true;
    FOR_EACH (const IrEntity, target, piece->function->references)
        if (target->kind == IR_FUNCTION &&
            !add_with_callees(assembler, assembler->pieces->by_entity[target->index]))
            return false;
    return add_fragment(assembler, piece);
}

static bool add_functions(Assembler *assembler)
{
    bool callees_first = object_find_section(&assembler->frame->object, MAXIMUMS_SECTION);
    FOR_EACH (Piece, piece, assembler->pieces->list) {
        if (callees_first && ir_has_trait(piece->function, "internal"))
            continue;
        if (!(callees_first ? add_with_callees(assembler, piece) : add_fragment(assembler, piece)))
            return false;
    }
    return true;
}

/* In the frame, filler follows our instruction up to the section's alignment, and then the padding.
 */
static void end_code(Assembler *assembler, ObjectSection *text, const ObjectSection *in_frame)
{
    uint64_t alignment = in_frame->header.sh_addralign;
    size_t start = has_common_code(assembler->pieces, assembler->own) ? alignment : 0;
    if (start + INSTRUCTION_SIZE > in_frame->contents->len)
        return;
    pad(text, alignment, in_frame->contents->str + start);
    g_string_append_len(text->contents, in_frame->contents->str + start,
                        (gssize)(in_frame->contents->len - start));
}

static const Place *place_from_frame(Assembler *assembler, const char *name,
                                     const ObjectSection *from)
{
    Place *place = g_hash_table_lookup(assembler->places, from);
    if (!place) {
        place = ARENA_NEW(assembler->arena, Place);
        *place = append(assembler, name, from);
        g_hash_table_insert(assembler->places, (void *)from, place);
    }
    return place;
}

static bool add_variable(Assembler *assembler, const IrEntity *variable)
{
    const ObjectSymbol *model = fragments_find_symbol(assembler->frame, variable);
    if (!model || !model->section)
        return false;
    const ObjectSection *from = model->section;
    const char *name =
        assembler->own.variables ? NULL : common_name(assembler->arena, from, model->name);
    ObjectSymbol *symbol = symbol_of(assembler, variable);
    Place place = *place_from_frame(assembler, name, from);
    define(symbol, model, place);
    place.section->group = from->group ? symbol : NULL;
    FOR_EACH (const IrEntity, target, variable->references)
        if (pieces_is_data(target))
            symbol_of(assembler, target);
    FOR_EACH (const ObjectRelocation, relocation, from->relocations)
        add_relocation(assembler, place, relocation,
                       object_is_section_symbol(relocation->symbol)
                           ? NULL
                           : symbol_named(assembler, relocation->symbol->name));
    return true;
}

static void add_metadata(Assembler *assembler, const ObjectSection *in_frame)
{
    const Metadata *metadata = &assembler->frame->metadata;
    ObjectSection *note = section_for(assembler, NULL, in_frame);
    GString *bytes = note->contents;
    g_string_append_len(bytes, metadata->head.data, (gssize)metadata->head.size);
    g_string_append_len(bytes, metadata->before.data, (gssize)metadata->before.size);
    msgpack_append_array_header(bytes, assembler->kernel_count);
    g_string_append_len(bytes, assembler->kernels->str, (gssize)assembler->kernels->len);
    g_string_append_len(bytes, metadata->after.data, (gssize)metadata->after.size);
    Elf64_Word size = (Elf64_Word)(bytes->len - metadata->head.size);
    memcpy(bytes->str + offsetof(Elf64_Nhdr, n_descsz), &size, sizeof size);
    note->header.sh_size = bytes->len;
    pad(note, sizeof size, (char[INSTRUCTION_SIZE]){0});
}

/* Gives false if the frame has anything else that would be loaded. */
static bool add_remaining_sections(Assembler *assembler)
{
    FOR_EACH (const ObjectSection, section, assembler->frame->object.sections) {
        if (section->header.sh_flags & SHF_EXECINSTR ||
            words_contain(WORDS(DESCRIPTORS_SECTION, UNWINDING_SECTION), section->name) ||
            g_hash_table_contains(assembler->places, section))
            continue;
        if (g_str_equal(section->name, METADATA_SECTION))
            add_metadata(assembler, section);
        else if (section->header.sh_flags & SHF_ALLOC)
            return false;
        else
            place_from_frame(assembler, NULL, section);
    }
    FOR_EACH (ObjectSection, table, assembler->tables.sections) {
        unwinding_finish(table);
        g_ptr_array_add(assembler->object.sections, table);
    }
    return true;
}

static bool settle_relocations(Assembler *assembler)
{
    FOR_EACH (const ObjectSymbol, symbol, assembler->object.symbols)
        if (!symbol->section && symbol->entry.st_shndx != SHN_ABS)
            return false;
    FOR_EACH (const Pending, pending, assembler->pending) {
        ObjectRelocation *relocation = pending->relocation;
        const Place *place =
            pending->target
                ? g_hash_table_lookup(assembler->places, pending->target)
                : &(Place){relocation->symbol->section, relocation->symbol->entry.st_value};
        if (!place)
            return false;
        relocation->symbol = g_hash_table_lookup(assembler->section_symbols, place->section);
        relocation->addend += (int64_t)place->offset;
    }
    return true;
}

Span assembly_build(const Pieces *pieces, const Generated *frame, OwnSections own)
{
    Arena *arena = pieces->arena;
    Span nothing = {NULL, 0};
    g_autoptr(GString) kernels = g_string_new(NULL);
    Assembler assembler = {arena,
                           pieces,
                           frame,
                           own,
                           object_new(arena, &frame->object),
                           .shared_sections = arena_table(arena),
                           .section_symbols = arena_set(arena),
                           .symbols = arena_table(arena),
                           .places = arena_set(arena),
                           .pending = arena_list(arena),
                           .kernels = kernels,
                           .tables = object_new(arena, &frame->object)};
    const ObjectSection *frame_text = object_find_section(&frame->object, ".text");
    const ObjectSection *maximums = object_find_section(&frame->object, MAXIMUMS_SECTION);
    if (!frame_text)
        return nothing;
    ObjectSection *text = section_for(&assembler, ".text", frame_text);
    if (!add_functions(&assembler))
        return nothing;
    end_code(&assembler, text, frame_text);
    if (maximums)
        place_from_frame(&assembler, NULL, maximums);
    FOR_EACH (const IrEntity, entity, pieces->ir.entities)
        if (pieces_is_data(entity) && !add_variable(&assembler, entity))
            return nothing;
    return add_remaining_sections(&assembler) && settle_relocations(&assembler)
               ? object_write(&assembler.object)
               : nothing;
}
