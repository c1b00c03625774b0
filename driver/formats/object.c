#include "formats/object.h"

#include "formats/elf.h"

#define SHT_LLVM_ADDRSIG 0x6fff4c03

static void free_bytes(void *bytes)
{
    g_string_free(bytes, TRUE);
}

GString *object_new_bytes(Arena *arena)
{
    return arena_own(arena, g_string_new(NULL), free_bytes);
}

Object object_new(Arena *arena, const Object *model)
{
    return (Object){arena, model->header, arena_list(arena), arena_list(arena),
                    model->lists_significant_symbols};
}

ObjectSection *object_add_section(Object *object, const char *name, const ObjectSection *model)
{
    ObjectSection *section = ARENA_NEW(object->arena, ObjectSection);
    *section = (ObjectSection){.name = name,
                               .header = {.sh_type = model->header.sh_type,
                                          .sh_flags = model->header.sh_flags,
                                          .sh_addralign = MAX(model->header.sh_addralign, 1),
                                          .sh_entsize = model->header.sh_entsize},
                               .contents = object_new_bytes(object->arena),
                               .relocations = arena_list(object->arena)};
    g_ptr_array_add(object->sections, section);
    return section;
}

ObjectSymbol *object_add_symbol(Object *object, ObjectSymbol symbol)
{
    ObjectSymbol *added = arena_take(object->arena, g_memdup2(&symbol, sizeof symbol));
    g_ptr_array_add(object->symbols, added);
    return added;
}

void object_add_relocation(Object *object, ObjectSection *section, ObjectRelocation relocation)
{
    g_ptr_array_add(section->relocations,
                    arena_take(object->arena, g_memdup2(&relocation, sizeof relocation)));
}

ObjectSection *object_find_section(const Object *object, const char *name)
{
    FOR_EACH (ObjectSection, section, object->sections)
        if (g_str_equal(section->name, name))
            return section;
    return NULL;
}

typedef struct {
    Object *object;
    ObjectSection **sections; /* by their numbers in the file */
    size_t count;
} Reader;

static ObjectSection *section_at(const Reader *reader, uint64_t number)
{
    return number < reader->count ? reader->sections[number] : NULL;
}

static ObjectSymbol *symbol_at(const Reader *reader, uint64_t number)
{
    const GPtrArray *symbols = reader->object->symbols;
    return number && number <= symbols->len ? symbols->pdata[number - 1] : NULL;
}

static bool read_symbols(const Reader *reader, Span file)
{
    const GArray *symbols = elf_symbols(reader->object->arena, file);
    for (guint i = 1; i < symbols->len; i++) {
        const ElfSymbol *symbol = &g_array_index(symbols, ElfSymbol, i);
        ObjectSection *section = section_at(reader, symbol->entry.st_shndx);
        if (!section && symbol->entry.st_shndx != SHN_UNDEF && symbol->entry.st_shndx != SHN_ABS)
            return false;
        object_add_symbol(reader->object,
                          (ObjectSymbol){symbol->name, symbol->entry, .section = section});
    }
    return symbols->len;
}

static bool read_relocations(const Reader *reader, const ElfSection *table)
{
    ObjectSection *section = section_at(reader, table->header.sh_info);
    Elf64_Rela entry;
    for (size_t at = 0; span_read(table->contents, at, &entry, sizeof entry); at += sizeof entry) {
        ObjectSymbol *symbol = symbol_at(reader, ELF64_R_SYM(entry.r_info));
        if (!section || !symbol)
            return false;
        object_add_relocation(
            reader->object, section,
            (ObjectRelocation){entry.r_offset, ELF64_R_TYPE(entry.r_info), entry.r_addend, symbol});
    }
    return true;
}

/* A group holds its flags, then one section and perhaps that one's relocations. */
static bool read_group(const Reader *reader, const ElfSection *group)
{
    Elf32_Word words[3] = {0};
    if (group->contents.size > sizeof words)
        return false;
    memcpy(words, group->contents.data, group->contents.size);
    ObjectSection *member = section_at(reader, words[1]);
    return words[0] == GRP_COMDAT && member && !section_at(reader, words[2]) &&
           (member->group = symbol_at(reader, group->header.sh_info));
}

static bool describes_others(Elf64_Word type)
{
    return type == SHT_SYMTAB || type == SHT_STRTAB || type == SHT_RELA || type == SHT_GROUP ||
           type == SHT_LLVM_ADDRSIG;
}

bool object_read(Arena *arena, Span file, Object *object)
{
    const GArray *table = elf_all_sections(arena, file);
    *object = object_new(arena, &(Object){0});
    if (!table->len || !span_read(file, 0, &object->header, sizeof object->header) ||
        table->len + 1 != object->header.e_shnum)
        return false;
    const ElfSection *first = (const ElfSection *)table->data, *end = first + table->len;
    Reader reader = {object, arena_take(arena, g_new0(ObjectSection *, table->len + 1)),
                     table->len + 1};
    for (const ElfSection *found = first; found < end; found++) {
        Elf64_Word type = found->header.sh_type;
        object->lists_significant_symbols |= type == SHT_LLVM_ADDRSIG;
        if (describes_others(type))
            continue;
        if (found->header.sh_link || found->header.sh_info)
            return false;
        ObjectSection *section = reader.sections[found->index] =
            object_add_section(object, found->name, &(ObjectSection){.header = found->header});
        section->header.sh_size = found->header.sh_size;
        g_string_append_len(section->contents, found->contents.data, (gssize)found->contents.size);
    }
    bool is_whole = read_symbols(&reader, file);
    for (const ElfSection *found = first; is_whole && found < end; found++) {
        if (found->header.sh_type == SHT_RELA)
            is_whole = read_relocations(&reader, found);
        else if (found->header.sh_type == SHT_GROUP)
            is_whole = read_group(&reader, found);
    }
    return is_whole;
}

typedef struct {
    const Object *object;
    GString *file;
    GString *names;
    GString *headers;
    guint symbol_table; /* its number */
} Writer;

#define APPEND(string, value) g_string_append_len(string, (const char *)&(value), sizeof(value))

static Elf64_Word add_name(Writer *writer, const char *prefix, const char *name)
{
    size_t offset = *name ? writer->names->len : 0;
    if (*name)
        g_string_append_len(g_string_append(writer->names, prefix), name, (gssize)strlen(name) + 1);
    return (Elf64_Word)offset;
}

/* No linker needs more of a section's place in the file than that its entries can be read. */
static void align_file(GString *file)
{
    while (file->len % sizeof(Elf64_Xword))
        g_string_append_c(file, '\0');
}

static Elf64_Shdr write_contents(Writer *writer, Elf64_Shdr header, const GString *contents)
{
    align_file(writer->file);
    header.sh_offset = writer->file->len;
    header.sh_size = header.sh_type == SHT_NOBITS ? header.sh_size : contents->len;
    g_string_append_len(writer->file, contents->str, (gssize)contents->len);
    return header;
}

static void write_section(Writer *writer, const char *prefix, const char *name, Elf64_Shdr header,
                          const GString *contents)
{
    header = write_contents(writer, header, contents);
    header.sh_name = add_name(writer, prefix, name);
    APPEND(writer->headers, header);
}

static void write_group(Writer *writer, const ObjectSection *section)
{
    Elf32_Word words[] = {GRP_COMDAT, section->number, section->number + 1};
    g_autoptr(GString) contents = g_string_new_len(
        (const char *)words, (gssize)sizeof *words * (section->relocations->len ? 3 : 2));
    write_section(writer, "", ".group",
                  (Elf64_Shdr){.sh_type = SHT_GROUP,
                               .sh_link = writer->symbol_table,
                               .sh_info = section->group->number,
                               .sh_addralign = sizeof *words,
                               .sh_entsize = sizeof *words},
                  contents);
}

static void write_relocations(Writer *writer, const ObjectSection *section)
{
    g_autoptr(GString) contents = g_string_new(NULL);
    FOR_EACH (const ObjectRelocation, relocation, section->relocations) {
        Elf64_Rela entry = {relocation->offset,
                            ELF64_R_INFO(relocation->symbol->number, relocation->type),
                            relocation->addend};
        APPEND(contents, entry);
    }
    write_section(writer, ".rela", section->name,
                  (Elf64_Shdr){.sh_type = SHT_RELA,
                               .sh_flags = section->group ? SHF_GROUP : SHF_INFO_LINK,
                               .sh_link = writer->symbol_table,
                               .sh_info = section->number,
                               .sh_addralign = sizeof(Elf64_Xword),
                               .sh_entsize = sizeof(Elf64_Rela)},
                  contents);
}

static void write_significant_symbols(Writer *writer)
{
    g_autoptr(GString) contents = g_string_new(NULL);
    FOR_EACH (const ObjectSymbol, symbol, writer->object->symbols)
        for (guint rest = symbol->is_significant ? symbol->number : 0; rest; rest >>= 7)
            g_string_append_c(contents, (char)((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0)));
    write_section(writer, "", ".llvm_addrsig",
                  (Elf64_Shdr){.sh_type = SHT_LLVM_ADDRSIG,
                               .sh_flags = SHF_EXCLUDE,
                               .sh_link = writer->symbol_table,
                               .sh_addralign = 1},
                  contents);
}

/* The null section and the names come first. Gives the number of the symbol table, which is last.
 */
static guint number_sections(const Object *object)
{
    guint next = 2;
    FOR_EACH (ObjectSection, section, object->sections) {
        section->number = next + (section->group != NULL);
        next = section->number + 1 + (section->relocations->len != 0);
        FOR_EACH (const ObjectRelocation, relocation, section->relocations)
            relocation->symbol->is_optional = false;
    }
    return next + object->lists_significant_symbols;
}

/* Gives how many symbols the table then has. */
static guint list_symbols(Writer *writer, bool locals, GString *table)
{
    FOR_EACH (ObjectSymbol, symbol, writer->object->symbols) {
        Elf64_Sym entry = symbol->entry;
        if (symbol->is_optional || (ELF64_ST_BIND(entry.st_info) == STB_LOCAL) != locals)
            continue;
        symbol->number = (guint)(table->len / sizeof entry);
        entry.st_name = add_name(writer, "", symbol->name);
        if (symbol->section)
            entry.st_shndx = (Elf64_Section)symbol->section->number;
        APPEND(table, entry);
    }
    return (guint)(table->len / sizeof(Elf64_Sym));
}

Span object_write(const Object *object)
{
    Arena *arena = object->arena;
    Writer writer = {object, object_new_bytes(arena), object_new_bytes(arena),
                     object_new_bytes(arena), number_sections(object)};
    if (writer.symbol_table >= SHN_LORESERVE - 1)
        return (Span){NULL, 0};
    Elf64_Ehdr header = object->header;
    APPEND(writer.file, header);
    g_string_append_c(writer.names, '\0');
    g_autoptr(GString) symbols = g_string_new(NULL);
    APPEND(symbols, (Elf64_Sym){0});
    guint locals = list_symbols(&writer, true, symbols);
    list_symbols(&writer, false, symbols);

    FOR_EACH (const ObjectSection, section, object->sections) {
        if (section->group)
            write_group(&writer, section);
        write_section(&writer, "", section->name, section->header, section->contents);
        if (section->relocations->len)
            write_relocations(&writer, section);
    }
    if (object->lists_significant_symbols)
        write_significant_symbols(&writer);
    write_section(&writer, "", ".symtab",
                  (Elf64_Shdr){.sh_type = SHT_SYMTAB,
                               .sh_link = 1,
                               .sh_info = locals,
                               .sh_addralign = sizeof(Elf64_Xword),
                               .sh_entsize = sizeof(Elf64_Sym)},
                  symbols);
    Elf64_Shdr names = {add_name(&writer, "", ".strtab"), SHT_STRTAB, .sh_addralign = 1};
    names = write_contents(&writer, names, writer.names);

    align_file(writer.file);
    header.e_shoff = writer.file->len;
    header.e_shnum = (Elf64_Half)(writer.symbol_table + 1);
    header.e_shstrndx = 1;
    memcpy(writer.file->str, &header, sizeof header);
    APPEND(writer.file, (Elf64_Shdr){0});
    APPEND(writer.file, names);
    g_string_append_len(writer.file, writer.headers->str, (gssize)writer.headers->len);
    return (Span){writer.file->str, writer.file->len};
}
