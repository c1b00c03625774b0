/* A job while it runs. Each has a thread and an arena of its own, so its steps are plain calls. */
#ifndef GANTRY_RUN_TASK_H
#define GANTRY_RUN_TASK_H

#include "plan/jobs.h"
#include "run/forks.h"
#include "run/janitor.h"
#include "run/slots.h"
#include "support/files.h"

/* The part of the scratch folder that programs get as TMPDIR. */
#define PROGRAM_TEMPORARIES "programs"

typedef struct Cache Cache;

/* What all tasks of a run share. */
typedef struct {
    const char *scratch;
    const char *folder; /* the working one */
    const char *tracer; /* for LD_PRELOAD; NULL if it is missing */
    const char *stdin_path;
    Slots *slots;
    Cache *cache;
    Janitor janitor;
    Forks forks;
    GMutex children; /* guards each task's `child` */
    bool colour;
    bool verifies; /* GANTRY_VERIFY */
} Workshop;

/* One program that a task ran, for --explain and --trace. */
typedef struct {
    const char *name; /* static */
    gint64 start;
    gint64 end;
} Activity;

typedef enum { VERDICT_RAN, VERDICT_HIT, VERDICT_MISS } Verdict;

typedef struct {
    Workshop *workshop;
    const Job *job;
    Arena *arena;
    GString *out;
    GString *err;
    pid_t child;
    gint cancelled;
    unsigned temporaries;

    gint64 start;
    gint64 end;
    Verdict verdict;
    GString *notes;
    GArray *activities;
} Task;

typedef struct {
    const char *activity;
    Words argv;
    Words environment; /* may be NULL */
    const char *stdin_path;
    const char *stdout_path;
    bool traced;
    /* It is one of LLVM's programs, which can start as a copy of one that is loaded already. */
    bool forkable;
    /* Stops the program as soon as it prints a diagnostic. */
    bool must_be_silent;
} Invocation;

typedef struct {
    int status; /* as from wait */
    Span out;
    Span err;
    Span trace; /* `data` is NULL unless it is whole */
} Outcome;

#define LLVM_CRASH_REPORT "PLEASE submit a bug report"
#define OUTCOME_QUIET ((Outcome){.out = {"", 0}, .err = {"", 0}})

/* Runs a program when a slot is free. Gives whether it succeeded. */
bool task_spawn(Task *task, const Invocation *invocation, Outcome *outcome);
/* Adds what a program printed to what the task shows. */
void task_show(Task *task, const Outcome *outcome);
void task_note(Task *task, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *task_temporary(Task *task, const char *extension);
/* The folder's name means nothing to the user, and would be another run's on a cache hit. */
Span task_without_scratch_folder(Task *task, Span text);
bool task_is_cancelled(const Task *task);
/* From any thread: sends `signal` to the task's program, and lets it start no other. */
void task_cancel(Task *task, int signal);

#endif
