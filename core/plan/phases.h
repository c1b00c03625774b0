/* The phase graph. It says what becomes of each input, and names no tool and no file. Its shape and
 * words are clang's, so that the two drivers' -ccc-print-phases can be compared. */
#ifndef GANTRY_PLAN_PHASES_H
#define GANTRY_PLAN_PHASES_H

#include "plan/planner.h"

typedef enum {
    NODE_INPUT,
    NODE_PHASE,
    /* Passes its own target's input on. Any others go to the phase that follows. */
    NODE_OFFLOAD,
} NodeKind;

struct Node {
    NodeKind kind;
    gantry_phase phase;
    gantry_type type;
    GPtrArray *inputs;
    const Input *source; /* the first that it comes from */
    Target *target;
    /* "host-hip", "device-hip" and so on; NULL for code that takes no part in offloading. */
    const char *side;
    const char *arch; /* NULL on the host, and for all archs at once */
    /* A phase of the offload model's own has a tool here; otherwise the toolchain selects one. */
    const gantry_tool *tool;
    const char *phase_name; /* NULL for the usual one */
    const char *type_name;  /* NULL for the usual one */
    /* A node that can give each consumer something else binds itself. */
    GPtrArray *(*bind_for)(Node *node, Target *consumer);
    void *state;
    bool hidden; /* not printed: clang finds these inputs without a phase */
    unsigned consumers;
    GPtrArray *files; /* once it is bound */
};

/* `side` may be NULL. */
Node *node_input(const Input *input, Target *target, const char *side);
/* The next phase of `input`, for the same target. */
Node *node_phase(Node *input, gantry_phase phase, gantry_type type);
/* A phase that takes several inputs. It is for the same target and side as `like`. */
Node *node_join(const GPtrArray *inputs, const Node *like, gantry_phase phase, gantry_type type);
Node *node_offload(Node *input);
void node_add_input(Node *node, Node *input);
GPtrArray *node_list(Planner *planner, Node *only);

/* The phases from `node` up to `last`, as far as the target and the request let them go. They end
 * in IR if the request or the target's LTO mode wants that, or if `as_ir` is set. */
Node *phases_until(Node *node, gantry_phase last, bool as_ir);
/* The phases that give a device's image, or as much of them as the request wants. */
Node *phases_to_image(Node *node);
/* Adds the phases of an input that has no device code to `roots`, or to `objects` if it is linked.
 */
void phases_add_plain(Planner *planner, const Input *input, GPtrArray *objects);
Node *phases_link_host(Planner *planner, const GPtrArray *objects, const char *side);
/* All the phases of a call whose --target= is a device. */
void phases_add_direct(Planner *planner);

const char *side_name(const Planner *planner, bool device);
void phases_format(const Planner *planner, GString *text);

#endif
