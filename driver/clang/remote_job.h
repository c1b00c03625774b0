/* A run of clang's back end as one file, and its result as another. A launcher takes them for a
 * preprocessed source and its object. Each field has a digest, so a damaged file is noticed. */
#ifndef GANTRY_CLANG_REMOTE_JOB_H
#define GANTRY_CLANG_REMOTE_JOB_H

#include "support/digest.h"

#define WORKER_NAME "gantry-worker"
/* The start of the line in which a worker says why it does not run a job. */
#define WORKER_REFUSES WORKER_NAME ": refused: "
/* With this and a clang, a worker prints that clang's RemoteJob.compiler. */
#define WORKER_IDENTIFY "--identify"
/* Names two pipes, with these suffixes. A worker that finds them is on the driver's own machine. It
 * writes a byte to the first, and starts clang when it has read one from the second. */
#define WORKER_TURN_VARIABLE "GANTRY_WORKER_TURN"
#define WORKER_ASKS ".ask"
#define WORKER_MAY_START ".start"

#define LIBRARY_OPTION "-mlink-builtin-bitcode"
#define RECORD_OPTION "-opt-record-file"

typedef struct {
    const char *compiler; /* a digest of its build */
    const char *version;  /* as clang names itself */
    /* From -cc1 on, without the input and the output. LIBRARY_OPTION and RECORD_OPTION have the
     * value "-". */
    GPtrArray *options;
    Span input;
    GArray *libraries; /* a Span for each LIBRARY_OPTION */
} RemoteJob;

typedef struct {
    Span record; /* what RECORD_OPTION asks for */
    Span err;
    Span output;
} RemoteResult;

RemoteJob remote_job_start(Arena *arena);
Span remote_job_encode(Arena *arena, const RemoteJob *job);
/* Gives false if the file is damaged, or of another version of Gantry. */
bool remote_job_decode(Arena *arena, Span file, RemoteJob *job);
/* The first option that a worker does not take, or NULL. */
const char *remote_job_find_barred_option(const RemoteJob *job);

Span remote_result_encode(Arena *arena, Span job_file, const RemoteResult *result);
/* Gives false if the file is damaged, or answers another job. */
bool remote_result_decode(Span file, Span job_file, RemoteResult *result);

#endif
