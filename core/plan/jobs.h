/* What planning gives the runner: commands, and the order that they need. */
#ifndef GANTRY_PLAN_JOBS_H
#define GANTRY_PLAN_JOBS_H

#include "support/words.h"

/* A command whose first argument starts with this is served by the driver itself. */
#define BUILTIN_PREFIX "--builtin="

typedef struct Command {
    GPtrArray *argv;
    GPtrArray *environment;  /* NAME=VALUE */
    const char *stdout_path; /* NULL shows it to the user */
    bool builtin;
    bool of_llvm; /* the program is in clang's own folder */
    bool reads_stdin;
    /* Set for a call of clang on one source file, which the runner may speed up. The two paths are
     * in the scratch folder, or NULL. */
    const char *source;
    const char *output;
    const char *depfile;
    bool depends_on_inodes; /* of the files that it reads */
    bool embeds_later;      /* it has an empty fat binary, which a later job replaces */
    /* Runs in place of a built-in step that fails. Plans do not show it. */
    const struct Command *fallback;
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
    bool output_is_optional; /* as for clang, which some options tell to write nothing */
    bool cacheable;
    bool keep_output; /* otherwise one outside the scratch folder goes when the run ends */
    unsigned index;
} Job;

typedef struct {
    GPtrArray *jobs;
    const char *scratch; /* a folder, not yet made, for all that is temporary */
} Plan;

/* The job's commands as `clang -###` would print them. */
void job_format(GString *text, const Job *job, const Command *command);

#endif
