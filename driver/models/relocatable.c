/* Links relocatable HIP device code. Each object is a bundle of the host's code and each device's
 * bitcode. Every device links its parts of all objects and library members; the images become one
 * fat binary; and a small generated object gives that to the host's code under the names which the
 * host objects leave undefined. */
#include "models/offload.h"

#include "formats/builtins.h"
#include "formats/bundle.h"

typedef struct {
    GPtrArray *parts; /* File: the host's, then each device's */
    bool bound[2];    /* whether the job exists that extracts the host's part, or the devices' */
} Unbundling;

static const LinkedCode *code_in(const Targets *targets, const char *path)
{
    return g_hash_table_lookup(linked_inputs(targets)->code_by_path, path);
}

static bool is_bundle(const Targets *targets, const char *path)
{
    const LinkedCode *code = code_in(targets, path);
    return code && !code->in_library;
}

static Job *start_extraction(Binder *binder, const char *path, GPtrArray **argv)
{
    Job *caller = binder->job;
    Job *job = binder_add_job(binder, arena_format(binder->context->arena, "unbundle %s", path));
    *argv = builtin_add_command(binder, "unbundle")->argv;
    words_add(*argv, path);
    binder->job = caller;
    return job;
}

/* With no code, the part is an empty file, which linkers accept. */
static void extract(GPtrArray *argv, const LinkedCode *code, const char *id, File *part, Job *job)
{
    Arena *arena = target_of(part->as.target)->context->arena;
    WORDS_ADD(argv, arena_format(arena, "%u", code ? code->member : 0), id ?: "", part->as.path);
    part->producer = job;
}

/* The host's linker skips the devices' sections of an ELF object by itself. */
static void bind_host_part(const Targets *targets, const char *path, File *part)
{
    const LinkedCode *code = code_in(targets, path);
    if (!code || !(code->needs_unwrapping || targets->request->static_library)) {
        part->as.path = path;
        return;
    }
    const char *id = bundle_default_id(&targets->host->call);
    FOR_EACH (const char, each, code->ids)
        if (bundle_id_is_host(each))
            id = each;
    Arena *arena = targets->context->arena;
    part->producer =
        binder_add_job(targets->context->binder, arena_format(arena, "unbundle %s [host]", path));
    bundle_extract_host_part(targets, "o", id, path, part->as.path);
}

static void bind_device_parts(const Targets *targets, const char *path, const GPtrArray *parts)
{
    const LinkedCode *code = code_in(targets, path);
    GPtrArray *argv;
    Job *job = start_extraction(targets->context->binder, path, &argv);
    for (guint i = 1; i < parts->len; i++) {
        File *part = parts->pdata[i];
        extract(argv, code, code ? linked_code_id(code, target_of(part->as.target)) : NULL, part,
                job);
    }
}

static File *new_part(const Node *node, Target *target)
{
    Node like = *node;
    like.target = target;
    bool kept = target->targets->request->save_temps;
    return file_new(node, target, node->type,
                    name_output(&like, kept ? NAME_KEPT : NAME_TEMPORARY));
}

static GPtrArray *parts_for(const Unbundling *unbundling, const Target *consumer)
{
    GPtrArray *chosen = arena_list(consumer->context->arena);
    FOR_EACH (File, part, unbundling->parts)
        if (part->as.target == &consumer->call)
            g_ptr_array_add(chosen, part);
    return chosen;
}

static GPtrArray *bind_unbundling(Binder *binder, const Node *node, Target *consumer)
{
    const Targets *targets = binder->targets;
    Arena *arena = targets->context->arena;
    const char *path = node->source->path;
    Unbundling *unbundling = node->state;
    if (!unbundling->parts) {
        unbundling->parts = arena_list(arena);
        g_ptr_array_add(unbundling->parts, new_part(node, targets->host));
        FOR_EACH (Target, device, targets->devices)
            g_ptr_array_add(unbundling->parts, new_part(node, device));
    }
    bool for_device = target_is_device(consumer);
    if (unbundling->bound[for_device])
        return parts_for(unbundling, consumer);
    unbundling->bound[for_device] = true;
    if (for_device)
        bind_device_parts(targets, path, unbundling->parts);
    else
        bind_host_part(targets, path, unbundling->parts->pdata[0]);
    GPtrArray *inputs = arena_list(arena), *names = arena_list(arena);
    FOR_EACH (File, part, unbundling->parts)
        words_add(names, part->shown);
    g_ptr_array_add(inputs, file_new(node, consumer, GANTRY_TYPE_OBJECT, path));
    bindings_add(
        consumer, "offload bundler", inputs,
        arena_format(arena, "outputs: [\"%s\"] ", words_join(arena, "\", \"", words_of(names))));
    return parts_for(unbundling, consumer);
}

Node *relocatable_split_object(const Targets *targets, const Input *input)
{
    if (!input->path ||
        !(g_str_equal(path_extension(input->path), "o") || is_bundle(targets, input->path)))
        return NULL;
    Side side = targets->request->device_only ? SIDE_NONE : SIDE_HOST;
    Node *node = node_phase(node_input(input, targets->host, side), GANTRY_PHASE_LINK,
                            input->language->type);
    node->bind_for = bind_unbundling;
    node->state = ARENA_NEW(targets->context->arena, Unbundling);
    return node;
}

/* One job for each library extracts what all devices need of its members. */
static GPtrArray *bind_libraries(Binder *binder, const Node *node, Target *consumer)
{
    const Targets *targets = binder->targets;
    Unbundling *unbundling = node->state;
    if (!unbundling->parts) {
        unbundling->parts = arena_list(targets->context->arena);
        GPtrArray *argv = NULL;
        Job *job = NULL;
        const char *library = NULL;
        FOR_EACH (const LinkedCode, code, linked_inputs(targets)->code) {
            if (!code->in_library)
                continue;
            if (code->path != library)
                job = start_extraction(binder, library = code->path, &argv);
            FOR_EACH (Target, device, targets->devices) {
                File *part = file_new(node, device, GANTRY_TYPE_OBJECT,
                                      context_temporary(targets->context, "member", "o"));
                extract(argv, code, linked_code_id(code, device), part, job);
                g_ptr_array_add(unbundling->parts, part);
            }
        }
    }
    return parts_for(unbundling, consumer);
}

/* The inputs of the host's link. The last of them is the object that holds the fat binary. */
static const GPtrArray **host_objects_of(const Targets *targets)
{
    return (const GPtrArray **)context_memory(targets->context, "driver: host objects",
                                              sizeof(void *));
}

/* Lists the symbols that the host objects leave undefined. The fat binary's names are among them.
 */
static void add_symbol_listing(const Targets *targets, const char *listing)
{
    Command *command = clang_add_command(targets, "llvm-nm");
    WORDS_ADD(command->argv, "--undefined-only", "--format=just-symbols", "--quiet");
    command->stdout_path = listing;
    FOR_EACH (const Node, node, *host_objects_of(targets)) {
        const char *path = node->source->path;
        if (node->side == SIDE_DEVICE)
            break;
        if (!(path && is_bundle(targets, path)) && !targets_claim(targets, node->source))
            continue;
        FOR_EACH (const File, file,
                  binder_bind_node(targets->context->binder, node, targets->host)) {
            words_add(command->argv, file->as.path);
            job_needs(targets->context->binder->job, file);
        }
    }
    const char *library = NULL;
    FOR_EACH (const LinkedCode, code, linked_inputs(targets)->code)
        if (code->in_library && code->path != library)
            words_add(command->argv, library = code->path);
    /* With no file, llvm-nm would look for a.out. */
    if (command->argv->len == 4)
        words_add(command->argv, targets->context->self);
}

/* An object that holds the fat binary, under every name that the host objects use for it. */
static void build_fat_binary_object(const gantry_call *call, const gantry_step *step)
{
    const Targets *targets = target_of(call)->targets;
    gantry_file fat_binary = *step->output;
    fat_binary.type = GANTRY_TYPE_FAT_BINARY;
    fat_binary.path =
        context_temporary(targets->context, "devices", model_of(targets)->fat_binary_extension);
    gantry_step packing = {sizeof packing, GANTRY_PHASE_PACK, step->inputs, &fat_binary};
    call->toolchain->select_tool(call, GANTRY_PHASE_PACK)->build(call, &packing);

    const char *listing = context_temporary(targets->context, "undefined", "txt");
    const char *assembly = context_temporary(targets->context, "symbols", "s");
    const char *empty = context_temporary(targets->context, "symbols", "o");
    const char *section = model_of(targets)->fat_binary_section;
    add_symbol_listing(targets, listing);
    WORDS_ADD(builtin_add_command(targets->context->binder, "fat-binary-symbols")->argv, listing,
              assembly);
    WORDS_ADD(clang_add_command(targets, "clang")->argv,
              arena_format(targets->context->arena, "--target=%s", call->host_triple), "-c", "-o",
              empty, assembly);
    WORDS_ADD(builtin_add_command(targets->context->binder, "embed")->argv, section, empty,
              fat_binary.path, step->output->path);
}

Node *relocatable_link(const Targets *targets, const GPtrArray *device_objects,
                       const GPtrArray *host_objects)
{
    Node like = {.source = targets->request->inputs->pdata[0], .side = SIDE_DEVICE};
    Node *libraries = node_input(like.source, targets->host, SIDE_NONE);
    libraries->bind_for = bind_libraries;
    libraries->state = ARENA_NEW(targets->context->arena, Unbundling);
    GPtrArray *images = arena_list(targets->context->arena);
    for (guint i = 0; i < targets->devices->len; i++) {
        const GPtrArray *objects = device_objects->pdata[i];
        like.target = targets->devices->pdata[i];
        if (objects->len)
            like.source = ((Node *)objects->pdata[0])->source;
        Node *link = node_join(objects, &like, GANTRY_PHASE_LINK, GANTRY_TYPE_IMAGE);
        node_add_input(link, libraries);
        g_ptr_array_add(images, node_offload(link));
    }
    if (targets->request->device_only)
        return node_offload(node_pack(images, GANTRY_TYPE_FAT_BINARY));

    Node *packed = node_pack(images, GANTRY_TYPE_OBJECT);
    const gantry_call *call = &packed->target->call;
    gantry_tool *tool = ARENA_NEW(targets->context->arena, gantry_tool);
    *tool = (gantry_tool){sizeof *tool, call->toolchain->select_tool(call, GANTRY_PHASE_PACK)->name,
                          build_fat_binary_object};
    packed->tool = tool;
    *host_objects_of(targets) = host_objects;
    return node_offload(packed);
}

bool relocatable_is_split(const Node *node)
{
    return node->bind_for == bind_unbundling;
}

bool relocatable_is_libraries(const Node *node)
{
    return node->bind_for == bind_libraries;
}
