/* Consecutive phases that one tool serves become one step, and each step one job. A job writes into
 * the scratch folder, and its output moves into place only once it is whole. The exceptions are
 * tools that care about the output's name. */
#include "plan/bind.h"

typedef struct {
    Node *node; /* its last phase */
    const gantry_tool *tool;
    GPtrArray *phases; /* Node, the last first */
    GPtrArray *inputs; /* File */
} Step;

static GPtrArray *bind_files(Node *node, Target *consumer, bool root);

File *file_new(const Node *node, Target *target, gantry_type type, const char *path)
{
    File *file = ARENA_NEW(target->planner->arena, File);
    *file = (File){
        {sizeof(gantry_file), path, type, node->source->language->name, &target->call,
         &node->source->arg->as},
        node->source,
        .shown = path,
    };
    return file;
}

void job_needs(Job *job, const File *file)
{
    if (file->producer)
        g_ptr_array_add(job->needs, file->producer);
}

void bindings_add(Planner *planner, const Target *target, const char *tool, const GPtrArray *inputs,
                  const char *outputs)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const File, input, inputs) {
        g_string_append(names, names->len ? ", " : "");
        if (input->shown)
            g_string_append_printf(names, "\"%s\"", input->shown);
        else
            g_string_append(names, "(input arg)");
    }
    words_add(planner->bindings, arena_format(planner->arena, "# \"%s\" - \"%s\", inputs: [%s], %s",
                                              target->call.triple, tool, names->str, outputs));
}

static const gantry_tool *tool_of(const Node *node)
{
    const gantry_call *call = &node->target->call;
    return node->tool ?: call->toolchain->select_tool(call, node->phase);
}

GPtrArray *bind_node(Node *node, Target *consumer)
{
    return bind_files(node, consumer, false);
}

static void add_bound(GPtrArray *files, Node *node, Target *consumer)
{
    g_ptr_array_extend(files, bind_node(node, consumer), NULL, NULL);
}

static Node *passed_on(const Node *offload)
{
    FOR_EACH (Node, input, offload->inputs)
        if (input->target == offload->target)
            return input;
    return offload->inputs->pdata[0];
}

/* Walks down from the step's last phase while the tool stays the same. */
static void gather(Step *step)
{
    Planner *planner = step->node->target->planner;
    GPtrArray *joining = arena_list(planner->arena);
    Node *first = step->node;
    g_ptr_array_add(step->phases, first);
    while (first->inputs->len == 1 && first->phase <= GANTRY_PHASE_ASSEMBLE) {
        Node *before = first->inputs->pdata[0];
        Node *through = before->kind == NODE_OFFLOAD ? passed_on(before) : before;
        if (through->kind != NODE_PHASE || through->target != first->target ||
            through->consumers > 1 || through->phase >= first->phase ||
            tool_of(through) != step->tool)
            break;
        for (guint i = 0; before != through && i < before->inputs->len; i++)
            if (before->inputs->pdata[i] != through)
                add_bound(joining, before->inputs->pdata[i], first->target);
        first = through;
        g_ptr_array_add(step->phases, first);
    }
    FOR_EACH (Node, input, first->inputs)
        add_bound(step->inputs, input, first->target);
    g_ptr_array_extend(step->inputs, joining, NULL, NULL);
}

static const char *describe_output(Planner *planner, const char *name)
{
    return name ? arena_format(planner->arena, "output: \"%s\"", name) : "output: (nothing)";
}

/* Under -save-temps, clang runs each phase by itself within the one job. */
static void record_bindings(const Step *step, const File *output)
{
    Planner *planner = step->node->target->planner;
    const Target *target = step->node->target;
    if (!planner->request.save_temps || step->tool != &clang_tool) {
        bindings_add(planner, target, step->tool->name, step->inputs,
                     describe_output(planner, output->shown));
        return;
    }
    File *before = step->inputs->pdata[0];
    for (guint i = step->phases->len; i-- > 0;) {
        const Node *phase = step->phases->pdata[i];
        GPtrArray *inputs = arena_list(planner->arena);
        g_ptr_array_add(inputs, before);
        for (guint j = 1; phase->phase == GANTRY_PHASE_COMPILE && j < step->inputs->len; j++)
            g_ptr_array_add(inputs, step->inputs->pdata[j]);
        const char *name = i ? name_kept(phase, phase->type, false) : output->shown;
        if (i && phase->type == GANTRY_TYPE_BITCODE && output->as.type == GANTRY_TYPE_BITCODE)
            name = arena_format(planner->arena, "%s.tmp.bc",
                                path_without_extension(planner->arena, name));
        bindings_add(planner, target, phase->phase == GANTRY_PHASE_ASSEMBLE ? "clang::as" : "clang",
                     inputs, describe_output(planner, name));
        before = file_new(phase, phase->target, phase->type, name);
    }
}

static bool is_host_link(const Node *node)
{
    return node->target->call.model == GANTRY_MODEL_HOST && node->phase == GANTRY_PHASE_LINK &&
           node->type == GANTRY_TYPE_IMAGE;
}

static File *place_output(const Step *step, Job *job, bool root)
{
    const Node *node = step->node;
    const Request *request = &node->target->planner->request;
    bool named = request->save_temps || (request->side_outputs && step->tool == &clang_tool);
    const char *shown = NULL;
    if (node->type != GANTRY_TYPE_NONE && (root || named))
        shown = root ? name_final(node) : name_kept(node, node->type, false);

    job->cacheable =
        !named && !is_host_link(node) && node->phase != GANTRY_PHASE_ARCHIVE && !request->verbose;
    job->keep_output = root || request->save_temps;
    if (shown && (named || is_host_link(node)) && !g_str_equal(shown, "-")) {
        job->output = shown;
    } else if (node->type != GANTRY_TYPE_NONE) {
        job->output = name_temporary(node, node->target, node->type);
        job->destination = shown;
    }
    File *file = file_new(node, node->target, node->type, job->output);
    file->producer = job;
    file->shown = shown ?: job->output;
    return file;
}

static const char *job_label(const Step *step)
{
    static const char *const verbs[] = {"preprocess", "compile", "generate", "assemble",
                                        "link",       "archive", "pack"};
    const Node *node = step->node;
    const gantry_call *call = &node->target->call;
    const char *verb = verbs[node->phase];
    if (step->tool == &clang_tool && node->phase != GANTRY_PHASE_PREPROCESS)
        verb = "compile";
    bool whole_program =
        (node->inputs->len > 1 || is_host_link(node)) && node->phase != GANTRY_PHASE_PACK;
    const char *subject = whole_program || !node->source->path ? "" : node->source->path;
    const char *where = target_is_device(node->target) && !node->arch ? "devices"
                        : *call->arch                                 ? call->arch
                        : call->model == GANTRY_MODEL_HOST            ? "host"
                                                                      : call->triple;
    return arena_format(node->target->planner->arena, "%s %s%s[%s]", verb, subject,
                        *subject ? " " : "", where);
}

static void build(const Step *step, Job *job, const File *output)
{
    Planner *planner = step->node->target->planner;
    FOR_EACH (const File, input, step->inputs)
        job_needs(job, input);
    job->unit = step->node->source;
    planner->job = job;
    gantry_step as_tool_sees = {sizeof(gantry_step), step->node->phase,
                                (const gantry_file *const *)step->inputs->pdata, &output->as};
    step->tool->build(&step->node->target->call, &as_tool_sees);
    planner->job = NULL;
}

static const char empty_fat_binary[] = "/dev/null";

/* The host's compile needs the fat binary only as the contents of one section. Filling that in
 * afterwards lets the compile run beside the devices', and stay cached when they change. It works
 * as long as nothing else in the object depends on the fat binary's size. Some options that break
 * this are known here. For all others the embedding fails, and the source is compiled again. */
static bool can_embed_later(const Step *step)
{
    const Planner *planner = step->node->target->planner;
    const Request *request = &planner->request;
    return step->tool == &clang_tool && step->node->type == GANTRY_TYPE_OBJECT &&
           step->inputs->len == 2 &&
           ((File *)step->inputs->pdata[1])->as.type == GANTRY_TYPE_FAT_BINARY &&
           planner->model->fat_binary_section && !request->save_temps && !request->side_outputs &&
           sizeof(void *) == 8 &&
           !ARGS_HAVE(planner->host->args, "-fsanitize=", "-fembed-bitcode",
                      "-fembed-bitcode=", "--target=", "-m32", "-mx32");
}

/* The first compile has already given the warnings and the depfile. */
static const Command *compile_again(Planner *planner, const Command *first, const char *fat_binary,
                                    const char *object, const char *output)
{
    Command *again = ARENA_NEW(planner->arena, Command);
    *again = (Command){.argv = arena_list(planner->arena),
                       .environment = first->environment,
                       .reads_stdin = first->reads_stdin};
    for (Words word = words_of(first->argv); *word; word++) {
        if (g_str_equal(*word, object))
            WORDS_ADD(again->argv, output, "-w");
        else if (g_strcmp0(*word, first->depfile) == 0)
            words_add(again->argv, planner_temporary(planner, "pass", "d"));
        else
            words_add(again->argv, *word == empty_fat_binary ? fat_binary : *word);
    }
    return again;
}

static File *bind_with_late_embedding(Step *step, bool root)
{
    Planner *planner = step->node->target->planner;
    File *fat_binary = step->inputs->pdata[1];
    Step compile = *step;
    compile.inputs = arena_list(planner->arena);
    g_ptr_array_add(compile.inputs, step->inputs->pdata[0]);
    g_ptr_array_add(compile.inputs, file_new(step->node, step->node->target, GANTRY_TYPE_FAT_BINARY,
                                             empty_fat_binary));
    Job *job = planner_add_job(planner, job_label(step));
    File *object = place_output(step, job, false);
    build(&compile, job, object);
    Command *first = job->commands->pdata[0];
    first->embeds_later = true;

    job = planner_add_job(planner,
                          arena_format(planner->arena, "embed %s", step->node->source->path));
    File *output = place_output(step, job, root);
    job_needs(job, object);
    job_needs(job, fat_binary);
    Command *embed = planner_add_builtin(planner, "embed");
    WORDS_ADD(embed->argv, planner->model->fat_binary_section, object->as.path, fat_binary->as.path,
              output->as.path);
    embed->fallback =
        compile_again(planner, first, fat_binary->as.path, object->as.path, output->as.path);
    job->output_is_optional = true;
    return output;
}

static File *bind_phase(Node *node, bool root)
{
    Planner *planner = node->target->planner;
    Step step = {node, tool_of(node), arena_list(planner->arena), arena_list(planner->arena)};
    if (!step.tool)
        fail(&planner->error, "toolchain '%s' has no tool for this phase of '%s'",
             node->target->call.toolchain->name, node->source->arg->as.value);
    else
        gather(&step);
    if (planner->error)
        return file_new(node, node->target, node->type, "");

    File *output;
    if (can_embed_later(&step)) {
        output = bind_with_late_embedding(&step, root);
    } else {
        Job *job = planner_add_job(planner, job_label(&step));
        output = place_output(&step, job, root);
        build(&step, job, output);
    }
    record_bindings(&step, output);
    return output;
}

static GPtrArray *bind_files(Node *node, Target *consumer, bool root)
{
    if (node->bind_for)
        return node->bind_for(node, consumer);
    if (node->files)
        return node->files;
    GPtrArray *files = arena_list(node->target->planner->arena);
    if (node->kind == NODE_INPUT)
        g_ptr_array_add(files, file_new(node, node->target, node->type, node->source->path));
    else if (node->kind == NODE_PHASE)
        g_ptr_array_add(files, bind_phase(node, root));
    else
        FOR_EACH (Node, input, node->inputs)
            g_ptr_array_extend(files, bind_files(input, consumer, root), NULL, NULL);
    return node->files = files;
}

void bind_roots(Planner *planner)
{
    unsigned outputs = 0;
    FOR_EACH (const Node, root, planner->roots)
        outputs += root->type != GANTRY_TYPE_NONE || root->type_name;
    if (outputs > 1 && planner->request.output && !planner->request.dependencies_only)
        fail(&planner->error, "cannot specify -o when generating multiple output files");
    FOR_EACH (Node, root, planner->roots)
        if (!planner->error)
            bind_files(root, root->target, true);
}
