/* Device code that waits for the link travels in packages, which LLVM's packager makes. This is the
 * form that clang's new offload driver uses, so its objects and ours link together. */
#include "plan/offload.h"

static void build_packages(const gantry_call *call, const gantry_step *step)
{
    Planner *planner = target_of(call)->planner;
    GPtrArray *argv =
        planner_add_command(planner, planner_program(planner, "llvm-offload-binary"))->argv;
    WORDS_ADD(argv, "-o", step->output->path);
    for (const gantry_file *const *input = step->inputs; *input; input++) {
        const gantry_call *device = (*input)->target;
        /* The cache finds a file only at the end of a word. */
        words_add(argv, arena_format(planner->arena, "--image=triple=%s,arch=%s,kind=%s,file=%s",
                                     device->triple, *device->arch ? device->arch : "generic",
                                     model_name(device->model), (*input)->path));
    }
}

static const gantry_tool packager = {sizeof packager, "Offload::Packager", build_packages};

Node *packages_node(const GPtrArray *images)
{
    Node *node = node_pack(images, GANTRY_TYPE_FAT_BINARY);
    node->target = node->target->planner->host;
    node->tool = &packager;
    node->phase_name = "llvm-offload-binary";
    node->type_name = "image";
    return node;
}

void packages_note_section(Planner *planner, const char *name, Span contents)
{
    if (g_str_equal(name, PACKAGE_SECTION))
        package_read_all(planner->arena, contents, planner->packages);
    planner->links_cuda |= g_str_equal(name, cuda_model.fat_binary_section);
}

bool packages_have(const Planner *planner, gantry_model model)
{
    FOR_EACH (const Package, package, planner->packages)
        if (package->model == model)
            return true;
    return false;
}

/* The linker wrapper runs clang's own tools, which only a toolchain that also serves OpenMP is
 * known to suit. Device-only outputs and objects that hold bundles need no package. */
bool packages_serve_hip(const Planner *planner)
{
    const Request *request = &planner->request;
    FOR_EACH (const Target, device, planner->devices)
        if (!(device->toolchain->entry->models & (1U << GANTRY_MODEL_OPENMP)))
            return false;
    return request->relocatable && !request->device_only && !planner->linked_code->len &&
           (request->new_driver || packages_have(planner, GANTRY_MODEL_HIP));
}

static bool claims_hip(const Planner *planner, const Input *input)
{
    return hip_model.claims(planner, input);
}

static void add_hip_words(const Target *target, GPtrArray *words)
{
    hip_model.add_clang_words(target, words);
    words_add(words, "--offload-new-driver");
}

const Model packaged_hip_model = {
    PACKAGED_MODEL,
    .id = GANTRY_MODEL_HIP,
    .claims = claims_hip,
    .add_clang_words = add_hip_words,
    .add_step_words = offload_add_embedding,
};
