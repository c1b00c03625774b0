/* The AMD processors that clang treats alike. */
#ifndef GANTRY_CLANG_PROCESSORS_H
#define GANTRY_CLANG_PROCESSORS_H

#include <stdint.h>

/* Each name is as long as those of its family. */
typedef struct {
    const char *name;
    /* The front end gives the processors of a family the same features and built-in functions. Only
     * their macros differ. */
    const char *family;
    /* The back end has the same features and scheduling model for twins. NULL if it has none. */
    const char *twins;
    uint8_t machine; /* its number in the flags of an ELF header */
} Processor;

/* `arch` may have features, as gfx90c:xnack+ does. Gives NULL for a processor with no relatives. */
const Processor *processor_find(const char *arch);

#endif
