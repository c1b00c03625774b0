/* The second stage of planning: the host and the devices that the request is for. */
#ifndef GANTRY_PLAN_TARGETS_H
#define GANTRY_PLAN_TARGETS_H

#include "plan/request.h"

typedef struct Model Model;

typedef struct {
    PlanContext *context;
    const Request *request;
    const Model *model; /* NULL when there is no offloading */
    Target *host;       /* or the device that a triple names */
    GPtrArray *devices; /* Target */
} Targets;

/* A loaded toolchain with one arch, and the arguments that reach it. */
struct Target {
    gantry_call call;
    PlanContext *context;
    const Targets *targets;
    const Toolchain *toolchain;
    ArgList *args;
    GHashTable *dropped;     /* the arguments that its toolchain keeps from the compiler */
    const char *arch_source; /* the program whose list of archs its toolchain uses, or NULL */
};

/* Starts with no target. */
Targets targets_start(const Request *request);
/* `triple` may be NULL for this machine. */
bool targets_choose_host(Targets *targets, const char *triple);
bool targets_claim(const Targets *targets, const Input *input);

/* Gives NULL if the toolchain cannot be loaded. The target is not added to `targets`. */
Target *target_new(const Targets *targets, const ToolchainEntry *entry, gantry_model model,
                   const char *triple, const char *arch);
/* The canonical spelling. Reports an unknown arch, and gives NULL then. */
const char *target_parse_arch(Target *target, const char *text);
bool target_is_device(const Target *target);

static inline gantry_phase target_image_phase(const Target *target)
{
    return target->call.toolchain->image_phase(&target->call);
}

static inline Target *target_of(const gantry_call *call)
{
    return call->handle;
}

#endif
