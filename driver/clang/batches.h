/* Generates the code of pieces in a few runs of clang, since one for each would cost too much. */
#ifndef GANTRY_CLANG_BATCHES_H
#define GANTRY_CLANG_BATCHES_H

#include "clang/fragments.h"
#include "clang/resume.h"

typedef struct {
    GPtrArray *wanted;   /* Piece */
    GPtrArray *included; /* those and their callees */
    GString *module;

    Resumption resumption; /* with an arena of its own, for the thread that runs it */
    Generated generated;
    Span *fragments; /* for `included`; NULL if the object cannot be taken apart */
} Batch;

/* Shares the pieces out among as many batches as there are idle cores and work for. There is always
 * one, and the first has all the variables. */
GPtrArray *batches_plan(Task *task, const Pieces *pieces, GPtrArray *wanted);
/* Runs them in parallel, as resume_run does one. Their warnings stay with them. */
bool batches_run(Task *task, Resumption *resumption, const Pieces *pieces,
                 const GPtrArray *batches);

#endif
