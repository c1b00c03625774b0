/* CUDA. Each source gets a fat binary of its own, inside its host object. With -fgpu-rdc the
 * objects hold packages instead, unless --no-offload-new-driver asks for nvcc's form. Objects of
 * that form are linked by --cuda-device-link=, or by the user's own call of nvlink. */
#include "models/models.h"

#include "formats/builtins.h"
#include "support/digest.h"

static bool claims(const Request *request G_GNUC_UNUSED, const Input *input)
{
    return input->language->model == GANTRY_MODEL_CUDA;
}

static bool claims_link(const Targets *targets)
{
    return (linked_inputs(targets)->fat_binaries & 1U << GANTRY_MODEL_CUDA ||
            linked_packages_have(targets, GANTRY_MODEL_CUDA)) &&
           registry_for_model(targets->context->registry, GANTRY_MODEL_CUDA);
}

/* The image of a device whose toolchain stops after the back end is the assembly itself. */
static Node *device_phases(Node *node)
{
    node = phases_to_image(node);
    if (node->phase == GANTRY_PHASE_BACKEND && node->type == GANTRY_TYPE_IMAGE)
        node->type = GANTRY_TYPE_ASSEMBLY;
    return node;
}

static Node *fat_binary(const Targets *targets, const GPtrArray *results)
{
    if (targets->request->emit_ir || targets->request->last_phase < GANTRY_PHASE_ASSEMBLE)
        return NULL;
    /* The fat binary may hold PTX too, which the driver of a later GPU can compile. */
    FOR_EACH (Node, result, results) {
        const Node *image = result->inputs->pdata[0];
        if (image->phase == GANTRY_PHASE_ASSEMBLE)
            node_add_input(result, image->inputs->pdata[0]);
    }
    return node_pack(results, GANTRY_TYPE_FAT_BINARY);
}

static bool bundles_output(const Targets *targets)
{
    return args_flag(targets->context->args, "--gpu-bundle-output", "--no-gpu-bundle-output",
                     false);
}

static GPtrArray *device_outputs(const Targets *targets, GPtrArray *results)
{
    Node *packed = bundles_output(targets) ? fat_binary(targets, results) : NULL;
    if (!packed)
        return results;
    GPtrArray *outputs = arena_list(targets->context->arena);
    g_ptr_array_add(outputs, node_offload(packed));
    return outputs;
}

/* The toolchain names its temporary files inside macros, where the cache cannot follow them. */
static void build_device_link(const gantry_call *call, const gantry_step *step)
{
    binder_of(call)->job->cacheable = false;
    call->toolchain->select_tool(call, GANTRY_PHASE_LINK)->build(call, step);
}

static const gantry_tool device_link_tool = {sizeof(gantry_tool), "CUDA::DeviceLinker",
                                             build_device_link};

/* A device link reads the inputs of the host's link, and gives one more object for it. */
static void finish_link(Node *link)
{
    const Targets *targets = link->target->targets;
    const char *mode = args_value(targets->context->args, "--cuda-device-link=");
    linker_wrapper_finish_link(link);
    if (!mode)
        return;
    Node like = {.source = link->source,
                 .target = devices_most_basic(targets),
                 .side = SIDE_DEVICE,
                 .for_all_archs = true};
    Node *device_link = node_join(link->inputs, &like, GANTRY_PHASE_LINK, GANTRY_TYPE_OBJECT);
    device_link->tool = &device_link_tool;
    if (g_str_equal(mode, "only"))
        *link = *device_link;
    else if (g_str_equal(mode, "also"))
        g_ptr_array_insert(link->inputs, 0, device_link);
    else
        fail(&targets->context->error, "invalid value in '--cuda-device-link=%s'; use also or only",
             mode);
}

/* The objects of a device link must differ in their module IDs. Clang takes the ID from the
 * source's name alone, and clang 23 gives every object the same one. */
static void give_module_id(Binder *binder, const File *object)
{
    const char *unit = unit_id_of(binder->targets, object->source) ?: object->source->path;
    WORDS_ADD(builtin_add_command(binder, "module-id")->argv, object->as.path,
              digest_text(binder->context->arena, digest_span(span_of(unit))));
}

static void declare_kernels(Binder *binder, const Target *target, const File *output)
{
    if (target_is_device(target) && output->as.type == GANTRY_TYPE_ASSEMBLY)
        words_add(builtin_add_command(binder, "declare-kernels")->argv, output->as.path);
}

static void finish_unlinked_output(Binder *binder, const Target *target, const File *output)
{
    declare_kernels(binder, target, output);
    if (output->as.type == GANTRY_TYPE_OBJECT)
        give_module_id(binder, output);
}

static void add_clang_words(const Target *target, GPtrArray *words)
{
    words_add(words, target_is_device(target) ? "--offload-device-only" : "--offload-host-only");
    words_add(words, uses_new_driver(target->targets) ? "--offload-new-driver"
                                                      : "--no-offload-new-driver");
}

#define CUDA_MODEL                                                                                 \
    .name = "cuda", .title = "CUDA", .claims_link = claims_link, .wraps_every_link = true,         \
    .needs_cxx_library = true, .add_clang_words = add_clang_words,                                 \
    .add_step_words = offload_add_embedding
#define WITH_FAT_BINARY(host_text_only)                                                            \
    {GANTRY_MODEL_CUDA,                                                                            \
     .preprocesses_host_only = (host_text_only),                                                   \
     .claims = claims,                                                                             \
     .read_input = offload_refuse_preprocessed,                                                    \
     .device_phases = device_phases,                                                               \
     .device_outputs = device_outputs,                                                             \
     .embedded_code = fat_binary,                                                                  \
     .bundle = node_bundle,                                                                        \
     .finish_link = finish_link}

static const ClangModel unlinked_model = {
    WITH_FAT_BINARY(true), CUDA_MODEL, .finish_output = finish_unlinked_output,
    .fat_binary_section = "__nv_relfatbin", .fat_binary_extension = "fatbin"};

/* For -E --gpu-bundle-output, which gives every pass's text, so that ccache sees all of it. */
static const ClangModel preprocessing_model = {WITH_FAT_BINARY(false), CUDA_MODEL};

static const ClangModel packaged_model = {{GANTRY_MODEL_CUDA, .claims = claims, PACKAGED_PHASES},
                                          CUDA_MODEL,
                                          PACKAGED_MODEL,
                                          .finish_output = declare_kernels};

static const ClangModel *refine(const Targets *targets)
{
    if (targets->request->last_phase == GANTRY_PHASE_PREPROCESS && bundles_output(targets))
        return &preprocessing_model;
    if (!targets->request->relocatable)
        return &cuda_model;
    return uses_new_driver(targets) ? &packaged_model : &unlinked_model;
}

const ClangModel cuda_model = {WITH_FAT_BINARY(true), CUDA_MODEL, .refine = refine,
                               .fat_binary_section = ".nv_fatbin",
                               .fat_binary_extension = "fatbin"};
