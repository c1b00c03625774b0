#include "unit.h"

#include "args/args.h"
#include "args/response.h"
#include "clang/request.h"

static void test_forms(void)
{
    g_autoptr(Arena) arena = arena_new();
    ArgList *args =
        args_parse(arena, option_table_for_clang(arena),
                   WORDS("-oout", "-I", "-c", "", "--cuda-gpu-arch=x", "-mllvm", "-O0",
                         "-funknown=a=b", "-Xarch_host", "-O3", "-", "-object", "--", "-c"),
                   NULL);
    GPtrArray *seen = arena_list(arena);
    FOR_EACH (const Arg, arg, args)
        words_add(seen, arena_format(arena, "%s:%s", arg->as.name, arg->as.value));
    assert_words(
        arena, seen,
        "-o:out|-I:-c|--offload-arch=:x|-mllvm:-O0|-funknown=:a=b|-Xarch_:host|:-|-object:|:./-c");
    g_assert_cmpstr(((Arg *)args->pdata[5])->inner->as.value, ==, "3");
}

static void test_response_syntax(void)
{
    static const char *const cases[][2] = {
        {"a  b\tc\r\nd\n\n", "a|b|c|d"}, {"'a \"b' \"c 'd\"", "a \"b|c 'd"},
        {"a\\ b c\\\\d", "a b|c\\d"},    {"-D'a b'c \"\" e", "-Da bc||e"},
        {"a \\\n b \\\r\n c", "a|b|c"},  {"grüße", "grüße"},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GPtrArray *words = arena_list(arena);
        g_assert_true(response_split(arena, "test", span_of(cases[i][0]), words, NULL));
        assert_words(arena, words, cases[i][1]);
    }
}

static void test_quoting_round_trip(void)
{
    for (int round = 0; round < 1000; round++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(GString) line = g_string_new(NULL);
        GPtrArray *words = arena_list(arena), *split = arena_list(arena);
        for (int i = 0; i < 3; i++)
            words_add(words, random_word(arena, "a \"'\\$`\n;*"));
        words_quote(line, words_of(words));
        g_assert_true(response_split(arena, "test", span_of(line->str), split, NULL));
        g_assert_cmpstrv(words_of(split), words_of(words));
        g_auto(GStrv) as_shell_reads = NULL;
        g_assert_true(g_shell_parse_argv(line->str, NULL, &as_shell_reads, NULL));
        g_assert_cmpstrv((Words)as_shell_reads, words_of(words));
    }
}

void add_argument_tests(void)
{
    g_test_add_func("/arguments/forms", test_forms);
    g_test_add_func("/arguments/response-syntax", test_response_syntax);
    g_test_add_func("/arguments/quoting-round-trip", test_quoting_round_trip);
}
