#include "clang/batches.h"

#include "run/execute.h"
#include "clang/launcher.h"

#include <unistd.h>

/* In bytes of optimised text. That takes several times as long to compile as clang takes to start.
 */
#define SMALLEST_BATCH 131072
/* A launcher's batches go by size alone, so that another machine makes the same ones. */
#define REMOTE_BATCH 1048576
#define MOST_REMOTE_BATCHES 16

static int largest_first(const void *left, const void *right)
{
    size_t one = (*(Piece *const *)left)->size, other = (*(Piece *const *)right)->size;
    return (one < other) - (one > other);
}

static size_t count_batches(Task *task, const GPtrArray *wanted)
{
    size_t size = 0;
    FOR_EACH (const Piece, piece, wanted)
        size += piece->function->text.size;
    if (launcher_is_in_use(task))
        return MAX(MIN(MIN(size / REMOTE_BATCH, wanted->len), MOST_REMOTE_BATCHES), 1);
    size_t cores = 1 + slots_idle(task->context->slots);
    return MAX(MIN(MIN(size / SMALLEST_BATCH, wanted->len), cores), 1);
}

GPtrArray *batches_plan(Task *task, const Pieces *pieces, GPtrArray *wanted)
{
    Arena *arena = task->arena;
    GPtrArray *batches = arena_list(arena);
    size_t count = count_batches(task, wanted);
    g_autofree size_t *sizes = g_new0(size_t, count);
    while (batches->len < count) {
        Batch *batch = ARENA_NEW(arena, Batch);
        *batch = (Batch){.wanted = arena_list(arena), .module = object_new_bytes(arena)};
        g_ptr_array_add(batches, batch);
    }
    g_ptr_array_sort(wanted, largest_first);
    FOR_EACH (Piece, piece, wanted) {
        size_t lightest = 0;
        for (size_t i = 1; i < count; i++)
            lightest = sizes[i] < sizes[lightest] ? i : lightest;
        g_ptr_array_add(((Batch *)batches->pdata[lightest])->wanted, piece);
        sizes[lightest] += piece->size;
    }
    FOR_EACH (Batch, batch, batches)
        batch->included =
            pieces_write(pieces, batch->wanted, batch == batches->pdata[0], batch->module);
    return batches;
}

typedef struct {
    Batch *batch;
    const char *output;
    bool succeeded;
    const char *notes; /* for --explain */
} Run;

/* A failure is not this job's to report, since the source is then compiled in one go. */
static bool generate(Task *task, const Command *command, Outcome *outcome)
{
    Run *run = command->details;
    const GString *module = run->batch->module;
    const char *input = task_temporary(task, "ll");
    run->succeeded = file_write(input, (Span){module->str, module->len}, NULL) &&
                     resume_run(task, &run->batch->resumption, STAGE_CODE_GENERATOR,
                                words_of(command->argv) + 1, input, run->output);
    run->notes = arena_copy(run->batch->resumption.arena, task->notes->str);
    unlink(input);
    *outcome = OUTCOME_QUIET;
    return true;
}

static Job *new_job(Task *task, const FrontEnd *front_end, Run *run)
{
    Arena *own = arena_own(task->arena, arena_new(), (GDestroyNotify)arena_free);
    run->batch->resumption = resume_start(own, task, front_end);
    run->batch->resumption.is_trivial = !run->batch->wanted->len;
    Job *job = job_new(task->arena, task->job->label);
    Command *command = job_add_command(task->arena, job, front_end->program);
    WORDS_ADD(command->argv, "-emit-obj", "-ffunction-sections", "-fdata-sections",
              "-msave-temp-labels");
    command->run = generate;
    command->details = run;
    return job;
}

bool batches_run(Task *task, Resumption *resumption, const Pieces *pieces, const GPtrArray *batches)
{
    GPtrArray *jobs = arena_list(task->arena);
    g_autofree Run *runs = g_new(Run, batches->len);
    for (guint i = 0; i < batches->len; i++) {
        runs[i] = (Run){batches->pdata[i], task_temporary(task, "o"), false, ""};
        g_ptr_array_add(jobs, new_job(task, resumption->front_end, &runs[i]));
    }
    bool succeeded = task_run_jobs(task, jobs);
    for (guint i = 0; i < batches->len; i++) {
        Batch *batch = runs[i].batch;
        Span file;
        succeeded =
            succeeded && runs[i].succeeded && file_map(task->arena, runs[i].output, &file, NULL);
        if (succeeded && fragments_read(task->arena, file, &batch->generated))
            batch->fragments = fragments_cut(&batch->generated, pieces, batch->included);
        unlink(runs[i].output);
        if (!strstr(task->notes->str, runs[i].notes))
            task_note(task, "%s", runs[i].notes);
        resumption->has_other_diagnostics |= batch->resumption.has_other_diagnostics;
        resume_add_dependencies(resumption->dependencies, &batch->resumption);
    }
    return succeeded;
}
