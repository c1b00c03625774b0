/* Which clang Gantry uses: the one that the user names; or else the one that the devices' vendor
 * would use, so that switching to Gantry changes no code; or else the newest that is installed. */
#ifndef GANTRY_CLANG_CHOICE_H
#define GANTRY_CLANG_CHOICE_H

#include "plan/targets.h"

typedef struct {
    const char *path;        /* NULL if there is no clang at all */
    const char *passed_over; /* the vendor's, if that is too old */
    /* Asking a toolchain for its clang makes a target, whose slots may ask for clang's version. */
    bool is_being_made;
} ClangChoice;

ClangChoice clang_choose(const Targets *targets);

#endif
