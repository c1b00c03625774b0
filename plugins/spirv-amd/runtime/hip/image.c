/* Reads an image: finds the Vulkan entry of a clang offload bundle, and the manifest in
 * the SPIR-V's opening instructions. A pointer from hipModuleLoadData or from the
 * program's own constructor comes with no size, so there the bundle's header is trusted. */
#include "runtime.h"

#include <spirv/unified1/spirv.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define ENTRY_SUFFIX "-vulkan"

typedef struct {
    uint64_t offset;
    uint64_t size;
    uint64_t name_length;
} BundleEntry;

static bool fits(size_t offset, size_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

static GBytes *find_in_bundle(const char *bundle, size_t size)
{
    size_t cursor = strlen(BUNDLE_MAGIC);
    uint64_t count;
    if (!fits(cursor, sizeof count, size) || strncmp(bundle, BUNDLE_MAGIC, cursor) != 0)
        return NULL;
    memcpy(&count, bundle + cursor, sizeof count);
    cursor += sizeof count;
    for (BundleEntry entry; count-- && fits(cursor, sizeof entry, size);) {
        memcpy(&entry, bundle + cursor, sizeof entry);
        cursor += sizeof entry;
        if (!fits(cursor, entry.name_length, size) || !fits(entry.offset, entry.size, size))
            break;
        g_autofree char *name = g_strndup(bundle + cursor, entry.name_length);
        if (g_str_has_suffix(name, ENTRY_SUFFIX))
            return g_bytes_new(bundle + entry.offset, entry.size);
        cursor += entry.name_length;
    }
    return NULL;
}

size_t image_length(const uint32_t *instruction)
{
    return *instruction >> SpvWordCountShift;
}

const uint32_t *image_next(GBytes *code, const uint32_t *previous)
{
    gsize size;
    const uint32_t *words = g_bytes_get_data(code, &size);
    size_t count = size / sizeof *words;
    size_t at = previous ? previous - words + image_length(previous) : IMAGE_HEADER_WORDS;
    return at < count && image_length(words + at) && fits(at, image_length(words + at), count)
               ? words + at
               : NULL;
}

const uint32_t *image_next_of(GBytes *code, const uint32_t *previous, uint32_t opcode)
{
    for (const uint32_t *at = previous;
         (at = image_next(code, at)) && (*at & SpvOpCodeMask) != SpvOpFunction;)
        if ((*at & SpvOpCodeMask) == opcode)
            return at;
    return NULL;
}

char *image_string(const uint32_t *instruction, size_t word)
{
    size_t length = image_length(instruction);
    return g_strndup((const char *)(instruction + MIN(word, length)),
                     (length - MIN(word, length)) * sizeof *instruction);
}

/* Returns the base64 in one of the manifest's strings, or NULL for any other string. */
static const char *manifest_part(const char *string, guint64 *version)
{
    if (!g_str_has_prefix(string, HIP_MANIFEST_PREFIX))
        return NULL;
    char *rest = (char *)string + strlen(HIP_MANIFEST_PREFIX);
    guint64 given = *rest == '.' ? g_ascii_strtoull(rest + 1, &rest, 10) : 1;
    if (*rest != ':')
        return NULL;
    *version = given;
    return rest + 1;
}

static hipError_t read_manifest(GBytes *code, GVariant **manifest)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint64 version = 0;
    for (const uint32_t *at = NULL; (at = image_next_of(code, at, SpvOpString));) {
        g_autofree char *string = image_string(at, 2);
        g_string_append(text, manifest_part(string, &version) ?: "");
    }
    if (!version || !text->len)
        return runtime_explain(hipErrorInvalidImage,
                               "a Vulkan image is damaged, or was not built from HIP by Gantry");
    if (version > HIP_MANIFEST_VERSION)
        return runtime_explain(hipErrorInvalidImage,
                               "a Vulkan image has version %" G_GUINT64_FORMAT " of the launch "
                               "manifest, and this runtime reads versions up to %d; install the "
                               "runtime of the Gantry that built it",
                               version, HIP_MANIFEST_VERSION);
    gsize size;
    guchar *bytes = g_base64_decode(text->str, &size);
    *manifest = g_variant_ref_sink(g_variant_new_from_data(G_VARIANT_TYPE(HIP_MANIFEST_TYPE), bytes,
                                                           size, FALSE, g_free, bytes));
    return hipSuccess;
}

hipError_t image_read(Module *module, const char *bytes, size_t size)
{
    bool is_bare = size != SIZE_MAX && size >= sizeof SpvMagicNumber &&
                   memcmp(bytes, &SpvMagicNumber, sizeof SpvMagicNumber) == 0;
    g_autoptr(GBytes) code = is_bare ? g_bytes_new(bytes, size) : find_in_bundle(bytes, size);
    if (!code)
        return runtime_explain(hipErrorNoBinaryForGpu,
                               "some device code was not built for Vulkan, or is compressed; "
                               "rebuild it with --offload-arch=vulkan");
    RETURN_IF_FAILED(read_manifest(code, &module->manifest));
    module->code = g_steal_pointer(&code);
    return hipSuccess;
}
