/* Commands that print something and compile nothing. */
#include "driver/driver.h"

#include "cache/store.h"

#include <stdio.h>

static void print_options(const GPtrArray *options)
{
    static const char *const values[] = {[FORM_FLAG] = "",
                                         [FORM_JOINED] = "<value>",
                                         [FORM_SEPARATE] = " <value>",
                                         [FORM_JOINED_OR_SEPARATE] = " <value>",
                                         [FORM_JOINED_AND_SEPARATE] = "<which> <arg>"};
    FOR_EACH (const Option, option, options) {
        if (!option->help)
            continue;
        g_autofree char *usage = g_strconcat(option->name, values[option->form], NULL);
        printf("  %-31s  %s\n", usage, option->help);
    }
}

static bool print_help(Driver *driver, Planner *planner)
{
    (void)planner;
    puts("Gantry compiles for a host and any number of GPUs in one command.\n\n"
         "USAGE: gantry [options] file...\n\n"
         "Options that are not listed go to clang; see clang --help.\n\nOPTIONS:");
    print_options(option_table_all(option_table_new(driver->arena)));
    FOR_EACH (const Manifest, manifest, driver->registry->manifests) {
        if (manifest->problem || !manifest->options->len)
            continue;
        printf("\nOPTIONS OF PLUGIN %s:\n", manifest->name);
        print_options(manifest->options);
    }
    return true;
}

/* Build systems take the first version that they see, and want clang's. */
static bool print_version(Driver *driver, Planner *planner)
{
    GPtrArray *lines = arena_list(driver->arena);
    const char *clang = targets_choose_host(planner) ? planner_program(planner, "clang") : NULL;
    const char *target = args_value(driver->args, "--target=");
    if (clang && !core_services.probe(&planner->host->call,
                                      WORDS(clang, "--version", target ? "-target" : NULL, target),
                                      collector(planner, lines)))
        fail(&planner->error, "cannot run '%s'", clang);
    FOR_EACH (const char, line, lines)
        puts(line);
    printf("Gantry version " GANTRY_VERSION " (plugin ABI %d.%d)\n", GANTRY_ABI_MAJOR,
           GANTRY_ABI_MINOR);
    return !planner->error;
}

static void print_toolchain(Arena *arena, const ToolchainEntry *entry)
{
    printf("  toolchain %s:", entry->name);
    for (gantry_model model = GANTRY_MODEL_HOST; model <= GANTRY_MODEL_OPENMP; model++)
        if (entry->models & (1U << model))
            printf(" %s", model_name(model));
    printf("; %s", (const char *)entry->triples->pdata[0]);
    if (entry->archs->len)
        printf("; archs %s", words_join(arena, " ", words_of(entry->archs)));
    if (entry->extends)
        printf("; extends %s", entry->extends);
    putchar('\n');
}

static bool list_plugins(Driver *driver, Planner *planner)
{
    (void)planner;
    FOR_EACH (const Manifest, manifest, driver->registry->manifests) {
        if (manifest->problem) {
            printf("%s: broken: %s\n", manifest->name, manifest->problem);
            continue;
        }
        printf("%s (ABI %u.%u): %s\n  %s\n", manifest->name, manifest->abi_major,
               manifest->abi_minor, manifest->description, manifest->path);
        FOR_EACH (const ToolchainEntry, entry, manifest->toolchains)
            print_toolchain(driver->arena, entry);
    }
    return true;
}

/* A target with no arch, under the first model that the toolchain serves. */
static Target *any_target(Planner *planner, const ToolchainEntry *entry)
{
    gantry_model model = entry->models & (1U << GANTRY_MODEL_HIP) ? GANTRY_MODEL_HIP
                         : entry->models ? (gantry_model)g_bit_nth_lsf(entry->models, -1)
                                         : GANTRY_MODEL_HOST;
    return target_new(planner, entry, model, entry->triples->pdata[0] ?: "", "");
}

static GPtrArray *description(Planner *planner, const Target *target, gantry_report report)
{
    GPtrArray *lines = arena_list(planner->arena);
    if (target)
        target->call.toolchain->describe(&target->call, report, collector(planner, lines));
    return lines;
}

static bool list_archs(Driver *driver, Planner *planner)
{
    GPtrArray *archs = arena_list(driver->arena);
    FOR_EACH (const ToolchainEntry, entry, driver->registry->toolchains) {
        const Target *target = any_target(planner, entry);
        if (target)
            target->call.toolchain->known_archs(&target->call, collector(planner, archs));
        g_clear_error(&planner->error);
    }
    FOR_EACH (const char, arch, archs)
        puts(arch);
    return true;
}

void report_verbose(Planner *planner)
{
    GPtrArray *targets = arena_list(planner->arena), *shown = arena_list(planner->arena);
    g_ptr_array_add(targets, planner->host);
    g_ptr_array_extend(targets, planner->devices, NULL, NULL);
    if (!planner->request.inputs->len)
        FOR_EACH (const ToolchainEntry, entry, planner->registry->toolchains)
            g_ptr_array_add(targets, any_target(planner, entry) ?: planner->host);
    FOR_EACH (const Target, target, targets)
        FOR_EACH (const char, line, description(planner, target, GANTRY_REPORT_VERBOSE))
            if (!words_contain(words_of(shown), line))
                words_add(shown, line);
    FOR_EACH (const char, line, shown)
        fprintf(stderr, "%s\n", line);
    g_clear_error(&planner->error);
}

static bool print_cache(Driver *driver, Planner *planner)
{
    const Cache *cache = cache_open(driver->arena, &planner->error);
    if (!cache)
        return false;
    if (ARGS_HAVE(driver->args, "--cache-clear"))
        cache_clear(cache);
    g_autoptr(GString) text = g_string_new(NULL);
    if (ARGS_HAVE(driver->args, "--cache-stats", "--doctor"))
        cache_format_statistics(cache, text);
    fputs(text->str, stdout);
    return true;
}

/* What is missing is a finding, not a failure. */
static bool print_doctor(Driver *driver, Planner *planner)
{
    printf("Gantry " GANTRY_VERSION ": %s\n", driver->self);
    /* Toolchains look for libraries in folders that are named after the host. */
    if (!targets_choose_host(planner))
        printf("  missing: %s\n", planner->error->message);
    g_clear_error(&planner->error);
    FOR_EACH (const Manifest, manifest, driver->registry->manifests) {
        printf("\nplugin %s: %s\n", manifest->name, manifest->path);
        if (manifest->problem) {
            printf("  missing: %s\n", manifest->problem);
            continue;
        }
        FOR_EACH (const ToolchainEntry, entry, manifest->toolchains) {
            print_toolchain(driver->arena, entry);
            FOR_EACH (const char, line,
                      description(planner, any_target(planner, entry), GANTRY_REPORT_DOCTOR))
                printf("    %s\n", line);
            if (planner->error)
                printf("    missing: %s\n", planner->error->message);
            g_clear_error(&planner->error);
        }
    }
    puts("\ncache");
    return print_cache(driver, planner);
}

static const struct {
    const char *option;
    bool (*print)(Driver *driver, Planner *planner);
} reports[] = {
    {"--help", print_help},           {"--version", print_version},
    {"--list-plugins", list_plugins}, {"--list-archs", list_archs},
    {"--doctor", print_doctor},       {"--cache-stats", print_cache},
    {"--cache-clear", print_cache},   {"--check-plugin", check_plugin},
};

bool report_if_asked(Driver *driver, bool *succeeded, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        if (!ARGS_HAVE(driver->args, reports[i].option))
            continue;
        Planner *planner = planner_new(driver->registry, driver->args, driver->self);
        *succeeded = reports[i].print(driver, planner);
        if (planner->error)
            fail(error, "%s", planner->error->message);
        return true;
    }
    return false;
}
