#include "plan/graph.h"

static Node *new_node(NodeKind kind, const Node *like)
{
    Arena *arena = like->target->context->arena;
    Node *node = ARENA_NEW(arena, Node);
    *node = (Node){.kind = kind,
                   .type = like->type,
                   .inputs = arena_list(arena),
                   .source = like->source,
                   .target = like->target,
                   .side = like->side,
                   .for_all_archs = like->for_all_archs};
    return node;
}

void node_add_input(Node *node, Node *input)
{
    g_ptr_array_add(node->inputs, input);
    input->consumers++;
}

Node *node_input(const Input *input, Target *target, Side side)
{
    Node like = {.type = input->language->type, .source = input, .target = target, .side = side};
    return new_node(NODE_INPUT, &like);
}

Node *node_join(const GPtrArray *inputs, const Node *like, gantry_phase phase, gantry_type type)
{
    Node *node = new_node(NODE_PHASE, like);
    node->phase = phase;
    node->type = type;
    FOR_EACH (Node, input, inputs)
        node_add_input(node, input);
    return node;
}

Node *node_phase(Node *input, gantry_phase phase, gantry_type type)
{
    Node *node = new_node(NODE_PHASE, input);
    node->phase = phase;
    node->type = type;
    node_add_input(node, input);
    return node;
}

Node *node_offload(Node *input)
{
    Node *node = new_node(NODE_OFFLOAD, input);
    node->phase = input->phase;
    node->for_lto = input->for_lto;
    node_add_input(node, input);
    return node;
}

const char *node_arch(const Node *node)
{
    const Target *target = node->target;
    return target_is_device(target) && *target->call.arch && !node->for_all_archs
               ? target->call.arch
               : NULL;
}

static Node *add_backend(Node *node, bool as_ir)
{
    const Target *target = node->target;
    const Request *request = target->targets->request;
    bool text = request->last_phase == GANTRY_PHASE_BACKEND;
    if (as_ir || request->emit_ir || target->call.lto != GANTRY_LTO_NONE) {
        node = node_phase(node, GANTRY_PHASE_BACKEND,
                          text ? GANTRY_TYPE_IR_TEXT : GANTRY_TYPE_BITCODE);
        node->for_lto = target->call.lto != GANTRY_LTO_NONE && !request->emit_ir;
        /* A toolchain's own back end makes images; IR always comes from the compiler. */
        node->tool = target->context->hooks->compiler;
        return node;
    }
    bool image = !text && target_image_phase(target) == GANTRY_PHASE_BACKEND;
    return node_phase(node, GANTRY_PHASE_BACKEND, image ? GANTRY_TYPE_IMAGE : GANTRY_TYPE_ASSEMBLY);
}

Node *phases_until(Node *node, gantry_phase last, bool as_ir)
{
    const Request *request = node->target->targets->request;
    const Language *language = node->source->language;
    last = MIN(last, request->last_phase);
    bool assembly = language->type == GANTRY_TYPE_ASSEMBLY;

    if (node->kind == NODE_INPUT && language->preprocessed) {
        node = node_phase(node, GANTRY_PHASE_PREPROCESS,
                          assembly ? GANTRY_TYPE_ASSEMBLY : GANTRY_TYPE_PREPROCESSED);
        if (request->dependencies_only)
            node->type = GANTRY_TYPE_NONE;
    }
    bool is_ir = node->type == GANTRY_TYPE_BITCODE;
    /* IR needs no compile before a back end that reads it as it is. */
    bool compile = node->type == GANTRY_TYPE_PREPROCESSED ||
                   (node->kind == NODE_INPUT && is_ir &&
                    (target_image_phase(node->target) != GANTRY_PHASE_BACKEND ||
                     request->last_phase == GANTRY_PHASE_COMPILE));
    if (last >= GANTRY_PHASE_COMPILE && compile)
        node = node_phase(node, GANTRY_PHASE_COMPILE,
                          request->last_phase == GANTRY_PHASE_COMPILE ? GANTRY_TYPE_NONE
                                                                      : GANTRY_TYPE_BITCODE);
    if (last >= GANTRY_PHASE_BACKEND && node->type == GANTRY_TYPE_BITCODE)
        node = add_backend(node, as_ir);
    if (last >= GANTRY_PHASE_ASSEMBLE && node->type == GANTRY_TYPE_ASSEMBLY)
        node = node_phase(node, GANTRY_PHASE_ASSEMBLE, GANTRY_TYPE_OBJECT);
    return node;
}

Node *phases_to_image(Node *node)
{
    const Target *target = node->target;
    const Request *request = target->targets->request;
    bool wants_image = request->last_phase >= GANTRY_PHASE_ASSEMBLE && !request->emit_ir;
    /* With LTO the linker does the back end's work. */
    bool lto = wants_image && target->call.lto != GANTRY_LTO_NONE;
    node = phases_until(node, lto ? GANTRY_PHASE_COMPILE : GANTRY_PHASE_ASSEMBLE, false);
    if (lto || (wants_image && target_image_phase(target) == GANTRY_PHASE_LINK))
        node = node_phase(node, GANTRY_PHASE_LINK, GANTRY_TYPE_IMAGE);
    return node;
}
