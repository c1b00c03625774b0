/* The core with no driver: this program links only core/, and brings an offload model, a toolchain
 * and hooks of its own. A ".toy" source is "compiled" for each target by `sed`, the devices'
 * results are "embedded" in the host's by `cat`, and the plan is run. */
#include "plan/binder.h"
#include "plan/services.h"
#include "run/execute.h"
#include "run/runner.h"

#define MODEL_TOY ((gantry_model)2)

static const Language toy_language = {"toy", " toy ", GANTRY_TYPE_PREPROCESSED, MODEL_TOY, NULL};

static void build_compile(const gantry_call *call, const gantry_step *step)
{
    Command *command = binder_add_command(binder_of(call), "sed");
    words_add(command->argv,
              call->core->format(call, "s/@/%s/", *call->arch ? call->arch : "host"));
    for (const gantry_file *const *input = step->inputs; *input; input++)
        words_add(command->argv, (*input)->path);
    command->stdout_path = step->output->path;
}

/* How many parts there are is known only now, so each gets a job of its own here. */
static bool pack_in_added_jobs(Task *task, const Command *command, Outcome *outcome)
{
    GPtrArray *jobs = arena_list(task->arena), *join = arena_list(task->arena);
    words_add(join, "cat");
    FOR_EACH (const char, input, command->inputs) {
        Job *job = job_new(task->arena, "shout");
        Command *shout = job_add_command(task->arena, job, "sed");
        WORDS_ADD(shout->argv, "s/code/CODE/", input);
        words_add(join, shout->stdout_path = task_temporary(task, "part"));
        g_ptr_array_add(jobs, job);
    }
    *outcome = OUTCOME_QUIET;
    Invocation invocation = {"join", words_of(join), .stdout_path = command->outputs->pdata[0]};
    return task_run_jobs(task, jobs) && task_spawn(task, &invocation, outcome);
}

static void build_pack(const gantry_call *call, const gantry_step *step)
{
    Command *command = binder_add_command(binder_of(call), "pack");
    for (const gantry_file *const *input = step->inputs; *input; input++)
        words_add(command->argv, (*input)->path);
    words_add(command->argv, step->output->path);
    command->run = pack_in_added_jobs;
}

static const gantry_tool compiler = {sizeof compiler, "compiler", build_compile};
static const gantry_tool packer = {sizeof packer, "packer", build_pack};

static bool claims(const Request *request G_GNUC_UNUSED, const Input *input)
{
    return input->language == &toy_language;
}

static Node *device_phases(Node *node)
{
    return phases_until(node, GANTRY_PHASE_ASSEMBLE, false);
}

static Node *embedded_code(const Targets *targets G_GNUC_UNUSED, const GPtrArray *results)
{
    return node_join(results, results->pdata[0], GANTRY_PHASE_PACK, GANTRY_TYPE_FAT_BINARY);
}

static const Model toy_model = {MODEL_TOY, .claims = claims, .device_phases = device_phases,
                                .embedded_code = embedded_code};

static void complete_services(gantry_services *services G_GNUC_UNUSED)
{
}

static ArgList *select_args(const Target *target)
{
    return (ArgList *)target->context->args;
}

static const char *name_output(const Node *node, OutputName which)
{
    return which == NAME_FINAL ? node->target->targets->request->output
                               : context_temporary(node->target->context, "toy", "txt");
}

static const DriverHooks hooks = {&compiler,   &packer,     complete_services,
                                  select_args, name_output, binder_add_step};

/* A toolchain that has only the default slots, as if its module had been loaded. */
static const ToolchainEntry *add_toolchain(PlanContext *context)
{
    Toolchain *toolchain = ARENA_NEW(context->arena, Toolchain);
    ToolchainEntry *entry = ARENA_NEW(context->arena, ToolchainEntry);
    entry->name = "toy";
    *toolchain = (Toolchain){.entry = entry, .slots = default_slots};
    g_hash_table_insert(context->loader.loaded, "toy", toolchain);
    return entry;
}

static void test_toy_model(void)
{
    g_autoptr(Arena) arena = arena_new();
    const char *source = "a.toy", *output = "a.out";
    g_assert_true(file_write(source, span_of("code for @\n"), NULL));
    const ArgList *args = args_parse(arena, option_table_new(arena), WORDS(source), NULL);
    Registry registry = {arena, .vocabulary = {WORDS("host", "direct", "toy"), "toy"}};
    PlanContext *context = context_new(&hooks, &registry, args, "toy");

    Input input = {args->pdata[0], source, &toy_language, false};
    Request request = {context, arena_list(arena), GANTRY_PHASE_ASSEMBLE, .output = output};
    g_ptr_array_add(request.inputs, &input);
    const ToolchainEntry *entry = add_toolchain(context);
    Targets targets = targets_start(&request);
    targets.model = &toy_model;
    targets.host = target_new(&targets, entry, GANTRY_MODEL_HOST, "host", "");
    for (Words arch = WORDS("one", "two"); *arch; arch++)
        g_ptr_array_add(targets.devices, target_new(&targets, entry, MODEL_TOY, "toy", *arch));

    Graph graph;
    g_assert_true(graph_build(&targets, &graph));
    const Plan *plan = &binder_bind(&graph)->plan;
    plan_declare_files(plan);
    g_assert_no_error(context->error);
    g_assert_cmpuint(plan->jobs->len, ==, 4);
    const Command *pack = ((Job *)plan->jobs->pdata[2])->commands->pdata[0];
    g_assert_cmpuint(pack->inputs->len, ==, 2);
    g_assert_cmpuint(pack->outputs->len, ==, 1);

    int ending_signal;
    Span result;
    g_assert_true(runner_run(plan, &(RunOptions){.tracer = ""}, &ending_signal, NULL));
    g_assert_true(file_read(arena, output, &result, NULL));
    g_assert_cmpstr(result.data, ==, "code for host\nCODE for one\nCODE for two\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/core/toy-model", test_toy_model);
    return g_test_run();
}
