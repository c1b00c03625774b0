/* Collects the edits of one pass, and applies them together. */
#include "source.h"

#include <string.h>

/* The edits for one expression. */
typedef struct {
    unsigned start, end;
    unsigned order; /* Parents come first. */
    unsigned root_end;
    unsigned requests;
    unsigned last_instantiation;
    bool suits_any_type;
    GArray *edits;
} Site;

typedef struct {
    const Site *site;
    const Edit *edit;
} Change;

char *text_take_string(CXString string)
{
    char *copy = g_strdup(clang_getCString(string) ?: "");
    clang_disposeString(string);
    return copy;
}

unsigned text_next_token(const Source *source, unsigned offset)
{
    const char *text = source->text->str;
    for (;;) {
        offset += strspn(text + offset, " \t\r\n\f\v");
        /* A line marker, or a pragma. */
        if (text[offset] != '#')
            return offset;
        offset += strcspn(text + offset, "\n");
    }
}

void source_refuse(Source *source, unsigned offset, const char *message)
{
    if (source->refusal)
        return;
    CXString file;
    unsigned line;
    clang_getPresumedLocation(
        clang_getLocationForOffset(source->unit, clang_getFile(source->unit, SOURCE_NAME), offset),
        &file, &line, NULL);
    source->refusal = g_strdup_printf("%s:%u: error: %s", clang_getCString(file), line, message);
    clang_disposeString(file);
}

static void clear_edit(gpointer edit)
{
    g_free((char *)((Edit *)edit)->text);
}

void edits_free_site(void *site)
{
    g_array_unref(((Site *)site)->edits);
    g_free(site);
}

void edits_add(Source *source, const Node *node, bool suits_any_type, const Edit *edits)
{
    if (source->is_pattern && !suits_any_type)
        return;
    g_autoptr(GString) id = g_string_new(NULL);
    for (const Edit *edit = edits; edit->text; edit++)
        g_string_append_printf(id, "%u %u %s\n", edit->offset, edit->length, edit->text);
    Site *site = g_hash_table_lookup(source->site_ids, id->str);
    if (!site) {
        site = g_new(Site, 1);
        *site = (Site){.start = node->start,
                       .end = node->end,
                       .order = source->sites->len,
                       .root_end = source->root->end,
                       .suits_any_type = suits_any_type,
                       .edits = g_array_new(FALSE, FALSE, sizeof(Edit))};
        g_array_set_clear_func(site->edits, clear_edit);
        for (const Edit *edit = edits; edit->text; edit++)
            g_array_append_vals(site->edits,
                                &(Edit){edit->offset, edit->length, g_strdup(edit->text)}, 1);
        g_ptr_array_add(source->sites, site);
        g_hash_table_insert(source->site_ids, g_strdup(id->str), site);
    }
    /* The count of instantiations so far tells this one from the earlier ones. */
    unsigned instantiation = GPOINTER_TO_UINT(
        g_hash_table_lookup(source->root_counts, GUINT_TO_POINTER(site->root_end)));
    site->requests += instantiation != site->last_instantiation;
    site->last_instantiation = instantiation;
}

typedef enum { CLOSES, OPENS, REPLACES } Role;

/* At one offset, edits go in this order. */
static Role role_of(const Edit *edit)
{
    return edit->length ? REPLACES : strchr(")}", edit->text[0]) ? CLOSES : OPENS;
}

static int compare(unsigned left, unsigned right)
{
    return (left > right) - (left < right);
}

static int compare_changes(gconstpointer first, gconstpointer second)
{
    const Change *left = first, *right = second;
    int outer_first = compare(left->site->start, right->site->start)
                          ?: compare(right->site->end, left->site->end)
                             ?: compare(left->site->order, right->site->order);
    return compare(left->edit->offset, right->edit->offset)
               ?: compare(role_of(left->edit), role_of(right->edit))
                  ?: role_of(left->edit) == CLOSES ? -outer_first : outer_first;
}

bool edits_apply(Source *source)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    for (unsigned i = 0; i < source->sites->len; i++) {
        const Site *site = source->sites->pdata[i];
        gpointer count = g_hash_table_lookup(source->root_counts, GUINT_TO_POINTER(site->root_end));
        if (!site->suits_any_type && site->requests != GPOINTER_TO_UINT(count))
            source_refuse(source, site->start,
                          "clang gets this expression wrong, and its repair differs between the "
                          "types that the template is used with; write an overload for each");
        for (unsigned j = 0; j < site->edits->len; j++)
            g_array_append_vals(changes, &(Change){site, &g_array_index(site->edits, Edit, j)}, 1);
    }
    g_array_sort(changes, compare_changes);
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned done = 0;
    for (unsigned i = 0; i < changes->len; i++) {
        const Edit *edit = g_array_index(changes, Change, i).edit;
        g_string_append_len(text, source->text->str + done, MAX(edit->offset, done) - done);
        g_string_append(text, edit->text);
        done = MAX(done, edit->offset + edit->length);
    }
    g_string_append(text, source->text->str + done);
    g_string_assign(source->text, text->str);
    g_hash_table_remove_all(source->site_ids);
    g_ptr_array_set_size(source->sites, 0);
    return changes->len;
}
