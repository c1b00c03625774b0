/* Gantry builds with GLib 2.56, which is the version in RHEL 8. The build includes this header
 * before each source file that uses GLib, and it makes any use of a newer API a warning.
 *
 * The few newer functions that Gantry wants are written out below, under GLib's names and with
 * GLib's meaning. They are used whichever GLib is installed, so that all builds run the same code.
 * tests/unit/compat.c compares them with GLib's own. */
#ifndef GANTRY_GLIB_COMPAT_H
#define GANTRY_GLIB_COMPAT_H

#define GLIB_VERSION_MIN_REQUIRED GLIB_VERSION_2_56
#define GLIB_VERSION_MAX_ALLOWED GLIB_VERSION_2_56

#include <glib.h>
#include <stddef.h>
#include <string.h>

static inline void *compat_memdup2(const void *data, size_t size)
{
    return data && size ? memcpy(g_malloc(size), data, size) : NULL;
}
#define g_memdup2 compat_memdup2

static inline gboolean compat_strv_equal(const char *const *left, const char *const *right)
{
    while (*left && *right && g_str_equal(*left, *right))
        left++, right++;
    return !*left && !*right;
}
#define g_strv_equal compat_strv_equal

/* `wanted` must not be empty. A limit of 0 replaces every occurrence. */
static inline guint compat_string_replace(GString *text, const char *wanted,
                                          const char *replacement, guint limit)
{
    if (!strstr(text->str, wanted))
        return 0;
    g_autoptr(GString) result = g_string_sized_new(text->len);
    const char *rest = text->str;
    guint count = 0;
    for (const char *found; (!limit || count < limit) && (found = strstr(rest, wanted)); count++) {
        g_string_append(g_string_append_len(result, rest, found - rest), replacement);
        rest = found + strlen(wanted);
    }
    g_string_append_len(result, rest, text->str + text->len - rest);
    g_string_append_len(g_string_truncate(text, 0), result->str, (gssize)result->len);
    return count;
}
#define g_string_replace compat_string_replace

static inline char *compat_canonicalize_filename(const char *path, const char *folder)
{
    g_autofree char *current = *path == '/' || folder ? NULL : g_get_current_dir();
    g_autofree char *whole = g_strjoin("/", *path == '/' ? "" : folder ?: current, path, NULL);
    g_auto(GStrv) parts = g_strsplit(whole, "/", -1);
    GString *result = g_string_new(NULL);
    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, ".."))
            g_string_truncate(result,
                              (gsize)((strrchr(result->str, '/') ?: result->str) - result->str));
        else if (**part && !g_str_equal(*part, "."))
            g_string_append(g_string_append_c(result, '/'), *part);
    }
    return g_string_free(result->len ? result : g_string_append_c(result, '/'), FALSE);
}
#define g_canonicalize_filename compat_canonicalize_filename

static inline void compat_queue_clear_full(GQueue *queue, GDestroyNotify release)
{
    while (!g_queue_is_empty(queue))
        release(g_queue_pop_head(queue));
}
#define g_queue_clear_full compat_queue_clear_full

/* A reference-counted block has its count in front of it. */
typedef union {
    size_t references;
    max_align_t alignment;
} CompatRcHeader;

static inline void *compat_rc_box_acquire(void *block)
{
    ((CompatRcHeader *)block - 1)->references++;
    return block;
}
#undef g_rc_box_acquire
#define g_rc_box_acquire compat_rc_box_acquire

static inline void compat_rc_box_release(void *block)
{
    CompatRcHeader *header = (CompatRcHeader *)block - 1;
    if (--header->references == 0)
        g_free(header);
}
#define g_rc_box_release compat_rc_box_release

#undef g_rc_box_new
#undef g_rc_box_new0
#define g_rc_box_new g_rc_box_new0
#define g_rc_box_new0(Type)                                                                        \
    ((Type *)g_rc_box_acquire((CompatRcHeader *)g_malloc0(sizeof(CompatRcHeader) + sizeof(Type)) + \
                              1))

/* GLib 2.74 can keep a NULL after the last element of a pointer array. An older array has no place
 * for that setting, so here each function that changes a length puts the NULL there, in any array.
 */
static inline GPtrArray *compat_ptr_array_terminate(GPtrArray *array)
{
    g_ptr_array_add(array, NULL);
    array->len--;
    return array;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define COMPAT_TERMINATING(name, parameters, arguments)                                            \
    static inline void compat_ptr_array_##name parameters                                          \
    {                                                                                              \
        g_ptr_array_##name arguments;                                                              \
        compat_ptr_array_terminate(array);                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
COMPAT_TERMINATING(add, (GPtrArray * array, void *item), (array, item))
COMPAT_TERMINATING(insert, (GPtrArray * array, int index, void *item), (array, index, item))
COMPAT_TERMINATING(set_size, (GPtrArray * array, int length), (array, length))
COMPAT_TERMINATING(remove, (GPtrArray * array, void *item), (array, item))
COMPAT_TERMINATING(remove_fast, (GPtrArray * array, void *item), (array, item))
COMPAT_TERMINATING(remove_index, (GPtrArray * array, guint index), (array, index))
COMPAT_TERMINATING(remove_index_fast, (GPtrArray * array, guint index), (array, index))
COMPAT_TERMINATING(remove_range, (GPtrArray * array, guint index, guint n), (array, index, n))
#define g_ptr_array_add compat_ptr_array_add
#define g_ptr_array_insert compat_ptr_array_insert
#define g_ptr_array_set_size compat_ptr_array_set_size
#define g_ptr_array_remove compat_ptr_array_remove
#define g_ptr_array_remove_fast compat_ptr_array_remove_fast
#define g_ptr_array_remove_index compat_ptr_array_remove_index
#define g_ptr_array_remove_index_fast compat_ptr_array_remove_index_fast
#define g_ptr_array_remove_range compat_ptr_array_remove_range
#define g_ptr_array_new_null_terminated(reserved, release, terminated)                             \
    compat_ptr_array_terminate(g_ptr_array_new_full((reserved), (release)))

static inline void *compat_ptr_array_steal_index(GPtrArray *array, guint index)
{
    void *item = array->pdata[index];
    memmove((void *)(array->pdata + index), (void *)(array->pdata + index + 1),
            (--array->len - index) * sizeof item);
    array->pdata[array->len] = NULL;
    return item;
}
#define g_ptr_array_steal_index compat_ptr_array_steal_index

static inline void *compat_ptr_array_steal_index_fast(GPtrArray *array, guint index)
{
    void *item = array->pdata[index];
    array->pdata[index] = array->pdata[--array->len];
    array->pdata[array->len] = NULL;
    return item;
}
#define g_ptr_array_steal_index_fast compat_ptr_array_steal_index_fast

static inline GPtrArray *compat_ptr_array_extend(GPtrArray *array, const GPtrArray *more,
                                                 GCopyFunc copy, void *data)
{
    for (guint i = 0, count = more->len; i < count; i++)
        g_ptr_array_add(array, copy ? copy(more->pdata[i], data) : more->pdata[i]);
    return array;
}
#define g_ptr_array_extend compat_ptr_array_extend
/* Unlike GLib's copy, this one does not free its elements. */
#define g_ptr_array_copy(array, copy, data)                                                        \
    g_ptr_array_extend(g_ptr_array_new_null_terminated(0, NULL, TRUE), (array), (copy), (data))

#undef g_atomic_int_exchange
#define g_atomic_int_exchange(place, value) __atomic_exchange_n((place), (value), __ATOMIC_SEQ_CST)

#undef g_assert_cmpstrv
#define g_assert_cmpstrv(left, right) g_assert_true(g_strv_equal((left), (right)))

#endif
