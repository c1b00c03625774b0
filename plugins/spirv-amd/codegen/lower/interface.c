/* An entry point lists the global variables that it can reach. Functions may be gone from memory
 * by the end, so each one's uses are noted as it is lowered, and the graph is walked afterwards. */
#include "lower_private.h"

#include <stdlib.h>

GHashTable *lower_begin_uses(Lowering *lowering)
{
    return g_steal_pointer(&lowering->tables->uses);
}

void lower_end_uses(Lowering *lowering, SpvId user, GHashTable *outer)
{
    LoweringTables *tables = lowering->tables;
    if (tables->uses)
        g_hash_table_insert(tables->references, GUINT_TO_POINTER(user), tables->uses);
    tables->uses = outer;
}

void lower_note_use(Lowering *lowering, SpvId used)
{
    LoweringTables *tables = lowering->tables;
    if (!tables->uses)
        tables->uses = g_hash_table_new(NULL, NULL);
    g_hash_table_add(tables->uses, GUINT_TO_POINTER(used));
}

void lower_note_variable(Lowering *lowering, SpvId variable)
{
    g_hash_table_add(lowering->tables->variables, GUINT_TO_POINTER(variable));
    lower_note_use(lowering, variable);
}

static int compare_ids(const void *left, const void *right)
{
    SpvId a = *(const SpvId *)left;
    SpvId b = *(const SpvId *)right;
    return (a > b) - (a < b);
}

void lower_interface(Lowering *lowering, SpvId function, Words *variables)
{
    LoweringTables *tables = lowering->tables;
    size_t first = variables->length;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, GUINT_TO_POINTER(function));
    while (pending->len > 0) {
        gpointer id = g_ptr_array_steal_index(pending, pending->len - 1);
        if (!g_hash_table_add(seen, id))
            continue;
        if (g_hash_table_contains(tables->variables, id))
            words_push(variables, GPOINTER_TO_UINT(id));
        GHashTable *uses = g_hash_table_lookup(tables->references, id);
        if (!uses)
            continue;
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, uses);
        while (g_hash_table_iter_next(&iterator, &id, NULL))
            g_ptr_array_add(pending, id);
    }
    if (variables->length > first)
        qsort(variables->data + first, variables->length - first, sizeof(SpvId), compare_ids);
}
