/* Limits how many programs run at once. Turns are first come, first served, so the passes of a
 * compile advance together and the cores stay busy to the end. */
#ifndef GANTRY_PROCESS_SLOTS_H
#define GANTRY_PROCESS_SLOTS_H

#include "support/arena.h"

#include <stdint.h>

typedef struct Slots Slots;

/* `limit` is 0 to follow make's jobserver, or else the machine. */
Slots *slots_new(Arena *arena, unsigned limit);
/* No more programs than this will ever run at once. */
unsigned slots_ceiling(const Slots *slots);
/* A guess at how many programs could start now, besides one of the caller's. */
unsigned slots_idle(Slots *slots);
/* Waits for a turn. Gives false if `*cancelled` became true first. */
bool slots_acquire(Slots *slots, const gint *cancelled);
void slots_release(Slots *slots, uint64_t peak_memory);

#endif
