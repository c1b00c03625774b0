/* CUDA. Each source gets a fat binary of its own, inside its host object. With -fgpu-rdc the
 * objects hold packages instead, unless --no-offload-new-driver leaves the devices' link to the
 * user. */
#include "plan/offload.h"

static bool claims(const Planner *planner, const Input *input)
{
    (void)planner;
    return input->language->model == GANTRY_MODEL_CUDA;
}

static void add_clang_words(const Target *target, GPtrArray *words)
{
    words_add(words, target_is_device(target) ? "--offload-device-only" : "--offload-host-only");
    if (!target->planner->request.new_driver)
        words_add(words, "--no-offload-new-driver");
}

#define CUDA_MODEL                                                                                 \
    .id = GANTRY_MODEL_CUDA, .claims = claims, .add_clang_words = add_clang_words,                 \
    .add_step_words = offload_add_embedding

const Model cuda_model = {
    CUDA_MODEL,
    .fat_binary_section = ".nv_fatbin",
    .fat_binary_extension = "fatbin",
    .add_phases = offload_add_phases,
};

static const Model unlinked_model = {
    CUDA_MODEL,
    .fat_binary_section = "__nv_relfatbin",
    .fat_binary_extension = "fatbin",
    .add_phases = offload_add_phases,
};

static const Model packaged_model = {CUDA_MODEL, PACKAGED_MODEL};

const Model *cuda_refine(const Planner *planner)
{
    if (!planner->request.relocatable)
        return &cuda_model;
    return planner->request.new_driver ? &packaged_model : &unlinked_model;
}
