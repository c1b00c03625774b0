/* The third stage of planning: a graph of phases. It says what becomes of each input, and names no
 * file. */
#ifndef GANTRY_PLAN_GRAPH_H
#define GANTRY_PLAN_GRAPH_H

#include "plan/model.h"

typedef struct {
    const Targets *targets;
    GPtrArray *roots; /* Node */
} Graph;

typedef enum {
    NODE_INPUT,
    NODE_PHASE,
    /* Its result is the input that has its own target. The next phase gets the others too. */
    NODE_OFFLOAD,
} NodeKind;

typedef enum { SIDE_NONE /* it takes no part in offloading */, SIDE_HOST, SIDE_DEVICE } Side;

struct Node {
    NodeKind kind;
    gantry_phase phase;
    gantry_type type;
    GPtrArray *inputs;
    const Input *source; /* the first that it comes from */
    Target *target;
    Side side;
    bool for_all_archs; /* it serves all devices, and `target` is just one of them */
    bool for_lto;       /* it is IR in the place of an object or of assembly */
    /* A phase of the offload model's own has a tool here; otherwise the toolchain selects one. */
    const gantry_tool *tool;
    /* If set, this replaces the usual binding, for a node whose files depend on the consumer. */
    GPtrArray *(*bind_for)(Binder *binder, const Node *node, Target *consumer);
    void *state; /* for `bind_for` */
    unsigned consumers;
};

/* builder.c */
bool graph_build(const Targets *targets, Graph *graph);

Node *node_input(const Input *input, Target *target, Side side);
/* The next phase of `input`, for the same target. */
Node *node_phase(Node *input, gantry_phase phase, gantry_type type);
/* A phase that takes several inputs. It is for the same target and side as `like`. */
Node *node_join(const GPtrArray *inputs, const Node *like, gantry_phase phase, gantry_type type);
Node *node_offload(Node *input);
void node_add_input(Node *node, Node *input);
/* The one arch that the node is for, or NULL. */
const char *node_arch(const Node *node);

/* The phases from `node` up to `last`, as far as the target and the request let them go. They end
 * in IR if the request or the target's LTO mode wants that, or if `as_ir` is set. */
Node *phases_until(Node *node, gantry_phase last, bool as_ir);
/* The phases that give a device's image, or as much of them as the request wants. */
Node *phases_to_image(Node *node);

#endif
