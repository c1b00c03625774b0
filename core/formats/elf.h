/* Sections of 64-bit ELF objects in this machine's byte order. */
#ifndef GANTRY_FORMATS_ELF_H
#define GANTRY_FORMATS_ELF_H

#include "support/files.h"

typedef struct {
    const char *name;
    Span contents;
    size_t header_offset;
} ElfSection;

/* An array of ElfSection; empty for any other kind of file, or a damaged one. */
GArray *elf_sections(Arena *arena, Span file);

/* The object with other contents in the section `name`. An object that has no such section comes
 * back as it is. */
Span elf_fill_section(Arena *arena, Span object, const char *name, Span contents);
/* The object, which must have sections, with further ones that linkers leave out. */
Span elf_add_sections(Arena *arena, Span object, const ElfSection *added, size_t count);

#endif
