#include "clang/records.h"

Record *record_new(Arena *arena, Record fields, const char *name)
{
    fields.size = record_size(strlen(name));
    Record *record = arena_take(arena, g_malloc0(fields.size));
    *record = fields;
    memcpy(record->name, name, strlen(name) + 1);
    return record;
}

void records_add(Dependencies *dependencies, const Record *record)
{
    dependencies_add_stored(dependencies, (Span){(const char *)record, record->size}, false);
}

bool records_contradict(const Dependencies *dependencies)
{
    GHashTable *read = arena_table(dependencies->arena);
    FOR_EACH (const Record, record, dependencies->records)
        if (record->kind == RECORD_READ && !g_hash_table_add(read, (void *)record->name))
            return true;
    return false;
}
