/* Watches compilers and linkers, to learn all that their results depend on: the files read, the
 * paths tried in vain, the folders listed, the variables and the clock. A list of headers would
 * miss a header that newly shadows another, __has_include, and the files that options name.
 *
 * It wraps libc's functions, and appends to a log that all of a job's processes have mapped. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#define __NO_INLINE__ 1 /* NOLINT(bugprone-reserved-identifier): old headers define stat inline */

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

static int fstatat_by_system_call(int folder, const char *path, struct stat *status, int flags)
{
    return (int)syscall(SYS_newfstatat, folder, path, status, flags);
}

/* glibc exports fstatat only since 2.33. On a 64-bit system, all kinds of struct stat are alike. */
static int status_of(int folder, const char *path, void *status, int flags)
{
    static __typeof__(&fstatat) next;
    if (!next)
        next = REAL(fstatat) ?: fstatat_by_system_call;
    return next(folder, path, status, flags);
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
    /* The driver may preload this library as /proc/PID/fd/N, which is another path in each run. */
    char resolved[PATH_MAX];
    if (path && strncmp(path, "/proc/", strlen("/proc/")) == 0)
        path = REAL(realpath)(path, resolved) ?: path;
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
// NOLINTBEGIN(readability-inconsistent-*, bugprone-macro-parentheses, bugprone-reserved-identifier)

#define MODE_ARGUMENT(flags)                                                                       \
    __extension__({                                                                                \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        bool has_mode = (flags) & O_CREAT || ((flags) & O_TMPFILE) == O_TMPFILE;                   \
        mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;                                         \
        va_end(rest);                                                                              \
        mode;                                                                                      \
    })

/* A program that was built with _FORTIFY_SOURCE calls the names that end in _2 or _chk. */
#define WRAP_OPEN(name, folder, parameters, call)                                                  \
    DEFINE(int, name, parameters)                                                                  \
    {                                                                                              \
        return note_open(folder, path, flags, call);                                               \
    }
#define WRAP_OPENS(open, openat)                                                                   \
    WRAP_OPEN(open, AT_FDCWD, (const char *path, int flags, ...),                                  \
              REAL(open)(path, flags, MODE_ARGUMENT(flags)))                                       \
    WRAP_OPEN(openat, at, (int at, const char *path, int flags, ...),                              \
              REAL(openat)(at, path, flags, MODE_ARGUMENT(flags)))                                 \
    WRAP_OPEN(__##open##_2, AT_FDCWD, (const char *path, int flags), REAL(open)(path, flags))      \
    WRAP_OPEN(__##openat##_2, at, (int at, const char *path, int flags),                           \
              REAL(openat)(at, path, flags))

WRAP_OPENS(open, openat)
WRAP_OPENS(open64, openat64)

static FILE *note_stream(const char *path, const char *mode, FILE *file)
{
    int flags = *mode == 'r' && !strchr(mode, '+') ? O_RDONLY : O_WRONLY;
    note_open(AT_FDCWD, path, flags | (*mode == 'a' ? O_APPEND : 0), file ? fileno(file) : -1);
    return file;
}

#define WRAP_STREAM(name, parameters, arguments)                                                   \
    DEFINE(FILE *, name, parameters)                                                               \
    {                                                                                              \
        return note_stream(path, mode, REAL(name) arguments);                                      \
    }

WRAP_STREAM(fopen, (const char *path, const char *mode), (path, mode))
WRAP_STREAM(fopen64, (const char *path, const char *mode), (path, mode))
WRAP_STREAM(freopen, (const char *path, const char *mode, FILE *old), (path, mode, old))
WRAP_STREAM(freopen64, (const char *path, const char *mode, FILE *old), (path, mode, old))

/* Each of these is logged as the result of a plain stat, which is what the cache repeats later. */
#define WRAP_LOOKUP(name, folder, parameters, call)                                                \
    DEFINE(int, name, parameters)                                                                  \
    {                                                                                              \
        tracer_note_lookup(folder, path);                                                          \
        return call;                                                                               \
    }

/* A program that was built against a glibc before 2.33 calls `old_name`, with any glibc. */
#define WRAP_STAT(name, old_name, folder, flags, ...)                                              \
    WRAP_LOOKUP(name, folder, (__VA_ARGS__), status_of(folder, path, out, flags))                  \
    WRAP_LOOKUP(old_name, folder, (int version __attribute__((unused)), __VA_ARGS__),              \
                status_of(folder, path, out, flags))
#define WRAP_STATS(stat)                                                                           \
    WRAP_STAT(stat, __x##stat, AT_FDCWD, 0, const char *path, struct stat *out)                    \
    WRAP_STAT(l##stat, __lx##stat, AT_FDCWD, AT_SYMLINK_NOFOLLOW, const char *path,                \
              struct stat *out)

WRAP_STATS(stat)
WRAP_STATS(stat64)
WRAP_STAT(fstatat, __fxstatat, at, how, int at, const char *path, struct stat *out, int how)
WRAP_STAT(fstatat64, __fxstatat64, at, how, int at, const char *path, struct stat64 *out, int how)
WRAP_LOOKUP(access, AT_FDCWD, (const char *path, int mode), REAL(access)(path, mode))
WRAP_LOOKUP(eaccess, AT_FDCWD, (const char *path, int mode), REAL(eaccess)(path, mode))
WRAP_LOOKUP(euidaccess, AT_FDCWD, (const char *path, int mode), REAL(eaccess)(path, mode))
WRAP_LOOKUP(faccessat, at, (int at, const char *path, int mode, int flags),
            REAL(faccessat)(at, path, mode, flags))
WRAP_LOOKUP(statx, at, (int at, const char *path, int flags, unsigned mask, struct statx *out),
            REAL(statx)(at, path, flags, mask, out))

/* The ways to make a file without opening it. */
WRAP_NOTING(int, creat, RECORD_WRITE, path, (const char *path, mode_t mode), (path, mode))
WRAP_NOTING(int, creat64, RECORD_WRITE, path, (const char *path, mode_t mode), (path, mode))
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
WRAP_NOTING(DIR *, fdopendir, RECORD_UNREPEATABLE, "it lists an open folder", (int at), (at))
WRAP_NOTING(char *, canonicalize_file_name, RECORD_REALPATH, path, (const char *path), (path))
WRAP_NOTING(char *, __realpath_chk, RECORD_REALPATH, path,
            (const char *path, char *out, size_t room), (path, out, room))
WRAP_NOTING(ssize_t, __readlink_chk, RECORD_REALPATH, path,
            (const char *path, char *out, size_t size, size_t room), (path, out, size, room))
WRAP_NOTING(ssize_t, readlinkat, RECORD_REALPATH, is_traceable(at, path) ? path : NULL,
            (int at, const char *path, char *out, size_t size), (at, path, out, size))
WRAP_NOTING(char *, realpath, RECORD_REALPATH, path, (const char *path, char *out), (path, out))
WRAP_NOTING(ssize_t, readlink, RECORD_REALPATH, path, (const char *path, char *out, size_t size),
            (path, out, size))
WRAP_NOTING(char *, getcwd, RECORD_FOLDER, "", (char *out, size_t size), (out, size))
WRAP_NOTING(char *, __getcwd_chk, RECORD_FOLDER, "", (char *out, size_t size, size_t room),
            (out, size, room))
WRAP_NOTING(char *, get_current_dir_name, RECORD_FOLDER, "", (void), ())
WRAP_NOTING(int, chdir, RECORD_UNREPEATABLE, "it changed its folder", (const char *path), (path))
WRAP_NOTING(int, fchdir, RECORD_UNREPEATABLE, "it changed its folder", (int at), (at))
WRAP_NOTING(char *, secure_getenv, RECORD_VARIABLE, name, (const char *name), (name))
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

// NOLINTEND(readability-inconsistent-*, bugprone-macro-parentheses, bugprone-reserved-identifier)
