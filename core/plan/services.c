/* What the core does for plugins. */
#include "plan/services.h"

#include "args/response.h"
#include "plan/binder.h"

#include <sys/wait.h>

static PlanContext *context_of(const gantry_call *call)
{
    return target_of(call)->context;
}

G_GNUC_PRINTF(2, 3) static void report_error(const gantry_call *call, const char *format, ...)
{
    g_autofree char *message = FORMAT_VARIADIC(format);
    fail(&context_of(call)->error, "%s", message);
}

G_GNUC_PRINTF(2, 3) static void report_warning(const gantry_call *call, const char *format, ...)
{
    context_warn(context_of(call), arena_take(context_of(call)->arena, FORMAT_VARIADIC(format)));
}

G_GNUC_PRINTF(2, 3) static const char *format_text(const gantry_call *call, const char *format, ...)
{
    return arena_take(context_of(call)->arena, FORMAT_VARIADIC(format));
}

G_GNUC_PRINTF(2, 3) static void add_format(gantry_list *list, const char *format, ...)
{
    words_add(list->items, arena_take(list->arena, FORMAT_VARIADIC(format)));
}

static void *memory(const gantry_call *call, const char *key, size_t size)
{
    return context_memory(context_of(call), key, size);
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
    response_split(words->arena, name, span_of(text ?: ""), words->items, &context_of(call)->error);
}

static gantry_list *new_list(const gantry_call *call)
{
    return collector(context_of(call), arena_list(context_of(call)->arena));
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

static const Toolchain *loaded(const gantry_call *call, const char *name)
{
    const Toolchain *toolchain = g_hash_table_lookup(context_of(call)->loader.loaded, name);
    if (!toolchain)
        report_error(call, "toolchain '%s' asks about '%s', which is not loaded",
                     call->toolchain->name, name);
    return toolchain;
}

static const char *plugin_file(const gantry_call *call, const char *name, const char *path)
{
    Arena *arena = context_of(call)->arena;
    const Toolchain *toolchain = loaded(call, name);
    const char *folder = toolchain ? path_folder(arena, toolchain->entry->manifest->path) : "";
    return path_canonical(arena, arena_format(arena, "%s/%s", folder, path));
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
    add_all(lines, words_of(words_split(context_of(call)->arena, output, "\r\n")));
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static const char *temporary(const gantry_call *call, const char *extension)
{
    return context_temporary(context_of(call), "step", extension);
}

/* Reports a plugin that calls a service of `build` from another slot. */
static bool is_building(const gantry_call *call, const char *what)
{
    return (binder_of(call) && binder_of(call)->job) ||
           fail(&context_of(call)->error, "a plugin %s outside a tool's build function", what);
}

/* The tool writes a temporary file, and a further job moves that to `path`. */
static const char *side_output(const gantry_call *call, const char *path)
{
    if (!is_building(call, "named an output"))
        return path;
    Binder *binder = binder_of(call);
    Job *writer = binder->job;
    Job *delivery = binder_add_job(binder, format_text(call, "write %s", path));
    delivery->output = temporary(call, "side");
    delivery->destination = format_text(call, "%s", path);
    g_ptr_array_add(delivery->needs, writer);
    binder->job = writer;
    return delivery->output;
}

static gantry_list *start_command(const gantry_call *call, const char *path)
{
    if (!is_building(call, "started a command"))
        return new_list(call);
    Command *command = binder_add_command(binder_of(call), format_text(call, "%s", path ?: ""));
    return collector(context_of(call), command->argv);
}

static Command *last_command(const gantry_call *call, const char *what)
{
    const Job *job = binder_of(call) ? binder_of(call)->job : NULL;
    if (job && job->commands->len)
        return job->commands->pdata[job->commands->len - 1];
    report_error(call, "a plugin %s before it started a command", what);
    return NULL;
}

static void set_environment(const gantry_call *call, const char *name, const char *text)
{
    const Command *command = last_command(call, format_text(call, "set %s", name));
    if (command)
        words_add(command->environment, format_text(call, "%s=%s", name, text));
}

static void wrap_command(const gantry_call *call, const char *program)
{
    Command *command = last_command(call, "called wrap_command");
    if (!command)
        return;
    g_ptr_array_insert(command->argv, 0, (void *)format_text(call, "%s", program));
    command->run = NULL;
    command->forkable = false;
}

static const gantry_services core_services = {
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
    .plugin_file = plugin_file,
    .probe = probe,
    .base = base,
    .command = start_command,
    .set_environment = set_environment,
    .temporary = temporary,
    .side_output = side_output,
    .wrap_command = wrap_command,
};

static void clear_error(void *context)
{
    g_clear_error(&((PlanContext *)context)->error);
}

PlanContext *context_new(const DriverHooks *hooks, const Registry *registry, const ArgList *args,
                         const char *self)
{
    Arena *arena = registry->arena;
    const char *scratch =
        arena_format(arena, "%s/gantry-%08x%08x", g_get_tmp_dir(), g_random_int(), g_random_int());
    PlanContext *context = ARENA_NEW(arena, PlanContext);
    *context = (PlanContext){
        .arena = arena,
        .hooks = hooks,
        .registry = registry,
        .loader = {registry, &default_slots, arena_table(arena)},
        .args = args,
        .services = core_services,
        .self = self,
        .warnings = arena_list(arena),
        .memory = arena_table(arena),
        .scratch = path_canonical(arena, scratch),
    };
    hooks->complete_services(&context->services);
    return arena_own(arena, context, clear_error);
}
