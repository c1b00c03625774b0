/* A relocatable ELF object that can be taken apart and built up. It is 64-bit, in this machine's
 * byte order, and its relocations have addends. */
#ifndef GANTRY_FORMATS_OBJECT_H
#define GANTRY_FORMATS_OBJECT_H

#include "support/files.h"

#include <elf.h>

/* glibc has this only since 2.33. */
#ifndef SHF_GNU_RETAIN
#define SHF_GNU_RETAIN (1 << 21)
#endif

typedef struct ObjectSection ObjectSection;

typedef struct {
    const char *name;
    Elf64_Sym entry;        /* its st_shndx counts only if there is no `section` */
    ObjectSection *section; /* NULL if it is undefined or absolute */
    bool is_optional;       /* it is written only if a relocation refers to it */
    bool is_significant;    /* its address counts, as .llvm_addrsig says */
    guint number;           /* for object_write */
} ObjectSymbol;

typedef struct {
    uint64_t offset;
    uint32_t type;
    int64_t addend;
    ObjectSymbol *symbol;
} ObjectRelocation;

struct ObjectSection {
    const char *name;
    Elf64_Shdr header; /* its type, flags, size, alignment and size of an entry */
    GString *contents; /* empty for SHT_NOBITS */
    GPtrArray *relocations;
    ObjectSymbol *group; /* the signature of the COMDAT group of which it is the only member */
    guint number;        /* for object_write */
};

/* The lists leave out the null entries, and the sections that only describe others. */
typedef struct {
    Arena *arena;
    Elf64_Ehdr header;
    GPtrArray *sections;
    GPtrArray *symbols;
    bool lists_significant_symbols;
} Object;

/* An empty buffer, which the arena frees. */
GString *object_new_bytes(Arena *arena);
/* An empty one for the same machine as `model`. */
Object object_new(Arena *arena, const Object *model);
/* An empty section of the same kind as `model`. */
ObjectSection *object_add_section(Object *object, const char *name, const ObjectSection *model);
ObjectSymbol *object_add_symbol(Object *object, ObjectSymbol symbol);
void object_add_relocation(Object *object, ObjectSection *section, ObjectRelocation relocation);
ObjectSection *object_find_section(const Object *object, const char *name);

static inline bool object_is_section_symbol(const ObjectSymbol *symbol)
{
    return ELF64_ST_TYPE(symbol->entry.st_info) == STT_SECTION;
}

/* Gives false for a file that an Object cannot stand for. Names point into the file. */
bool object_read(Arena *arena, Span file, Object *object);
/* Lays it out as LLVM does. `data` is NULL if it has too many sections. */
Span object_write(const Object *object);

#endif
