/* 128-bit hashes of contents and of keys. */
#ifndef GANTRY_SUPPORT_DIGEST_H
#define GANTRY_SUPPORT_DIGEST_H

#include "support/files.h"
#include "support/words.h"

#include <xxhash.h>

typedef XXH128_hash_t Digest;

static inline Digest digest_span(Span span)
{
    return XXH3_128bits(span.data, span.size);
}

static inline bool digest_equal(Digest left, Digest right)
{
    return XXH128_isEqual(left, right);
}

static inline Digest digest_join(Digest first, Digest second)
{
    Digest pair[] = {first, second};
    return XXH3_128bits(pair, sizeof pair);
}

static inline Digest digest_add(Digest digest, const char *word)
{
    return digest_join(digest, digest_span(span_of(word)));
}

static inline Digest digest_add_all(Digest digest, Words words)
{
    for (; *words; words++)
        digest = digest_add(digest, *words);
    return digest;
}

static inline const char *digest_text(Arena *arena, Digest digest)
{
    return arena_format(arena, "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x",
                        (guint64)digest.high64, (guint64)digest.low64);
}

#endif
