/* What the driver hands the core's planner: clang as the compiler, and clang's names for files. */
#include "driver.h"

#include "plan/services.h"
#include "clang/profile.h"
#include "clang/request.h"

static const char *find_program(const gantry_call *call, const char *name)
{
    return clang_program(target_of(call)->targets, name);
}

static int compiler_major(const gantry_call *call)
{
    return clang_profile(target_of(call)->targets)->major;
}

static const char *compiler_name(const gantry_call *call)
{
    const char *path = clang_profile(target_of(call)->targets)->path;
    return path ? clang_describe(target_of(call)->context, path) : "clang";
}

static const char *ask_compiler(const gantry_call *call, Words args)
{
    return clang_ask(target_of(call)->targets, args);
}

static Words processors(const gantry_call *call, const char *triple)
{
    target_of(call)->arch_source = call->core->compiler_name(call);
    return clang_processors(target_of(call)->targets, triple);
}

static const char *request_depfile(const gantry_call *call, const gantry_step *step)
{
    return binder_of(call) && binder_of(call)->job ? depfiles_request(call, step) : NULL;
}

static void complete_services(gantry_services *services)
{
    services->program = find_program;
    services->clang = &clang_tool;
    services->bundler = &fat_binary_tool;
    services->add_link_args = models_add_link_args;
    services->recompile_command = clang_recompile_command;
    services->add_compile_args = clang_add_compile_args;
    services->depfile = request_depfile;
    services->compiler_major = compiler_major;
    services->compiler_name = compiler_name;
    services->ask_compiler = ask_compiler;
    services->processors = processors;
}

static File *bind_step(Binder *binder, const Step *step, bool is_root)
{
    File *output = embedding_bind_step(binder, step, is_root);
    const Targets *targets = binder->targets;
    if (step->tool == &clang_tool && targets_claim(targets, output->source) &&
        model_of(targets)->finish_output) {
        binder->job = output->producer;
        model_of(targets)->finish_output(binder, step->node->target, output);
        binder->job = NULL;
    }
    bindings_add_step(step, output);
    return output;
}

static const DriverHooks hooks = {&clang_tool,     &fat_binary_tool, complete_services,
                                  selectors_apply, name_output,      bind_step};

Targets *planning_start(const Driver *driver, const ArgList *args)
{
    PlanContext *context = context_new(&hooks, driver->registry, args, driver->self);
    context->colour = driver->colour;
    queries_attach(driver->queries, context);
    Request *request = ARENA_NEW(driver->arena, Request);
    Targets *targets = ARENA_NEW(driver->arena, Targets);
    *request = request_read(context);
    *targets = targets_start(request);
    return targets;
}

const Plan *planning_finish(const Graph *graph)
{
    const Targets *targets = graph->targets;
    /* A bad -fuse-cuid= is an error even where nothing is compiled. */
    unit_id_of(targets, NULL);
    Binder *binder = binder_bind(graph);
    depfiles_add_jobs(binder);
    outputs_check(binder);
    plan_declare_files(&binder->plan);
    return &binder->plan;
}
