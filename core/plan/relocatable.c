/* Links relocatable HIP device code. Each object is a bundle of the host's code and each device's
 * bitcode. Every device links its parts of all objects and library members; the images become one
 * fat binary; and a small generated object gives that to the host's code under the names which the
 * host objects leave undefined. */
#include "plan/bind.h"

#include "formats/bundle.h"

typedef struct {
    GPtrArray *parts; /* File: the host's, then each device's */
    bool bound[2];    /* for the host, for the devices */
} Unbundling;

static const LinkedCode *code_in(Planner *planner, const char *path)
{
    if (!planner->code_by_path) {
        planner->code_by_path = arena_table(planner->arena);
        FOR_EACH (LinkedCode, code, planner->linked_code)
            g_hash_table_insert(planner->code_by_path, (void *)code->path, code);
    }
    return g_hash_table_lookup(planner->code_by_path, path);
}

static Job *start_extraction(Planner *planner, const char *path, GPtrArray **argv)
{
    Job *caller = planner->job;
    Job *job = planner_add_job(planner, arena_format(planner->arena, "unbundle %s", path));
    *argv = planner_add_builtin(planner, "unbundle")->argv;
    words_add(*argv, path);
    planner->job = caller;
    return job;
}

/* With no code, the part is an empty file, which linkers accept. */
static void extract(GPtrArray *argv, const LinkedCode *code, const char *id, File *part, Job *job)
{
    Arena *arena = target_of(part->as.target)->planner->arena;
    WORDS_ADD(argv, arena_format(arena, "%u", code ? code->member : 0), id ?: "", part->as.path);
    part->producer = job;
}

/* The host's linker skips the devices' sections of an ELF object by itself. */
static void bind_host_part(Planner *planner, const char *path, File *part)
{
    const LinkedCode *code = code_in(planner, path);
    if (!code || !(code->needs_unwrapping || planner->request.static_library)) {
        part->as.path = path;
        return;
    }
    const char *id = bundle_default_id(&planner->host->call);
    FOR_EACH (const char, each, code->ids)
        if (bundle_id_is_host(each))
            id = each;
    Arena *arena = planner->arena;
    part->producer = planner_add_job(planner, arena_format(arena, "unbundle %s [host]", path));
    WORDS_ADD(planner_add_command(planner, planner_program(planner, "clang-offload-bundler"))->argv,
              "-unbundle", "-type=o", arena_format(arena, "-targets=%s", id),
              arena_format(arena, "-input=%s", path),
              arena_format(arena, "-output=%s", part->as.path));
}

static void bind_device_parts(Planner *planner, const char *path, const GPtrArray *parts)
{
    const LinkedCode *code = code_in(planner, path);
    GPtrArray *argv;
    Job *job = start_extraction(planner, path, &argv);
    for (guint i = 1; i < parts->len; i++) {
        File *part = parts->pdata[i];
        extract(argv, code, code ? linked_code_id(code, target_of(part->as.target)) : NULL, part,
                job);
    }
}

static File *new_part(const Node *node, Target *target)
{
    bool kept = target->planner->request.save_temps;
    Node like = *node;
    like.target = target;
    like.arch = target_is_device(target) ? target->call.arch : NULL;
    return file_new(node, target, node->type,
                    kept ? name_kept(&like, node->type, false)
                         : name_temporary(&like, target, node->type));
}

static GPtrArray *bind_unbundling(Node *node, Target *consumer)
{
    Planner *planner = consumer->planner;
    Arena *arena = planner->arena;
    const char *path = node->source->path;
    if (!node->state) {
        Unbundling *fresh = node->state = ARENA_NEW(arena, Unbundling);
        fresh->parts = arena_list(arena);
        g_ptr_array_add(fresh->parts, new_part(node, planner->host));
        FOR_EACH (Target, device, planner->devices)
            g_ptr_array_add(fresh->parts, new_part(node, device));
    }
    Unbundling *unbundling = node->state;
    bool for_device = target_is_device(consumer);
    GPtrArray *names = arena_list(arena), *chosen = arena_list(arena);
    FOR_EACH (File, part, unbundling->parts) {
        words_add(names, part->shown);
        if (part->as.target == &consumer->call)
            g_ptr_array_add(chosen, part);
    }
    if (unbundling->bound[for_device])
        return chosen;
    unbundling->bound[for_device] = true;
    if (for_device)
        bind_device_parts(planner, path, unbundling->parts);
    else
        bind_host_part(planner, path, unbundling->parts->pdata[0]);
    GPtrArray *inputs = arena_list(arena);
    g_ptr_array_add(inputs, file_new(node, consumer, GANTRY_TYPE_OBJECT, path));
    bindings_add(
        planner, consumer, "offload bundler", inputs,
        arena_format(arena, "outputs: [\"%s\"] ", words_join(arena, "\", \"", words_of(names))));
    return chosen;
}

Node *relocatable_unbundle(Planner *planner, const Input *input)
{
    const char *side = planner->request.device_only ? NULL : side_name(planner, false);
    Node *node = node_phase(node_input(input, planner->host, side), GANTRY_PHASE_LINK,
                            input->language->type);
    node->phase_name = "clang-offload-unbundler";
    node->bind_for = bind_unbundling;
    return node;
}

/* One job for each library extracts what all devices need of its members. */
static GPtrArray *bind_libraries(Node *node, Target *consumer)
{
    Planner *planner = consumer->planner;
    if (!node->state) {
        node->state = arena_list(planner->arena);
        GPtrArray *argv = NULL;
        Job *job = NULL;
        const char *library = NULL;
        FOR_EACH (const LinkedCode, code, planner->linked_code) {
            if (code->in_library && code->path != library)
                job = start_extraction(planner, library = code->path, &argv);
            FOR_EACH (Target, device, planner->devices) {
                if (!code->in_library)
                    break;
                File *part = file_new(node, device, GANTRY_TYPE_OBJECT,
                                      planner_temporary(planner, "member", "o"));
                extract(argv, code, linked_code_id(code, device), part, job);
                g_ptr_array_add(node->state, part);
            }
        }
    }
    GPtrArray *chosen = arena_list(planner->arena);
    FOR_EACH (File, part, (GPtrArray *)node->state)
        if (part->as.target == &consumer->call)
            g_ptr_array_add(chosen, part);
    return chosen;
}

static void add_symbol_listing(Planner *planner, const char *listing)
{
    Command *command = planner_add_command(planner, planner_program(planner, "llvm-nm"));
    WORDS_ADD(command->argv, "--undefined-only", "--format=just-symbols", "--quiet");
    command->stdout_path = listing;
    FOR_EACH (Node, node, planner->host_objects) {
        const char *path = node->source->path;
        if (!(path && relocatable_is_bundle(planner, path)) &&
            !planner_claims(planner, node->source))
            continue;
        FOR_EACH (const File, file, bind_node(node, planner->host)) {
            words_add(command->argv, file->as.path);
            job_needs(planner->job, file);
        }
    }
    const char *library = NULL;
    FOR_EACH (const LinkedCode, code, planner->linked_code)
        if (code->in_library && code->path != library)
            words_add(command->argv, library = code->path);
    /* With no file, llvm-nm would look for a.out. */
    if (command->argv->len == 4)
        words_add(command->argv, planner->self);
}

static void build_carrier(const gantry_call *call, const gantry_step *step)
{
    Planner *planner = target_of(call)->planner;
    gantry_file fat_binary = *step->output;
    fat_binary.type = GANTRY_TYPE_FAT_BINARY;
    fat_binary.path = planner_temporary(planner, "devices", planner->model->fat_binary_extension);
    gantry_step packing = {sizeof packing, GANTRY_PHASE_PACK, step->inputs, &fat_binary};
    call->toolchain->select_tool(call, GANTRY_PHASE_PACK)->build(call, &packing);

    const char *listing = planner_temporary(planner, "undefined", "txt");
    const char *assembly = planner_temporary(planner, "carrier", "s");
    const char *empty = planner_temporary(planner, "carrier", "o");
    const char *section = planner->model->fat_binary_section;
    add_symbol_listing(planner, listing);
    WORDS_ADD(planner_add_builtin(planner, "carrier")->argv, listing, assembly);
    WORDS_ADD(planner_add_command(planner, planner_program(planner, "clang"))->argv,
              arena_format(planner->arena, "--target=%s", call->host_triple), "-c", "-o", empty,
              assembly);
    WORDS_ADD(planner_add_builtin(planner, "embed")->argv, section, empty, fat_binary.path,
              step->output->path);
}

Node *relocatable_link(Planner *planner, const GPtrArray *device_objects,
                       const GPtrArray *host_objects)
{
    Node like = {.source = planner->request.inputs->pdata[0], .side = side_name(planner, true)};
    Node *libraries = node_input(like.source, planner->host, NULL);
    libraries->bind_for = bind_libraries;
    libraries->hidden = true;
    GPtrArray *images = arena_list(planner->arena);
    for (guint i = 0; i < planner->devices->len; i++) {
        const GPtrArray *objects = device_objects->pdata[i];
        like.target = planner->devices->pdata[i];
        like.arch = like.target->call.arch;
        if (objects->len)
            like.source = ((Node *)objects->pdata[0])->source;
        Node *link = node_join(objects, &like, GANTRY_PHASE_LINK, GANTRY_TYPE_IMAGE);
        node_add_input(link, libraries);
        g_ptr_array_add(images, node_offload(link));
    }
    if (planner->request.device_only)
        return node_offload(node_pack(images, GANTRY_TYPE_FAT_BINARY));

    Node *carrier = node_pack(images, GANTRY_TYPE_OBJECT);
    const gantry_call *call = &carrier->target->call;
    gantry_tool *tool = ARENA_NEW(planner->arena, gantry_tool);
    *tool = (gantry_tool){sizeof *tool, call->toolchain->select_tool(call, GANTRY_PHASE_PACK)->name,
                          build_carrier};
    carrier->tool = tool;
    planner->host_objects = arena_list(planner->arena);
    g_ptr_array_extend(planner->host_objects, (GPtrArray *)host_objects, NULL, NULL);
    return node_offload(carrier);
}

bool relocatable_is_bundle(Planner *planner, const char *path)
{
    const LinkedCode *code = code_in(planner, path);
    return code && !code->in_library;
}
