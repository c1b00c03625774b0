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

/* A target for the slots that rewrite a command. It has all of `args`, even those under -Xarch_. */
static Target *rewriting_target(const Driver *driver, const ToolchainEntry *entry, ArgList *args,
                                GError **error)
{
    Targets *targets = planning_start(driver, args);
    Target *target = target_new(targets, entry, offload_models[0]->phases.id,
                                entry->triples->pdata[0] ?: "", "");
    if (!target) {
        fail(error, "%s", targets->context->error->message);
        return NULL;
    }
    target->args = args;
    target->call.args = (const gantry_arg *const *)args->pdata;
    return target;
}

static void print_lines(const GPtrArray *lines, FILE *stream)
{
    FOR_EACH (const char, line, lines)
        fprintf(stream, "%s\n", line);
    fflush(stream);
}

/* Lets a toolchain rewrite the command of a program that it imitates, such as hipcc. */
static bool rewrite_args(Driver *driver, const ToolchainEntry *entry, GError **error)
{
    Arena *arena = driver->arena;
    GPtrArray *words = arena_list(arena), *banner = arena_list(arena);
    const Target *target = rewriting_target(driver, entry, driver->args, error);
    if (!target)
        return false;
    target->call.toolchain->rewrite_command(&target->call, collector(target->context, words),
                                            collector(target->context, banner));
    if (target->context->error)
        return fail(error, "%s", target->context->error->message);
    print_lines(banner, stdout);
    words = response_expand(arena, words_of(words), error);
    driver->args = words ? args_parse(arena, driver->options, words_of(words), error) : NULL;
    return driver->args;
}

/* The same for a program such as nvcc, whose words cannot be split by clang's table. `only` lists
 * the options to rewrite, or is NULL for all. */
static GPtrArray *rewrite_words(Driver *driver, const ToolchainEntry *entry, const GPtrArray *given,
                                Words only, GError **error)
{
    Arena *arena = driver->arena;
    GPtrArray *words = arena_list(arena), *lines = arena_list(arena), *joined = arena_list(arena);
    /* The toolchain needs options such as --llvm-path= to find its own files and the compiler. */
    FOR_EACH (const char, word, given)
        if (g_str_has_prefix(word, "--") && strchr(word, '='))
            words_add(joined, word);
    ArgList *args = args_parse(arena, driver->options, words_of(joined), error);
    const Target *target = args ? rewriting_target(driver, entry, args, error) : NULL;
    if (!target)
        return NULL;
    target->call.toolchain->rewrite_words(&target->call, words_of(given), only,
                                          collector(target->context, words),
                                          collector(target->context, lines));
    driver->is_answered = lines->len && !words->len && !target->context->error;
    print_lines(lines, driver->is_answered ? stdout : stderr);
    if (!target->context->error)
        return words;
    fail(error, "%s", target->context->error->message);
    return NULL;
}

static const ToolchainEntry *personality_of(const Registry *registry, const char *name)
{
    FOR_EACH (const ToolchainEntry, entry, registry->toolchains)
        if (entry->personality && g_str_has_suffix(name, entry->personality))
            return entry;
    return NULL;
}

/* The toolchain that has one of these words among its borrowed options, or NULL. */
static const ToolchainEntry *borrower_of(const Registry *registry, const GPtrArray *words)
{
    FOR_EACH (const ToolchainEntry, entry, registry->toolchains)
        FOR_EACH (const char, option, entry->borrowed_options)
            FOR_EACH (const char, word, words)
                if (*word && word[1] == option[1] && g_str_has_prefix(word, option) &&
                    strcspn(word, "=") == strlen(option))
                    return entry;
    return NULL;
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
    driver->tracer = arena_format(arena, "%s/tracer.so", driver->own_folder);
    driver->queries = queries_new(arena, driver->tracer);
    driver->registry =
        registry_discover(arena, models_vocabulary(arena), words_of(folders), driver->own_folder);
    driver->options = option_table_for_clang(arena);
    registry_add_options(driver->registry, driver->options);
    const ToolchainEntry *personality = personality_of(driver->registry, name);
    const ToolchainEntry *borrower = borrower_of(driver->registry, words);
    /* One personality does not take the options of another. */
    if (borrower && !(personality && borrower->personality))
        words = rewrite_words(driver, borrower, words, words_of(borrower->borrowed_options), error);
    if (words && personality)
        words = rewrite_words(driver, personality, words, NULL, error);
    if (!words || !(driver->args = args_parse(arena, driver->options, words_of(words), error)))
        return false;

    const Arg *folder = args_last(driver->args, WORDS("-working-directory", "-working-directory="));
    if (folder && chdir(folder->as.value) != 0)
        return fail_errno(error, "cannot work in '%s'", folder->as.value);

    if (personality && !rewrite_args(driver, personality, error))
        return false;
    driver->colour = wants_colour(driver->args);
    return true;
}
