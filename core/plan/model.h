/* An offload model. The phase builder (builder.c) lays out the same steps for every model, and asks
 * this table wherever models differ. A function may be NULL unless it is marked as required. */
#ifndef GANTRY_PLAN_MODEL_H
#define GANTRY_PLAN_MODEL_H

#include "plan/targets.h"

struct Model {
    gantry_model id;
    bool devices_read_host_ir;   /* each device's compile takes the host's IR as an input */
    bool preprocesses_host_only; /* preprocessed text is the host's, unless devices' is asked for */
    bool lists_host_first;       /* when each target has an output file of its own */

    /* Whether the input is a source with device code. Required. */
    bool (*claims)(const Request *request, const Input *input);
    /* Checks an input node, or puts phases in front of the compiler. */
    Node *(*read_input)(Node *input);
    /* A device's phases from that node on. Required. */
    Node *(*device_phases)(Node *node);
    /* What the host's object is to hold of the devices' results; NULL if they cannot go there. */
    Node *(*embedded_code)(const Targets *targets, const GPtrArray *results);
    /* One file of `parts`, the last being the host's; NULL if they are to stay apart. */
    Node *(*bundle)(const Targets *targets, const GPtrArray *parts);
    /* The outputs of a compile for the devices only. By default they are the results. */
    GPtrArray *(*device_outputs)(const Targets *targets, GPtrArray *results);

    /* For a model that links each device's code across files. The first gives a node that has a
     * part for every target, or NULL if the input has no device code. The second gives what the
     * host's link needs, from a list of objects for each device. */
    Node *(*split_object)(const Targets *targets, const Input *input);
    Node *(*link_devices)(const Targets *targets, const GPtrArray *device_objects,
                          const GPtrArray *host_objects);
    /* May change the node of the host's link. */
    void (*finish_link)(Node *link);
};

#endif
