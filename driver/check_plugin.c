/* --check-plugin: the manifest, then the module, then each toolchain's slots. The plugin's code
 * runs in child processes only, so that a crash or a hang becomes a finding like any other. */
#include "check.h"

#include "clang/request.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMEOUT_SECONDS 10

static void print_finding(Check *check, const char *severity, char *message)
{
    fprintf(check->report, "%s: ", severity);
    if (check->toolchain)
        fprintf(check->report, "toolchain '%s': ", check->toolchain);
    fprintf(check->report, "%s\n", message);
    fflush(check->report);
    g_free(message);
}

void check_error(Check *check, const char *format, ...)
{
    print_finding(check, "error", FORMAT_VARIADIC(format));
    check->errors++;
}

void check_warning(Check *check, const char *format, ...)
{
    print_finding(check, "warning", FORMAT_VARIADIC(format));
    check->warnings++;
}

void check_begin(Check *check, const char *format, ...)
{
    g_autofree char *activity = FORMAT_VARIADIC(format);
    g_strlcpy(check->activity, activity, sizeof check->activity);
    alarm(TIMEOUT_SECONDS);
}

/* The user's own options, such as the path of a toolkit, apply too. */
Targets *check_start_planning(Check *check, Words words)
{
    const Driver *driver = &check->driver;
    GPtrArray *all = arena_list(driver->arena);
    FOR_EACH (const Arg, arg, driver->args)
        words_add_all(all, arg->as.words);
    words_add_all(all, words);
    const ArgList *args = args_parse(driver->arena, driver->options, words_of(all), NULL);
    return planning_start(driver, args ?: driver->args);
}

static void put_first(Check *check)
{
    Arena *arena = check->driver.arena;
    const Registry *installed = check->driver.registry;
    Registry *registry = check->driver.registry = ARENA_NEW(arena, Registry);
    *registry = (Registry){arena, installed->folders, arena_list(arena), arena_list(arena),
                           installed->vocabulary};
    registry_add(registry, check->manifest);
    FOR_EACH (const Manifest, manifest, installed->manifests)
        if (!manifest->problem)
            registry_add(registry, manifest);
    FOR_EACH (const ToolchainEntry, entry, check->manifest->toolchains) {
        const ToolchainEntry *other = registry_named(installed, entry->name);
        if (other && !g_str_equal(other->manifest->name, check->manifest->name))
            check_error(check, "plugin '%s' has a toolchain '%s' too; choose another name",
                        other->manifest->name, entry->name);
    }
    registry_add_options(registry, check->driver.options);
}

static void check_options(Check *check)
{
    const OptionTable *own = option_table_for_clang(check->driver.arena);
    FOR_EACH (const Option, option, check->manifest->options) {
        const Option *known = option_table_find(own, option->name);
        if (known && (known->form != option->form || option->flags & OPTION_OURS))
            check_error(check, "the driver has its own option %s, so this one is ignored",
                        option->name);
        if (option->alias_of && !option_table_find(check->driver.options, option->alias_of))
            check_error(check, "option %s is an alias of %s, which nothing declares", option->name,
                        option->alias_of);
    }
}

static void check_manifest(Check *check)
{
    Arena *arena = check->driver.arena;
    const Manifest *manifest = check->manifest;
    if (g_ascii_strcasecmp(path_extension(manifest->path), "ini") != 0)
        check_error(check, "the driver finds only manifests whose names end in .ini");
    for (Words path = WORDS(manifest->path, path_folder(arena, manifest->path)); *path; path++)
        if (registry_refuse_writable(arena, *path))
            check_error(check, "%s", registry_refuse_writable(arena, *path));
    put_first(check);
    check_options(check);
    FOR_EACH (const ToolchainEntry, entry, manifest->toolchains)
        if (strpbrk(entry->triples->pdata[0], "*?["))
            check_error(check, "the first triple of '%s' is its own, and cannot be a pattern",
                        entry->name);
}

static void check_table(Check *check, const gantry_toolchain *table)
{
    if (table->size < offsetof(gantry_toolchain, select_tool) || table->size % sizeof(void *) ||
        !table->name) {
        check_error(check,
                    "a toolchain lacks its name or its size; set .size = sizeof(gantry_toolchain)");
        return;
    }
    const ToolchainEntry *entry = registry_named(check->driver.registry, table->name);
    if (!entry || entry->manifest != check->manifest)
        check_warning(check, "the module has a toolchain '%s' that the manifest does not declare",
                      table->name);
    for (size_t at = sizeof *table; at < table->size; at++) {
        if (((const char *)table)[at]) {
            check_warning(check, "'%s' fills slots newer than ABI %d.%d, which this Gantry ignores",
                          table->name, GANTRY_ABI_MAJOR, GANTRY_ABI_MINOR);
            break;
        }
    }
}

/* A library of the driver that has a symbol of the same name would stand in for the plugin's. */
static void check_exports(Check *check, const char *module)
{
    Targets *targets = check_start_planning(check, WORDS(NULL));
    GPtrArray *symbols = arena_list(targets->context->arena);
    if (!targets_choose_host(targets, args_value(targets->context->args, "--target=")) ||
        !targets->context->services.probe(&targets->host->call,
                                          WORDS(clang_program(targets, "llvm-nm"), "--dynamic",
                                                "--defined-only", "--just-symbol-name", module),
                                          collector(targets->context, symbols)))
        check_warning(check, "the exports were not checked, since llvm-nm did not run");
    FOR_EACH (const char, symbol, symbols)
        if (*symbol != '_' && !g_str_equal(symbol, "gantry_plugin_entry"))
            check_warning(check, "the module exports '%s'; build it with -fvisibility=hidden",
                          symbol);
}

static void check_module(Check *check, const ToolchainEntry *entry G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    check_begin(check, "loading the module");
    const gantry_plugin *plugin = loader_open(check->driver.arena, check->manifest, &error);
    if (!plugin) {
        check_error(check, "%s", error->message);
        return;
    }
    check_begin(check, "reading gantry_plugin_entry, whose list must end in NULL");
    for (const gantry_toolchain *const *table = plugin->toolchains; *table; table++)
        check_table(check, *table);
    Dl_info module;
    check_begin(check, "listing the exports");
    if (dladdr(plugin, &module))
        check_exports(check, module.dli_fname);
}

static void run_in_child(Check *check, void (*part)(Check *, const ToolchainEntry *),
                         const ToolchainEntry *entry)
{
    check->toolchain = entry ? entry->name : NULL;
    pid_t child = fork();
    if (child == 0) {
        dup2(memfd_create("output", 0), STDOUT_FILENO);
        part(check, entry);
        fflush(stdout);
        if (lseek(STDOUT_FILENO, 0, SEEK_END) > 0)
            check_error(check, "it prints to standard output, where -E and -o - put their results");
        *check->activity = '\0';
        _exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        check_error(check, "cannot start a process to run it in");
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        check_error(check, "no answer for %d s while %s", TIMEOUT_SECONDS, check->activity);
    else if (WIFSIGNALED(status))
        check_error(check, "it crashed (%s) while %s", g_strsignal(WTERMSIG(status)),
                    check->activity);
    else if (*check->activity)
        check_error(check, "it ended the process while %s; call `error` and return instead",
                    check->activity);
}

static void check_all(Check *check)
{
    if (check->manifest->problem) {
        check_error(check, "%s", check->manifest->problem);
        return;
    }
    check_manifest(check);
    unsigned errors = check->errors;
    run_in_child(check, check_module, NULL);
    if (check->errors == errors)
        FOR_EACH (const ToolchainEntry, entry, check->manifest->toolchains)
            run_in_child(check, check_slots, entry);
}

bool check_plugin(Driver *driver, Targets *targets)
{
    const char *path = args_value(driver->args, "--check-plugin");
    Check *check =
        mmap(NULL, sizeof *check, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    FILE *report = check == MAP_FAILED ? NULL : fdopen(dup(STDOUT_FILENO), "w");
    if (!report)
        return fail_errno(&targets->context->error, "cannot check '%s'", path);
    *check = (Check){*driver, manifest_read(driver->arena, driver->registry->vocabulary, path),
                     .report = report};
    check_all(check);
    fprintf(report, "%s: %u error%s, %u warning%s\n", path, check->errors,
            check->errors == 1 ? "" : "s", check->warnings, check->warnings == 1 ? "" : "s");
    fclose(report);
    return !check->errors;
}
