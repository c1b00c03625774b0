#include "support/files.h"

#include "support/error.h"
#include "support/words.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

Span span_take(Arena *arena, GString *bytes)
{
    size_t size = bytes->len;
    return (Span){arena_take(arena, g_string_free(bytes, FALSE)), size};
}

bool span_contains(Span span, const char *text)
{
    return span.size && memmem(span.data, span.size, text, strlen(text));
}

bool span_slice(Span span, uint64_t offset, uint64_t size, Span *part)
{
    if (offset > span.size || size > span.size - offset)
        return false;
    *part = (Span){span.data + offset, size};
    return true;
}

bool span_read(Span span, uint64_t offset, void *out, size_t size)
{
    Span part;
    return span_slice(span, offset, size, &part) && memcpy(out, part.data, size);
}

bool span_has_prefix(Span span, const char *prefix)
{
    return span.size >= strlen(prefix) && memcmp(span.data, prefix, strlen(prefix)) == 0;
}

Span span_skip_byte_order_mark(Span span)
{
    return span_has_prefix(span, "\xEF\xBB\xBF") ? (Span){span.data + 3, span.size - 3} : span;
}

bool file_read(Arena *arena, const char *path, Span *contents, GError **error)
{
    char *data;
    if (!g_file_get_contents(path, &data, &contents->size, error))
        return false;
    contents->data = arena_take(arena, data);
    return true;
}

bool file_map(Arena *arena, const char *path, Span *contents, GError **error)
{
    struct stat status; /* Opening a pipe would wait for its writer, whatever signal came. */
    if (stat(path, &status) != 0)
        return fail_errno(error, "cannot read '%s'", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "cannot read '%s': it is no regular file", path);
    GMappedFile *file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return false;
    arena_own(arena, file, (GDestroyNotify)g_mapped_file_unref);
    contents->size = g_mapped_file_get_length(file);
    contents->data = contents->size ? g_mapped_file_get_contents(file) : "";
    return true;
}

bool file_read_descriptor(Arena *arena, int descriptor, size_t limit, Span *contents)
{
    GString *text = g_string_new(NULL);
    char buffer[65536];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(descriptor, buffer, sizeof buffer))) > 0) {
        g_string_append_len(text, buffer, count);
        if (text->len > limit) {
            errno = EFBIG;
            break;
        }
    }
    *contents = span_take(arena, text);
    return count == 0;
}

bool file_read_at_most(Arena *arena, const char *path, int flags, size_t limit, Span *contents)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | flags);
    bool whole = descriptor >= 0 && file_read_descriptor(arena, descriptor, limit, contents);
    if (descriptor >= 0)
        close(descriptor);
    return whole;
}

bool file_write_descriptor(int descriptor, Span contents)
{
    while (contents.size) {
        ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, contents.data, contents.size));
        if (count < 0)
            return false;
        contents.data += count;
        contents.size -= (size_t)count;
    }
    return true;
}

static bool write_and_close(int descriptor, Span contents)
{
    if (descriptor < 0)
        return false;
    bool written = file_write_descriptor(descriptor, contents);
    return close(descriptor) == 0 && written;
}

bool file_create(const char *path, Span contents, int mode, GError **error)
{
    return write_and_close(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode), contents) ||
           fail_errno(error, "cannot write '%s'", path);
}

bool file_write(const char *path, Span contents, GError **error)
{
    return file_create(path, contents, 0666, error);
}

bool file_replace(const char *path, Span contents, int mode, GError **error)
{
    g_autofree char *beside = g_strconcat(path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(beside, O_WRONLY | O_CLOEXEC, mode);
    if (write_and_close(descriptor, contents) && rename(beside, path) == 0)
        return true;
    fail_errno(error, "cannot write '%s'", path);
    if (descriptor >= 0)
        unlink(beside);
    return false;
}

bool file_install(const char *from, const char *to, GError **error)
{
    struct stat status;
    /* /dev/stdout may lead to a regular file, but the link itself must stay. */
    bool special = (stat(to, &status) == 0 && !S_ISREG(status.st_mode)) ||
                   g_str_has_prefix(to, "/dev/std") || g_str_has_prefix(to, "/dev/fd/");
    if (!special && rename(from, to) == 0)
        return true;

    g_autoptr(Arena) arena = arena_new();
    Span contents;
    if (!file_map(arena, from, &contents, error))
        return false;
    if (special)
        return file_write(to, contents, error);
    return file_replace(to, contents, access(from, X_OK) == 0 ? 0777 : 0666, error);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void file_remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

GPtrArray *file_list(Arena *arena, const char *folder)
{
    /* GDir would load the character sets to word an error that nobody reads. */
    DIR *listing = opendir(folder);
    if (!listing)
        return NULL;
    GPtrArray *names = arena_list(arena);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (!words_contain(WORDS(".", ".."), entry->d_name))
            words_add(names, arena_copy(arena, entry->d_name));
    closedir(listing);
    words_sort(names);
    return names;
}

const char *file_identity(Arena *arena, const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return arena_format(arena, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_base(path), '.');
    return dot ? dot + 1 : "";
}

const char *path_without_extension(Arena *arena, const char *path)
{
    const char *dot = strrchr(path_base(path), '.');
    return dot ? arena_copy_length(arena, path, (size_t)(dot - path)) : path;
}

const char *path_folder(Arena *arena, const char *path)
{
    return arena_take(arena, g_path_get_dirname(path));
}
