/* Paths as clang spells them in precompiled headers and depfiles. */
#ifndef GANTRY_FORMATS_PATHS_H
#define GANTRY_FORMATS_PATHS_H

#include "support/files.h"

/* All that comes before the base name, as it is spelled: "" or something that ends in "/". */
const char *path_before_base(Arena *arena, const char *path);
/* Makes a path absolute and removes each ".". A ".." stays, since it may follow a symbolic link. */
const char *path_absolute(Arena *arena, const char *folder, const char *path);

#endif
