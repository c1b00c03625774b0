/* Single records of a result's dependencies. */
#ifndef GANTRY_CLANG_RECORDS_H
#define GANTRY_CLANG_RECORDS_H

#include "cache/dependencies.h"

/* A record like `fields`, with this name. */
Record *record_new(Arena *arena, Record fields, const char *name);
/* As dependencies_add_stored. The record must live as long as the dependencies. */
void records_add(Dependencies *dependencies, const Record *record);
/* Whether a file was read twice with different contents. */
bool records_contradict(const Dependencies *dependencies);

#endif
