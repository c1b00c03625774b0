/* Lets what was compiled in one checkout of a project serve another.
 *
 * A pass's result is the same there if its command is. The command may differ in the working
 * folder, which only debug information records, and in the folders that -ffile-prefix-map= takes
 * out of all that clang records. Any other path may have reached the code, as in sizeof(__FILE__),
 * so then the source is parsed again. That parse still gets the preambles of the toolchain's
 * headers. */
#ifndef GANTRY_CLANG_CHECKOUT_H
#define GANTRY_CLANG_CHECKOUT_H

#include "clang/front_end.h"
#include "clang/roots.h"

/* As memo_for, for the pass's -cc1 command `argv`. */
Memo checkout_memo(Task *task, const FrontEnd *front_end, Words argv, Words further,
                   const GPtrArray *outputs);
/* As memo_replay. The depfile and the diagnostics get this checkout's paths. */
bool checkout_replay(Task *task, const FrontEnd *front_end, Memo *memo, Outcome *outcome);
/* As memo_record. What cannot be shown to hold elsewhere is stored for this folder alone. */
void checkout_record(Task *task, const FrontEnd *front_end, const Memo *memo,
                     const Dependencies *dependencies, const Outcome *outcome);

/* Adds a layer's options to `key`, without the search folders that it gives as roots. Those do not
 * matter to a layer that finds none of its headers there. */
Roots *checkout_key_layer(Arena *arena, const FrontEnd *front_end, Words options, Digest *key);

#endif
