/* Tells the toolchain's headers from the user's. The toolchain's are those of the compiler, of the
 * C and C++ libraries, and of HIP or CUDA. Any other header is the user's, also where it is
 * installed in /usr/include or given with -isystem. */
#ifndef GANTRY_CLANG_TOOLCHAIN_HEADERS_H
#define GANTRY_CLANG_TOOLCHAIN_HEADERS_H

#include "clang/front_end.h"

/* The folders in which the toolchain's headers may be. */
GPtrArray *toolchain_folders(Arena *arena, const FrontEnd *front_end);
/* Whether `#include <NAME>` would usually give one of them. */
bool toolchain_has_name(const char *name);
/* `from_toolchain` says that one of the toolchain's headers included the file. */
bool toolchain_has_file(Words folders, const char *path, bool from_toolchain);

#endif
