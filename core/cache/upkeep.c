/* The cache's size and statistics. A ledger holds a running total, so that a run walks the folder
 * only when that passes the limit. */
#include "cache/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* Evicting a little more than needed keeps the next walk some way off. */
#define KEEP_PERCENT 85
#define HEX_DIGITS "0123456789abcdef"
#define SHORTEST_HASH 31 /* an entry's first digit names its folder */

typedef struct {
    uint64_t hits;
    uint64_t misses;
    uint64_t bytes;
} Ledger;

typedef struct {
    const char *path;
    int64_t used;
    uint64_t size;
} StoredFile;

/* Only a file whose name starts with a hash is Gantry's. */
static void add_files(Arena *arena, const char *folder, GPtrArray *files, uint64_t *total)
{
    GPtrArray *names = file_list(arena, folder) ?: arena_list(arena);
    FOR_EACH (const char, name, names) {
        struct stat status;
        StoredFile *file = ARENA_NEW(arena, StoredFile);
        file->path = arena_format(arena, "%s/%s", folder, name);
        if (strspn(name, HEX_DIGITS) < SHORTEST_HASH || lstat(file->path, &status) != 0)
            continue;
        file->used = MAX(nanoseconds(status.st_atim), nanoseconds(status.st_mtim));
        file->size = MAX((uint64_t)status.st_size, CACHE_BLOCK);
        *total += file->size;
        g_ptr_array_add(files, file);
    }
}

static GPtrArray *list_files(const Cache *cache, Arena *arena, uint64_t *total)
{
    GPtrArray *files = arena_list(arena);
    *total = 0;
    for (const char *digit = HEX_DIGITS; *digit; digit++)
        add_files(arena, arena_format(arena, "%s/%c", cache->folder, *digit), files, total);
    return files;
}

/* Built programs cache their compiled kernels in this folder, and limit its size themselves. */
static GPtrArray *list_pipelines(const Cache *cache, Arena *arena, uint64_t *total)
{
    GPtrArray *files = arena_list(arena);
    *total = 0;
    add_files(arena, arena_format(arena, "%s/pipelines", cache->root), files, total);
    return files;
}

static int oldest_first(const void *left, const void *right)
{
    int64_t one = (*(StoredFile *const *)left)->used, other = (*(StoredFile *const *)right)->used;
    return (one > other) - (one < other);
}

static uint64_t evict(const Cache *cache, uint64_t limit)
{
    g_autoptr(Arena) arena = arena_new();
    uint64_t total;
    GPtrArray *files = list_files(cache, arena, &total);
    if (total <= limit)
        return total;
    g_ptr_array_sort(files, oldest_first);
    FOR_EACH (const StoredFile, file, files)
        if (total > limit / 100 * KEEP_PERCENT && unlink(file->path) == 0)
            total -= file->size;
    return total;
}

static int open_ledger(const Cache *cache, int flags, Ledger *ledger)
{
    g_autofree char *path = g_strconcat(cache->folder, "/ledger", NULL);
    int descriptor = open(path, flags | O_CLOEXEC, 0600);
    /* A driver that is stopped while it holds the lock must not hold up the others. */
    for (int tries = 0; descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && tries < 100;
         tries++)
        g_usleep(1000);
    if (descriptor < 0 || pread(descriptor, ledger, sizeof *ledger, 0) != sizeof *ledger)
        *ledger = (Ledger){.bytes = UINT64_MAX / 2}; /* unknown, so the folder is walked */
    return descriptor;
}

static void close_ledger(int descriptor, const Ledger *ledger)
{
    file_write_descriptor(descriptor, (Span){(const char *)ledger, sizeof *ledger});
    close(descriptor);
}

void cache_finish(Cache *cache, unsigned hits, unsigned misses)
{
    Ledger ledger;
    int descriptor = cache->folder ? open_ledger(cache, O_RDWR | O_CREAT, &ledger) : -1;
    if (descriptor < 0)
        return;
    ledger.hits += hits;
    ledger.misses += misses;
    ledger.bytes += (uint64_t)cache->added;
    if (ledger.bytes > cache->size_limit)
        ledger.bytes = evict(cache, cache->size_limit);
    close_ledger(descriptor, &ledger);
}

void cache_format_statistics(const Cache *cache, GString *text)
{
    g_string_append_printf(text, "folder     %s\n", cache->root);
    if (!cache->folder) {
        g_string_append_printf(text, "off        %s\n", cache->why_off);
        return;
    }
    g_autoptr(Arena) arena = arena_new();
    Ledger ledger;
    int descriptor = open_ledger(cache, O_RDONLY, &ledger);
    if (descriptor >= 0)
        close(descriptor);
    unsigned preambles = 0;
    GPtrArray *files = list_files(cache, arena, &ledger.bytes);
    FOR_EACH (const StoredFile, file, files)
        preambles += g_str_has_suffix(file->path, ".pch");
    g_string_append_printf(text,
                           "size       %.1f MB of %.1f MB\nfiles      %u\npreambles  %u\n"
                           "hits       %" G_GUINT64_FORMAT "\nmisses     %" G_GUINT64_FORMAT "\n",
                           (double)ledger.bytes / 1e6, (double)cache->size_limit / 1e6, files->len,
                           preambles, (guint64)ledger.hits, (guint64)ledger.misses);
    list_pipelines(cache, arena, &ledger.bytes);
    g_string_append_printf(text, "pipelines  %.1f MB\n", (double)ledger.bytes / 1e6);
}

void cache_clear(const Cache *cache)
{
    g_autoptr(Arena) arena = arena_new();
    Ledger ledger;
    FOR_EACH (const StoredFile, file, list_pipelines(cache, arena, &ledger.bytes))
        unlink(file->path);
    if (!cache->folder)
        return;
    int descriptor = open_ledger(cache, O_RDWR | O_CREAT, &ledger);
    ledger = (Ledger){.bytes = evict(cache, 0)};
    if (descriptor >= 0)
        close_ledger(descriptor, &ledger);
}
