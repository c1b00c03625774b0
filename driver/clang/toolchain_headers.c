#include "clang/toolchain_headers.h"

#include <unistd.h>

static const char *const c_headers[] = {
    "assert.h",  "complex.h", "ctype.h",    "errno.h",   "fcntl.h",  "fenv.h",
    "float.h",   "getopt.h",  "inttypes.h", "limits.h",  "locale.h", "malloc.h",
    "math.h",    "memory.h",  "omp.h",      "pthread.h", "signal.h", "stdarg.h",
    "stdbool.h", "stddef.h",  "stdint.h",   "stdio.h",   "stdlib.h", "string.h",
    "strings.h", "time.h",    "unistd.h",   "wchar.h",   NULL,
};

static bool is_standard_name(const char *name)
{
    return words_contain(c_headers, name) ||
           words_have_prefix_of(WORDS("sys/", "hip/", "cuda.h", "cuda_", "__gantry_"), name);
}

GPtrArray *toolchain_folders(Arena *arena, const FrontEnd *front_end)
{
    GPtrArray *folders = front_end_system_folders(arena, front_end);
    /* Build systems name ROCm's folder themselves. */
    FOR_EACH (const char, folder, front_end_values(arena, front_end, WORDS("-I", "-isystem")))
        if (access(arena_format(arena, "%s/hip/hip_version.h", folder), F_OK) == 0)
            words_add(folders, folder);
    return folders;
}

bool toolchain_has_name(const char *name)
{
    return is_standard_name(name) || (*name && !strpbrk(name, "./"));
}

bool toolchain_has_file(Words folders, const char *path, bool from_toolchain)
{
    for (; *folders; folders++) {
        const char *name = g_str_has_prefix(path, *folders) ? path + strlen(*folders) : NULL;
        if (!name || (*name != '/' && !g_str_has_suffix(*folders, "/")))
            continue;
        /* No other library is installed among the compiler's own headers, or those of C++. */
        if (from_toolchain || strstr(*folders, "/c++/") || strstr(*folders, "/clang/") ||
            is_standard_name(name + (*name == '/')))
            return true;
    }
    return false;
}
