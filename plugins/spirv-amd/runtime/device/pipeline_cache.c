/* The driver's pipeline cache of each module, kept on disk under a name made from the code and the
 * driver. A cache that cannot be read or written costs only time, so failures pass in silence. */
#include "device.h"

#include <glib/gstdio.h>
#include <utime.h>
#include <xxhash.h>

/* When the folder grows past this size, the files that were used longest ago are removed until a
 * tenth of it is free. */
#define MOST_FOLDER_BYTES ((uint64_t)256 << 20)
/* A smaller file counts as this size, which also limits the number of files. */
#define LEAST_FILE_BYTES ((uint64_t)32 << 10)

typedef struct {
    char *path;
    time_t last_use;
    uint64_t bytes;
} CacheFile;

static char *cache_path(const Device *device, GBytes *code)
{
    if (g_strcmp0(g_getenv("GANTRY_CACHE"), "0") == 0)
        return NULL;
    gsize size;
    const void *words = g_bytes_get_data(code, &size);
    XXH128_hash_t hash = XXH3_128bits_withSeed(
        words, size, XXH3_64bits(device->properties.pipelineCacheUUID, VK_UUID_SIZE));
    g_autofree char *name = g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x",
                                            hash.high64, hash.low64);
    const char *root = g_getenv("GANTRY_CACHE_DIR");
    if (root && *root)
        return g_build_filename(root, "pipelines", name, NULL);
    return g_build_filename(g_get_user_cache_dir(), "gantry", "pipelines", name, NULL);
}

/* Drivers trust a cache's contents, so the file ends with their hash. */
static gsize verified_size(const char *contents, gsize size)
{
    XXH64_hash_t hash;
    if (size < sizeof hash)
        return 0;
    size -= sizeof hash;
    memcpy(&hash, contents + size, sizeof hash);
    return hash == XXH3_64bits(contents, size) ? size : 0;
}

bool pipeline_cache_open(const Device *device, PipelineCache *cache, GBytes *code, GError **error)
{
    g_free(cache->path);
    cache->path = cache_path(device, code);
    g_autofree char *saved = NULL;
    gsize size = 0;
    if (cache->path && g_file_get_contents(cache->path, &saved, &size, NULL))
        g_utime(cache->path, NULL);
    cache->saved_size = verified_size(saved, size);
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                      .initialDataSize = cache->saved_size,
                                      .pInitialData = saved};
    return TRY_VULKAN(vkCreatePipelineCache, device->handle, &info, NULL, &cache->handle);
}

static int compare_last_use(const void *left, const void *right)
{
    time_t first = ((const CacheFile *)left)->last_use,
           second = ((const CacheFile *)right)->last_use;
    return (first > second) - (first < second);
}

static void trim(const char *folder)
{
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(CacheFile));
    uint64_t total = 0;
    for (const char *name; names && (name = g_dir_read_name(names));) {
        CacheFile file = {.path = g_build_filename(folder, name, NULL)};
        GStatBuf status = {0};
        g_lstat(file.path, &status);
        file.last_use = status.st_mtime;
        total += file.bytes = MAX((uint64_t)status.st_size, LEAST_FILE_BYTES);
        g_array_append_val(files, file);
    }
    uint64_t goal = total > MOST_FOLDER_BYTES ? MOST_FOLDER_BYTES / 10 * 9 : total;
    g_array_sort(files, compare_last_use);
    for (guint i = 0; i < files->len; i++) {
        CacheFile file = g_array_index(files, CacheFile, i);
        if (total > goal && g_unlink(file.path) == 0)
            total -= file.bytes;
        g_free(file.path);
    }
}

/* A cache only grows, so one of the same size holds nothing new. */
void pipeline_cache_save(const Device *device, PipelineCache *cache)
{
    size_t size;
    if (!cache->handle || !cache->path ||
        vkGetPipelineCacheData(device->handle, cache->handle, &size, NULL) != VK_SUCCESS ||
        size == cache->saved_size)
        return;
    cache->saved_size = size;
    g_autofree char *contents = g_malloc(size + sizeof(XXH64_hash_t));
    if (vkGetPipelineCacheData(device->handle, cache->handle, &size, contents) != VK_SUCCESS)
        return;
    XXH64_hash_t hash = XXH3_64bits(contents, size);
    memcpy(contents + size, &hash, sizeof hash);
    g_autofree char *folder = g_path_get_dirname(cache->path);
    g_mkdir_with_parents(folder, 0700);
    g_file_set_contents(cache->path, contents, (gssize)(size + sizeof hash), NULL);
    trim(folder);
}
