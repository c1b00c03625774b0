/* CUDA. Each source gets a fat binary of its own, inside its host object. With -fgpu-rdc the
 * objects hold packages instead, unless --no-offload-new-driver leaves the devices' link to the
 * user. */
#include "models/models.h"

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

static void add_clang_words(const Target *target, GPtrArray *words)
{
    words_add(words, target_is_device(target) ? "--offload-device-only" : "--offload-host-only");
    if (!uses_new_driver(target->targets))
        words_add(words, "--no-offload-new-driver");
}

#define CUDA_MODEL                                                                                 \
    .name = "cuda", .title = "CUDA", .claims_link = claims_link, .new_driver_by_default = true,    \
    .needs_cxx_library = true, .add_clang_words = add_clang_words,                                 \
    .add_step_words = offload_add_embedding
#define WITH_FAT_BINARY                                                                            \
    {GANTRY_MODEL_CUDA,                                                                            \
     .preprocesses_host_only = true,                                                               \
     .claims = claims,                                                                             \
     .read_input = offload_refuse_preprocessed,                                                    \
     .device_phases = phases_to_image,                                                             \
     .embedded_code = fat_binary,                                                                  \
     .bundle = node_bundle,                                                                        \
     .finish_link = linker_wrapper_finish_link}

static const ClangModel unlinked_model = {WITH_FAT_BINARY, CUDA_MODEL,
                                          .fat_binary_section = "__nv_relfatbin",
                                          .fat_binary_extension = "fatbin"};

static const ClangModel packaged_model = {
    {GANTRY_MODEL_CUDA, .claims = claims, PACKAGED_PHASES}, CUDA_MODEL, PACKAGED_MODEL};

static const ClangModel *refine(const Targets *targets)
{
    if (!targets->request->relocatable)
        return &cuda_model;
    return uses_new_driver(targets) ? &packaged_model : &unlinked_model;
}

const ClangModel cuda_model = {WITH_FAT_BINARY, CUDA_MODEL, .refine = refine,
                               .fat_binary_section = ".nv_fatbin",
                               .fat_binary_extension = "fatbin"};
