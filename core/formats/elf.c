#include "formats/elf.h"

#include <elf.h>

#define NATIVE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)

/* Headers are copied out, since an archive aligns its members to two bytes only. */
static bool read_section_header(Span file, const Elf64_Ehdr *elf, uint64_t index, Elf64_Shdr *out)
{
    Span table, entry;
    if (!span_slice(file, elf->e_shoff, file.size - elf->e_shoff, &table) ||
        index > table.size / sizeof *out ||
        !span_slice(table, index * sizeof *out, sizeof *out, &entry))
        return false;
    memcpy(out, entry.data, sizeof *out);
    return true;
}

GArray *elf_sections(Arena *arena, Span file)
{
    GArray *sections = arena_own(arena, g_array_new(FALSE, FALSE, sizeof(ElfSection)),
                                 (GDestroyNotify)g_array_unref);
    Elf64_Ehdr elf;
    Elf64_Shdr first, header;
    Span names;
    if (file.size < sizeof elf)
        return sections;
    memcpy(&elf, file.data, sizeof elf);
    if (memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 || elf.e_ident[EI_CLASS] != ELFCLASS64 ||
        elf.e_ident[EI_DATA] != NATIVE_ORDER || elf.e_type != ET_REL ||
        !read_section_header(file, &elf, 0, &first))
        return sections;

    /* Past 65,279 sections, the count and the index of the names move to the first header. */
    uint64_t count = elf.e_shnum ? elf.e_shnum : first.sh_size;
    uint64_t names_index = elf.e_shstrndx == SHN_XINDEX ? first.sh_link : elf.e_shstrndx;
    if (!read_section_header(file, &elf, names_index, &header) ||
        !span_slice(file, header.sh_offset, header.sh_size, &names) || !names.size ||
        names.data[names.size - 1] != '\0')
        return sections;

    for (uint64_t i = 1; i < count && read_section_header(file, &elf, i, &header); i++) {
        ElfSection section = {.header_offset = elf.e_shoff + i * sizeof header};
        if (header.sh_type != SHT_NOBITS && header.sh_name < names.size &&
            span_slice(file, header.sh_offset, header.sh_size, &section.contents)) {
            section.name = names.data + header.sh_name;
            g_array_append_val(sections, section);
        }
    }
    return sections;
}

/* The contents go to the end of the file, so nothing else moves. */
Span elf_fill_section(Arena *arena, Span object, const char *name, Span contents)
{
    GArray *sections = elf_sections(arena, object);
    for (guint i = 0; i < sections->len; i++) {
        const ElfSection *section = &g_array_index(sections, ElfSection, i);
        if (!g_str_equal(section->name, name))
            continue;
        Elf64_Shdr header;
        memcpy(&header, object.data + section->header_offset, sizeof header);
        size_t alignment = CLAMP(header.sh_addralign, 1, 65536);
        header.sh_offset = (object.size + alignment - 1) / alignment * alignment;
        header.sh_size = contents.size;

        char *filled = arena_take(arena, g_malloc0(header.sh_offset + contents.size));
        memcpy(filled, object.data, object.size);
        memcpy(filled + section->header_offset, &header, sizeof header);
        memcpy(filled + header.sh_offset, contents.data, contents.size);
        return (Span){filled, header.sh_offset + contents.size};
    }
    return object;
}
