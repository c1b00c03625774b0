/* Runs a call of clang on one source file, and gives what that would give in the least time. */
#ifndef GANTRY_CLANG_COMPILE_H
#define GANTRY_CLANG_COMPILE_H

#include "process/task.h"

typedef struct Member Member;

/* The `details` of such a command. */
typedef struct {
    const char *source;
    /* These two are in the scratch folder, or NULL. */
    const char *output;
    const char *depfile;
    bool depends_on_inodes; /* of the files that it reads */
    bool embeds_later;      /* it has an empty fat binary, which a later job replaces */
    Member *member;         /* see family.h; may be NULL */
} CompileDetails;

static inline const CompileDetails *details_of(const Command *command)
{
    return command->details;
}

bool compile_run(Task *task, const Command *command, Outcome *outcome);
/* As RunHooks.uncacheable_text. */
const char *compile_uncacheable_text(Span text);

#endif
