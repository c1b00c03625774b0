#include "process/jobserver.h"

#include "support/files.h"
#include "support/words.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANCESTOR_LIMIT 16

static int open_fifo(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
        return -1;
    return open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

/* The numbers may be closed here, or reused for something else: both must be ends of one pipe. */
static int open_pipe_of(Arena *arena, long process, long reader, long writer)
{
    const char *path = arena_format(arena, "/proc/%ld/fd/%ld", process, reader);
    struct stat one, other;
    if (reader == writer || stat(path, &one) != 0 ||
        stat(arena_format(arena, "/proc/%ld/fd/%ld", process, writer), &other) != 0 ||
        one.st_ino != other.st_ino || one.st_dev != other.st_dev)
        return -1;
    return open_fifo(path);
}

/* Before 4.4, make closes the pipe for every recipe that does not start with '+', yet still names
 * it in MAKEFLAGS. The make above us has it open under those numbers. */
static int open_pipe(Arena *arena, long reader, long writer)
{
    int descriptor = open_pipe_of(arena, getpid(), reader, writer);
    long process = getppid();
    for (int level = 0; descriptor < 0 && process > 1 && level < ANCESTOR_LIMIT; level++) {
        Span status;
        if (!file_read(arena, arena_format(arena, "/proc/%ld/stat", process), &status, NULL))
            break;
        /* "PID (NAME) STATE PARENT ..." */
        const char *after_name = strrchr(status.data, ')');
        if (!after_name || strlen(after_name) < 4)
            break;
        if (span_contains((Span){status.data, (size_t)(after_name - status.data)}, "make"))
            return open_pipe_of(arena, process, reader, writer);
        process = strtol(after_name + 4, NULL, 10);
    }
    return descriptor;
}

int jobserver_open(const char *make_flags)
{
    g_autoptr(Arena) arena = arena_new();
    const char *address = NULL;
    FOR_EACH (const char, word, words_split(arena, make_flags, " ")) {
        if (g_str_equal(word, "--"))
            break;
        if (g_str_has_prefix(word, "--jobserver-auth=") ||
            g_str_has_prefix(word, "--jobserver-fds="))
            address = strchr(word, '=') + 1;
    }
    if (!address)
        return JOBSERVER_NONE;
    int descriptor = -1;
    char *comma;
    long reader = strtol(address, &comma, 10);
    if (g_str_has_prefix(address, "fifo:"))
        descriptor = open_fifo(address + strlen("fifo:"));
    else if (*comma == ',')
        descriptor = open_pipe(arena, reader, strtol(comma + 1, NULL, 10));
    return descriptor >= 0 ? descriptor : JOBSERVER_UNREACHABLE;
}
