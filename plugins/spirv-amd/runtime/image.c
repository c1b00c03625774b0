/* Reads an image: finds the Vulkan entry of a clang offload bundle, and the manifest and the
 * capabilities in the SPIR-V's opening instructions. A pointer from hipModuleLoadData or from the
 * program's own constructor comes with no size, so there the bundle's header is trusted. */
#include "runtime.h"

#include <spirv/unified1/spirv.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define ENTRY_SUFFIX "-vulkan"
#define SPIRV_HEADER_WORDS 5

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

/* Returns the next instruction with this opcode after `previous`, before the first function. */
static const uint32_t *next_instruction(GBytes *code, const uint32_t *previous, SpvOp opcode)
{
    gsize size;
    const uint32_t *words = g_bytes_get_data(code, &size);
    size_t count = size / sizeof *words;
    size_t at = previous ? previous - words + (*previous >> SpvWordCountShift) : SPIRV_HEADER_WORDS;
    while (at < count && (words[at] & SpvOpCodeMask) != SpvOpFunction) {
        size_t length = words[at] >> SpvWordCountShift;
        if (!length || !fits(at, length, count))
            break;
        if ((words[at] & SpvOpCodeMask) == opcode && length > 1)
            return words + at;
        at += length;
    }
    return NULL;
}

static GVariant *read_manifest(GBytes *code)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const uint32_t *at = NULL; (at = next_instruction(code, at, SpvOpString));) {
        g_autofree char *string =
            g_strndup((const char *)(at + 2), ((*at >> SpvWordCountShift) - 2) * sizeof *at);
        if (g_str_has_prefix(string, HIP_MANIFEST_PREFIX))
            g_string_append(text, string + strlen(HIP_MANIFEST_PREFIX));
    }
    if (!text->len)
        return NULL;
    gsize size;
    guchar *bytes = g_base64_decode(text->str, &size);
    return g_variant_ref_sink(g_variant_new_from_data(G_VARIANT_TYPE(HIP_MANIFEST_TYPE), bytes,
                                                      size, FALSE, g_free, bytes));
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
    module->manifest = read_manifest(code);
    if (!module->manifest)
        return runtime_explain(hipErrorInvalidImage,
                               "a Vulkan image is damaged, or was not built from HIP by Gantry");
    module->code = g_steal_pointer(&code);
    return hipSuccess;
}

hipError_t image_check_features(const Kernel *kernel, const Device *device)
{
    GBytes *code = kernel->module->code;
    for (const uint32_t *at = NULL; (at = next_instruction(code, at, SpvOpCapability));) {
        const char *feature = device_missing_feature(device, at[1]);
        if (feature)
            return runtime_explain(hipErrorNotSupported,
                                   "the file of kernel '%s' needs the Vulkan feature %s, which %s "
                                   "lacks",
                                   kernel->name, feature, device->properties.deviceName);
    }
    return hipSuccess;
}
