/* What all stages of planning share. Planning turns a request into targets, those into a graph of
 * phases, and that into jobs. It starts no compile and writes no file.
 *
 * The first error stays in `error`, and each stage's caller stops there. */
#ifndef GANTRY_PLAN_CONTEXT_H
#define GANTRY_PLAN_CONTEXT_H

#include "args/args.h"
#include "plugins/loader.h"
#include "support/error.h"

typedef struct Target Target;
typedef struct Node Node;
typedef struct Binder Binder;
typedef struct Step Step;
typedef struct File File;

typedef enum {
    NAME_TEMPORARY, /* in the scratch folder */
    NAME_KEPT,      /* of an intermediate file that stays */
    NAME_FINAL,
} OutputName;

/* All that the core needs to know about the program that uses it. */
typedef struct {
    /* The tools of a toolchain that selects none: up to assembling, and for packing. */
    const gantry_tool *compiler;
    const gantry_tool *packer;
    /* Fills in the services that depend on the compiler. The core has filled in the rest. */
    void (*complete_services)(gantry_services *services);
    /* The arguments that reach a target. */
    ArgList *(*select_args)(const Target *target);
    const char *(*name_output)(const Node *node, OutputName which);
    /* Makes a step's jobs. binder_add_step does that in the usual way. */
    File *(*bind_step)(Binder *binder, const Step *step, bool is_root);
} DriverHooks;

typedef struct {
    Arena *arena;
    const DriverHooks *hooks;
    const Registry *registry;
    Loader loader;
    const ArgList *args;
    gantry_services services;
    const char *self; /* the driver's own path */
    bool colour;
    GError *error;
    GPtrArray *warnings;
    GHashTable *memory;
    const char *scratch; /* a folder, not yet made, for all that is temporary */
    unsigned temporaries;
    /* The programs in this folder can be started as copies of one that is loaded. May be NULL. */
    const char *forkable_folder;
    Binder *binder; /* where tools add their commands; NULL before the last stage */
} PlanContext;

/* Zeroed memory, the same for the same key throughout planning. */
void *context_memory(PlanContext *context, const char *key, size_t size);
const char *context_temporary(PlanContext *context, const char *stem, const char *extension);
/* A warning is kept once, however many targets raise it. */
void context_warn(PlanContext *context, const char *message);
const char *context_model_name(const PlanContext *context, gantry_model model);

struct gantry_list {
    Arena *arena;
    GPtrArray *items;
};

/* A list through which a plugin adds to `items`. */
gantry_list *collector(PlanContext *context, GPtrArray *items);

#endif
