/* The host's compile needs the fat binary only as the contents of one section. Filling that in
 * afterwards lets the compile run beside the devices', and stay cached when they change. It works
 * as long as nothing else in the object depends on the fat binary's size. Some options that break
 * this are known here. For all others the embedding fails, and the source is compiled again. */
#include "clang/tool.h"

#include "formats/builtins.h"
#include "run/execute.h"
#include "clang/compile.h"

static const char empty_fat_binary[] = "/dev/null";

static bool can_embed_later(const Targets *targets, const Step *step)
{
    const Request *request = targets->request;
    return step->tool == &clang_tool && step->node->type == GANTRY_TYPE_OBJECT &&
           step->inputs->len == 2 &&
           ((File *)step->inputs->pdata[1])->as.type == GANTRY_TYPE_FAT_BINARY &&
           !request->save_temps && !request->side_outputs && sizeof(void *) == 8 &&
           !ARGS_HAVE(targets->host->args, "-fsanitize=", "-fembed-bitcode",
                      "-fembed-bitcode=", "--target=", "-m32", "-mx32");
}

/* The first compile has already given the warnings and the depfile. */
static void add_second_compile(Task *task, Job *job, const Command *first, const char *fat_binary)
{
    const CompileDetails *before = details_of(first);
    CompileDetails *details = ARENA_NEW(task->arena, CompileDetails);
    *details = (CompileDetails){before->source, task->job->output,
                                before->depfile ? task_temporary(task, "d") : NULL,
                                .depends_on_inodes = before->depends_on_inodes};
    Command *again = job_add_command(task->arena, job, first->argv->pdata[0]);
    again->reads_stdin = first->reads_stdin;
    again->run = first->run;
    again->details = details;
    job->cacheable = first->run;
    WORDS_ADD(again->outputs, details->output, details->depfile);
    for (Words word = words_of(first->argv) + 1; *word; word++) {
        if (g_str_equal(*word, before->output))
            WORDS_ADD(again->argv, details->output, "-w");
        else if (g_strcmp0(*word, before->depfile) == 0)
            words_add(again->argv, details->depfile);
        else
            words_add(again->argv, *word == empty_fat_binary ? fat_binary : *word);
    }
}

/* `embed->details` is the command of the first compile. */
static bool embed_or_compile_again(Task *task, const Command *embed, Outcome *outcome)
{
    g_autoptr(GError) error = NULL;
    *outcome = OUTCOME_QUIET;
    if (builtin_run(task->arena, words_of(embed->argv) + 1, &error))
        return true;
    task_note(task, "compiled again, since %s", error->message);
    Job *job = job_new(task->arena, task->job->label);
    add_second_compile(task, job, embed->details, embed->inputs->pdata[1]);
    GPtrArray *jobs = arena_list(task->arena);
    g_ptr_array_add(jobs, job);
    return task_run_jobs(task, jobs);
}

File *embedding_bind_step(Binder *binder, const Step *step, bool is_root)
{
    if (!can_embed_later(binder->targets, step))
        return binder_add_step(binder, step, is_root);
    Arena *arena = binder->context->arena;
    const Node *node = step->node;
    const File *fat_binary = step->inputs->pdata[1];
    Step compile = *step;
    compile.inputs = arena_list(arena);
    g_ptr_array_add(compile.inputs, step->inputs->pdata[0]);
    g_ptr_array_add(compile.inputs,
                    file_new(node, node->target, GANTRY_TYPE_FAT_BINARY, empty_fat_binary));
    const File *object = binder_add_step(binder, &compile, false);
    const GPtrArray *commands = object->producer->commands;
    Command *first = commands->pdata[commands->len - 1];
    ((CompileDetails *)first->details)->embeds_later = true;

    Job *job = binder_add_job(binder, arena_format(arena, "embed %s", node->source->path));
    File *output = binder_place_output(step, job, is_root);
    job_needs(job, object);
    job_needs(job, fat_binary);
    job->output_is_optional = true;
    Command *embed = builtin_add_command(binder, "embed");
    WORDS_ADD(embed->argv, model_of(binder->targets)->fat_binary_section, object->as.path,
              fat_binary->as.path, output->as.path);
    embed->run = embed_or_compile_again;
    embed->details = first;
    return output;
}
