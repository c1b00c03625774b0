/* Response files (@FILE), with GNU quoting. */
#ifndef GANTRY_ARGS_RESPONSE_H
#define GANTRY_ARGS_RESPONSE_H

#include "support/files.h"
#include "support/words.h"

#define RESPONSE_DEPTH_LIMIT 64
#define RESPONSE_FILE_LIMIT 100000
#define RESPONSE_WORD_LIMIT 1000000
#define RESPONSE_BYTE_LIMIT ((size_t)64 << 20)

/* Adds the words of `text`. `name` is for errors. */
bool response_split(Arena *arena, const char *name, Span text, GPtrArray *words, GError **error);
/* `words` with each @FILE replaced by its words. */
GPtrArray *response_expand(Arena *arena, Words words, GError **error);

#endif
