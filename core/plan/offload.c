/* The phases of CUDA, OpenMP, and HIP with packages. Each source gives one host object, which holds
 * the code of all its devices: finished, in a fat binary, or in packages that the linker wrapper
 * links at the end. */
#include "plan/offload.h"

bool offload_check_preprocessed(Planner *planner, const Input *input)
{
    const Request *request = &planner->request;
    if (input->language->type != GANTRY_TYPE_PREPROCESSED || request->host_only)
        return true;
    /* Clang's driver would compile it for the host, whatever it is told. */
    if (planner->model->id != GANTRY_MODEL_HIP)
        return fail(&planner->error,
                    "'%s' is preprocessed for one target; compile its source instead, or add "
                    "--offload-host-only",
                    input->path);
    if (request->device_only && planner->devices->len == 1)
        return true;
    return fail(&planner->error,
                "'%s' is preprocessed for one target; add --offload-host-only, or "
                "--offload-device-only with one arch",
                input->path);
}

/* `host_ir` is NULL unless the device's compile reads it. */
static Node *device_result(const Input *input, Target *device, Node *host_ir)
{
    const Planner *planner = device->planner;
    Node *node = node_input(input, device, side_name(planner, true));
    if (planner->request.front_end_action)
        return node_phase(node, GANTRY_PHASE_COMPILE, GANTRY_TYPE_BITCODE);
    if (host_ir) {
        node = node_offload(phases_until(node, GANTRY_PHASE_COMPILE, false));
        g_ptr_array_insert(node->inputs, 0, host_ir);
        host_ir->consumers++;
    }
    if (!planner->model->packaged)
        return phases_to_image(node);
    return phases_until(node, GANTRY_PHASE_ASSEMBLE,
                        device->call.toolchain->linkable_type(&device->call) ==
                            GANTRY_TYPE_BITCODE);
}

static Node *fat_binary(const GPtrArray *results)
{
    /* The packer may add the assembly, which a later device can translate for itself. */
    FOR_EACH (Node, result, results) {
        const Node *image = result->inputs->pdata[0];
        if (image->phase == GANTRY_PHASE_ASSEMBLE)
            node_add_input(result, image->inputs->pdata[0]);
    }
    return node_pack(results, GANTRY_TYPE_FAT_BINARY);
}

Node *offload_bundle(const GPtrArray *parts, const Node *like)
{
    Node *node = node_join(parts, like, GANTRY_PHASE_PACK, like->type);
    node->type_name = like->type_name;
    node->tool = &bundle_tool;
    node->phase_name = "clang-offload-bundler";
    return node;
}

/* Gives the host's result, if there is one. Any others go to `roots`. */
static Node *add_source(Planner *planner, const Input *input)
{
    const Request *request = &planner->request;
    Node *host = node_input(input, planner->host, side_name(planner, false));
    bool only_text = request->last_phase == GANTRY_PHASE_PREPROCESS && !request->dependencies_only;
    if (request->host_only || (only_text && !request->device_only))
        return phases_until(host, GANTRY_PHASE_ASSEMBLE, false);

    host = phases_until(host, GANTRY_PHASE_COMPILE, false);
    bool reads_host =
        planner->model->id == GANTRY_MODEL_OPENMP && host->type == GANTRY_TYPE_BITCODE;
    GPtrArray *results = arena_list(planner->arena);
    FOR_EACH (Target, device, planner->devices)
        g_ptr_array_add(results,
                        node_offload(device_result(input, device, reads_host ? host : NULL)));
    if (request->device_only || host->type == GANTRY_TYPE_NONE) {
        g_ptr_array_extend(planner->roots, results, NULL, NULL);
        return request->device_only ? NULL : host;
    }
    if (!planner->model->packaged &&
        (request->emit_llvm || request->last_phase < GANTRY_PHASE_ASSEMBLE)) {
        /* Assembly and IR make no fat binary, so the host's and the devices' go side by side. */
        host = phases_until(host, GANTRY_PHASE_ASSEMBLE, false);
        g_ptr_array_add(results, host);
        return offload_bundle(results, host);
    }
    host = node_offload(host);
    node_add_input(host, planner->model->packaged ? packages_node(results) : fat_binary(results));
    return phases_until(host, GANTRY_PHASE_ASSEMBLE, false);
}

void offload_add_phases(Planner *planner)
{
    const Request *request = &planner->request;
    GPtrArray *objects = arena_list(planner->arena);
    FOR_EACH (const Input, input, request->inputs) {
        if (!planner_claims(planner, input)) {
            if (!request->device_only)
                phases_add_plain(planner, input, objects);
        } else if (offload_check_preprocessed(planner, input)) {
            Node *host = add_source(planner, input);
            if (host)
                g_ptr_array_add(request->last_phase == GANTRY_PHASE_LINK ? objects : planner->roots,
                                host);
        }
    }
    if (!objects->len)
        return;
    Node *link = phases_link_host(planner, objects, side_name(planner, false));
    if (linker_wrapper_is_needed(planner)) {
        link->tool = &linker_wrapper_tool;
        link->phase_name = "clang-linker-wrapper";
    }
    g_ptr_array_add(planner->roots, link);
}

void offload_add_embedding(const Target *target, const gantry_step *step, GPtrArray *words)
{
    const Planner *planner = target->planner;
    const gantry_file *code = step->inputs[1];
    if (!code)
        return;
    if (planner->model->packaged)
        WORDS_ADD(words, "-Xclang",
                  arena_format(planner->arena, "-fembed-offload-object=%s", code->path));
    else
        WORDS_ADD(words, "-Xclang", "-fcuda-include-gpubinary", "-Xclang", code->path);
}
