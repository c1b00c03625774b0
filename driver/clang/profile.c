#include "clang/profile.h"

#include "clang/query.h"
#include "clang/tool.h"

#include <stdlib.h>

#define VERSION_LEAD "clang version "

/* To add a release, run the tests and the generator of headers with it (docs/architecture.md). */
static const struct {
    const char *prefix;
    PchFormat pch_format;
} tested_releases[] = {
    {"18.1.", {18, 81, 4}}, {"19.1.", {18, 81, 8}}, {"20.1.", {19, 82, 8}},
    {"21.1.", {20, 82, 8}}, {"22.1.", {22, 82, 8}}, {"23.1.", {23, 82, 8}},
};

/* What follows "clang version " in the text, or "". */
static const char *version_in(const char *text)
{
    const char *lead = text ? strstr(text, VERSION_LEAD) : NULL;
    return lead ? lead + strlen(VERSION_LEAD) : "";
}

/* AMD's compiler is a fork, with other code under the same numbers. */
static bool is_amd_fork(const char *text)
{
    return text && strstr(text, "AMD " VERSION_LEAD);
}

const PchFormat *clang_pch_format(const char *version_line)
{
    for (size_t i = 0; !is_amd_fork(version_line) && i < G_N_ELEMENTS(tested_releases); i++)
        if (g_str_has_prefix(version_in(version_line), tested_releases[i].prefix))
            return &tested_releases[i].pch_format;
    return NULL;
}

bool clang_allows_shortcuts(const char *version_line)
{
    return clang_pch_format(version_line);
}

/* Clang keeps its own headers in PREFIX/lib/clang/MAJOR. Reading the version from there spares a
 * plain C++ compile the start of a second clang. */
static const char *version_from_layout(Arena *arena, const char *path)
{
    const char *real = arena_own(arena, realpath(path, NULL), free);
    if (!real || !g_str_has_prefix(path_base(real), "clang") || program_is_script(real))
        return NULL;
    const GPtrArray *versions =
        file_list(arena, arena_format(arena, "%s/../lib/clang", path_folder(arena, real)));
    return versions && versions->len == 1 ? versions->pdata[0] : NULL;
}

int clang_major_at(PlanContext *context, const char *path)
{
    const char *version = version_from_layout(context->arena, path)
                              ?: version_in(query_program(context, WORDS(path, "--version")));
    return (int)(g_ascii_strtoull(version, NULL, 10) % 1000);
}

const char *clang_describe(PlanContext *context, const char *path)
{
    const char *answer = query_program(context, WORDS(path, "--version"));
    const char *version = *version_in(answer) ? version_in(answer) : "?";
    return arena_format(context->arena, "%sclang %.*s (%s)", is_amd_fork(answer) ? "AMD " : "",
                        (int)strcspn(version, " \n"), version, path);
}

const ClangProfile *clang_profile(const Targets *targets)
{
    PlanContext *context = targets->context;
    ClangProfile *profile = context_memory(context, "driver: profile", sizeof *profile);
    if (profile->path)
        return profile;
    const char *path =
        clang_choice(targets)->is_being_made ? NULL : clang_program(targets, "clang");
    /* A compiler that does not answer shows its fault when it is asked to compile. */
    int major = (path ? clang_major_at(context, path) : 0) ?: CLANG_NEWEST;
    if (major < CLANG_OLDEST)
        fail(&context->error, "%s is too old; " CLANG_ADVICE, clang_describe(context, path));
    *profile = (ClangProfile){
        .path = context->error ? NULL : path,
        .major = major,
        .packager = major >= 22 ? "llvm-offload-binary" : "clang-offload-packager",
        .new_driver_models = (unsigned)(major >= 20) << GANTRY_MODEL_CUDA | (unsigned)(major >= 23)
                                                                                << GANTRY_MODEL_HIP,
        .host_loses_unit_id = major < 20,
        .unit_id_has_folder = major < 21,
        .hides_wrong_processor = major < 21,
        .always_bundles_with_host = major < 22,
        .wrapper_knows_devices = major >= 21,
        .has_common_device_runtime = major < 21,
        .knows_families = major <= 22,
    };
    return profile;
}

const char *clang_ask(const Targets *targets, Words args)
{
    GPtrArray *argv = arena_list(targets->context->arena);
    if (!clang_profile(targets)->path)
        return NULL;
    words_add(argv, clang_profile(targets)->path);
    words_add_all(argv, args);
    return query_program(targets->context, words_of(argv));
}

Words clang_processors(const Targets *targets, const char *triple)
{
    Arena *arena = targets->context->arena;
    const char *answer = clang_ask(targets, WORDS(arena_format(arena, "--target=%s", triple),
                                                  "-nogpulib", "--print-supported-cpus"));
    if (!answer && clang_profile(targets)->path && !clang_ask(targets, WORDS("--version")))
        fail(&targets->context->error, "'%s' does not run; " CLANG_ADVICE,
             clang_profile(targets)->path);
    GPtrArray *processors = arena_list(arena);
    FOR_EACH (const char, line, words_split(arena, answer, "\n"))
        if (*line == '\t')
            words_add(processors, arena_copy_length(arena, line + 1, strcspn(line + 1, " \t")));
    return words_of(processors);
}

const char *clang_default_triple(const Targets *targets)
{
    static const char lead[] = "\nTarget: ";
    const char *answer =
        clang_choice(targets)->path ? clang_ask(targets, WORDS("--version")) : NULL;
    const char *line = answer ? strstr(answer, lead) : NULL;
    return line ? arena_copy_length(targets->context->arena, line + strlen(lead),
                                    strcspn(line + strlen(lead), "\n"))
                : NULL;
}
