/* Sections of 64-bit ELF objects in this machine's byte order. */
#ifndef GANTRY_FORMATS_ELF_H
#define GANTRY_FORMATS_ELF_H

#include "support/files.h"

#include <elf.h>

typedef struct {
    const char *name;
    Span contents;
    size_t header_offset;
    uint64_t index;
    Elf64_Shdr header;
} ElfSection;

/* An array of ElfSection; empty for any other kind of file, or a damaged one. */
GArray *elf_sections(Arena *arena, Span file);
/* The same with those that take no room in the file, such as .bss. */
GArray *elf_all_sections(Arena *arena, Span file);

typedef struct {
    const char *name;
    bool is_local;
    Elf64_Sym entry; /* without the name's offset */
} ElfSymbol;

/* An array of ElfSymbol, in the order of the table. */
GArray *elf_symbols(Arena *arena, Span file);

/* The object with contents in the empty section `name`, whose variables get that size. `data` is
 * NULL if it has no such section. */
Span elf_fill_section(Arena *arena, Span object, const char *name, Span contents);
/* The object, which must have sections, with further ones that linkers leave out. */
Span elf_add_sections(Arena *arena, Span object, const ElfSection *added, size_t count);

#endif
