/* A task is a job while it runs. It has its own thread and arena, so its code may block. */
#ifndef GANTRY_PROCESS_TASK_H
#define GANTRY_PROCESS_TASK_H

#include "plan/jobs.h"
#include "process/forks.h"
#include "process/janitor.h"
#include "process/slots.h"
#include "support/files.h"

/* The part of the scratch folder that programs get as TMPDIR. */
#define PROGRAM_TEMPORARIES "programs"

typedef struct Cache Cache;
typedef struct Task Task;
typedef struct Invocation Invocation;
typedef struct Outcome Outcome;

/* What the driver knows about the programs that it runs. Each member may be NULL. */
typedef struct {
    const char *crash_report; /* a text that they print when they crash */
    /* Appends to `shown` the diagnostics of `text` that are not in `seen`, and adds them there. */
    void (*filter_repeats)(Arena *arena, GHashTable *seen, Span text, GString *shown);
    /* Why a program that reads a file with this text cannot be cached, or NULL. */
    const char *(*uncacheable_text)(Span text);
    /* Gets each result that came from the cache, and may turn it into a failure. */
    bool (*check_hit)(Task *task, const Invocation *invocation, Words outputs, Outcome *outcome);
    void *shared; /* the driver's own, for the commands that it runs itself */
} RunHooks;

/* What all tasks of a run share. */
typedef struct {
    RunHooks hooks;
    const char *scratch;
    const char *folder; /* the working one */
    const char *tracer; /* for LD_PRELOAD; NULL if it is missing */
    const char *stdin_path;
    Slots *slots;
    Cache *cache;
    Janitor janitor;
    Forks forks;
    GMutex children; /* guards each task's `child` and `added` */
    gint temporaries;
    bool has_stragglers; /* a program was stopped, and may have left children; under `children` */
    bool colour;
    bool verbose;
} BuildContext;

/* One program that a task ran, for --explain and --trace. */
typedef struct {
    const char *name; /* static */
    gint64 start;
    gint64 end;
} Activity;

typedef enum { VERDICT_RAN, VERDICT_HIT, VERDICT_MISS } Verdict;

struct Task {
    BuildContext *context;
    const Job *job;
    Arena *arena;
    GString *out;
    GString *err;
    pid_t child;
    GSList *added; /* the tasks of the jobs that it has added, while they run */
    gint cancelled;

    gint64 start;
    gint64 end;
    Verdict verdict;
    GString *notes;
    GArray *activities;
};

struct Invocation {
    const char *activity;
    Words argv;
    Words environment; /* may be NULL */
    const char *stdin_path;
    const char *stdout_path;
    bool traced;
    bool forkable; /* as for a Command */
    /* If it fails, the caller goes another way, which may give other bytes. A signal from outside
     * must not decide that, so a program that one has killed is run a second time. */
    bool has_fallback;
    bool is_launcher; /* it waits for another machine, and so takes no slot */
};

struct Outcome {
    int status; /* as from wait */
    Span out;
    Span err;
    Span trace; /* `data` is NULL unless it is whole */
};

#define OUTCOME_QUIET ((Outcome){.out = {"", 0}, .err = {"", 0}})

Task task_start(BuildContext *context, const Job *job);
void task_clear(Task *task);
/* Runs a program when a slot is free. Gives whether it succeeded. */
bool task_spawn(Task *task, const Invocation *invocation, Outcome *outcome);
/* Adds what a program printed to what the task shows. */
void task_show(Task *task, const Outcome *outcome);
/* Adds to what --explain says about the task. */
void task_note(Task *task, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *task_temporary(Task *task, const char *extension);
/* Removes the scratch folder from paths. It means nothing to the user, and differs in each run. */
Span task_without_scratch_folder(Task *task, Span text);
bool task_has_crash_report(const Task *task, const Outcome *outcome);
bool task_is_cancelled(const Task *task);
/* From any thread: sends `signal` to the task's program, and lets it start no other. */
void task_cancel(Task *task, int signal);

#endif
