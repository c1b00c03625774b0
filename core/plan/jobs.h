/* The last stage of planning, and what the runner gets: commands, and the order that they need. */
#ifndef GANTRY_PLAN_JOBS_H
#define GANTRY_PLAN_JOBS_H

#include "support/words.h"

struct Task;
struct Outcome;

typedef struct Command {
    GPtrArray *argv;
    GPtrArray *environment;  /* NAME=VALUE */
    const char *stdout_path; /* NULL shows it to the user */
    /* The files in the scratch folder that it reads and writes. The cache relies on these, and
     * learns of all other files by tracing the program. */
    GPtrArray *inputs;
    GPtrArray *outputs;
    bool forkable; /* its program can start as a copy of one that is loaded already */
    bool reads_stdin;
    /* If set, the runner calls this in place of the program. The result must be the same. */
    bool (*run)(struct Task *task, const struct Command *command, struct Outcome *outcome);
    void *details; /* for `run` */
} Command;

typedef struct Job {
    const char *label;
    GPtrArray *commands; /* run in order */
    GPtrArray *needs;    /* Job; all come earlier in the plan */
    /* Jobs of one unit compile one source, so a diagnostic is shown for the first of them only. */
    const void *unit;
    const char *output;
    /* Where `output` goes once it is whole, "-" being standard output. NULL leaves it there. */
    const char *destination;
    bool output_is_optional; /* some options tell a compiler to write nothing */
    bool cacheable;
    bool keep_output; /* if not, `output` is removed when the run ends, wherever it is */
    unsigned index;
} Job;

typedef struct {
    GPtrArray *jobs;
    const char *scratch; /* a folder, not yet made, for all that is temporary */
} Plan;

Job *job_new(Arena *arena, const char *label);
Command *job_add_command(Arena *arena, Job *job, const char *program);
/* Fills in every command's inputs and outputs from the scratch paths that end its arguments. The
 * first command in the plan to name a path writes that file, and the later ones read it. */
void plan_declare_files(const Plan *plan);
/* Appends a command as a line that a shell can run. */
void job_format(GString *text, const Job *job, const Command *command);

#endif
