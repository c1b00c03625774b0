/* The phases of HIP. Without -fgpu-rdc each source gets a fat binary of its own, inside its host
 * object. With it, device code stays bitcode until the link (relocatable.c). */
#include "plan/offload.h"

typedef struct {
    Planner *planner;
    const Request *request;
    const char *host_side;
    const char *device_side;
    GPtrArray *host_objects;
    GPtrArray *device_objects; /* a list for each device */
    bool links_devices;
} Builder;

static bool claims(const Planner *planner, const Input *input)
{
    (void)planner;
    return input->language->model == GANTRY_MODEL_HIP;
}

static GPtrArray *text_bundle_ids(Planner *planner, const char *path)
{
    static const char marker[] = "\n// __CLANG_OFFLOAD_BUNDLE____START__ ";
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *ids = arena_list(planner->arena);
    Span text;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !file_read(arena, path, &text, NULL))
        return ids;
    for (const char *at = text.data; (at = strstr(at, marker));) {
        at += strlen(marker);
        words_add(ids, arena_copy_length(planner->arena, at, strcspn(at, "\r\n")));
    }
    return ids;
}

static void build_text_part(const gantry_call *call, const gantry_step *step)
{
    Planner *planner = target_of(call)->planner;
    WORDS_ADD(planner_add_command(planner, planner_program(planner, "clang-offload-bundler"))->argv,
              "-unbundle", "-type=hipi",
              arena_format(planner->arena, "-targets=%s", bundle_default_id(call)),
              arena_format(planner->arena, "-input=%s", step->inputs[0]->path),
              arena_format(planner->arena, "-output=%s", step->output->path));
}

static const gantry_tool text_part_tool = {sizeof(gantry_tool), "offload bundler", build_text_part};

/* Gives clang a preprocessed input, which -E may have bundled, in the form that it can read. */
static Node *preprocessed_part(Node *input)
{
    Planner *planner = input->target->planner;
    LinkedCode code = {.name = input->source->path};
    code.ids = text_bundle_ids(planner, code.name);
    bool bundled = code.ids->len, device = target_is_device(input->target);
    if (!bundled)
        offload_check_preprocessed(planner, input->source);
    /* Clang takes a device's part only from a bundle, and a missing one as empty. */
    if (bundled && device)
        linked_code_id(&code, input->target);
    if (bundled == device)
        return input;
    Node *node = node_phase(input, GANTRY_PHASE_PREPROCESS, GANTRY_TYPE_PREPROCESSED);
    node->tool = device ? &bundle_tool : &text_part_tool;
    node->phase_name = device ? "clang-offload-bundler" : "clang-offload-unbundler";
    return node;
}

static Node *source_input(const Input *input, Target *target, const char *side)
{
    Node *node = node_input(input, target, side);
    return node->type == GANTRY_TYPE_PREPROCESSED ? preprocessed_part(node) : node;
}

static Node *host_input(const Builder *builder, const Input *input)
{
    return source_input(input, builder->planner->host, builder->host_side);
}

static bool emits_relocatable(const Planner *planner)
{
    return args_flag(planner->args, "-fhip-emit-relocatable", "-fno-hip-emit-relocatable", false);
}

/* Each device's phases as far as the request goes, under an offload node. */
static GPtrArray *device_results(const Builder *builder, const Input *input)
{
    GPtrArray *results = arena_list(builder->planner->arena);
    FOR_EACH (Target, device, builder->planner->devices) {
        Node *node = source_input(input, device, builder->device_side);
        bool relocatable = builder->request->relocatable;
        if (builder->request->front_end_action)
            node = node_phase(node, GANTRY_PHASE_COMPILE, GANTRY_TYPE_BITCODE);
        else if (relocatable || emits_relocatable(builder->planner))
            node = phases_until(node, GANTRY_PHASE_ASSEMBLE,
                                relocatable && device->call.lto == GANTRY_LTO_NONE);
        else
            node = phases_to_image(node);
        g_ptr_array_add(results, node_offload(node));
    }
    return results;
}

static void add_device_only(const Builder *builder, GPtrArray *results)
{
    Planner *planner = builder->planner;
    const Node *first = results->pdata[0];
    bool images = first->type == GANTRY_TYPE_IMAGE;
    /* Preprocessed text for several archs can go to one file only as a bundle. */
    bool by_default = images || (first->type == GANTRY_TYPE_PREPROCESSED && results->len > 1 &&
                                 builder->request->output);
    if (first->type == GANTRY_TYPE_NONE ||
        !args_flag(planner->args, "--gpu-bundle-output", "--no-gpu-bundle-output", by_default)) {
        FOR_EACH (Node, result, results)
            g_ptr_array_add(planner->roots, images && !builder->request->new_driver
                                                ? node_offload(result)
                                                : result);
        return;
    }
    Node *packed = node_pack(results, images ? GANTRY_TYPE_FAT_BINARY : first->type);
    if (!images) {
        packed->tool = &bundle_tool;
        packed->phase_name = "clang-offload-bundler";
    }
    /* Clang's two drivers print this step a little differently. */
    packed->arch = builder->request->new_driver ? NULL : "";
    Node *root = node_offload(packed);
    root->type_name = builder->request->new_driver ? "none" : NULL;
    g_ptr_array_add(planner->roots, root);
}

static void add_host_result(Builder *builder, Node *node)
{
    bool linking = builder->request->last_phase == GANTRY_PHASE_LINK;
    g_ptr_array_add(linking ? builder->host_objects : builder->planner->roots, node);
}

static void add_for_device_link(Builder *builder, const GPtrArray *results)
{
    for (guint i = 0; i < results->len; i++)
        g_ptr_array_add(builder->device_objects->pdata[i],
                        ((Node *)results->pdata[i])->inputs->pdata[0]);
}

static void add_source(Builder *builder, const Input *input)
{
    const Request *request = builder->request;
    Planner *planner = builder->planner;
    if (request->host_only) {
        add_host_result(builder,
                        phases_until(host_input(builder, input), GANTRY_PHASE_ASSEMBLE, false));
        return;
    }
    GPtrArray *results = device_results(builder, input);
    if (builder->links_devices)
        add_for_device_link(builder, results);
    if (request->device_only) {
        if (!builder->links_devices)
            add_device_only(builder, results);
        return;
    }

    Node *host = host_input(builder, input);
    bool images = ((Node *)results->pdata[0])->type == GANTRY_TYPE_IMAGE;
    if (images) {
        host = node_offload(phases_until(host, GANTRY_PHASE_COMPILE, false));
        node_add_input(host, node_pack(results, GANTRY_TYPE_FAT_BINARY));
    }
    host = phases_until(host, GANTRY_PHASE_ASSEMBLE, false);
    bool unbundled =
        !images && !builder->links_devices && !request->new_driver &&
        !args_flag(planner->args, "--gpu-bundle-output", "--no-gpu-bundle-output", true);
    if (host->type == GANTRY_TYPE_NONE || unbundled) {
        g_ptr_array_add(planner->roots, host);
        g_ptr_array_extend(planner->roots, results, NULL, NULL);
    } else if (images || builder->links_devices) {
        add_host_result(builder, host);
    } else {
        g_ptr_array_add(results, host);
        g_ptr_array_add(planner->roots, offload_bundle(results, host));
    }
}

static void add_other(Builder *builder, const Input *input)
{
    bool object = input->path && (g_str_equal(path_extension(input->path), "o") ||
                                  relocatable_is_bundle(builder->planner, input->path));
    if (builder->links_devices && object) {
        Node *node = relocatable_unbundle(builder->planner, input);
        /* The host's part of bundled bitcode is still to be compiled. */
        g_ptr_array_add(builder->host_objects, phases_until(node, GANTRY_PHASE_ASSEMBLE, false));
        FOR_EACH (GPtrArray, objects, builder->device_objects)
            g_ptr_array_add(objects, node);
    } else if (!builder->request->device_only) {
        phases_add_plain(builder->planner, input, builder->host_objects);
    }
}

static bool check(const Builder *builder)
{
    const Request *request = builder->request;
    Planner *planner = builder->planner;
    if (emits_relocatable(planner) && (request->relocatable || !request->device_only))
        return fail(&planner->error,
                    "-fhip-emit-relocatable needs --offload-device-only and -fno-gpu-rdc");
    return true;
}

static void add_phases(Planner *planner)
{
    const Request *request = &planner->request;
    Builder builder = {planner,
                       request,
                       side_name(planner, false),
                       side_name(planner, true),
                       arena_list(planner->arena),
                       arena_list(planner->arena),
                       false};
    bool any_source = false;
    FOR_EACH (const Input, input, request->inputs)
        any_source |= planner_claims(planner, input);
    builder.links_devices =
        request->relocatable && !request->host_only && !request->emit_llvm &&
        request->last_phase == GANTRY_PHASE_LINK &&
        (any_source || planner->linked_code->len || ARGS_HAVE(planner->args, "--offload-arch="));
    for (guint i = 0; i < planner->devices->len; i++)
        g_ptr_array_add(builder.device_objects, arena_list(planner->arena));

    FOR_EACH (const Input, input, request->inputs) {
        if (!planner_claims(planner, input))
            add_other(&builder, input);
        else if (check(&builder))
            add_source(&builder, input);
    }
    if (builder.links_devices)
        g_ptr_array_add(request->device_only ? planner->roots : builder.host_objects,
                        relocatable_link(planner, builder.device_objects, builder.host_objects));
    if (builder.host_objects->len && !request->device_only)
        g_ptr_array_add(
            planner->roots,
            phases_link_host(planner, builder.host_objects,
                             any_source || builder.links_devices ? builder.host_side : NULL));
}

static void add_clang_words(const Target *target, GPtrArray *words)
{
    if (target_is_device(target))
        WORDS_ADD(words, "--offload-device-only", "--no-gpu-bundle-output");
    else
        words_add(words, "--offload-host-only");
}

static void add_preprocessed_words(const Target *target, const Input *source, GPtrArray *words)
{
    /* Clang's old driver would compile such a file for a device too, whatever it is told. */
    if (!target_is_device(target))
        WORDS_ADD(words, "--offload-new-driver", "-Xarch_host", "--no-offload-new-driver");
    /* Neither driver passes the unit's ID on. */
    if (source->unit_id)
        WORDS_ADD(words, "-Xclang",
                  arena_format(target->planner->arena, "-cuid=%s", source->unit_id));
}

static void add_step_words(const Target *target, const gantry_step *step, GPtrArray *words)
{
    gantry_type type = step->output->type;
    if (target_is_device(target) && type == GANTRY_TYPE_OBJECT)
        words_add(words, "-fhip-emit-relocatable");
    /* The order of uses steers the back end. Clang keeps it where LTO serves one source. */
    if (target_is_device(target) && target->call.lto != GANTRY_LTO_NONE &&
        type == GANTRY_TYPE_BITCODE && step->last_phase == GANTRY_PHASE_COMPILE)
        WORDS_ADD(words, "-Xclang", "-emit-llvm-uselists");
    if (step->inputs[0]->type == GANTRY_TYPE_PREPROCESSED)
        add_preprocessed_words(target, ((const File *)step->inputs[0])->source, words);
    offload_add_embedding(target, step, words);
}

const Model hip_model = {
    .id = GANTRY_MODEL_HIP,
    .fat_binary_section = ".hip_fatbin",
    .fat_binary_extension = "hipfb",
    .claims = claims,
    .add_phases = add_phases,
    .add_clang_words = add_clang_words,
    .add_step_words = add_step_words,
};
