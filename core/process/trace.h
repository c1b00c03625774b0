/* What a program asked of the system. The tracer (preload/tracer.c) logs it, and the cache stores
 * it. A log is a 64-bit count of the bytes used, and then Records. */
#ifndef GANTRY_PROCESS_TRACE_H
#define GANTRY_PROCESS_TRACE_H

#include <stdint.h>
#include <sys/stat.h>

#define TRACE_VARIABLE "GANTRY_TRACE_LOG"
#define TRACE_CAPACITY ((uint64_t)256 << 20)

typedef enum {
    RECORD_LOOKUP,      /* whether a path exists, and as what */
    RECORD_READ,        /* a file's contents */
    RECORD_PROGRAM,     /* the contents of an executable or a library */
    RECORD_STORED,      /* those of a file in the cache; the driver adds it */
    RECORD_IDENTITY,    /* a file's Identity; the driver adds it */
    RECORD_LISTING,     /* the names in a folder */
    RECORD_REALPATH,    /* where a path's links lead */
    RECORD_VARIABLE,    /* one of the environment */
    RECORD_ENVIRONMENT, /* all variables, for a program that reads them without getenv */
    RECORD_FOLDER,      /* the working folder */
    RECORD_SAME_FILES,  /* which of some paths, one a line, are one file; the driver adds it */
    /* Only in logs: */
    RECORD_WRITE,
    RECORD_ATTACHED,     /* the tracer was loaded into a program */
    RECORD_START,        /* a program is about to be started */
    RECORD_START_FAILED, /* and it was not */
    RECORD_UNREPEATABLE, /* the name says what the program did */
} RecordKind;

typedef struct {
    uint64_t size;
    uint64_t inode;
    int64_t modified; /* nanoseconds */
    int64_t changed;  /* the ctime, which every edit changes */
} Identity;

typedef struct {
    uint32_t size; /* with the name, its NUL and padding to 8 bytes */
    uint32_t kind;
    uint64_t value[2]; /* a digest; for a lookup, the file's type, or 0 */
    Identity identity;
    char name[];
} Record;

static inline uint32_t record_size(uint64_t name_length)
{
    return (uint32_t)((sizeof(Record) + name_length + 8) & ~(uint64_t)7);
}

static inline int64_t nanoseconds(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline Identity identity_of(const struct stat *status)
{
    return (Identity){(uint64_t)status->st_size, status->st_ino, nanoseconds(status->st_mtim),
                      nanoseconds(status->st_ctim)};
}

#endif
