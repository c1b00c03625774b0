/* A diagnostic runs from its "In file included from" lines to just before the next one's, and so
 * takes in its excerpts and notes. Remarks always show: they differ in meaning between archs even
 * where their text is the same. */
#include "clang/repeats.h"

typedef enum {
    LINE_OTHER,
    LINE_INCLUDE,
    LINE_NOTE,
    LINE_PROBLEM,
    LINE_REMARK,
    LINE_SUMMARY
} LineKind;

typedef struct {
    Arena *arena;
    GHashTable *seen;
    GString *shown;
    /* The keys that this pass is the first to print. If it prints one twice, both stay. */
    GPtrArray *fresh;
    GString *block;
    /* The block without its include stacks, which clang prints only when they change. */
    GString *key;
    bool is_problem;
    bool dropped_any;
} Filter;

static LineKind classify(Span line)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (size_t i = 0; i < line.size; i++) {
        if (line.data[i] != '\033')
            g_string_append_c(plain, line.data[i]);
        else
            while (i < line.size && line.data[i] != 'm')
                i++;
    }
    const char *text = plain->str;
    if (g_str_has_prefix(text, "In file included from "))
        return LINE_INCLUDE;
    /* An excerpt of the source may hold any words. */
    if (g_str_has_prefix(text + strspn(text, " 0123456789"), "|"))
        return LINE_OTHER;
    if (g_ascii_isdigit(*text) && strstr(text, " generated") && !strstr(text, ": "))
        return LINE_SUMMARY;
    if (strstr(text, "note: "))
        return LINE_NOTE;
    if (strstr(text, "remark: "))
        return LINE_REMARK;
    return strstr(text, "warning: ") || strstr(text, "error: ") ? LINE_PROBLEM : LINE_OTHER;
}

static void flush(Filter *filter)
{
    /* A colour may be reset only at the start of the next line. */
    g_string_replace(filter->key, "\033[0m", "", 0);
    bool repeated = filter->is_problem && g_hash_table_contains(filter->seen, filter->key->str);
    if (!repeated)
        g_string_append_len(filter->shown, filter->block->str, (gssize)filter->block->len);
    if (!repeated && filter->is_problem)
        g_ptr_array_add(filter->fresh, (void *)arena_copy(filter->arena, filter->key->str));
    filter->dropped_any |= repeated;
    filter->is_problem = false;
    g_string_truncate(filter->block, 0);
    g_string_truncate(filter->key, 0);
}

void repeats_filter(Arena *arena, GHashTable *seen, Span text, GString *shown)
{
    g_autoptr(GString) block = g_string_new(NULL), key = g_string_new(NULL),
                       stack = g_string_new(NULL);
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    Filter filter = {arena, seen, shown, fresh, block, key, false, false};
    while (text.size) {
        const char *end = memchr(text.data, '\n', text.size);
        Span line = {text.data, end ? (size_t)(end + 1 - text.data) : text.size};
        text = (Span){text.data + line.size, text.size - line.size};
        LineKind kind = classify(line);
        g_string_append_len(stack, line.data, (gssize)line.size);
        if (kind == LINE_INCLUDE && text.size)
            continue;
        if (kind >= LINE_PROBLEM) {
            flush(&filter);
            filter.is_problem = kind == LINE_PROBLEM;
        }
        if (kind != LINE_SUMMARY || fresh->len || !filter.dropped_any)
            g_string_append_len(block, stack->str, (gssize)stack->len);
        g_string_append_len(key, line.data, (gssize)line.size);
        g_string_truncate(stack, 0);
    }
    flush(&filter);
    for (guint i = 0; i < fresh->len; i++)
        g_hash_table_add(seen, fresh->pdata[i]);
}
