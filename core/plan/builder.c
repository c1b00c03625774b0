/* Lays out the phases of all inputs. A source with device code is compiled once for each target,
 * and then the devices' results go into the host's object, into a bundle beside it, or into a link
 * of their own. The Model says which. */
#include "plan/graph.h"

typedef struct {
    const Targets *targets;
    const Request *request;
    const Model *model;
    GPtrArray *roots;
    GPtrArray *host_objects;
    GPtrArray *device_objects; /* a list for each device */
} Builder;

static void add_host_result(Builder *builder, Node *node)
{
    PlanContext *context = builder->targets->context;
    if (builder->request->last_phase == GANTRY_PHASE_LINK)
        g_ptr_array_add(builder->host_objects, node);
    else if (node->kind != NODE_INPUT || node->side != SIDE_NONE)
        g_ptr_array_add(builder->roots, node);
    else
        context_warn(context,
                     arena_format(context->arena, "%s: input unused, since %s", node->source->path,
                                  node->type == GANTRY_TYPE_OBJECT ? "nothing is linked"
                                                                   : "its phases come later"));
}

static Node *read_input(const Builder *builder, const Input *input, Target *target, Side side)
{
    Node *node = node_input(input, target, side);
    return builder->model->read_input ? builder->model->read_input(node) : node;
}

/* Returns an offload node for each device, over the phases that the request wants of it. */
static GPtrArray *device_results(const Builder *builder, const Input *input, Node *host)
{
    GPtrArray *results = arena_list(builder->targets->context->arena);
    FOR_EACH (Target, device, builder->targets->devices) {
        Node *node = read_input(builder, input, device, SIDE_DEVICE);
        if (builder->request->front_end_only) {
            node = node_phase(node, GANTRY_PHASE_COMPILE, GANTRY_TYPE_BITCODE);
        } else {
            if (builder->model->devices_read_host_ir && host->type == GANTRY_TYPE_BITCODE) {
                node = node_offload(phases_until(node, GANTRY_PHASE_COMPILE, false));
                g_ptr_array_insert(node->inputs, 0, host);
                host->consumers++;
            }
            node = builder->model->device_phases(node);
        }
        if (builder->model->link_devices)
            g_ptr_array_add(builder->device_objects->pdata[results->len], node);
        g_ptr_array_add(results, node_offload(node));
    }
    return results;
}

/* For results that the host's object cannot hold, such as assembly. */
static void add_side_by_side(Builder *builder, GPtrArray *results, Node *host)
{
    const Model *model = builder->model;
    g_ptr_array_add(results, host);
    Node *bundle = model->bundle && host->type != GANTRY_TYPE_NONE
                       ? model->bundle(builder->targets, results)
                       : NULL;
    if (!bundle && model->lists_host_first)
        g_ptr_array_insert(results, 0, g_ptr_array_steal_index(results, results->len - 1));
    if (bundle)
        g_ptr_array_add(builder->roots, bundle);
    else
        g_ptr_array_extend(builder->roots, results, NULL, NULL);
}

static void add_source(Builder *builder, const Input *input)
{
    const Request *request = builder->request;
    const Model *model = builder->model;
    Node *host = read_input(builder, input, builder->targets->host, SIDE_HOST);
    bool only_text = request->last_phase == GANTRY_PHASE_PREPROCESS && !request->dependencies_only;
    if (request->host_only ||
        (only_text && model->preprocesses_host_only && !request->device_only)) {
        add_host_result(builder, phases_until(host, GANTRY_PHASE_ASSEMBLE, false));
        return;
    }
    host = phases_until(host, GANTRY_PHASE_COMPILE, false);
    GPtrArray *results = device_results(builder, input, host);
    if (request->device_only) {
        if (model->device_outputs)
            results = model->device_outputs(builder->targets, results);
        if (!model->link_devices)
            g_ptr_array_extend(builder->roots, results, NULL, NULL);
        return;
    }
    Node *code = model->embedded_code && host->type != GANTRY_TYPE_NONE
                     ? model->embedded_code(builder->targets, results)
                     : NULL;
    if (code)
        node_add_input(host = node_offload(host), code);
    host = phases_until(host, GANTRY_PHASE_ASSEMBLE, false);
    if (code || model->link_devices)
        add_host_result(builder, host);
    else
        add_side_by_side(builder, results, host);
}

static void add_other(Builder *builder, const Input *input)
{
    const Model *model = builder->model;
    Node *parts = model->split_object ? model->split_object(builder->targets, input) : NULL;
    if (parts)
        FOR_EACH (GPtrArray, objects, builder->device_objects)
            g_ptr_array_add(objects, parts);
    /* The host's part of an object may be IR, which is still to be compiled. */
    if (parts || !builder->request->device_only)
        add_host_result(builder,
                        phases_until(parts ?: node_input(input, builder->targets->host, SIDE_NONE),
                                     GANTRY_PHASE_ASSEMBLE, false));
}

static Node *add_link(Builder *builder, Side side)
{
    Node like = {.source = ((Node *)builder->host_objects->pdata[0])->source,
                 .target = builder->targets->host,
                 .side = side};
    Node *link =
        node_join(builder->host_objects, &like,
                  builder->request->static_library ? GANTRY_PHASE_ARCHIVE : GANTRY_PHASE_LINK,
                  GANTRY_TYPE_IMAGE);
    g_ptr_array_add(builder->roots, link);
    return link;
}

static void add_offloading(Builder *builder)
{
    const Targets *targets = builder->targets;
    const Model *model = builder->model;
    bool device_only = builder->request->device_only;
    for (guint i = 0; i < targets->devices->len; i++)
        g_ptr_array_add(builder->device_objects, arena_list(targets->context->arena));
    FOR_EACH (const Input, input, builder->request->inputs)
        (targets_claim(targets, input) ? add_source : add_other)(builder, input);
    if (model->link_devices)
        g_ptr_array_add(
            device_only ? builder->roots : builder->host_objects,
            model->link_devices(targets, builder->device_objects, builder->host_objects));
    Node *link = builder->host_objects->len && !device_only ? add_link(builder, SIDE_HOST) : NULL;
    if (link && model->finish_link)
        model->finish_link(link);
}

/* For a request whose triple names a device, so that there is no host code. */
static void add_direct(Builder *builder)
{
    const Request *request = builder->request;
    Target *device = builder->targets->host;
    /* Where the back end makes the image, several inputs must be linked before it, as IR. */
    bool as_ir = request->last_phase == GANTRY_PHASE_LINK && request->inputs->len > 1 &&
                 target_image_phase(device) == GANTRY_PHASE_BACKEND;
    FOR_EACH (const Input, input, request->inputs) {
        if (input->language->model != GANTRY_MODEL_HOST)
            fail(
                &request->context->error,
                "'%s' needs a host, but --target= names the device %s; use --offload-arch= instead",
                input->path, device->call.triple);
        Node *node = node_input(input, device, SIDE_NONE);
        if (!as_ir || node->type != GANTRY_TYPE_BITCODE)
            node = phases_until(node, GANTRY_PHASE_ASSEMBLE, as_ir);
        add_host_result(builder, node);
    }
    const GPtrArray *objects = builder->host_objects;
    if (objects->len == 1 && ((Node *)objects->pdata[0])->type == GANTRY_TYPE_IMAGE)
        g_ptr_array_add(builder->roots, objects->pdata[0]);
    else if (objects->len)
        add_link(builder, SIDE_NONE);
}

bool graph_build(const Targets *targets, Graph *graph)
{
    Arena *arena = targets->context->arena;
    Builder builder = {targets,           targets->request,  targets->model,
                       arena_list(arena), arena_list(arena), arena_list(arena)};
    (targets->model ? add_offloading : add_direct)(&builder);
    *graph = (Graph){targets, builder.roots};
    return !targets->context->error;
}
