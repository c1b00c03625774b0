/* The instances of templates that a layer holds, although a plain parse would make them only at the
 * end of the source.
 *
 * Having them saves a third of each later parse. But clang emits a function sooner if its body is
 * already there, so code that uses one of them would come out in another order. The toolchain's
 * instances are nearly all host functions, such as those of std::string. So only a device's layer
 * has any, and a compile that emits one is repeated. */
#ifndef GANTRY_CLANG_EARLY_INSTANCES_H
#define GANTRY_CLANG_EARLY_INSTANCES_H

#include "support/files.h"
#include "support/words.h"

/* Makes the build of a layer instantiate templates, and log that in the file `trace`. */
void early_instances_add_options(Arena *arena, const char *trace, GPtrArray *argv);
/* Adds the instances in that log to the name set `instances`. Gives false if it has no such part.
 */
bool early_instances_read(Arena *arena, const char *trace, Span *instances);
/* Whether a function may be one of them. `identifier` is the last one of its name before any
 * template arguments, or "" if there is none, as for an operator. */
bool early_instances_may_have(Arena *arena, Span instances, bool is_standard,
                              const char *identifier);

#endif
