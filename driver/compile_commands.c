/* --compile-commands: replaces each of Gantry's commands in a compilation database by a command of
 * plain clang that parses the same source in the same way, for clangd and clang-tidy. */
#include "driver.h"

#include "formats/database.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Whether the program is Gantry: by one of its names, or as a link with any name, such as hipcc. */
static bool is_gantry(Arena *arena, const char *program)
{
    if (g_regex_match_simple("^(.*-)?gantry(-(?!spirv).*|\\+\\+)?$", path_base(program),
                             G_REGEX_RAW, 0))
        return true;
    const char *found = arena_take(arena, g_find_program_in_path(program));
    const char *real = found ? arena_own(arena, realpath(found, NULL), free) : NULL;
    return real && g_str_equal(path_base(real), "gantry");
}

/* The input that the entry is about. A database may name it by another path than the command. */
static Input *find_source(const Request *request, const char *file)
{
    Arena *arena = request->context->arena;
    const char *wanted = path_canonical(arena, file), *identity = file_identity(arena, file);
    FOR_EACH (Input, input, request->inputs)
        if (g_str_equal(path_canonical(arena, input->path), wanted) ||
            (identity && g_strcmp0(file_identity(arena, input->path), identity) == 0))
            return input;
    fail(&request->context->error, "its command does not compile that file");
    return NULL;
}

/* Chooses the targets as for `source` alone. It need not exist, since a build may generate it. */
static bool choose_targets_for(Targets *targets, Input *source)
{
    const char *path = source->path;
    g_ptr_array_set_size(targets->request->inputs, 0);
    g_ptr_array_add(targets->request->inputs, source);
    source->path = "/dev/null";
    bool chosen = models_choose_targets(targets);
    source->path = path;
    return chosen;
}

/* Clang's tools read one pass of a source. That is the host's, unless the command has none. */
static GPtrArray *one_pass_command(const Targets *targets, const Input *source)
{
    PlanContext *context = targets->context;
    Target *target = targets->request->device_only && targets->devices->len
                         ? targets->devices->pdata[0]
                         : targets->host;
    GPtrArray *words = clang_start_words(target, source);
    /* A response file that the build has yet to write is left for the tool to read. */
    FOR_EACH (const Arg, arg, context->args)
        if (arg_is_input(arg) && *arg->as.value == '@')
            words_add(words, arg->as.value);
    if (targets->request->output)
        WORDS_ADD(words, "-o", targets->request->output);
    clang_add_language(source, words);
    WORDS_ADD(words, "-c", source->path);
    return words;
}

static GPtrArray *clang_command(const Driver *driver, const char *file, GError **error)
{
    /* Planning for a syntax check looks for no libraries. */
    GPtrArray *given = arena_list(driver->arena);
    FOR_EACH (const Arg, arg, driver->args)
        g_ptr_array_add(given, (void *)arg);
    const Arg *check =
        args_parse(driver->arena, driver->options, WORDS("-fsyntax-only"), NULL)->pdata[0];
    g_ptr_array_add(given, (void *)check);

    Targets *targets = planning_start(driver, args_index(driver->arena, given));
    Input *source = find_source(targets->request, file);
    GPtrArray *words = NULL;
    if (source && choose_targets_for(targets, source))
        words = models_is_plain(targets) ? plain_command(targets, driver->args)
                                         : one_pass_command(targets, source);
    if (!targets->context->error)
        return words;
    fail(error, "%s", targets->context->error->message);
    return NULL;
}

static Words rewrite_entry(void *data, Arena *arena, const DatabaseEntry *entry, GError **error)
{
    const Driver *own = data;
    Words argv = entry->arguments;
    while (argv[1] && words_contain(WORDS("ccache", "sccache", "distcc"), path_base(*argv)))
        argv++;
    int cause = chdir(entry->directory) == 0 ? 0 : errno;
    if (!is_gantry(arena, *argv))
        return NULL;
    if (cause) {
        fail(error, "cannot work in '%s': %s", entry->directory, g_strerror(cause));
        return NULL;
    }
    Driver driver = {.arena = arena, .self = own->self, .own_folder = own->own_folder};
    const char *file = path_canonical(arena, entry->file);
    if (!command_line_read(&driver, argv, error))
        return NULL;
    driver.colour = false;
    GPtrArray *words = clang_command(&driver, file, error);
    if (words && ARGS_HAVE(driver.args, "-working-directory", "-working-directory="))
        g_ptr_array_insert(
            words, 1,
            (void *)arena_format(arena, "-working-directory=%s", path_canonical(arena, ".")));
    return words ? words_of(words) : NULL;
}

bool compile_commands_rewrite(Driver *driver, Targets *targets)
{
    GError **error = &targets->context->error;
    if (targets->request->inputs->len || targets->request->output)
        return fail(error, "--compile-commands rewrites one file in place, and takes no other");
    void *module =
        dlopen(arena_format(driver->arena, "%s/database.so", driver->own_folder), RTLD_NOW);
    __typeof__(&gantry_database_rewrite) rewrite =
        module ? dlsym(module, "gantry_database_rewrite") : NULL;
    if (!rewrite)
        return fail(error, "--compile-commands needs a Gantry that was built with Jansson: %s",
                    dlerror());
    return rewrite(args_value(driver->args, "--compile-commands"), rewrite_entry, driver, error);
}
