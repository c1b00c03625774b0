/* The unwind tables that clang gives a GPU's functions since version 23. They are one common entry
 * (CIE), and then an entry (FDE) for each function, whose only relocation is to its code. */
#ifndef GANTRY_CLANG_UNWINDING_H
#define GANTRY_CLANG_UNWINDING_H

#include "formats/object.h"

#define UNWINDING_SECTION ".eh_frame"

/* Appends to `to` the entry that a relocation of `from` lies in, after the common entry if `to` is
 * empty. Gives false if the tables do not fit together, and else moves the relocation's offset. */
bool unwinding_copy_entry(const ObjectSection *from, ObjectRelocation *relocation,
                          ObjectSection *to);
/* Pads the last entry, as LLVM does. Such an entry must not be copied. */
void unwinding_finish(ObjectSection *table);

#endif
