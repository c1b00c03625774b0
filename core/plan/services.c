/* What the core does for plugins, and for its own tools. */
#include "plan/offload.h"

#include "args/response.h"

#include <sys/wait.h>
#include <unistd.h>

struct gantry_list {
    Arena *arena;
    GPtrArray *items;
};

static Planner *planner_of(const gantry_call *call)
{
    return target_of(call)->planner;
}

gantry_list *collector(Planner *planner, GPtrArray *items)
{
    gantry_list *list = ARENA_NEW(planner->arena, gantry_list);
    *list = (gantry_list){planner->arena, items};
    return list;
}

#define FORMATTED(arena, format)                                                                   \
    __extension__({                                                                                \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        const char *text = arena_vformat((arena), (format), values);                               \
        va_end(values);                                                                            \
        text;                                                                                      \
    })

G_GNUC_PRINTF(2, 3) static void report_error(const gantry_call *call, const char *format, ...)
{
    fail(&planner_of(call)->error, "%s", FORMATTED(planner_of(call)->arena, format));
}

G_GNUC_PRINTF(2, 3) static void report_warning(const gantry_call *call, const char *format, ...)
{
    Planner *planner = planner_of(call);
    const char *message = FORMATTED(planner->arena, format);
    if (!words_contain(words_of(planner->warnings), message))
        words_add(planner->warnings, message);
}

G_GNUC_PRINTF(2, 3) static const char *format_text(const gantry_call *call, const char *format, ...)
{
    return FORMATTED(planner_of(call)->arena, format);
}

G_GNUC_PRINTF(2, 3) static void add_format(gantry_list *list, const char *format, ...)
{
    words_add(list->items, FORMATTED(list->arena, format));
}

static void *memory(const gantry_call *call, const char *key, size_t size)
{
    Planner *planner = planner_of(call);
    void *block = g_hash_table_lookup(planner->plugin_memory, key);
    if (!block) {
        block = arena_take(planner->arena, g_malloc0(size));
        g_hash_table_insert(planner->plugin_memory, (void *)arena_copy(planner->arena, key), block);
    }
    return block;
}

/* A service that failed gives NULL, which a plugin may pass on unchecked. */
static void add(gantry_list *list, const char *text)
{
    words_add(list->items, arena_copy(list->arena, text ?: ""));
}

static void add_all(gantry_list *list, Words texts)
{
    for (; *texts; texts++)
        add(list, *texts);
}

static void split(const gantry_call *call, const char *name, const char *text, gantry_list *words)
{
    response_split(words->arena, name, span_of(text ?: ""), words->items, &planner_of(call)->error);
}

static gantry_list *new_list(const gantry_call *call)
{
    return collector(planner_of(call), arena_list(planner_of(call)->arena));
}

static Words items(const gantry_list *list)
{
    size_t size = (list->items->len + 1) * sizeof(char *);
    return arena_take(list->arena, g_memdup2((const void *)list->items->pdata, size));
}

static const gantry_arg *last_arg(const gantry_call *call, Words names)
{
    return (const gantry_arg *)args_last(target_of(call)->args, names);
}

static const char *value(const gantry_call *call, const char *name)
{
    return args_value(target_of(call)->args, name);
}

static int flag(const gantry_call *call, const char *on, const char *off, int otherwise)
{
    return args_flag(target_of(call)->args, on, off, otherwise);
}

static void drop_arg(const gantry_call *call, const gantry_arg *arg)
{
    g_hash_table_add(target_of(call)->dropped, (void *)arg);
}

static const char *program(const gantry_call *call, const char *name)
{
    return planner_program(planner_of(call), name);
}

static const Toolchain *loaded(const gantry_call *call, const char *name)
{
    const Toolchain *toolchain = g_hash_table_lookup(planner_of(call)->loader->loaded, name);
    if (!toolchain)
        report_error(call, "toolchain '%s' asks about '%s', which is not loaded",
                     call->toolchain->name, name);
    return toolchain;
}

static const char *plugin_file(const gantry_call *call, const char *name, const char *path)
{
    Arena *arena = planner_of(call)->arena;
    const Toolchain *toolchain = loaded(call, name);
    const char *folder = toolchain ? path_folder(arena, toolchain->entry->manifest->path) : "";
    return arena_take(arena,
                      g_canonicalize_filename(arena_format(arena, "%s/%s", folder, path), NULL));
}

static const gantry_toolchain *base(const gantry_call *call, const char *name)
{
    const Toolchain *toolchain = loaded(call, name);
    return toolchain && toolchain->base ? &toolchain->base->slots : &default_slots;
}

static int probe(const gantry_call *call, Words argv, gantry_list *lines)
{
    g_autofree char *output = NULL;
    int status;
    if (!argv[0] ||
        !g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                      NULL, NULL, &output, NULL, &status, NULL))
        return false;
    add_all(lines, words_of(words_split(planner_of(call)->arena, output, "\r\n")));
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

const char *planner_temporary(Planner *planner, const char *stem, const char *extension)
{
    return arena_format(planner->arena, "%s/%s-%u.%s", planner->plan.scratch, stem,
                        ++planner->temporaries, extension);
}

static const char *temporary(const gantry_call *call, const char *extension)
{
    return planner_temporary(planner_of(call), "step", extension);
}

/* A job of its own delivers the file. */
static const char *side_output(const gantry_call *call, const char *path)
{
    Planner *planner = planner_of(call);
    Job *writer = planner->job;
    Job *delivery = planner_add_job(planner, format_text(call, "write %s", path));
    delivery->output = temporary(call, "side");
    delivery->destination = arena_copy(planner->arena, path);
    if (writer)
        g_ptr_array_add(delivery->needs, writer);
    planner->job = writer;
    return delivery->output;
}

Job *planner_add_job(Planner *planner, const char *label)
{
    Job *job = planner->job = ARENA_NEW(planner->arena, Job);
    *job = (Job){label, arena_list(planner->arena), arena_list(planner->arena),
                 .index = planner->plan.jobs->len};
    g_ptr_array_add(planner->plan.jobs, job);
    return job;
}

Command *planner_add_command(Planner *planner, const char *path)
{
    Command *command = ARENA_NEW(planner->arena, Command);
    *command =
        (Command){.argv = arena_list(planner->arena), .environment = arena_list(planner->arena)};
    words_add(command->argv, path ?: "");
    command->of_llvm = path && planner->llvm_folder && g_str_has_prefix(path, planner->llvm_folder);
    if (planner->job)
        g_ptr_array_add(planner->job->commands, command);
    else
        fail(&planner->error, "a plugin started a command outside a tool's build function");
    return command;
}

Command *planner_add_builtin(Planner *planner, const char *name)
{
    Command *command = planner_add_command(planner, planner->self);
    words_add(command->argv, arena_format(planner->arena, BUILTIN_PREFIX "%s", name));
    command->builtin = true;
    return command;
}

static gantry_list *start_command(const gantry_call *call, const char *path)
{
    Planner *planner = planner_of(call);
    return collector(planner,
                     planner_add_command(planner, arena_copy(planner->arena, path ?: ""))->argv);
}

static void set_environment(const gantry_call *call, const char *name, const char *text)
{
    const Job *job = planner_of(call)->job;
    if (!job || !job->commands->len) {
        report_error(call, "a plugin set %s before it started a command", name);
        return;
    }
    const Command *command = job->commands->pdata[job->commands->len - 1];
    words_add(command->environment, format_text(call, "%s=%s", name, text));
}

static void wrap_command(const gantry_call *call, const char *program)
{
    Planner *planner = planner_of(call);
    if (!planner->job || !planner->job->commands->len) {
        report_error(call, "a plugin wrapped a command before it started one");
        return;
    }
    Command *command = planner->job->commands->pdata[planner->job->commands->len - 1];
    g_ptr_array_insert(command->argv, 0, (void *)arena_copy(planner->arena, program));
    command->source = command->output = NULL;
    command->of_llvm = false;
}

static int add_link_args(const gantry_call *call, const gantry_step *step, gantry_list *list)
{
    Planner *planner = planner_of(call);
    const gantry_file *const *input = step->inputs;
    FOR_EACH (const Arg, arg, target_of(call)->args) {
        if (*input && (*input)->arg == &arg->as && (*input)->path && (*input)->target == call)
            add(list, (*input++)->path);
        else if (*input && (*input)->arg == &arg->as && !(*input)->path)
            add_all(list, (*input++)->arg->words);
        else if (!arg_is_input(arg) &&
                 !(arg->flags & (OPTION_DRIVER | OPTION_OURS | OPTION_OFFLOAD)))
            add_all(list, arg->as.words);
    }
    for (; *input; input++)
        add(list, (*input)->path);
    if (planner->colour)
        add(list, "-fcolor-diagnostics");
    if (linker_wrapper_is_needed(planner))
        linker_wrapper_add_words(planner, list->items);
    if (!planner->devices->len || ARGS_HAVE(planner->args, "-r", "-nostdlib"))
        return false;
    FOR_EACH (const Target, device, targets_with_host_args(planner))
        device->call.toolchain->link_args(&device->call, list);
    if (planner->model->id == GANTRY_MODEL_OPENMP || packages_have(planner, GANTRY_MODEL_OPENMP))
        openmp_add_runtime(planner, list->items);
    return planner->model->id != GANTRY_MODEL_OPENMP;
}

const gantry_services core_services = {
    .size = sizeof(gantry_services),
    .error = report_error,
    .warning = report_warning,
    .format = format_text,
    .memory = memory,
    .add = add,
    .add_format = add_format,
    .add_all = add_all,
    .split = split,
    .new_list = new_list,
    .items = items,
    .last_arg = last_arg,
    .value = value,
    .flag = flag,
    .drop_arg = drop_arg,
    .program = program,
    .plugin_file = plugin_file,
    .probe = probe,
    .base = base,
    .command = start_command,
    .set_environment = set_environment,
    .temporary = temporary,
    .side_output = side_output,
    .clang = &clang_tool,
    .bundler = &fat_binary_tool,
    .add_link_args = add_link_args,
    .wrap_command = wrap_command,
    .recompile_command = clang_recompile_command,
};
