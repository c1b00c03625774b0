/* Each file adds its own tests to the one program. */
#ifndef GANTRY_TESTS_UNIT_H
#define GANTRY_TESTS_UNIT_H

#include "support/words.h"

void add_argument_tests(void);
void add_compat_tests(void);
void add_manifest_tests(void);
void add_format_tests(void);
void add_include_tests(void);

/* A few characters that quoting tends to get wrong. Never empty. */
const char *random_word(Arena *arena, const char *alphabet);

#define assert_words(arena, list, joined)                                                          \
    g_assert_cmpstr(words_join(arena, "|", words_of(list)), ==, joined)

#endif
