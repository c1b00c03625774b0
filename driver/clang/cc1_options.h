/* What Gantry knows about the options of clang's front end (-cc1). An option that is not in the
 * table rules out every shortcut. */
#ifndef GANTRY_CLANG_CC1_OPTIONS_H
#define GANTRY_CLANG_CC1_OPTIONS_H

#include "support/words.h"

/* The steps whose commands leave an option out. */
typedef enum {
    NOT_FOR_PREAMBLE = 1 << 0,
    NOT_FOR_IR = 1 << 1,       /* the step that ends at IR */
    NOT_FOR_BACK_END = 1 << 2, /* the step that starts from IR */
} Omission;

/* What an option rules out. */
typedef enum {
    BARS_PREAMBLE = 1 << 3,
    /* Something records where headers are, so they must be spelled as without a preamble. */
    NEEDS_EXACT_PATHS = 1 << 4,
    /* The back end takes a setting from the language's options, which IR does not carry. */
    BARS_RESUMING = 1 << 5,
    /* Equal IR is not known to give an equal result, or stopping there would save nothing. */
    BARS_STOPPING = 1 << 6,
    /* The command itself goes into the output, so the last step's must be the same in any case. */
    NEEDS_RESUMING = 1 << 7,
    /* The host's object may depend on the size of the fat binary in it. */
    BARS_LATE_EMBEDDING = 1 << 8,
    RECORDS_COMMAND = 1 << 9, /* that of clang's driver, in the output */
    /* The result may depend on the working folder, or on paths in spite of a prefix map. */
    USES_FOLDER = 1 << 10,
    BARS_ALL_SHORTCUTS =
        BARS_PREAMBLE | BARS_RESUMING | BARS_STOPPING | BARS_LATE_EMBEDDING | USES_FOLDER,
} Constraint;

/* All of these take the options without the program's name. */

/* The Constraints of all the options. `unknown` is set to the first that is not in the table. */
unsigned cc1_constraints(Words options, const char **unknown);
/* Adds the options to a list, all but those that have a part in `omission`. */
void cc1_add_options(GPtrArray *list, Words options, unsigned omission);
/* How many words the first option has, if a back end may be given it. Otherwise 0. */
int cc1_count_back_end_words(Words options);

#endif
