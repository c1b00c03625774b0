/* Binds the graph's phases to tools and files, which gives the jobs. */
#ifndef GANTRY_PLAN_BINDER_H
#define GANTRY_PLAN_BINDER_H

#include "plan/graph.h"
#include "plan/jobs.h"

struct Binder {
    PlanContext *context;
    const Targets *targets;
    Plan plan;
    Job *job;          /* the one that a tool is building */
    GHashTable *bound; /* a Node to its Files */
};

struct File {
    gantry_file as; /* first: tools get this part */
    const Input *source;
    Job *producer;     /* NULL for a user's file */
    const char *shown; /* its final name, which is the one that users see */
};

/* Consecutive phases that one tool serves. */
struct Step {
    const Node *node; /* its last phase */
    const gantry_tool *tool;
    GPtrArray *phases; /* Node, the last first */
    GPtrArray *inputs; /* File */
};

/* Makes the jobs of all roots. The driver may add more, and then calls plan_declare_files. */
Binder *binder_bind(const Graph *graph);
/* Binds `node` if that has not happened yet, and returns the Files that `consumer` gets of it. */
GPtrArray *binder_bind_node(Binder *binder, const Node *node, Target *consumer);
/* Makes one job of a step, and gives its output. */
File *binder_add_step(Binder *binder, const Step *step, bool is_root);
/* Names the file in which `job` leaves the step's output. */
File *binder_place_output(const Step *step, Job *job, bool is_root);
/* The new job becomes the one that is being built. */
Job *binder_add_job(Binder *binder, const char *label);
Command *binder_add_command(Binder *binder, const char *program);

File *file_new(const Node *node, Target *target, gantry_type type, const char *path);
void job_needs(Job *job, const File *file);

static inline Binder *binder_of(const gantry_call *call)
{
    return target_of(call)->context->binder;
}

#endif
