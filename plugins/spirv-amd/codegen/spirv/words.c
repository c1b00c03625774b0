/* Buffers of SPIR-V words. */
#include "module.h"

#include <string.h>

uint32_t *words_extend(Words *words, size_t count)
{
    if (G_UNLIKELY(words->length + count >= words->capacity)) {
        words->capacity = 2 * (words->length + count) + 64;
        words->data = g_renew(uint32_t, words->data, words->capacity);
    }
    words->length += count;
    return words->data + words->length - count;
}

void words_push(Words *words, uint32_t word)
{
    *words_extend(words, 1) = word;
}

void words_append(Words *words, const uint32_t *data, size_t count)
{
    if (count > 0)
        memcpy(words_extend(words, count), data, count * sizeof *data);
}

void words_push_string(Words *words, const char *text)
{
    size_t size = strlen(text) + 1;
    size_t count = (size + 3) / 4;
    uint32_t *data = words_extend(words, count);
    data[count - 1] = 0;
    memcpy(data, text, size);
}

size_t words_begin(Words *words, SpvOp op)
{
    words_push(words, op);
    return words->length - 1;
}

void words_end(Words *words, size_t start)
{
    size_t count = words->length - start;
    words->overflowed |= count > MAX_INSTRUCTION_WORDS;
    words->data[start] |= (uint32_t)count << SpvWordCountShift;
}

void words_emit(Words *words, SpvOp op, const uint32_t *operands, size_t count)
{
    size_t start = words_begin(words, op);
    words_append(words, operands, count);
    words_end(words, start);
}

void words_move(Words *words, Words *source)
{
    words_append(words, source->data, source->length);
    words->overflowed |= source->overflowed;
    source->length = 0;
}

void words_clear(Words *words)
{
    g_free(words->data);
    *words = (Words){0};
}
