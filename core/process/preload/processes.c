/* A job's trace is complete only if the tracer was loaded into every program that the job started.
 * That fails for a statically linked program, and for one with a cleared environment. So each start
 * is logged here, and the driver compares their number with that of the RECORD_ATTACHED records. */
#include "process/preload/preload.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* libc searches PATH with system calls of its own, so the same places are tried here. */
static void note_search(const char *name)
{
    if (strchr(name, '/')) {
        tracer_note_lookup(AT_FDCWD, name);
        return;
    }
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin"; folder;) {
        char path[PATH_MAX];
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return;
        folder = folder[length] ? folder + length + 1 : NULL;
    }
}

static int note_result(bool started, int result)
{
    if (!started)
        tracer_append(RECORD_START_FAILED, "", NULL);
    return result;
}

/* libc's headers name the parameters differently. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

/* These come back only if they fail. */
#define WRAP_EXEC(name, note_path, parameters, arguments)                                          \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        note_path;                                                                                 \
        tracer_append(RECORD_START, "", NULL);                                                     \
        return note_result(false, REAL(name) arguments);                                           \
    }

typedef char *const *Strings;

WRAP_EXEC(execve, tracer_note_lookup(AT_FDCWD, path), (const char *path, Strings argv, Strings env),
          (path, argv, env))
WRAP_EXEC(execv, tracer_note_lookup(AT_FDCWD, path), (const char *path, Strings argv), (path, argv))
WRAP_EXEC(execvp, note_search(name), (const char *name, Strings argv), (name, argv))
WRAP_EXEC(execvpe, note_search(name), (const char *name, Strings argv, Strings env),
          (name, argv, env))
WRAP_EXEC(fexecve, (void)0, (int file, Strings argv, Strings env), (file, argv, env))

/* Gathers the arguments up to the NULL into `argv`, and leaves `rest` after them. */
#define GATHER_ARGUMENTS(first)                                                                    \
    va_list rest;                                                                                  \
    size_t count = 1;                                                                              \
    va_start(rest, first);                                                                         \
    while (va_arg(rest, char *))                                                                   \
        count++;                                                                                   \
    va_end(rest);                                                                                  \
    char *argv[count + 1];                                                                         \
    argv[0] = (char *)first;                                                                       \
    va_start(rest, first);                                                                         \
    for (size_t i = 1; i <= count; i++)                                                            \
    argv[i] = va_arg(rest, char *)

#define WRAP_EXEC_LIST(name, call)                                                                 \
    EXPORT int name(const char *path, const char *first, ...)                                      \
    {                                                                                              \
        GATHER_ARGUMENTS(first);                                                                   \
        int result = call;                                                                         \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WRAP_EXEC_LIST(execl, execv(path, argv))
WRAP_EXEC_LIST(execlp, execvp(path, argv))
WRAP_EXEC_LIST(execle, execve(path, argv, va_arg(rest, Strings)))

#define WRAP_SPAWN(name, note_path)                                                                \
    EXPORT int name(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,     \
                    const posix_spawnattr_t *attributes, Strings argv, Strings env)                \
    {                                                                                              \
        note_path;                                                                                 \
        tracer_append(RECORD_START, "", NULL);                                                     \
        int cause = REAL(name)(child, path, actions, attributes, argv, env);                       \
        return note_result(cause == 0, cause);                                                     \
    }

WRAP_SPAWN(posix_spawn, tracer_note_lookup(AT_FDCWD, path))
WRAP_SPAWN(posix_spawnp, note_search(path))

WRAP_NOTING(int, system, RECORD_START, "", (const char *line), (line))
WRAP_NOTING(FILE *, popen, RECORD_START, "", (const char *line, const char *mode), (line, mode))

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
