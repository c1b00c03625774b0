#include "plan/phases.h"

static Node *new_node(NodeKind kind, const Node *like)
{
    Arena *arena = like->target->planner->arena;
    Node *node = ARENA_NEW(arena, Node);
    *node = (Node){.kind = kind,
                   .type = like->type,
                   .inputs = arena_list(arena),
                   .source = like->source,
                   .target = like->target,
                   .side = like->side,
                   .arch = like->arch};
    return node;
}

void node_add_input(Node *node, Node *input)
{
    g_ptr_array_add(node->inputs, input);
    input->consumers++;
}

GPtrArray *node_list(Planner *planner, Node *only)
{
    GPtrArray *list = arena_list(planner->arena);
    g_ptr_array_add(list, only);
    return list;
}

Node *node_input(const Input *input, Target *target, const char *side)
{
    Node like = {.type = input->language->type,
                 .source = input,
                 .target = target,
                 .side = side,
                 .arch = target_is_device(target) && *target->call.arch ? target->call.arch : NULL};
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
    return node_join(node_list(input->target->planner, input), input, phase, type);
}

Node *node_offload(Node *input)
{
    Node *node = new_node(NODE_OFFLOAD, input);
    node->phase = input->phase;
    node->type_name = input->type_name;
    node_add_input(node, input);
    return node;
}

const char *side_name(const Planner *planner, bool device)
{
    return arena_format(planner->arena, "%s-%s", device ? "device" : "host",
                        model_name(planner->model->id));
}

static gantry_phase image_phase(const Target *target)
{
    return target->call.toolchain->image_phase(&target->call);
}

static Node *add_backend(Node *node, bool as_ir)
{
    const Target *target = node->target;
    const Request *request = &target->planner->request;
    bool text = request->last_phase == GANTRY_PHASE_BACKEND;
    if (as_ir || request->emit_llvm || target->call.lto != GANTRY_LTO_NONE) {
        node = node_phase(node, GANTRY_PHASE_BACKEND,
                          text ? GANTRY_TYPE_IR_TEXT : GANTRY_TYPE_BITCODE);
        if (!as_ir && !request->emit_llvm)
            node->type_name = text ? "lto-ir" : "lto-bc";
        /* A toolchain's own back end makes images; IR always comes from clang. */
        node->tool = core_services.clang;
        return node;
    }
    bool image = !text && image_phase(target) == GANTRY_PHASE_BACKEND;
    return node_phase(node, GANTRY_PHASE_BACKEND, image ? GANTRY_TYPE_IMAGE : GANTRY_TYPE_ASSEMBLY);
}

Node *phases_until(Node *node, gantry_phase last, bool as_ir)
{
    const Request *request = &node->target->planner->request;
    const Language *language = node->source->language;
    last = MIN(last, request->last_phase);
    bool assembly = language->type == GANTRY_TYPE_ASSEMBLY;

    if (node->kind == NODE_INPUT && language->preprocessed) {
        node = node_phase(node, GANTRY_PHASE_PREPROCESS,
                          assembly ? GANTRY_TYPE_ASSEMBLY : GANTRY_TYPE_PREPROCESSED);
        if (request->dependencies_only) {
            node->type = GANTRY_TYPE_NONE;
            node->type_name = "dependencies";
        }
    }
    bool is_ir = node->type == GANTRY_TYPE_BITCODE;
    /* IR needs no compile before a back end that reads it as it is. */
    bool compile = node->type == GANTRY_TYPE_PREPROCESSED ||
                   (node->kind == NODE_INPUT && is_ir &&
                    (image_phase(node->target) != GANTRY_PHASE_BACKEND ||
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
    const Request *request = &target->planner->request;
    bool wants_image = request->last_phase >= GANTRY_PHASE_ASSEMBLE && !request->emit_llvm;
    /* With LTO the linker does the back end's work. */
    bool lto = wants_image && target->call.lto != GANTRY_LTO_NONE;
    node = phases_until(node, lto ? GANTRY_PHASE_COMPILE : GANTRY_PHASE_ASSEMBLE, false);
    if (lto || (wants_image && image_phase(target) == GANTRY_PHASE_LINK))
        node = node_phase(node, GANTRY_PHASE_LINK, GANTRY_TYPE_IMAGE);
    return node;
}

static void add_result(Planner *planner, Node *node, GPtrArray *objects)
{
    if (planner->request.last_phase == GANTRY_PHASE_LINK)
        g_ptr_array_add(objects, node);
    else if (node->kind != NODE_INPUT)
        g_ptr_array_add(planner->roots, node);
    else
        core_services.warning(
            &planner->host->call, "%s: input unused, since %s", node->source->path,
            node->type == GANTRY_TYPE_OBJECT ? "nothing is linked" : "its phases come later");
}

void phases_add_plain(Planner *planner, const Input *input, GPtrArray *objects)
{
    Node *node = node_input(input, planner->host, NULL);
    add_result(planner, phases_until(node, GANTRY_PHASE_ASSEMBLE, false), objects);
}

Node *phases_link_host(Planner *planner, const GPtrArray *objects, const char *side)
{
    Node like = {
        .source = ((Node *)objects->pdata[0])->source, .target = planner->host, .side = side};
    return node_join(objects, &like,
                     planner->request.static_library ? GANTRY_PHASE_ARCHIVE : GANTRY_PHASE_LINK,
                     GANTRY_TYPE_IMAGE);
}

void phases_add_direct(Planner *planner)
{
    const Request *request = &planner->request;
    bool linking = request->last_phase == GANTRY_PHASE_LINK;
    /* A back end that makes the image needs a linker only to join several inputs, as IR. */
    bool joins_ir = linking && image_phase(planner->host) == GANTRY_PHASE_BACKEND;
    GPtrArray *objects = arena_list(planner->arena);
    FOR_EACH (const Input, input, request->inputs) {
        if (input->language->model != GANTRY_MODEL_HOST)
            fail(
                &planner->error,
                "'%s' needs a host, but --target= names the device %s; use --offload-arch= instead",
                input->path, planner->host->call.triple);
        Node *node = node_input(input, planner->host, NULL);
        bool as_ir = joins_ir && request->inputs->len > 1;
        if (!as_ir || node->type != GANTRY_TYPE_BITCODE)
            node = phases_until(node, GANTRY_PHASE_ASSEMBLE, as_ir);
        add_result(planner, node, objects);
    }
    if (objects->len == 1 && ((Node *)objects->pdata[0])->type == GANTRY_TYPE_IMAGE)
        g_ptr_array_add(planner->roots, objects->pdata[0]);
    else if (objects->len)
        g_ptr_array_add(planner->roots, phases_link_host(planner, objects, NULL));
}
