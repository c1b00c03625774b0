/* A package is a header and entries. Each entry has a table of keys and values, and an image.
 * Offsets count from the header. A section holds one package after another, each aligned to eight
 * bytes.
 *
 * Version 1 has exactly one entry. Version 2, which clang 23 writes, counts its entries, and adds
 * each value's size to the table. */
#include "formats/package.h"

#include "formats/alignment.h"

#define MAGIC "\x10\xFF\x10\xAD"
#define ALIGNMENT 8

typedef struct {
    char magic[4];
    uint32_t version;
    uint64_t size;
    uint64_t entry_offset;
    uint64_t entry_count; /* in version 1, the size of the entry */
} Header;

typedef struct {
    uint16_t image_kind;
    uint16_t offload_kind;
    uint32_t flags;
    uint64_t table_offset;
    uint64_t table_length;
    uint64_t image_offset;
    uint64_t image_size;
} Entry;

/* HIP is 3 up to clang 20. Since then each kind has been a bit of its own. */
static const gantry_model models_by_kind[] = {[1] = GANTRY_MODEL_OPENMP,
                                              [2] = GANTRY_MODEL_CUDA,
                                              [3] = GANTRY_MODEL_HIP,
                                              [4] = GANTRY_MODEL_HIP};

static const char *text_at(Span whole, uint64_t offset)
{
    return offset < whole.size && memchr(whole.data + offset, '\0', whole.size - offset)
               ? whole.data + offset
               : "";
}

static const char *value_of(Span whole, uint32_t version, const Entry *entry, const char *key)
{
    uint64_t pair[2], row_size = sizeof pair + (version > 1 ? sizeof(uint64_t) : 0);
    for (uint64_t i = 0; i < entry->table_length &&
                         span_read(whole, entry->table_offset + i * row_size, pair, sizeof pair);
         i++)
        if (pair[0] < whole.size && whole.size - pair[0] > strlen(key) &&
            memcmp(whole.data + pair[0], key, strlen(key) + 1) == 0)
            return text_at(whole, pair[1]);
    return "";
}

static void read_entries(Arena *arena, Span whole, const Header *header, GPtrArray *packages)
{
    Entry entry;
    for (uint64_t i = 0;
         i < (header->version > 1 ? header->entry_count : 1) &&
         span_read(whole, header->entry_offset + i * sizeof entry, &entry, sizeof entry);
         i++) {
        if (entry.offload_kind >= G_N_ELEMENTS(models_by_kind) ||
            models_by_kind[entry.offload_kind] == GANTRY_MODEL_HOST)
            continue;
        const char *arch = value_of(whole, header->version, &entry, "arch");
        Package *package = ARENA_NEW(arena, Package);
        *package = (Package){models_by_kind[entry.offload_kind],
                             arena_copy(arena, value_of(whole, header->version, &entry, "triple")),
                             g_str_equal(arch, "generic") ? "" : arena_copy(arena, arch)};
        g_ptr_array_add(packages, package);
    }
}

void package_read_all(Arena *arena, Span section, GPtrArray *packages)
{
    Header header;
    Span whole;
    for (uint64_t offset = 0;
         span_read(section, offset, &header, sizeof header) &&
         memcmp(header.magic, MAGIC, sizeof header.magic) == 0 && header.size >= sizeof header &&
         span_slice(section, offset, header.size, &whole);
         offset += align_up(header.size, ALIGNMENT))
        read_entries(arena, whole, &header, packages);
}
