/* Lists of strings, and command lines made of them. */
#ifndef GANTRY_SUPPORT_WORDS_H
#define GANTRY_SUPPORT_WORDS_H

#include "support/arena.h"

/* An array of strings that ends in NULL. */
typedef const char *const *Words;
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WORDS_ADD(list, ...) words_add_all((list), WORDS(__VA_ARGS__))

/* These take an `arena_list`, and do not copy the strings. */
void words_add(GPtrArray *list, const char *word);
void words_add_all(GPtrArray *list, Words words);
Words words_of(const GPtrArray *list);
void words_sort(GPtrArray *list);

/* The pieces between any of the separators, empty ones left out. */
GPtrArray *words_split(Arena *arena, const char *text, const char *separators);
const char *words_join(Arena *arena, const char *separator, Words words);
bool words_contain(Words words, const char *word);
bool words_have_prefix_of(Words words, const char *text);
/* The word that takes the fewest edits to become `text`; NULL if that is over half its length. */
const char *words_nearest(Words words, const char *text);

/* Reads an environment variable: 0, off, no and false turn it off, and other text on. */
bool switch_is_on(const char *variable, bool by_default);

/* Appends a line of quoted words, which a shell reads back as the same words. */
void words_quote(GString *line, Words words);

#endif
