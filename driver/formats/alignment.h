#ifndef GANTRY_FORMATS_ALIGNMENT_H
#define GANTRY_FORMATS_ALIGNMENT_H

#include <stddef.h>

static inline size_t align_up(size_t offset, size_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

#endif
