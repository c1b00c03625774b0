/* The first stage of planning: what the user asked for. The driver reads it from the arguments. */
#ifndef GANTRY_PLAN_REQUEST_H
#define GANTRY_PLAN_REQUEST_H

#include "plan/context.h"

typedef struct {
    const char *name;       /* as -x spells it */
    const char *extensions; /* each between two spaces */
    gantry_type type;
    gantry_model model;       /* GANTRY_MODEL_HOST unless the language itself offloads */
    const char *preprocessed; /* the language that preprocessing gives, if it is needed */
} Language;

typedef struct {
    const Arg *arg;
    const char *path; /* NULL for a linker's option that has a place among the inputs */
    const Language *language;
    bool language_given; /* by -x */
} Input;

typedef struct {
    PlanContext *context;
    GPtrArray *inputs;
    gantry_phase last_phase;
    const char *output;
    const char *save_temps; /* the prefix of the kept files' paths; NULL if none are kept */
    bool dependencies_only; /* it wants a make rule and nothing else */
    bool front_end_only;    /* it wants a report of the front end's in place of code */
    bool emit_ir;
    bool host_only;
    bool device_only;
    bool relocatable;
    bool static_library;
    bool only_prints;
    bool verbose;
    /* The compiler names further files after its output, so outputs keep their names. */
    bool side_outputs;
} Request;

#endif
