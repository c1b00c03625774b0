#include "cache/store.h"

#include "cache/entry.h"
#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* How many entries one key keeps, for different states of its files, as on different branches or in
 * different checkouts. */
#define VARIANTS 8
#define DEFAULT_SIZE_LIMIT 5000000000
#define ALIAS_DESCRIPTOR 251
#define LOCK_TIMEOUT (60 * G_TIME_SPAN_SECOND)
#define LOCK_RETRY_MICROSECONDS 5000

static bool read_size_limit(uint64_t *limit, GError **error)
{
    static const char units[] = "KMGT";
    const char *text = g_getenv("GANTRY_CACHE_SIZE");
    *limit = DEFAULT_SIZE_LIMIT;
    if (!text || !*text)
        return true;
    char *end;
    double size = g_ascii_strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : NULL;
    for (const char *step = units; unit && step <= unit; step++)
        size *= 1000;
    end += unit != NULL;
    end += g_ascii_toupper(*end) == 'B';
    if (*end || !(size >= 1 && size < 1e18))
        return fail(error, "GANTRY_CACHE_SIZE is '%s'; give a size such as 500M or 10G", text);
    *limit = (uint64_t)size;
    return true;
}

/* The user may name any folder, so all that the cache touches is in a private one inside it. */
static void find_folder(Cache *cache, Arena *arena)
{
    const char *folder = arena_format(arena, "%s/entries", cache->root);
    struct stat status;
    if (lstat(folder, &status) != 0 &&
        (g_mkdir_with_parents(folder, 0700) != 0 || lstat(folder, &status) != 0)) {
        cache->denied = errno == EACCES || errno == EPERM || errno == EROFS;
        cache->why_off = "its folder cannot be made";
        return;
    }
    cache->denied = !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
                    status.st_mode & (S_IWGRP | S_IWOTH);
    cache->why_off = cache->denied ? "its folder is not private to this user" : NULL;
    cache->folder = cache->denied ? NULL : folder;
}

/* Every program inherits the folder under one descriptor. Paths through that stay the same when the
 * cache is moved, so they may be written into its files. */
static const char *find_alias(const char *folder)
{
    static bool is_open;
    if (!is_open) {
        int opened = open(folder, O_PATH | O_CLOEXEC),
            copy = fcntl(opened, F_DUPFD, ALIAS_DESCRIPTOR);
        is_open = copy == ALIAS_DESCRIPTOR;
        close(opened);
    }
    return is_open ? "/proc/self/fd/" G_STRINGIFY(ALIAS_DESCRIPTOR) : folder;
}

Cache *cache_open(Arena *arena, TextCheck uncacheable_text, GError **error)
{
    Cache *cache = ARENA_NEW(arena, Cache);
    const char *root = g_getenv("GANTRY_CACHE_DIR");
    if (!root || !*root)
        root = arena_format(arena, "%s/gantry", g_get_user_cache_dir());
    cache->root = path_canonical(arena, root);
    cache->states = state_cache_new(arena, cache, uncacheable_text);
    if (!switch_is_on("GANTRY_CACHE", true))
        cache->why_off = "GANTRY_CACHE says so";
    else
        find_folder(cache, arena);
    cache->alias = cache->folder ? find_alias(cache->folder) : NULL;
    return read_size_limit(&cache->size_limit, error) ? cache : NULL;
}

static const char *path_for(const Cache *cache, Arena *arena, Digest key, const char *suffix)
{
    const char *name = digest_text(arena, key);
    return arena_format(arena, "%s/%c/%s.%s", cache->folder, *name, name + 1, suffix);
}

typedef struct {
    const char *path;
    int64_t used; /* 0 if there is no such file */
} Variant;

static int newest_first(const void *left, const void *right)
{
    int64_t one = ((const Variant *)left)->used, other = ((const Variant *)right)->used;
    return (one < other) - (one > other);
}

/* The list ends at the first free place, which a new entry then takes. Gives its length. */
static size_t list_variants(const Cache *cache, Arena *arena, Digest key,
                            Variant variants[VARIANTS])
{
    size_t count = 0;
    for (struct stat status; count < VARIANTS && (!count || variants[count - 1].used); count++) {
        const char *path = path_for(cache, arena, key, (char[]){(char)('0' + count), '\0'});
        /* An archive may have set every time to 0. */
        variants[count] =
            (Variant){path, stat(path, &status) == 0 ? nanoseconds(status.st_mtim) | 1 : 0};
    }
    qsort(variants, count, sizeof *variants, newest_first);
    return count;
}

bool cache_find(Cache *cache, Arena *arena, Digest key, Renaming *renaming, Span *fields,
                size_t count, const char **change)
{
    Variant variants[VARIANTS];
    *change = NULL;
    if (!cache->folder)
        return false;
    list_variants(cache, arena, key, variants);
    for (const Variant *variant = variants; variant < variants + VARIANTS && variant->used;
         variant++) {
        Span file;
        if (!file_map(arena, variant->path, &file, NULL))
            continue;
        bool whole = entry_field(file, 0, &fields[0]);
        const char *difference = whole && renaming ? renaming->apply(renaming, &fields[0]) : NULL;
        if (whole && !difference)
            difference = dependencies_find_change(arena, cache->states, fields[0]);
        for (size_t i = 1; whole && !difference && i < count; i++)
            whole = entry_field(file, i, &fields[i]);
        if (whole && !difference) {
            utimensat(AT_FDCWD, variant->path, NULL, 0);
            return true;
        }
        if (!whole)
            unlink(variant->path);
        *change = *change ?: difference ?: "the entry was damaged";
    }
    return false;
}

static void count_bytes(Cache *cache, size_t size)
{
    g_atomic_pointer_add(&cache->added, (gssize)MAX(size, CACHE_BLOCK));
}

static const char *with_folder_made(Arena *arena, const char *path)
{
    g_mkdir_with_parents(path_folder(arena, path), 0700);
    return path;
}

void cache_store(Cache *cache, Arena *arena, Digest key, const Span *fields, size_t count)
{
    Variant variants[VARIANTS];
    if (!cache->folder)
        return;
    size_t last = list_variants(cache, arena, key, variants) - 1;
    /* An entry with no dependencies always hits. Left in place, it could hide its successor. */
    const char *path = variants[fields[0].size ? last : 0].path;
    Span file = entry_encode(arena, fields, count);
    if (file_replace(with_folder_made(arena, path), file, 0600, NULL))
        count_bytes(cache, file.size);
}

const char *cache_adopt(Cache *cache, Arena *arena, Digest key, const char *path)
{
    struct stat status;
    if (!cache->folder || stat(path, &status) != 0)
        return NULL;
    /* The name is random, so as not to replace a file that another driver is reading. */
    const char *suffix = arena_format(arena, "%08x.%s", g_random_int(), path_extension(path));
    const char *adopted = with_folder_made(arena, path_for(cache, arena, key, suffix));
    if (!file_install(path, adopted, NULL))
        return NULL;
    count_bytes(cache, (size_t)status.st_size);
    return adopted;
}

bool cache_is_marked(const Cache *cache, Arena *arena, Digest key)
{
    return cache->folder && access(path_for(cache, arena, key, "mark"), F_OK) == 0;
}

void cache_mark(Cache *cache, Arena *arena, Digest key)
{
    if (cache->folder && !cache_is_marked(cache, arena, key) &&
        file_write(with_folder_made(arena, path_for(cache, arena, key, "mark")), span_of(""), NULL))
        count_bytes(cache, 0);
}

void cache_unmark(const Cache *cache, Arena *arena, Digest key)
{
    if (cache->folder)
        unlink(path_for(cache, arena, key, "mark"));
}

/* Each key locks one byte of a shared file. The kernel frees the lock if its holder dies. */
int cache_lock(const Cache *cache, Digest key, const gint *cancelled)
{
    if (!cache->folder)
        return -1;
    g_autofree char *path = g_strconcat(cache->folder, "/locks", NULL);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    struct flock range = {.l_type = F_WRLCK, .l_start = (off_t)(key.low64 >> 2), .l_len = 1};
    gint64 deadline = g_get_monotonic_time() + LOCK_TIMEOUT;
    while (descriptor >= 0 && fcntl(descriptor, F_OFD_SETLK, &range) != 0) {
        if (errno != EAGAIN || g_atomic_int_get(cancelled) || g_get_monotonic_time() > deadline) {
            close(descriptor);
            return -1;
        }
        g_usleep(LOCK_RETRY_MICROSECONDS);
    }
    return descriptor;
}
