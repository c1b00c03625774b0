#include "driver.h"

#include "args/response.h"
#include "clang/request.h"

#include <stdio.h>
#include <unistd.h>

static bool wants_colour(const ArgList *args)
{
    const Arg *arg = args_last(
        args, WORDS("-fcolor-diagnostics", "-fno-color-diagnostics", "-fdiagnostics-color="));
    if (arg && !g_str_equal(arg->as.value, "auto"))
        return arg_is(arg, "-fcolor-diagnostics") || g_str_equal(arg->as.value, "always");
    const char *terminal = g_getenv("TERM"), *refusal = g_getenv("NO_COLOR");
    return isatty(STDERR_FILENO) && terminal && !g_str_equal(terminal, "dumb") &&
           !(refusal && *refusal);
}

/* TRIPLE-gantry selects a target, and a name that ends in ++ links C++, as with clang. */
static GPtrArray *words_from_name(Arena *arena, const char *name)
{
    GPtrArray *words = arena_list(arena);
    const char *own_name = strstr(name, "-gantry");
    if (own_name && memchr(name, '-', (size_t)(own_name - name)))
        words_add(words, arena_format(arena, "--target=%.*s", (int)(own_name - name), name));
    if (strstr(name, "++"))
        words_add(words, "--driver-mode=g++");
    return words;
}

/* Lets a toolchain rewrite the command of a program that it imitates, such as hipcc. It gets all
 * the arguments as they were written, including those under -Xarch_. */
static bool take_on_personality(Driver *driver, const ToolchainEntry *entry, GError **error)
{
    Arena *arena = driver->arena;
    Targets *targets = planning_start(driver, driver->args);
    GPtrArray *words = arena_list(arena), *banner = arena_list(arena);
    Target *target = target_new(targets, entry, offload_models[0]->phases.id,
                                entry->triples->pdata[0] ?: "", "");
    if (target) {
        target->args = driver->args;
        target->call.args = (const gantry_arg *const *)driver->args->pdata;
        target->call.toolchain->rewrite_command(&target->call, collector(targets->context, words),
                                                collector(targets->context, banner));
    }
    if (targets->context->error)
        return fail(error, "%s", targets->context->error->message);
    FOR_EACH (const char, line, banner)
        puts(line);
    fflush(stdout);
    words = response_expand(arena, words_of(words), error);
    driver->args = words ? args_parse(arena, driver->options, words_of(words), error) : NULL;
    return driver->args;
}

bool command_line_read(Driver *driver, Words argv, GError **error)
{
    Arena *arena = driver->arena;
    const char *name = path_base(argv[0]);
    GPtrArray *words = words_from_name(arena, name);
    words_add_all(words, argv + 1);
    if (!(words = response_expand(arena, words_of(words), error)))
        return false;

    /* Plugins add options, so their folders must be known before the rest is split. */
    GPtrArray *folders = arena_list(arena);
    FOR_EACH (const char, word, words) {
        if (!g_str_has_prefix(word, "--plugin-dir="))
            continue;
        words_add(folders, strchr(word, '=') + 1);
        if (!g_file_test(strchr(word, '=') + 1, G_FILE_TEST_IS_DIR))
            return fail(error, "'%s' names no folder", word);
    }
    driver->registry =
        registry_discover(arena, models_vocabulary(arena), words_of(folders), driver->own_folder);
    driver->options = option_table_for_clang(arena);
    registry_add_options(driver->registry, driver->options);
    if (!(driver->args = args_parse(arena, driver->options, words_of(words), error)))
        return false;

    const Arg *folder = args_last(driver->args, WORDS("-working-directory", "-working-directory="));
    if (folder && chdir(folder->as.value) != 0)
        return fail_errno(error, "cannot work in '%s'", folder->as.value);

    FOR_EACH (const ToolchainEntry, entry, driver->registry->toolchains) {
        if (entry->personality && g_str_has_suffix(name, entry->personality)) {
            if (!take_on_personality(driver, entry, error))
                return false;
            break;
        }
    }
    driver->colour = wants_colour(driver->args);
    return true;
}
