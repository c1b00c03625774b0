/* Makes what was compiled for one processor stand for another of its family. Each function gives a
 * Span whose `data` is NULL if it cannot do so. */
#ifndef GANTRY_CLANG_RELABEL_H
#define GANTRY_CLANG_RELABEL_H

#include "support/files.h"
#include "clang/processors.h"

Span relabel_ir(Arena *arena, Span bitcode, const Processor *from, const Processor *to);
/* The processors must be twins. */
Span relabel_object(Arena *arena, Span object, const Processor *from, const Processor *to);
/* `messages` must end in a NUL. */
Span relabel_messages(Arena *arena, Span messages, const Processor *from, const Processor *to);

#endif
