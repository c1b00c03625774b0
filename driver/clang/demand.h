/* Decides which layers are worth building. Building and checking one costs more than parsing its
 * headers twice, so there must be a sign that later compiles will use it. */
#ifndef GANTRY_CLANG_DEMAND_H
#define GANTRY_CLANG_DEMAND_H

#include "clang/chain.h"

/* Picks one of a source's chains, and gives it its layers. `header_change` says why the last
 * compile is out of date. It is NULL if there was none, or if the source itself has changed. */
Chain *demand_choose(const GPtrArray *chains, const char *header_change);
/* Learns from the trace of a parse how much the chosen chain has left out. */
void demand_note_parse(const GPtrArray *chains, const Chain *chosen, Span trace);

#endif
