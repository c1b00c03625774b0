/* Small steps that the driver does itself: `gantry --builtin=NAME ARGUMENT...`. They are commands
 * like any other in a plan, but the runner calls them without starting a process. */
#ifndef GANTRY_FORMATS_BUILTINS_H
#define GANTRY_FORMATS_BUILTINS_H

#include "plan/binder.h"

#define BUILTIN_PREFIX "--builtin="

Command *builtin_add_command(Binder *binder, const char *name);
/* `words` starts at --builtin=NAME. */
bool builtin_run(Arena *arena, Words words, GError **error);

#endif
