/* Shares work between the passes of one source for processors of one family (see processors.h).
 *
 * Each pass preprocesses the source. Of those whose text and options agree, the first parses it,
 * and the others take its IR. A twin takes the finished object. A pass waits only for earlier ones,
 * which have started before it. Every function does nothing for a compile that is in no family. */
#ifndef GANTRY_CLANG_FAMILY_H
#define GANTRY_CLANG_FAMILY_H

#include "plan/targets.h"
#include "clang/parse.h"

/* While planning: enters a source's pass for a device. Gives NULL if it has no relatives. */
Member *family_join(const Target *device, const Input *source);

/* Finds out what the compile has in common with its relatives. Comes before the next three. */
void family_compare(Compile *compile);
/* These give whether a relative has done the work. They then write the output, or the file `ir`. */
bool family_take_object(Compile *compile, Outcome *outcome);
bool family_take_ir(Compile *compile, const char *ir, Outcome *outcome);
void family_offer_ir(Compile *compile, const char *ir, const Outcome *outcome);
/* The same for the messages of a pass whose back end has given `warnings`: see placement.h. */
bool family_take_placed(Compile *compile, Digest warnings, Outcome *outcome);
void family_offer_placed(Compile *compile, Digest warnings, const Outcome *outcome);
/* Every pass ends with this, also one that came from the cache. `outcome` is NULL if it has failed.
 */
void family_finish(Compile *compile, const Outcome *outcome);

#endif
