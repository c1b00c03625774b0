/* A map from the address of an LLVM object to 64 bits that are not all zero. The lowering asks it
 * about every operand, and empties it after every function, so it is inline and
 * open-addressed. */
#ifndef GANTRY_CODEGEN_MAP_H
#define GANTRY_CODEGEN_MAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const void *key;
    uint64_t value;
} MapEntry;

/* All zeroes is the empty map. */
typedef struct {
    MapEntry *entries;
    size_t capacity; /* A power of two. */
    size_t count;
} Map;

static inline MapEntry *map_slot(const Map *map, const void *key)
{
    size_t index = (uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    for (;; index++) {
        MapEntry *entry = &map->entries[index & (map->capacity - 1)];
        if (entry->key == key || !entry->key)
            return entry;
    }
}

/* 0 if the key is absent. */
static inline uint64_t map_get(const Map *map, const void *key)
{
    return map->count ? map_slot(map, key)->value : 0;
}

void map_set(Map *map, const void *key, uint64_t value);
/* Empties the map, and makes room for `expected` keys. */
void map_reset(Map *map, size_t expected);
void map_clear(Map *map);

#endif
