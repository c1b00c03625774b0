/* Compares the functions of compat/glib-compat.h with GLib's own, where the GLib has them. */
#include "unit.h"

#undef g_canonicalize_filename
#undef g_string_replace

G_GNUC_BEGIN_IGNORE_DEPRECATIONS

#if GLIB_CHECK_VERSION(2, 68, 0)
static void test_texts(void)
{
    g_autoptr(Arena) arena = arena_new();
    for (int round = 0; round < 5000; round++) {
        /* GLib keeps two slashes at the start, which on Linux mean the same as one. */
        const char *path = random_word(arena, "a../"), *folder = round % 2 ? "/b/c" : NULL;
        if (!g_str_has_prefix(path, "//"))
            g_assert_cmpstr(arena_take(arena, compat_canonicalize_filename(path, folder)), ==,
                            arena_take(arena, g_canonicalize_filename(path, folder)));

        g_autoptr(GString) ours = g_string_new(random_word(arena, "ab"));
        g_autoptr(GString) theirs = g_string_new(ours->str);
        const char *wanted = round % 2 ? "a" : "aa", *replacement = random_word(arena, "ab") + 1;
        g_assert_cmpuint(compat_string_replace(ours, wanted, replacement, round % 3), ==,
                         g_string_replace(theirs, wanted, replacement, round % 3));
        g_assert_cmpmem(ours->str, ours->len, theirs->str, theirs->len);
    }
}
#else
static void test_texts(void)
{
    g_test_skip("this GLib has nothing to compare with");
}
#endif

static void test_arrays_end_in_null(void)
{
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *list = arena_list(arena);
    assert_words(arena, list, "");
    WORDS_ADD(list, "a", "b", "c", "d");
    g_ptr_array_extend(list, list, NULL, NULL);
    g_ptr_array_insert(list, 1, "e");
    assert_words(arena, list, "a|e|b|c|d|a|b|c|d");
    g_assert_cmpstr(g_ptr_array_steal_index(list, 1), ==, "e");
    g_assert_cmpstr(g_ptr_array_steal_index_fast(list, 0), ==, "a");
    assert_words(arena, list, "d|b|c|d|a|b|c");
    g_ptr_array_remove_range(list, 1, 2);
    assert_words(arena, list, "d|d|a|b|c");
    g_ptr_array_set_size(list, 3);
    g_autoptr(GPtrArray) copy = g_ptr_array_copy(list, NULL, NULL);
    g_assert_cmpstrv(words_of(copy), WORDS("d", "d", "a"));
    g_assert_false(g_strv_equal(words_of(list), WORDS("d", "d")));
}

void add_compat_tests(void)
{
    g_test_add_func("/compat/texts", test_texts);
    g_test_add_func("/compat/arrays-end-in-null", test_arrays_end_in_null);
}
