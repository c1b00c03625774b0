/* Small steps that the driver does itself: `gantry --builtin=NAME ARGUMENT...`. They are commands
 * like any other in a plan, but the runner calls them without starting a process. */
#ifndef GANTRY_RUN_BUILTINS_H
#define GANTRY_RUN_BUILTINS_H

#include "support/words.h"

/* `words` starts at --builtin=NAME. */
bool builtin_run(Arena *arena, Words words, GError **error);

#endif
