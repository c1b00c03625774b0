#include "clang/difference.h"

static const char *line_at(Arena *arena, Span text, size_t start)
{
    const char *end = memchr(text.data + start, '\n', text.size - start) ?: text.data + text.size;
    return arena_copy_length(arena, text.data + start, (size_t)(end - text.data) - start);
}

Difference difference_find(Arena *arena, Span left, Span right)
{
    size_t line = 1, start = 0, same = 0;
    for (; same < MIN(left.size, right.size) && left.data[same] == right.data[same]; same++)
        if (left.data[same] == '\n') {
            line++;
            start = same + 1;
        }
    if (same == MAX(left.size, right.size))
        return (Difference){0};
    return (Difference){line, line_at(arena, left, start), line_at(arena, right, start)};
}
