#include "clang/relabel.h"

#include "formats/bitcode.h"
#include "formats/elf.h"
#include "clang/isa_version.h"

#include <elf.h>

#define REFUSED ((Span){NULL, 0})
#define MACHINE_MASK 0xffU

Span relabel_ir(Arena *arena, Span bitcode, const Processor *from, const Processor *to)
{
    return bitcode_replace_attribute(arena, bitcode, "target-cpu", from->name, to->name);
}

/* The processor is named in the flags of the header, and in the metadata's `amdhsa.target`. */
Span relabel_object(Arena *arena, Span object, const Processor *from, const Processor *to)
{
    /* The optimiser removes this constant, whose value is the processor's own. */
    if (span_contains(object, ISA_VERSION_SYMBOL))
        return REFUSED;
    char *copy = arena_take(arena, g_memdup2(object.data, object.size));
    const GArray *sections = elf_sections(arena, (Span){copy, object.size});
    const char *target = arena_format(arena, "amdgcn-amd-amdhsa--%s", from->name);
    unsigned found = 0;
    for (guint i = 0; i < sections->len; i++) {
        const ElfSection *section = &g_array_index(sections, ElfSection, i);
        if (!g_str_equal(section->name, ".note"))
            continue;
        const char *end = section->contents.data + section->contents.size;
        for (char *at = (char *)section->contents.data;
             (at = memmem(at, (size_t)(end - at), target, strlen(target))); found++)
            at = mempcpy(at + strlen(target) - strlen(to->name), to->name, strlen(to->name));
    }
    Elf64_Ehdr header;
    if (found != 1 || !span_read(object, 0, &header, sizeof header) ||
        (header.e_flags & MACHINE_MASK) != from->machine)
        return REFUSED;
    header.e_flags = (header.e_flags & ~MACHINE_MASK) | to->machine;
    memcpy(copy, &header, sizeof header);
    return (Span){copy, object.size};
}

/* The last line of clang's diagnostics counts them, and names the processor. */
Span relabel_messages(Arena *arena, Span messages, const Processor *from, const Processor *to)
{
    const char *summary = arena_format(arena, " generated when compiling for %s.\n", from->name);
    if (!g_str_has_suffix(messages.data, summary))
        return messages.size ? REFUSED : span_of("");
    int kept = (int)(messages.size - strlen(from->name) - strlen(".\n"));
    return span_of(arena_format(arena, "%.*s%s.\n", kept, messages.data, to->name));
}
