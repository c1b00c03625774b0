#include "formats/elf.h"

#include "formats/alignment.h"

#define NATIVE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)

/* Headers are copied out, since an archive aligns its members to two bytes only. */
static bool read_section_header(Span file, const Elf64_Ehdr *elf, uint64_t index, Elf64_Shdr *out)
{
    return elf->e_shoff <= file.size && index <= file.size / sizeof *out &&
           span_read(file, elf->e_shoff + index * sizeof *out, out, sizeof *out);
}

/* Past 65,279 sections, these two numbers move to the first section's header. */
static uint64_t section_count(const Elf64_Ehdr *elf, const Elf64_Shdr *first)
{
    return elf->e_shnum ? elf->e_shnum : first->sh_size;
}

static uint64_t names_index(const Elf64_Ehdr *elf, const Elf64_Shdr *first)
{
    return elf->e_shstrndx == SHN_XINDEX ? first->sh_link : elf->e_shstrndx;
}

GArray *elf_all_sections(Arena *arena, Span file)
{
    GArray *sections = arena_own(arena, g_array_new(FALSE, FALSE, sizeof(ElfSection)),
                                 (GDestroyNotify)g_array_unref);
    Elf64_Ehdr elf;
    Elf64_Shdr first, header;
    Span names;
    if (!span_has_prefix(file, ELFMAG) || !span_read(file, 0, &elf, sizeof elf) ||
        elf.e_ident[EI_CLASS] != ELFCLASS64 || elf.e_ident[EI_DATA] != NATIVE_ORDER ||
        elf.e_type != ET_REL || !read_section_header(file, &elf, 0, &first))
        return sections;

    uint64_t count = section_count(&elf, &first);
    if (!read_section_header(file, &elf, count - 1, &header) ||
        names_index(&elf, &first) >= count ||
        !read_section_header(file, &elf, names_index(&elf, &first), &header) ||
        !span_slice(file, header.sh_offset, header.sh_size, &names) || !names.size ||
        names.data[names.size - 1] != '\0')
        return sections;

    for (uint64_t i = 1; i < count && read_section_header(file, &elf, i, &header); i++) {
        ElfSection section = {NULL, span_of(""), elf.e_shoff + i * sizeof header, i, header};
        if (header.sh_name < names.size &&
            (header.sh_type == SHT_NOBITS ||
             span_slice(file, header.sh_offset, header.sh_size, &section.contents))) {
            section.name = names.data + header.sh_name;
            g_array_append_val(sections, section);
        }
    }
    return sections;
}

GArray *elf_sections(Arena *arena, Span file)
{
    GArray *sections = elf_all_sections(arena, file);
    guint kept = 0;
    for (guint i = 0; i < sections->len; i++)
        if (g_array_index(sections, ElfSection, i).header.sh_type != SHT_NOBITS)
            g_array_index(sections, ElfSection, kept++) = g_array_index(sections, ElfSection, i);
    return g_array_set_size(sections, kept);
}

static const ElfSection *find_section(const GArray *sections, const char *name)
{
    for (guint i = 0; i < sections->len; i++)
        if (g_str_equal(g_array_index(sections, ElfSection, i).name, name))
            return &g_array_index(sections, ElfSection, i);
    return NULL;
}

GArray *elf_symbols(Arena *arena, Span file)
{
    GArray *symbols = arena_own(arena, g_array_new(FALSE, FALSE, sizeof(ElfSymbol)),
                                (GDestroyNotify)g_array_unref);
    const GArray *sections = elf_sections(arena, file);
    const ElfSection *table = find_section(sections, ".symtab");
    const ElfSection *names = find_section(sections, ".strtab");
    if (!table || !names || !names->contents.size || names->contents.data[names->contents.size - 1])
        return symbols;
    for (size_t i = 0; i < table->contents.size / sizeof(Elf64_Sym); i++) {
        const char *place = table->contents.data + i * sizeof(Elf64_Sym);
        Elf64_Sym entry;
        memcpy(&entry, place, sizeof entry);
        ElfSymbol symbol = {
            entry.st_name < names->contents.size ? names->contents.data + entry.st_name : "",
            ELF64_ST_BIND(entry.st_info) == STB_LOCAL, entry};
        symbol.entry.st_name = 0;
        g_array_append_val(symbols, symbol);
    }
    return symbols;
}

/* `copy` is a copy of `object` that can be written. */
static void resize_variables(Span object, const GArray *sections, uint64_t section, uint64_t size,
                             char *copy)
{
    const ElfSection *table = find_section(sections, ".symtab");
    const ElfSection *large_indices = find_section(sections, ".symtab_shndx");
    for (size_t i = 0; table && i < table->contents.size / sizeof(Elf64_Sym); i++) {
        char *place = copy + (table->contents.data - object.data) + i * sizeof(Elf64_Sym);
        Elf64_Sym symbol;
        memcpy(&symbol, place, sizeof symbol);
        Elf64_Word index = symbol.st_shndx;
        if (index == SHN_XINDEX && large_indices)
            span_read(large_indices->contents, i * sizeof index, &index, sizeof index);
        if (index == section && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) {
            symbol.st_size = size;
            memcpy(place, &symbol, sizeof symbol);
        }
    }
}

/* The contents go to the end of the file, so nothing else moves. */
Span elf_fill_section(Arena *arena, Span object, const char *name, Span contents)
{
    GArray *sections = elf_sections(arena, object);
    const ElfSection *section = find_section(sections, name);
    if (!section || section->contents.size)
        return (Span){NULL, 0};
    Elf64_Shdr header = section->header;
    size_t alignment = CLAMP(header.sh_addralign, 1, 65536);
    header.sh_offset = align_up(object.size, alignment);
    header.sh_size = contents.size;

    char *filled = arena_take(arena, g_malloc0(header.sh_offset + contents.size));
    memcpy(filled, object.data, object.size);
    memcpy(filled + section->header_offset, &header, sizeof header);
    memcpy(filled + header.sh_offset, contents.data, contents.size);
    resize_variables(object, sections, section->index, contents.size, filled);
    return (Span){filled, header.sh_offset + contents.size};
}

/* New copies of the names and of the headers follow the new contents. */
Span elf_add_sections(Arena *arena, Span object, const ElfSection *added, size_t count)
{
    Elf64_Ehdr elf;
    Elf64_Shdr first;
    memcpy(&elf, object.data, sizeof elf);
    memcpy(&first, object.data + elf.e_shoff, sizeof first);
    uint64_t old_count = section_count(&elf, &first), total = old_count + count;
    Elf64_Shdr *headers = arena_take(arena, g_new0(Elf64_Shdr, total));
    memcpy(headers, object.data + elf.e_shoff, old_count * sizeof *headers);
    Elf64_Shdr *table = &headers[names_index(&elf, &first)];

    GString *file = g_string_new_len(object.data, (gssize)object.size);
    g_autoptr(GString) names =
        g_string_new_len(object.data + table->sh_offset, (gssize)table->sh_size);
    for (size_t i = 0; i < count; i++) {
        headers[old_count + i] = (Elf64_Shdr){.sh_name = (Elf64_Word)names->len,
                                              .sh_type = SHT_PROGBITS,
                                              .sh_flags = SHF_EXCLUDE,
                                              .sh_offset = file->len,
                                              .sh_size = added[i].contents.size,
                                              .sh_addralign = 1};
        g_string_append_len(names, added[i].name, (gssize)strlen(added[i].name) + 1);
        g_string_append_len(file, added[i].contents.data, (gssize)added[i].contents.size);
    }
    table->sh_offset = file->len;
    table->sh_size = names->len;
    g_string_append_len(file, names->str, (gssize)names->len);
    while (file->len % 8)
        g_string_append_c(file, '\0');

    elf.e_shoff = file->len;
    elf.e_shnum = total < SHN_LORESERVE ? (Elf64_Half)total : 0;
    headers[0].sh_size = elf.e_shnum ? 0 : total;
    g_string_append_len(file, (const char *)headers, (gssize)(total * sizeof *headers));
    memcpy(file->str, &elf, sizeof elf);
    return span_take(arena, file);
}
