/* Finds the clang that a job asks for, and runs it confined. */
#ifndef GANTRY_WORKER_COMPILER_H
#define GANTRY_WORKER_COMPILER_H

#include "clang/remote_job.h"

/* Gives the build as in RemoteJob.compiler, or NULL. `program` is set to the real compiler, since
 * `clang` may be a script. */
const char *compiler_identify(Arena *arena, const char *clang, const char **program,
                              GError **error);
/* Looks in GANTRY_LLVM_PATH and on PATH. */
const char *compiler_find(Arena *arena, const RemoteJob *job, GError **error);
/* Gives whether clang has succeeded. `result->err` is set in any case. */
bool compiler_run(Arena *arena, const char *program, const RemoteJob *job, RemoteResult *result,
                  GError **error);

#endif
