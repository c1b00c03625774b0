/* Compilation databases (compile_commands.json). database.c is built as a module of its own, so
 * that the driver loads the JSON library only when it needs it. */
#ifndef GANTRY_FORMATS_DATABASE_H
#define GANTRY_FORMATS_DATABASE_H

#include "support/words.h"

typedef struct {
    const char *directory;
    const char *file;
    Words arguments;
} DatabaseEntry;

/* Returns the entry's new arguments. NULL keeps the entry, and an error then becomes a warning. */
typedef Words (*EntryRewriter)(void *data, Arena *arena, const DatabaseEntry *entry,
                               GError **error);

/* Passes each entry to `rewrite`, and replaces the file if any has changed. All other members and
 * entries stay. After an error the file is as it was. `rewrite` may change the working folder. */
__attribute__((visibility("default"))) bool
gantry_database_rewrite(const char *path, EntryRewriter rewrite, void *data, GError **error);

#endif
