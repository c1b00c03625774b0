#include "args/options.h"

#include <string.h>

struct OptionTable {
    GPtrArray *all;
    GHashTable *by_name;
    GPtrArray *prefixes; /* options that a longer word can start with */
};

void option_table_add(OptionTable *table, const Option *option)
{
    if (g_hash_table_contains(table->by_name, option->name))
        return;
    g_hash_table_insert(table->by_name, (void *)option->name, (void *)option);
    g_ptr_array_add(table->all, (void *)option);
    if (option->form == FORM_JOINED || option->form == FORM_JOINED_OR_SEPARATE ||
        option->form == FORM_JOINED_AND_SEPARATE)
        g_ptr_array_add(table->prefixes, (void *)option);
}

OptionTable *option_table_new(Arena *arena)
{
    OptionTable *table = ARENA_NEW(arena, OptionTable);
    *table = (OptionTable){arena_list(arena), arena_table(arena), arena_list(arena)};
    return table;
}

const Option *option_table_find(const OptionTable *table, const char *name)
{
    return g_hash_table_lookup(table->by_name, name);
}

const Option *option_table_match(const OptionTable *table, const char *word)
{
    const Option *best = option_table_find(table, word);
    if (best)
        return best;
    FOR_EACH (const Option, option, table->prefixes)
        if (option->name[1] == word[1] && g_str_has_prefix(word, option->name) &&
            (!best || strlen(option->name) > strlen(best->name)))
            best = option;
    return best;
}

const GPtrArray *option_table_all(const OptionTable *table)
{
    return table->all;
}
