/* HIP. Without -fgpu-rdc each source gets a fat binary of its own, inside its host object. With it,
 * device code stays bitcode until the link, in bundles (relocatable.c) or in packages. */
#include "models/models.h"

static bool claims(const Request *request G_GNUC_UNUSED, const Input *input)
{
    return input->language->model == GANTRY_MODEL_HIP;
}

static bool claims_link(const Targets *targets)
{
    const LinkedInputs *linked = linked_inputs(targets);
    return ARGS_HAVE(targets->context->args, "--hip-link") ||
           linked_packages_have(targets, GANTRY_MODEL_HIP) ||
           (targets->request->relocatable && linked->code->len) ||
           (linked->arch &&
            registry_for_arch(targets->context->registry, 1U << GANTRY_MODEL_HIP, linked->arch));
}

static GPtrArray *text_bundle_ids(const Targets *targets, const char *path)
{
    static const char marker[] = "\n// __CLANG_OFFLOAD_BUNDLE____START__ ";
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *ids = arena_list(targets->context->arena);
    Span text;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !file_read(arena, path, &text, NULL))
        return ids;
    for (const char *at = text.data; (at = strstr(at, marker));) {
        at += strlen(marker);
        words_add(ids, arena_copy_length(targets->context->arena, at, strcspn(at, "\r\n")));
    }
    return ids;
}

/* Gives clang a preprocessed input, which -E may have bundled, in the form that it can read. */
static Node *preprocessed_part(Node *input)
{
    const Targets *targets = input->target->targets;
    const Request *request = targets->request;
    LinkedCode code = {.name = input->source->path};
    code.ids = text_bundle_ids(targets, code.name);
    bool bundled = code.ids->len, device = target_is_device(input->target);
    if (!bundled && !request->host_only && !(request->device_only && targets->devices->len == 1))
        fail(&targets->context->error,
             "'%s' is preprocessed for one target; add --offload-host-only, or "
             "--offload-device-only with one arch",
             code.name);
    /* Clang reads a device's text only from a bundle. It would take a missing part as empty, so
     * this reports one. */
    if (bundled && device)
        linked_code_id(&code, input->target);
    if (bundled == device)
        return input;
    Node *node = node_phase(input, GANTRY_PHASE_PREPROCESS, GANTRY_TYPE_PREPROCESSED);
    node->tool = device ? &bundle_tool : &text_part_tool;
    return node;
}

static bool emits_relocatable(const PlanContext *context)
{
    return args_flag(context->args, "-fhip-emit-relocatable", "-fno-hip-emit-relocatable", false);
}

static Node *read_input(Node *input)
{
    const Request *request = input->target->targets->request;
    if (emits_relocatable(request->context) && (request->relocatable || !request->device_only))
        fail(&request->context->error,
             "-fhip-emit-relocatable needs --offload-device-only and -fno-gpu-rdc");
    return input->type == GANTRY_TYPE_PREPROCESSED ? preprocessed_part(input) : input;
}

/* LLVM's linker wrapper runs clang's own tools. Only a toolchain that also serves OpenMP is known
 * to work with those. */
static bool suits_linker_wrapper(const Targets *targets)
{
    FOR_EACH (const Target, device, targets->devices)
        if (!(device->toolchain->entry->models & (1U << GANTRY_MODEL_OPENMP)))
            return false;
    return true;
}

static bool keeps_new_driver_default(const Targets *targets)
{
    return has_new_driver_by_default(targets) && uses_new_driver(targets);
}

static Node *device_phases(Node *node)
{
    const Targets *targets = node->target->targets;
    const Request *request = targets->request;
    if (request->relocatable)
        return packages_device_phases(node);
    if (emits_relocatable(targets->context))
        return phases_until(node, GANTRY_PHASE_ASSEMBLE, false);
    /* Under the new driver, -emit-llvm gives the host's IR with a finished fat binary in it. */
    if (request->emit_ir && request->last_phase > GANTRY_PHASE_COMPILE && !request->device_only &&
        keeps_new_driver_default(targets) && suits_linker_wrapper(targets))
        return node_phase(phases_until(node, GANTRY_PHASE_COMPILE, false), GANTRY_PHASE_LINK,
                          GANTRY_TYPE_IMAGE);
    return phases_to_image(node);
}

static Node *fat_binary(const Targets *targets G_GNUC_UNUSED, const GPtrArray *results)
{
    bool images = ((Node *)results->pdata[0])->type == GANTRY_TYPE_IMAGE;
    return images ? node_pack(results, GANTRY_TYPE_FAT_BINARY) : NULL;
}

static bool bundles_output(const Targets *targets, bool by_default)
{
    return args_flag(targets->context->args, "--gpu-bundle-output", "--no-gpu-bundle-output",
                     by_default);
}

static Node *bundle(const Targets *targets, const GPtrArray *parts)
{
    bool always = uses_new_driver(targets) || clang_profile(targets)->always_bundles_with_host;
    return always || bundles_output(targets, true) ? node_bundle(targets, parts) : NULL;
}

static GPtrArray *device_outputs(const Targets *targets, GPtrArray *results)
{
    const Node *first = results->pdata[0];
    bool images = first->type == GANTRY_TYPE_IMAGE;
    /* Preprocessed text for several archs can go to one file only as a bundle. */
    bool by_default = images || (first->type == GANTRY_TYPE_PREPROCESSED && results->len > 1 &&
                                 targets->request->output);
    GPtrArray *outputs = arena_list(targets->context->arena);
    if (first->type == GANTRY_TYPE_NONE || !bundles_output(targets, by_default)) {
        FOR_EACH (Node, result, results)
            g_ptr_array_add(outputs,
                            images && !uses_new_driver(targets) ? node_offload(result) : result);
        return outputs;
    }
    Node *packed = node_pack(results, images ? GANTRY_TYPE_FAT_BINARY : first->type);
    packed->tool = images ? NULL : &bundle_tool;
    g_ptr_array_add(outputs, node_offload(packed));
    return outputs;
}

/* A link of finished objects is the host's alone. */
static void finish_link(Node *link)
{
    if (!offload_has_source(link->target->targets, &hip_model.phases))
        link->side = SIDE_NONE;
}

static void add_side_words(const Target *target, GPtrArray *words)
{
    if (target_is_device(target))
        WORDS_ADD(words, "--offload-device-only", "--no-gpu-bundle-output");
    else
        words_add(words, "--offload-host-only");
    /* An x86 host has no use for -mcpu=. Clang accepts it with HIP since a device's job reads it.
     */
    FOR_EACH (const Arg, arg, target->args)
        if (!target_is_device(target) && arg_is(arg, "-mcpu=")) {
            WORDS_ADD(words, "--start-no-unused-arguments", arg->as.words[0],
                      "--end-no-unused-arguments");
            g_hash_table_add(target->dropped, (void *)arg);
        }
}

static void add_clang_words(const Target *target, GPtrArray *words)
{
    add_side_words(target, words);
    if (has_new_driver_by_default(target->targets))
        words_add(words, "--no-offload-new-driver");
    /* Clang's old driver is used for its modes, but the front end must see what it would see. */
    if (keeps_new_driver_default(target->targets))
        WORDS_ADD(words, "-Xclang", "--offload-new-driver");
}

static void add_preprocessed_words(const Target *target, const Input *source, GPtrArray *words)
{
    /* Clang's new driver takes such a file for the host's. The old one would compile it for a
     * device too, whatever it is told. */
    bool packaged = model_of(target->targets)->packaged;
    if (target_is_device(target) && packaged)
        WORDS_ADD(words, "--no-offload-new-driver", "-Xclang", "--offload-new-driver");
    else if (!target_is_device(target) && !packaged)
        WORDS_ADD(words, "--offload-new-driver", "-Xarch_host", "--no-offload-new-driver");
    /* For a preprocessed file, neither of clang's drivers passes -cuid= on to the front end. */
    const char *unit_id = unit_id_of(target->targets, source);
    if (unit_id)
        WORDS_ADD(words, "-Xclang", arena_format(target->context->arena, "-cuid=%s", unit_id));
}

/* The back end's result depends on the order of each value's uses. So bitcode for LTO records that
 * order exactly where clang's own does. */
static void add_use_order_words(const Targets *targets, const gantry_step *step, GPtrArray *words)
{
    if (has_new_driver_by_default(targets) && !targets->request->emit_ir &&
        (uses_new_driver(targets) || targets->request->relocatable))
        WORDS_ADD(words, "-Xclang", "-no-emit-llvm-uselists");
    else if (step->last_phase == GANTRY_PHASE_COMPILE)
        WORDS_ADD(words, "-Xclang", "-emit-llvm-uselists");
}

static void add_step_words(const Target *target, const gantry_step *step, GPtrArray *words)
{
    gantry_type type = step->output->type;
    if (target_is_device(target) && type == GANTRY_TYPE_OBJECT && !target->call.relocatable)
        words_add(words, "-fhip-emit-relocatable");
    if (target_is_device(target) && target->call.lto != GANTRY_LTO_NONE &&
        type == GANTRY_TYPE_BITCODE)
        add_use_order_words(target->targets, step, words);
    if (step->inputs[0]->type == GANTRY_TYPE_PREPROCESSED)
        add_preprocessed_words(target, ((const File *)step->inputs[0])->source, words);
    offload_add_embedding(target, step, words);
}

static void add_new_driver_words(const Target *target, GPtrArray *words)
{
    add_side_words(target, words);
    words_add(words, "--offload-new-driver");
}

#define HIP_MODEL                                                                                  \
    .name = "hip", .title = "HIP", .claims_link = claims_link, .needs_cxx_library = true
#define BUNDLED_MODEL                                                                              \
    HIP_MODEL, .fat_binary_section = ".hip_fatbin", .fat_binary_extension = "hipfb",               \
        .add_clang_words = add_clang_words, .add_step_words = add_step_words
#define BUNDLED_PHASES                                                                             \
    GANTRY_MODEL_HIP, .lists_host_first = true, .claims = claims, .read_input = read_input,        \
        .device_phases = device_phases

static const ClangModel linking_model = {
    {BUNDLED_PHASES, .split_object = relocatable_split_object, .link_devices = relocatable_link},
    BUNDLED_MODEL};

static const ClangModel packaged_model = {
    {GANTRY_MODEL_HIP, .claims = claims, .read_input = read_input,
     .device_phases = packages_device_phases, .embedded_code = packages_node,
     .finish_link = linker_wrapper_finish_link},
    HIP_MODEL,
    PACKAGED_MODEL,
    .add_clang_words = add_new_driver_words,
    .add_step_words = add_step_words};

/* A device-only output, and a link of objects that hold bundles, need no package. Nor does -E: its
 * bundle must hold each device's text, or ccache would miss an edit that only a device sees. */
static bool uses_packages(const Targets *targets)
{
    return suits_linker_wrapper(targets) && !targets->request->device_only &&
           targets->request->last_phase != GANTRY_PHASE_PREPROCESS &&
           !linked_inputs(targets)->code->len &&
           (uses_new_driver(targets) || linked_packages_have(targets, GANTRY_MODEL_HIP));
}

static const ClangModel *refine(const Targets *targets)
{
    const Request *request = targets->request;
    if (request->relocatable && uses_packages(targets))
        return &packaged_model;
    if (request->device_only && linked_packages_have(targets, GANTRY_MODEL_HIP))
        fail(&targets->context->error,
             "device code in packages cannot be linked without the host's; drop "
             "--offload-device-only, or compile the objects with --no-offload-new-driver");
    /* The new driver leaves the relocatable code of a device-only compile unlinked. */
    bool stops_at_objects = request->device_only && keeps_new_driver_default(targets) &&
                            suits_linker_wrapper(targets) && !linked_inputs(targets)->code->len;
    bool links_devices =
        request->relocatable && !request->host_only && !request->emit_ir && !stops_at_objects &&
        request->last_phase == GANTRY_PHASE_LINK &&
        (offload_has_source(targets, &hip_model.phases) || linked_inputs(targets)->code->len ||
         ARGS_HAVE(targets->context->args, "--offload-arch="));
    return links_devices ? &linking_model : &hip_model;
}

const ClangModel hip_model = {{BUNDLED_PHASES, .embedded_code = fat_binary, .bundle = bundle,
                               .device_outputs = device_outputs, .finish_link = finish_link},
                              BUNDLED_MODEL,
                              .refine = refine};
