#include "unit.h"

#include <string.h>

const char *random_word(Arena *arena, const char *alphabet)
{
    char word[9] = {0};
    for (int i = g_test_rand_int_range(1, sizeof word); i-- > 0;)
        word[i] = alphabet[g_test_rand_int_range(0, (gint32)strlen(alphabet))];
    return arena_copy(arena, word);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_argument_tests();
    add_compat_tests();
    add_manifest_tests();
    add_format_tests();
    add_include_tests();
    return g_test_run();
}
