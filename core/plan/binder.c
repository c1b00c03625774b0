/* Consecutive phases that one tool serves become one step, and each step one job. A job writes into
 * the scratch folder, and its output moves into place only once it is whole. The exceptions are
 * tools that care about the output's name. */
#include "plan/binder.h"

File *file_new(const Node *node, Target *target, gantry_type type, const char *path)
{
    File *file = ARENA_NEW(target->context->arena, File);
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

Job *binder_add_job(Binder *binder, const char *label)
{
    binder->job = job_new(binder->context->arena, label);
    binder->job->index = binder->plan.jobs->len;
    g_ptr_array_add(binder->plan.jobs, binder->job);
    return binder->job;
}

Command *binder_add_command(Binder *binder, const char *program)
{
    const char *folder = binder->context->forkable_folder;
    Command *command = job_add_command(binder->context->arena, binder->job, program ?: "");
    command->forkable = program && folder && g_str_has_prefix(program, folder);
    return command;
}

static const gantry_tool *tool_of(const Node *node)
{
    const gantry_call *call = &node->target->call;
    return node->tool ?: call->toolchain->select_tool(call, node->phase);
}

static Node *own_input(const Node *offload)
{
    FOR_EACH (Node, input, offload->inputs)
        if (input->target == offload->target)
            return input;
    return offload->inputs->pdata[0];
}

/* Collects the step's phases and inputs. It walks back from the last phase for as long as the
 * tool stays the same. */
static void gather(Binder *binder, Step *step)
{
    GPtrArray *side_inputs = arena_list(binder->context->arena);
    const Node *first = step->node;
    g_ptr_array_add(step->phases, (void *)first);
    while (first->inputs->len == 1 && first->phase <= GANTRY_PHASE_ASSEMBLE) {
        Node *before = first->inputs->pdata[0];
        Node *through = before->kind == NODE_OFFLOAD ? own_input(before) : before;
        if (through->kind != NODE_PHASE || through->target != first->target ||
            through->consumers > 1 || through->phase >= first->phase ||
            tool_of(through) != step->tool)
            break;
        for (guint i = 0; before != through && i < before->inputs->len; i++)
            if (before->inputs->pdata[i] != through)
                g_ptr_array_extend(
                    side_inputs, binder_bind_node(binder, before->inputs->pdata[i], first->target),
                    NULL, NULL);
        first = through;
        g_ptr_array_add(step->phases, (void *)first);
    }
    FOR_EACH (Node, input, first->inputs)
        g_ptr_array_extend(step->inputs, binder_bind_node(binder, input, first->target), NULL,
                           NULL);
    g_ptr_array_extend(step->inputs, side_inputs, NULL, NULL);
}

static bool is_host_link(const Node *node)
{
    return node->target->call.model == GANTRY_MODEL_HOST && node->phase == GANTRY_PHASE_LINK &&
           node->type == GANTRY_TYPE_IMAGE;
}

File *binder_place_output(const Step *step, Job *job, bool is_root)
{
    const Node *node = step->node;
    const Request *request = node->target->targets->request;
    const DriverHooks *hooks = request->context->hooks;
    bool named = request->save_temps || (request->side_outputs && step->tool == hooks->compiler);
    const char *shown = NULL;
    if (node->type != GANTRY_TYPE_NONE && (is_root || named))
        shown = hooks->name_output(node, is_root ? NAME_FINAL : NAME_KEPT);

    job->cacheable =
        !named && !is_host_link(node) && node->phase != GANTRY_PHASE_ARCHIVE && !request->verbose;
    job->keep_output = is_root || request->save_temps;
    if (shown && (named || is_host_link(node)) && !g_str_equal(shown, "-")) {
        job->output = shown;
    } else if (node->type != GANTRY_TYPE_NONE) {
        job->output = hooks->name_output(node, NAME_TEMPORARY);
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
    if (step->tool == node->target->context->hooks->compiler &&
        node->phase != GANTRY_PHASE_PREPROCESS)
        verb = "compile";
    bool whole_program =
        (node->inputs->len > 1 || is_host_link(node)) && node->phase != GANTRY_PHASE_PACK;
    const char *subject = whole_program || !node->source->path ? "" : node->source->path;
    const char *where = target_is_device(node->target) && !node_arch(node) ? "devices"
                        : *call->arch                                      ? call->arch
                        : call->model == GANTRY_MODEL_HOST                 ? "host"
                                                                           : call->triple;
    return arena_format(node->target->context->arena, "%s %s%s[%s]", verb, subject,
                        *subject ? " " : "", where);
}

File *binder_add_step(Binder *binder, const Step *step, bool is_root)
{
    Job *job = binder_add_job(binder, job_label(step));
    File *output = binder_place_output(step, job, is_root);
    FOR_EACH (const File, input, step->inputs)
        job_needs(job, input);
    job->unit = step->node->source;
    gantry_step as_tool_sees = {sizeof(gantry_step), step->node->phase,
                                (const gantry_file *const *)step->inputs->pdata, &output->as};
    step->tool->build(&step->node->target->call, &as_tool_sees);
    binder->job = NULL;
    return output;
}

static File *bind_phase(Binder *binder, const Node *node, bool is_root)
{
    PlanContext *context = binder->context;
    Step step = {node, tool_of(node), arena_list(context->arena), arena_list(context->arena)};
    if (!step.tool)
        fail(&context->error, "toolchain '%s' has no tool for this phase of '%s'",
             node->target->call.toolchain->name, node->source->arg->as.value);
    else
        gather(binder, &step);
    return context->error ? file_new(node, node->target, node->type, "")
                          : context->hooks->bind_step(binder, &step, is_root);
}

static GPtrArray *bind_files(Binder *binder, const Node *node, Target *consumer, bool is_root)
{
    if (node->bind_for)
        return node->bind_for(binder, node, consumer);
    GPtrArray *files = g_hash_table_lookup(binder->bound, node);
    if (files)
        return files;
    files = arena_list(binder->context->arena);
    if (node->kind == NODE_INPUT)
        g_ptr_array_add(files, file_new(node, node->target, node->type, node->source->path));
    else if (node->kind == NODE_PHASE)
        g_ptr_array_add(files, bind_phase(binder, node, is_root));
    else
        FOR_EACH (const Node, input, node->inputs)
            g_ptr_array_extend(files, bind_files(binder, input, consumer, is_root), NULL, NULL);
    g_hash_table_insert(binder->bound, (void *)node, files);
    return files;
}

GPtrArray *binder_bind_node(Binder *binder, const Node *node, Target *consumer)
{
    return bind_files(binder, node, consumer, false);
}

Binder *binder_bind(const Graph *graph)
{
    PlanContext *context = graph->targets->context;
    const Request *request = graph->targets->request;
    Binder *binder = context->binder = ARENA_NEW(context->arena, Binder);
    *binder = (Binder){context,
                       graph->targets,
                       {arena_list(context->arena), context->scratch},
                       .bound = arena_set(context->arena)};
    unsigned outputs = 0;
    FOR_EACH (const Node, root, graph->roots)
        outputs += root->type != GANTRY_TYPE_NONE;
    if (outputs > 1 && request->output)
        fail(&context->error, "cannot specify -o when generating multiple output files");
    FOR_EACH (const Node, root, graph->roots)
        if (!context->error)
            bind_files(binder, root, root->target, true);
    return binder;
}
