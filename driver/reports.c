/* Commands that print something and compile nothing. */
#include "driver.h"

#include "cache/store.h"
#include "clang/profile.h"
#include "clang/request.h"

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

static bool print_help(Driver *driver, Targets *targets)
{
    (void)targets;
    puts("Gantry compiles for a host and any number of GPUs in one command.\n\n"
         "USAGE: gantry [options] file...\n\n"
         "Options that are not listed go to clang; see clang --help.\n\nOPTIONS:");
    print_options(option_table_all(option_table_for_clang(driver->arena)));
    FOR_EACH (const Manifest, manifest, driver->registry->manifests) {
        if (manifest->problem || !manifest->options->len)
            continue;
        printf("\nOPTIONS OF PLUGIN %s:\n", manifest->name);
        print_options(manifest->options);
    }
    return true;
}

/* Build systems take the first version that they see, and want clang's. */
static bool print_version(Driver *driver, Targets *targets)
{
    GPtrArray *lines = arena_list(driver->arena);
    const char *clang =
        targets_choose_host(targets, args_value(targets->context->args, "--target="))
            ? clang_program(targets, "clang")
            : NULL;
    const char *target = args_value(driver->args, "--target=");
    if (clang &&
        !targets->context->services.probe(
            &targets->host->call, WORDS(clang, "--version", target ? "-target" : NULL, target),
            collector(targets->context, lines)))
        fail(&targets->context->error, "cannot run '%s'", clang);
    FOR_EACH (const char, line, lines)
        puts(line);
    printf("Gantry version " GANTRY_VERSION " (plugin ABI %d.%d)\n", GANTRY_ABI_MAJOR,
           GANTRY_ABI_MINOR);
    return !targets->context->error;
}

static void print_toolchain(const Driver *driver, const ToolchainEntry *entry)
{
    Words models = driver->registry->vocabulary.models;
    printf("  toolchain %s:", entry->name);
    for (unsigned model = 0; models[model]; model++)
        if (entry->models & (1U << model))
            printf(" %s", models[model]);
    printf("; %s", (const char *)entry->triples->pdata[0]);
    if (entry->archs->len)
        printf("; archs %s", words_join(driver->arena, " ", words_of(entry->archs)));
    if (entry->extends)
        printf("; extends %s", entry->extends);
    putchar('\n');
}

static bool list_plugins(Driver *driver, Targets *targets)
{
    (void)targets;
    FOR_EACH (const Manifest, manifest, driver->registry->manifests) {
        if (manifest->problem) {
            printf("%s: broken: %s\n", manifest->name, manifest->problem);
            continue;
        }
        printf("%s (ABI %u.%u): %s\n  %s\n", manifest->name, manifest->abi_major,
               manifest->abi_minor, manifest->description, manifest->path);
        FOR_EACH (const ToolchainEntry, entry, manifest->toolchains)
            print_toolchain(driver, entry);
    }
    return true;
}

/* A target with no arch, under the first offload model if the toolchain serves that. */
static Target *any_target(const Targets *targets, const ToolchainEntry *entry)
{
    gantry_model first = offload_models[0]->phases.id;
    gantry_model model = entry->models & (1U << first) ? first
                         : entry->models ? (gantry_model)g_bit_nth_lsf(entry->models, -1)
                                         : GANTRY_MODEL_HOST;
    return target_new(targets, entry, model, entry->triples->pdata[0] ?: "", "");
}

static GPtrArray *description(const Targets *targets, const Target *target, gantry_report report)
{
    GPtrArray *lines = arena_list(targets->context->arena);
    if (target)
        target->call.toolchain->describe(&target->call, report, collector(targets->context, lines));
    return lines;
}

static bool list_archs(Driver *driver, Targets *targets)
{
    GPtrArray *archs = arena_list(driver->arena);
    FOR_EACH (const ToolchainEntry, entry, driver->registry->toolchains) {
        const Target *target = any_target(targets, entry);
        if (target)
            target->call.toolchain->known_archs(&target->call, collector(targets->context, archs));
        g_clear_error(&targets->context->error);
    }
    FOR_EACH (const char, arch, archs)
        puts(arch);
    return true;
}

void report_verbose(const Targets *targets)
{
    GPtrArray *described = arena_list(targets->context->arena),
              *shown = arena_list(targets->context->arena);
    g_ptr_array_add(described, targets->host);
    g_ptr_array_extend(described, targets->devices, NULL, NULL);
    if (!targets->request->inputs->len)
        FOR_EACH (const ToolchainEntry, entry, targets->context->registry->toolchains)
            g_ptr_array_add(described, any_target(targets, entry) ?: targets->host);
    FOR_EACH (const Target, target, described)
        FOR_EACH (const char, line, description(targets, target, GANTRY_REPORT_VERBOSE))
            if (!words_contain(words_of(shown), line))
                words_add(shown, line);
    FOR_EACH (const char, line, shown)
        fprintf(stderr, "%s\n", line);
    g_clear_error(&targets->context->error);
}

static bool print_cache(Driver *driver, Targets *targets)
{
    const Cache *cache = cache_open(driver->arena, NULL, &targets->context->error);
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

/* Prints the error, if there is one, as a finding. Gives whether there was none. */
static bool print_missing(PlanContext *context, int indent)
{
    g_autoptr(GError) error = g_steal_pointer(&context->error);
    if (error)
        printf("%*smissing: %s\n", indent, "", error->message);
    return !error;
}

static bool print_compiler(const Targets *targets)
{
    PlanContext *context = targets->context;
    const ClangProfile *profile = clang_profile(targets);
    if (!print_missing(context, 2))
        return false;
    const char *version = clang_ask(targets, WORDS("--version"));
    if (!version) {
        printf("  missing: %s does not run; " CLANG_ADVICE "\n", profile->path);
        return false;
    }
    printf("  compiler: %s\n", clang_describe(context, profile->path));
    if (clang_choice(targets)->passed_over)
        printf("  hipcc would use %s, which is too old, so the code may differ from hipcc's\n",
               clang_describe(context, clang_choice(targets)->passed_over));
    if (!clang_allows_shortcuts(version))
        puts("  Gantry's shortcuts were not tested with it, so each pass is compiled in one go");
    return true;
}

/* Gives whether the toolchain could compile something. */
static bool examine_toolchain(const Driver *driver, const Targets *targets,
                              const ToolchainEntry *entry, bool has_clang)
{
    print_toolchain(driver, entry);
    const Target *target = any_target(targets, entry);
    FOR_EACH (const char, line, description(targets, target, GANTRY_REPORT_DOCTOR))
        printf("    %s\n", line);
    print_missing(targets->context, 4);
    return target && (has_clang || target->call.toolchain->select_tool(
                                       &target->call, GANTRY_PHASE_COMPILE) != &clang_tool);
}

/* What is missing is a finding. It is a failure only if nothing at all can be built. */
static bool print_doctor(Driver *driver, Targets *targets)
{
    printf("Gantry " GANTRY_VERSION ": %s\n", driver->self);
    /* Toolchains look for libraries in folders that are named after the host. */
    targets_choose_host(targets, args_value(targets->context->args, "--target="));
    print_missing(targets->context, 2);
    bool has_clang = print_compiler(targets), can_build = false;
    FOR_EACH (const Manifest, manifest, driver->registry->manifests) {
        printf("\nplugin %s: %s\n", manifest->name, manifest->path);
        if (manifest->problem) {
            printf("  missing: %s\n", manifest->problem);
            continue;
        }
        FOR_EACH (const ToolchainEntry, entry, manifest->toolchains)
            can_build |= examine_toolchain(driver, targets, entry, has_clang);
    }
    puts("\ncache");
    return print_cache(driver, targets) &&
           (can_build ||
            fail(&targets->context->error, "nothing can be built; see what is missing"));
}

static const struct {
    const char *option;
    bool (*print)(Driver *driver, Targets *targets);
} reports[] = {
    {"--help", print_help},
    {"--version", print_version},
    {"--list-plugins", list_plugins},
    {"--list-archs", list_archs},
    {"--doctor", print_doctor},
    {"--cache-stats", print_cache},
    {"--cache-clear", print_cache},
    {"--check-plugin", check_plugin},
    {"--compile-commands", compile_commands_rewrite},
};

bool report_if_asked(Driver *driver, bool *succeeded, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        if (!ARGS_HAVE(driver->args, reports[i].option))
            continue;
        Targets *targets = planning_start(driver, driver->args);
        *succeeded = reports[i].print(driver, targets);
        if (targets->context->error)
            fail(error, "%s", targets->context->error->message);
        return true;
    }
    return false;
}
