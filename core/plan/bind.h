/* Binds phases to tools and files, which gives the jobs. */
#ifndef GANTRY_PLAN_BIND_H
#define GANTRY_PLAN_BIND_H

#include "plan/phases.h"

typedef struct {
    gantry_file as; /* first: tools get this part */
    const Input *source;
    Job *producer;     /* NULL for a user's file */
    const char *shown; /* its name in the end */
} File;

/* bind.c */
void bind_roots(Planner *planner);
/* The files that `node` gives `consumer`. */
GPtrArray *bind_node(Node *node, Target *consumer);
File *file_new(const Node *node, Target *target, gantry_type type, const char *path);
void job_needs(Job *job, const File *file);
void bindings_add(Planner *planner, const Target *target, const char *tool, const GPtrArray *inputs,
                  const char *outputs);

/* naming.c */
/* The name that clang gives a node's output when it is kept. */
const char *name_kept(const Node *node, gantry_type type, bool final);
const char *name_temporary(const Node *node, const Target *target, gantry_type type);
/* The user's name for a root's output, or clang's. */
const char *name_final(const Node *node);
void outputs_check(Planner *planner);

/* dependencies.c */
/* Makes the command list the files that it reads, if the user wants a make rule. */
void dependencies_request(Planner *planner, const Input *source, Command *command);
void dependencies_add_jobs(Planner *planner);

/* The tools of the core: clang_tool.c, bundle_tools.c and relocatable.c. */
extern const gantry_tool clang_tool;
Words clang_recompile_command(const gantry_call *call, const gantry_file *input);
extern const gantry_tool fat_binary_tool;
extern const gantry_tool bundle_tool;
const char *bundle_default_id(const gantry_call *call);
/* An object to link, as a node that gives the host and each device its own part. */
Node *relocatable_unbundle(Planner *planner, const Input *input);
bool relocatable_is_bundle(Planner *planner, const char *path);
/* The devices' links of `objects`, a list for each device, and their fat binary. */
Node *relocatable_link(Planner *planner, const GPtrArray *device_objects,
                       const GPtrArray *host_objects);
/* Packs images, which are offload nodes, with the first base toolchain among them. */
Node *node_pack(const GPtrArray *images, gantry_type type);

#endif
