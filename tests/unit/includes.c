#include "unit.h"

#include "clang/includes.h"

static void test_leading_directives(void)
{
    static const char *const cases[][2] = {
        {"#include <a>\nint x;\n#include <b>\n", "#include <a>"},
        {"\xEF\xBB\xBF// c\r\n\r\n/* #include <no>\n */ #  include<a> // c\r\n", "#include <a>"},
        {"#define A \\\n 1\n#include \"a\"\n#define B\n", "#define A  1|#include \"a\""},
        {"#include <a//b>\n", "#include <a//b>"},
        {"#define S \"/*\"\n#include <a>\n", "#define S \"/*\"|#include <a>"},
        {"#if A\n#include <a>\n#else\n#endif\n", "#if A|#include <a>|#else |#endif "},
        {"#include <a>\n#if A\n#include <b>\nint x;\n#endif\n", "#include <a>"},
        {"#include <a>\n#pragma once\n#include <b>\n", "#include <a>"},
        /* Each of these could hide or reveal a directive. */
        {"// joined \\\n#include <a>\n", ""},
        {"// joined \\ \n#include <a>\n", ""},
        {"// joined ?\?/\n#include <a>\n", ""},
        {"/* *\\\n/ int x; /* */\n#include <a>\n", ""},
        {"// old\rint x;\n#include <a>\n", ""},
        {"#define R R\"(\n#include <a>\n", ""},
        {"#if A && \\\n __LINE__\n#include <a>\n#endif\n", ""},
        {"#include __FILE__\n", ""},
        /* Clang warns about these comments. */
        {"/* a/*b */\n#include <a>\n", ""},
        {"// \xff\n#include <a>\n", ""},
        {"#endif\n#include <a>\n", ""},
        {"#include <a>", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Arena) arena = arena_new();
        GPtrArray *texts = arena_list(arena);
        FOR_EACH (const Directive, directive, includes_scan(arena, span_of(cases[i][0])))
            words_add(texts, directive->text);
        assert_words(arena, texts, cases[i][1]);
    }
}

static void test_places(void)
{
    g_autoptr(Arena) arena = arena_new();
    const char *source = "/* 1\n2 */\n#include <a>\r\nrest";
    const Directive *directive = includes_scan(arena, span_of(source))->pdata[0];
    g_assert_cmpuint(directive->line, ==, 3);
    g_assert_cmpstr(source + directive->end, ==, "rest");
    g_assert_cmpstr(directive->header, ==, "a");
    g_assert_cmpuint(directive->layer_line, ==, 1);
}

static void test_conditions_that_depend_on_place(void)
{
    g_autoptr(Arena) arena = arena_new();
    const char *source = "\n#if defined(A) && !defined B || 0\n\n#elif C\n\n#include <a>\n#endif\n";
    const Directive *const *directives = (void *)includes_scan(arena, span_of(source))->pdata;
    g_assert_false(directives[0]->depends_on_place);
    g_assert_true(directives[1]->depends_on_place);
    g_assert_cmpuint(directives[1]->layer_line, ==, 4);
    g_assert_cmpuint(directives[2]->layer_line, ==, 5);
}

void add_include_tests(void)
{
    g_test_add_func("/includes/leading-directives", test_leading_directives);
    g_test_add_func("/includes/places", test_places);
    g_test_add_func("/includes/conditions", test_conditions_that_depend_on_place);
}
