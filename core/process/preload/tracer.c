/* Watches compilers and linkers, to learn all that their results depend on: the files read, the
 * paths tried in vain, the folders listed, the variables and the clock. A list of headers would
 * miss a header that newly shadows another, __has_include, and the files that options name.
 *
 * It wraps libc's functions, and appends to a log that all of a job's processes have mapped. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include "process/preload/preload.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A preloaded library has nowhere else to keep state. */
static uint64_t *log_start;
static bool is_interpreter;

static int status_of(int folder, const char *path, struct stat *status, int flags)
{
    return REAL(fstatat)(folder, path, status, flags);
}

void tracer_append(RecordKind kind, const char *name, const struct stat *status)
{
    if (!log_start || !name)
        return;
    size_t length = strlen(name);
    uint32_t size = record_size(length);
    uint64_t offset = sizeof *log_start + __atomic_fetch_add(log_start, size, __ATOMIC_RELAXED);
    if (offset + size > TRACE_CAPACITY)
        return;
    Record *record = (Record *)((char *)log_start + offset);
    record->kind = kind;
    if (status) {
        record->value[0] = status->st_mode & S_IFMT;
        record->identity = identity_of(status);
    }
    memcpy(record->name, name, length + 1);
    record->size = size;
}

static bool is_traceable(int folder, const char *path)
{
    if (!log_start || !path || !*path)
        return false;
    if (folder == AT_FDCWD || *path == '/')
        return true;
    tracer_append(RECORD_UNREPEATABLE, "it used a path relative to an open folder", NULL);
    return false;
}

void tracer_note_lookup(int folder, const char *path)
{
    int saved = errno;
    struct stat status;
    if (is_traceable(folder, path))
        tracer_append(RECORD_LOOKUP, path,
                      status_of(AT_FDCWD, path, &status, 0) == 0 ? &status : NULL);
    errno = saved;
}

static int note_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct stat status;
    /* The program itself has no name here. The kernel has the one that it was started by. */
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const char *path =
        *library->dlpi_name ? library->dlpi_name : (const char *)getauxval(AT_EXECFN);
    if (path && status_of(AT_FDCWD, path, &status, 0) == 0)
        tracer_append(RECORD_PROGRAM, path, &status);
    return 0;
}

/* A file that changed within the clock's last tick could change again and keep its times. Some file
 * systems tick in whole seconds. */
static bool changed_just_now(const struct stat *status)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    int64_t margin = status->st_ctim.tv_nsec ? 0 : 2000000000;
    return nanoseconds(status->st_ctim) + margin >= nanoseconds(now);
}

static int note_open(int folder, const char *path, int flags, int descriptor)
{
    int saved = errno;
    struct stat status;
    if (!is_traceable(folder, path))
        return descriptor;
    if ((flags & O_ACCMODE) != O_RDONLY) {
        /* What a wrapper script appends to is a log, not a result. */
        if (!(flags & O_APPEND && is_interpreter))
            tracer_append(RECORD_WRITE, path, NULL);
        /* By the time that there is output, the compiler's plugins are loaded. */
        dl_iterate_phdr(note_library, NULL);
    } else if (descriptor < 0 && (saved == ENOENT || saved == ENOTDIR)) {
        tracer_append(RECORD_LOOKUP, path, NULL);
    } else if (descriptor < 0 || status_of(descriptor, "", &status, AT_EMPTY_PATH) != 0) {
        tracer_append(RECORD_UNREPEATABLE, "it could not open a file", NULL);
    } else {
        if (changed_just_now(&status))
            status.st_ctim = (struct timespec){0};
        tracer_append(S_ISDIR(status.st_mode) ? RECORD_LOOKUP : RECORD_READ, path, &status);
    }
    errno = saved;
    return descriptor;
}

/* If this process runs a script, the interpreter is a dependency too. */
static void note_interpreter(void)
{
    char path[PATH_MAX] = "";
    struct stat named, running;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    is_interpreter = status_of(AT_FDCWD, (const char *)getauxval(AT_EXECFN), &named, 0) != 0 ||
                     status_of(AT_FDCWD, "/proc/self/exe", &running, 0) != 0 ||
                     named.st_ino != running.st_ino;
    if (is_interpreter && REAL(readlink)("/proc/self/exe", path, sizeof path - 1) > 0 &&
        status_of(AT_FDCWD, path, &running, 0) == 0)
        tracer_append(RECORD_PROGRAM, path, &running);
}

/* Shells and interpreters copy the whole environment when they start, and so may any program that
 * has `environ` in its own image. The exception is a program with the symbol PASSES_ENVIRONMENT_ON,
 * which is known to use `environ` only to start other programs. */
static bool reads_all_variables(void)
{
    Dl_info holder, program;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return is_interpreter ||
           (dladdr((void *)&environ, &holder) && dladdr((void *)getauxval(AT_PHDR), &program) &&
            holder.dli_fbase == program.dli_fbase && !dlsym(RTLD_DEFAULT, PASSES_ENVIRONMENT_ON));
}

__attribute__((constructor)) void tracer_attach(void)
{
    const char *path = getenv(TRACE_VARIABLE);
    int descriptor = path ? (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    void *log = mmap(NULL, TRACE_CAPACITY, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    log_start = log == MAP_FAILED ? NULL : log;
    tracer_append(RECORD_ATTACHED, "", NULL);
    dl_iterate_phdr(note_library, NULL);
    note_interpreter();
    if (reads_all_variables())
        tracer_append(RECORD_ENVIRONMENT, "the environment", NULL);
    /* The dynamic loader read these before we were there. */
    tracer_append(RECORD_VARIABLE, "LD_LIBRARY_PATH", NULL);
    tracer_append(RECORD_VARIABLE, "LD_PRELOAD", NULL);
}

/* libc's headers name the parameters differently. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

#define MODE_ARGUMENT(flags)                                                                       \
    __extension__({                                                                                \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        bool has_mode = (flags) & O_CREAT || ((flags) & O_TMPFILE) == O_TMPFILE;                   \
        mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;                                         \
        va_end(rest);                                                                              \
        mode;                                                                                      \
    })

#define WRAP_OPENS(open, openat, fopen)                                                            \
    EXPORT int open(const char *path, int flags, ...)                                              \
    {                                                                                              \
        return note_open(AT_FDCWD, path, flags, REAL(open)(path, flags, MODE_ARGUMENT(flags)));    \
    }                                                                                              \
    EXPORT int openat(int folder, const char *path, int flags, ...)                                \
    {                                                                                              \
        int descriptor = REAL(openat)(folder, path, flags, MODE_ARGUMENT(flags));                  \
        return note_open(folder, path, flags, descriptor);                                         \
    }                                                                                              \
    EXPORT FILE *fopen(const char *path, const char *mode)                                         \
    {                                                                                              \
        FILE *file = REAL(fopen)(path, mode);                                                      \
        int flags = *mode == 'r' && !strchr(mode, '+') ? O_RDONLY : O_WRONLY;                      \
        note_open(AT_FDCWD, path, flags | (*mode == 'a' ? O_APPEND : 0),                           \
                  file ? fileno(file) : -1);                                                       \
        return file;                                                                               \
    }

WRAP_OPENS(open, openat, fopen)
WRAP_OPENS(open64, openat64, fopen64)

/* Each of these is logged as the result of a plain stat, which is what the cache repeats later. */
#define WRAP_LOOKUP(name, folder, parameters, arguments)                                           \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        tracer_note_lookup(folder, path);                                                          \
        return REAL(name) arguments;                                                               \
    }

/* Programs built against glibc before 2.33 call these. */
// NOLINTBEGIN(bugprone-reserved-identifier)
int __xstat(int version, const char *path, struct stat *status);
int __xstat64(int version, const char *path, struct stat64 *status);
int __lxstat(int version, const char *path, struct stat *status);
int __lxstat64(int version, const char *path, struct stat64 *status);
// NOLINTEND(bugprone-reserved-identifier)

#define WRAP_STATS(stat, lstat, fstatat, xstat, lxstat)                                            \
    WRAP_LOOKUP(stat, AT_FDCWD, (const char *path, struct stat *out), (path, out))                 \
    WRAP_LOOKUP(lstat, AT_FDCWD, (const char *path, struct stat *out), (path, out))                \
    WRAP_LOOKUP(fstatat, at, (int at, const char *path, struct stat *out, int flags),              \
                (at, path, out, flags))                                                            \
    EXPORT int xstat(int version, const char *path, struct stat *out)                              \
    {                                                                                              \
        return (void)version, stat(path, out);                                                     \
    }                                                                                              \
    EXPORT int lxstat(int version, const char *path, struct stat *out)                             \
    {                                                                                              \
        return (void)version, lstat(path, out);                                                    \
    }

WRAP_STATS(stat, lstat, fstatat, __xstat, __lxstat)
WRAP_STATS(stat64, lstat64, fstatat64, __xstat64, __lxstat64)
WRAP_LOOKUP(access, AT_FDCWD, (const char *path, int mode), (path, mode))
WRAP_LOOKUP(faccessat, at, (int at, const char *path, int mode, int flags), (at, path, mode, flags))
WRAP_LOOKUP(eaccess, AT_FDCWD, (const char *path, int mode), (path, mode))
WRAP_LOOKUP(statx, at, (int at, const char *path, int flags, unsigned mask, struct statx *out),
            (at, path, flags, mask, out))

/* The ways to make a file without opening it. */
WRAP_NOTING(int, creat, RECORD_WRITE, path, (const char *path, mode_t mode), (path, mode))
WRAP_NOTING(int, rename, RECORD_WRITE, to, (const char *from, const char *to), (from, to))
WRAP_NOTING(int, renameat, RECORD_WRITE, to, (int a, const char *from, int b, const char *to),
            (a, from, b, to))
WRAP_NOTING(int, renameat2, RECORD_WRITE, to,
            (int a, const char *from, int b, const char *to, unsigned flags),
            (a, from, b, to, flags))
WRAP_NOTING(int, link, RECORD_WRITE, to, (const char *from, const char *to), (from, to))
WRAP_NOTING(int, linkat, RECORD_WRITE, to,
            (int a, const char *from, int b, const char *to, int flags), (a, from, b, to, flags))
WRAP_NOTING(int, symlink, RECORD_WRITE, to, (const char *from, const char *to), (from, to))
WRAP_NOTING(int, symlinkat, RECORD_WRITE, to, (const char *from, int b, const char *to),
            (from, b, to))

WRAP_NOTING(int, connect, RECORD_UNREPEATABLE, "it talks to a server",
            (int socket, __CONST_SOCKADDR_ARG address, socklen_t size), (socket, address, size))
WRAP_NOTING(DIR *, opendir, RECORD_LISTING, path, (const char *path), (path))
WRAP_NOTING(char *, realpath, RECORD_REALPATH, path, (const char *path, char *out), (path, out))
WRAP_NOTING(ssize_t, readlink, RECORD_REALPATH, path, (const char *path, char *out, size_t size),
            (path, out, size))
WRAP_NOTING(int, chdir, RECORD_UNREPEATABLE, "it changed its folder", (const char *path), (path))
/* __DATE__, __TIME__ and __TIMESTAMP__ come through here. */
WRAP_NOTING(struct tm *, localtime, RECORD_UNREPEATABLE, "it uses the date or time",
            (const time_t *time), (time))
WRAP_NOTING(struct tm *, localtime_r, RECORD_UNREPEATABLE, "it uses the date or time",
            (const time_t *time, struct tm *out), (time, out))

/* dlsym may call this, so it cannot use dlsym. */
EXPORT char *getenv(const char *name)
{
    tracer_append(RECORD_VARIABLE, name, NULL);
    size_t length = strlen(name);
    for (char **pair = environ; pair && *pair; pair++)
        if (strncmp(*pair, name, length) == 0 && (*pair)[length] == '=')
            return *pair + length + 1;
    return NULL;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
