/* Tools that put several targets' files into one. The formats are simple, so the driver writes
 * them itself and saves starting an LLVM program. */
#include "models/offload.h"

#include "formats/builtins.h"
#include "plan/services.h"

/* A runtime maps code objects straight from the bundle, so each starts on a page. */
#define IMAGE_ALIGNMENT "4096"

const char *bundle_default_id(const gantry_call *call)
{
    return default_slots.bundle_id(call);
}

static void build_fat_binary(const gantry_call *call, const gantry_step *step)
{
    GPtrArray *argv = builtin_add_command(binder_of(call), "bundle")->argv;
    WORDS_ADD(argv, step->output->path, IMAGE_ALIGNMENT, GANTRY_EMPTY_HOST_ID, "/dev/null");
    for (const gantry_file *const *input = step->inputs; *input; input++) {
        const gantry_call *device = (*input)->target;
        WORDS_ADD(argv, device->toolchain->bundle_id(device), (*input)->path);
    }
}

const gantry_tool fat_binary_tool = {sizeof(gantry_tool), "offload bundler", build_fat_binary};

static void build_bundle(const gantry_call *call, const gantry_step *step)
{
    /* How the parts are joined. Text is divided by comments that start with the given mark, bitcode
     * is a binary bundle with an alignment of 1, and an object gets a section for each part. */
    static const char *const formats[] = {[GANTRY_TYPE_PREPROCESSED] = "//",
                                          [GANTRY_TYPE_BITCODE] = "1",
                                          [GANTRY_TYPE_IR_TEXT] = ";",
                                          [GANTRY_TYPE_ASSEMBLY] = "#",
                                          [GANTRY_TYPE_OBJECT] = "object"};
    GPtrArray *argv = builtin_add_command(binder_of(call), "bundle")->argv;
    WORDS_ADD(argv, step->output->path, formats[step->output->type]);
    for (const gantry_file *const *input = step->inputs; *input; input++)
        WORDS_ADD(argv, bundle_default_id((*input)->target), (*input)->path);
}

const gantry_tool bundle_tool = {sizeof(gantry_tool), "offload bundler", build_bundle};

void bundle_extract_host_part(const Targets *targets, const char *type, const char *id,
                              const char *input, const char *output)
{
    Arena *arena = targets->context->arena;
    /* The ID ends in the dash before its empty arch, which bundlers up to version 20 misread. */
    int length = (int)strlen(id) - g_str_has_suffix(id, "-");
    WORDS_ADD(clang_add_command(targets, "clang-offload-bundler")->argv, "-unbundle",
              arena_format(arena, "-type=%s", type),
              arena_format(arena, "-targets=%.*s", length, id),
              arena_format(arena, "-input=%s", input), arena_format(arena, "-output=%s", output));
}

static void build_text_part(const gantry_call *call, const gantry_step *step)
{
    bundle_extract_host_part(target_of(call)->targets, "hipi", bundle_default_id(call),
                             step->inputs[0]->path, step->output->path);
}

const gantry_tool text_part_tool = {sizeof(gantry_tool), "offload bundler", build_text_part};

Node *node_pack(const GPtrArray *images, gantry_type type)
{
    Node like = *(Node *)images->pdata[0];
    like.target = devices_most_basic(like.target->targets);
    like.for_all_archs = true;
    return node_join(images, &like, GANTRY_PHASE_PACK, type);
}

Node *node_bundle(const Targets *targets G_GNUC_UNUSED, const GPtrArray *parts)
{
    const Node *host = parts->pdata[parts->len - 1];
    Node *node = node_join(parts, host, GANTRY_PHASE_PACK, host->type);
    node->for_lto = host->for_lto;
    node->tool = &bundle_tool;
    return node;
}
