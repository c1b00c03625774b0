/* Clang's offload bundles: code for several targets in one file, each under an ID of the form
 * KIND-TRIPLE-ARCH. */
#ifndef GANTRY_FORMATS_BUNDLE_H
#define GANTRY_FORMATS_BUNDLE_H

#include "support/files.h"

typedef struct {
    const char *id;
    Span contents;
} BundleEntry;

/* The BundleEntries of a binary bundle, or of an object that has them as sections; none for any
 * other file. */
GPtrArray *bundle_entries(Arena *arena, Span file);
bool bundle_is_binary(Span file);
/* The rest of the file from the first place where a binary bundle may begin, or an empty span. */
Span bundle_find(Span file);
Span bundle_write_binary(Arena *arena, const GPtrArray *entries, size_t alignment);
/* Adds all entries as sections to the last one, which is the host's object. If that is no ELF
 * object, as with LTO, this writes the binary form instead. */
Span bundle_write_object(Arena *arena, const GPtrArray *entries);
/* The textual form, with each entry between two lines that start with `comment`. */
Span bundle_write_text(Arena *arena, const GPtrArray *entries, const char *comment);

bool bundle_id_is_host(const char *id);
const char *bundle_id_arch(const char *id);

#endif
