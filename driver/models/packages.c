/* Device code that waits for the link travels in packages, which LLVM's packager makes. This is the
 * form that clang's new offload driver uses, so its objects and ours link together. */
#include "models/offload.h"

#include "clang/profile.h"

static void build_packages(const gantry_call *call, const gantry_step *step)
{
    const Targets *targets = target_of(call)->targets;
    GPtrArray *argv = clang_add_command(targets, clang_profile(targets)->packager)->argv;
    WORDS_ADD(argv, "-o", step->output->path);
    for (const gantry_file *const *input = step->inputs; *input; input++) {
        const gantry_call *device = (*input)->target;
        /* file= comes last, since the cache looks for a path only at the end of an argument. */
        words_add(argv,
                  arena_format(targets->context->arena, "--image=triple=%s,arch=%s,kind=%s,file=%s",
                               device->triple, *device->arch ? device->arch : "generic",
                               model_of(targets)->name, (*input)->path));
    }
}

const gantry_tool packager_tool = {sizeof packager_tool, "Offload::Packager", build_packages};

Node *packages_device_phases(Node *node)
{
    const gantry_call *call = &node->target->call;
    return phases_until(node, GANTRY_PHASE_ASSEMBLE,
                        call->toolchain->linkable_type(call) == GANTRY_TYPE_BITCODE);
}

Node *packages_node(const Targets *targets, const GPtrArray *images)
{
    Node *node = node_pack(images, GANTRY_TYPE_FAT_BINARY);
    node->target = targets->host;
    node->tool = &packager_tool;
    return node;
}
