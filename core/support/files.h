/* Whole files and their names. */
#ifndef GANTRY_SUPPORT_FILES_H
#define GANTRY_SUPPORT_FILES_H

#include "support/arena.h"

#include <stdint.h>
#include <string.h>

/* Bytes that something else owns. */
typedef struct {
    const char *data;
    size_t size;
} Span;

static inline Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}
#define SPAN_OF_VALUE(value) ((Span){(const char *)&(value), sizeof(value)})

/* Frees the GString, and gives its bytes to the arena. */
Span span_take(Arena *arena, GString *bytes);
bool span_contains(Span span, const char *text);
/* A part of `span`; false if it would reach outside. */
bool span_slice(Span span, uint64_t offset, uint64_t size, Span *part);
/* Copies a part of `span`, which need not be aligned; false if it would reach outside. */
bool span_read(Span span, uint64_t offset, void *out, size_t size);
bool span_has_prefix(Span span, const char *prefix);
Span span_skip_byte_order_mark(Span span);

/* Reads a file, with a NUL after its last byte. */
bool file_read(Arena *arena, const char *path, Span *contents, GError **error);
/* For large files of which only parts are needed. No NUL follows. */
bool file_map(Arena *arena, const char *path, Span *contents, GError **error);
/* These two fail with `errno` set, to EFBIG past `limit` bytes. `flags` are added to open's. */
bool file_read_at_most(Arena *arena, const char *path, int flags, size_t limit, Span *contents);
bool file_read_descriptor(Arena *arena, int descriptor, size_t limit, Span *contents);
bool file_create(const char *path, Span contents, int mode, GError **error);
bool file_write(const char *path, Span contents, GError **error);
bool file_write_descriptor(int descriptor, Span contents);
/* Writes beside `path` and renames, so that no reader sees a part. */
bool file_replace(const char *path, Span contents, int mode, GError **error);
/* Puts `from` in the place of `to` in one step, across file systems too. Where `to` is no
 * regular file, such as /dev/null, writes into it. */
bool file_install(const char *from, const char *to, GError **error);
void file_remove_tree(const char *path);
/* The names in a folder, sorted; NULL if it cannot be read. */
GPtrArray *file_list(Arena *arena, const char *folder);
/* A text that is equal for all paths to one regular file. NULL for anything else, or for NULL. */
const char *file_identity(Arena *arena, const char *path);

const char *path_base(const char *path);
/* After the last dot of the base name, or "". */
const char *path_extension(const char *path);
const char *path_without_extension(Arena *arena, const char *path);
const char *path_folder(Arena *arena, const char *path);
/* Makes a path absolute, and removes each "." and ".." without looking at the file system. */
static inline const char *path_canonical(Arena *arena, const char *path)
{
    return arena_take(arena, g_canonicalize_filename(path, NULL));
}

#endif
