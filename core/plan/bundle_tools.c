/* Tools that put several targets' files into one. The formats are simple, so the driver writes
 * them itself and saves starting an LLVM program. */
#include "plan/bind.h"

/* A runtime maps code objects straight from the bundle. */
#define IMAGE_ALIGNMENT "4096"

const char *bundle_default_id(const gantry_call *call)
{
    Arena *arena = target_of(call)->planner->arena;
    bool has_environment = words_split(arena, call->triple, "-")->len > 3;
    return arena_format(arena, "%s-%s%s-%s", model_name(call->model), call->triple,
                        has_environment ? "" : "-", call->arch);
}

static void build_fat_binary(const gantry_call *call, const gantry_step *step)
{
    Planner *planner = target_of(call)->planner;
    GPtrArray *argv = planner_add_builtin(planner, "bundle")->argv;
    WORDS_ADD(argv, step->output->path, IMAGE_ALIGNMENT, GANTRY_EMPTY_HOST_ID, "/dev/null");
    for (const gantry_file *const *input = step->inputs; *input; input++) {
        const gantry_call *device = (*input)->target;
        WORDS_ADD(argv, device->toolchain->bundle_id(device), (*input)->path);
    }
}

const gantry_tool fat_binary_tool = {sizeof(gantry_tool), "offload bundler", build_fat_binary};

static void build_bundle(const gantry_call *call, const gantry_step *step)
{
    /* The builtin's format: a comment's start, a binary bundle's alignment, or sections. */
    static const char *const formats[] = {[GANTRY_TYPE_PREPROCESSED] = "//",
                                          [GANTRY_TYPE_BITCODE] = "1",
                                          [GANTRY_TYPE_IR_TEXT] = ";",
                                          [GANTRY_TYPE_ASSEMBLY] = "#",
                                          [GANTRY_TYPE_OBJECT] = "object"};
    Planner *planner = target_of(call)->planner;
    GPtrArray *argv = planner_add_builtin(planner, "bundle")->argv;
    WORDS_ADD(argv, step->output->path, formats[step->output->type]);
    for (const gantry_file *const *input = step->inputs; *input; input++)
        WORDS_ADD(argv, bundle_default_id((*input)->target), (*input)->path);
}

const gantry_tool bundle_tool = {sizeof(gantry_tool), "offload bundler", build_bundle};

Node *node_pack(const GPtrArray *images, gantry_type type)
{
    Node like = *(Node *)images->pdata[0];
    like.target = target_most_basic(like.target->planner->devices);
    like.arch = NULL;
    return node_join(images, &like, GANTRY_PHASE_PACK, type);
}
