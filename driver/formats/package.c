/* A package is a header, one entry, a table of keys and values, and the image. Offsets count from
 * the header. A section holds one after another, each aligned to eight bytes. */
#include "formats/package.h"

#define MAGIC "\x10\xFF\x10\xAD"
#define ALIGNMENT 8

typedef struct {
    char magic[4];
    uint32_t version;
    uint64_t size;
    uint64_t entry_offset;
    uint64_t entry_size;
} Header;

typedef struct {
    uint16_t image_kind;
    uint16_t offload_kind;
    uint32_t flags;
    uint64_t table_offset;
    uint64_t table_length;
} Entry;

static const gantry_model models_by_kind[] = {
    [1] = GANTRY_MODEL_OPENMP, [2] = GANTRY_MODEL_CUDA, [4] = GANTRY_MODEL_HIP};

static const char *text_at(Span whole, uint64_t offset)
{
    return offset < whole.size && memchr(whole.data + offset, '\0', whole.size - offset)
               ? whole.data + offset
               : "";
}

static const char *value_of(Span whole, const Entry *entry, const char *key)
{
    uint64_t pair[2];
    for (uint64_t i = 0; i < entry->table_length &&
                         span_read(whole, entry->table_offset + i * sizeof pair, pair, sizeof pair);
         i++)
        if (pair[0] < whole.size && whole.size - pair[0] > strlen(key) &&
            memcmp(whole.data + pair[0], key, strlen(key) + 1) == 0)
            return text_at(whole, pair[1]);
    return "";
}

void package_read_all(Arena *arena, Span section, GPtrArray *packages)
{
    Header header;
    Entry entry;
    Span whole;
    for (uint64_t offset = 0; span_read(section, offset, &header, sizeof header) &&
                              memcmp(header.magic, MAGIC, sizeof header.magic) == 0 &&
                              span_slice(section, offset, header.size, &whole) &&
                              span_read(whole, header.entry_offset, &entry, sizeof entry);
         offset += align_up(header.size, ALIGNMENT)) {
        if (entry.offload_kind >= G_N_ELEMENTS(models_by_kind) ||
            models_by_kind[entry.offload_kind] == GANTRY_MODEL_HOST)
            continue;
        const char *arch = value_of(whole, &entry, "arch");
        Package *package = ARENA_NEW(arena, Package);
        *package = (Package){models_by_kind[entry.offload_kind],
                             arena_copy(arena, value_of(whole, &entry, "triple")),
                             g_str_equal(arch, "generic") ? "" : arena_copy(arena, arch)};
        g_ptr_array_add(packages, package);
    }
}
