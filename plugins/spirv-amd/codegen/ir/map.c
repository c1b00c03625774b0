/* The map's growth. It is kept at most half full. */
#include "map.h"

#include <glib.h>

void map_reset(Map *map, size_t expected)
{
    map->capacity = (size_t)1 << g_bit_storage(2 * expected + 8);
    map->count = 0;
    g_free(map->entries);
    map->entries = g_new0(MapEntry, map->capacity);
}

void map_set(Map *map, const void *key, uint64_t value)
{
    if (2 * map->count >= map->capacity) {
        Map larger = {0};
        map_reset(&larger, map->count);
        for (size_t i = 0; i < map->capacity; i++) {
            if (map->entries[i].key)
                *map_slot(&larger, map->entries[i].key) = map->entries[i];
        }
        larger.count = map->count;
        g_free(map->entries);
        *map = larger;
    }
    MapEntry *entry = map_slot(map, key);
    map->count += !entry->key;
    *entry = (MapEntry){key, value};
}

void map_clear(Map *map)
{
    g_free(map->entries);
    *map = (Map){0};
}
