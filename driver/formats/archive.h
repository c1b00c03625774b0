/* Static libraries as GNU ar and llvm-ar write them, thin ones too. */
#ifndef GANTRY_FORMATS_ARCHIVE_H
#define GANTRY_FORMATS_ARCHIVE_H

#include "support/files.h"

typedef struct {
    const char *name;
    Span contents; /* `data` is NULL in a thin archive, where `name` is the member's path */
} ArchiveMember;

bool archive_recognize(Span file);
/* The ArchiveMembers up to the first damage, which the linker will report. */
GPtrArray *archive_members(Arena *arena, Span file);
/* Reads a thin archive's member from its own file. */
bool archive_member_contents(Arena *arena, const char *archive, const ArchiveMember *member,
                             Span *contents, GError **error);

#endif
