#include "unit.h"

#include "models/models.h"

#define HEAD "[plugin]\nabi = 1.0\nmodule = toy.so\n"
#define TOOLCHAIN "[toolchain toy]\nmodels = direct, hip\ntriples = a b\ntriples = c\n"

static void test_as_people_save_it(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *dashes = g_strnfill(5000, '-');
    Words texts =
        WORDS(HEAD TOOLCHAIN, "\xEF\xBB\xBF" HEAD "\n\n" TOOLCHAIN,
              "[plugin]\r\nabi = 1.0\r\nmodule = toy.so\r\n[toolchain toy]\r\nmodels = "
              "direct hip\r\ntriples = a b c",
              "  [ Plugin ]\n\tABI=\"1.0\" # quoted\n    Module = toy.so ; the code\n[TOOLCHAIN "
              "toy]\n  Models = Direct HIP\n  triples = a,b,c \n",
              arena_format(arena, "# %s\n" HEAD "; grüße\n" TOOLCHAIN, dashes));
    for (; *texts; texts++) {
        const Manifest *manifest =
            manifest_parse(arena, models_vocabulary(arena), "dir/toy.ini", span_of(*texts));
        g_assert_null(manifest->problem);
        g_assert_cmpstr(manifest->name, ==, "toy");
        g_assert_cmpstr(manifest->module, ==, "toy.so");
        const ToolchainEntry *toolchain = manifest->toolchains->pdata[0];
        g_assert_cmpuint(toolchain->models, ==, 1U << GANTRY_MODEL_DIRECT | 1U << GANTRY_MODEL_HIP);
        assert_words(arena, toolchain->triples, "a|b|c");
    }
}

static void test_refusals_name_the_line(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *letters = g_strnfill(300, 'x');
    const char *const cases[][2] = {
        {arena_format(arena, HEAD "description = %s\n", letters), "m:4: the line is longer"},
        {arena_format(arena, HEAD "[toolchain %.45s]\nmodels = hip\n", letters),
         "m:4: the section's name"},
        {HEAD "module = other.so\n", "m:4: 'module' comes twice"},
        {HEAD TOOLCHAIN TOOLCHAIN, "m:8: [toolchain toy] comes twice"},
        {HEAD "[toolchain empty]\n" TOOLCHAIN, "m:4: the section is empty"},
        {HEAD "[toolchain toy\n", "m:4: expected [SECTION]"},
        {HEAD "just words\n", "m:4: expected [SECTION]"},
        {HEAD "[tool toy]\nmodels = hip\n", "m:4: unknown section"},
        {HEAD "[toolchain toy]\nmodels = sycl\n", "m:5: unknown model 'sycl'"},
        {HEAD "[toolchain toy]\nmodels = hip\n", "m:5: [toolchain toy] needs"},
        {"abi = 1.0\n", "m:1: 'abi' comes before"},
        {"[plugin]\nabi = 1,0\n", "m:2: abi must be"},
        {"[plugin]\nmodule = ../toy.so\n", "m:2: module must be"},
        {"[plugin]\rabi = 1.0\r", "m:1: a line ends in CR"},
        {"[plugin]\nname =\xC2\xA0toy\n", "m:2: the value of 'name' is not ASCII"},
        {"", "m:1: [plugin] needs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *problem =
            manifest_parse(arena, models_vocabulary(arena), "m", span_of(cases[i][0]))->problem
                ?: "";
        g_assert_cmpstr(
            arena_copy_length(arena, problem, MIN(strlen(problem), strlen(cases[i][1]))), ==,
            cases[i][1]);
    }
    const char utf16[] = "\xFF\xFE[\0p\0";
    g_assert_nonnull(
        strstr(manifest_parse(arena, models_vocabulary(arena), "m", (Span){utf16, sizeof utf16 - 1})
                   ->problem,
               "UTF-8"));
}

void add_manifest_tests(void)
{
    g_test_add_func("/manifest/as-people-save-it", test_as_people_save_it);
    g_test_add_func("/manifest/refusals-name-the-line", test_refusals_name_the_line);
}
