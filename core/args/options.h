/* A table of options, by which a command line is split. The driver and plugins fill it. */
#ifndef GANTRY_ARGS_OPTIONS_H
#define GANTRY_ARGS_OPTIONS_H

#include "support/words.h"

typedef enum {
    FORM_FLAG,                /* -c */
    FORM_JOINED,              /* -O2, --name=value */
    FORM_SEPARATE,            /* -Xlinker value */
    FORM_JOINED_OR_SEPARATE,  /* -ofile, -o file */
    FORM_JOINED_AND_SEPARATE, /* -Xarch_host -O2 */
    FORM_TWO_VALUES,
    FORM_THREE_VALUES,
} OptionForm;

typedef enum {
    /* The driver acts on it, so no compile gets it as it is. */
    OPTION_DRIVER = 1 << 0,
    /* The compiler does not know it, so not even a plain call passes it on. */
    OPTION_OURS = 1 << 1,
    /* It decides which jobs there are, so -Xarch_ cannot give it to only some of them. */
    OPTION_PIPELINE = 1 << 2,
    OPTION_LINK_ONLY = 1 << 3,
    /* It does not change the code, so the compilation unit's ID ignores it. */
    OPTION_NEUTRAL = 1 << 4,
    /* The compile writes a further file, named after its output. */
    OPTION_SIDE_OUTPUT = 1 << 5,
    /* The compiler answers it and compiles nothing. */
    OPTION_QUERY = 1 << 6,
    /* It concerns offloading only, so the host's link does not get it. */
    OPTION_OFFLOAD = 1 << 7,
    /* It is meant for host code, and a device gets it only through -Xarch_. */
    OPTION_HOST_ONLY = 1 << 8,
    /* In place of an object, the compiler writes a report for one target, as with --analyze. */
    OPTION_FRONT_END = 1 << 9,
    /* Its value is another option, which it gives only to some targets. */
    OPTION_SELECTOR = 1 << 10,
} OptionFlags;

typedef struct {
    const char *name;
    OptionForm form;
    unsigned flags;
    const char *alias_of; /* the usual spelling, whose flags apply */
    const char *help;
} Option;

typedef struct OptionTable OptionTable;

OptionTable *option_table_new(Arena *arena);
/* An option that is there already stays as it is. */
void option_table_add(OptionTable *table, const Option *option);
/* The option that `word` starts with, or NULL. */
const Option *option_table_match(const OptionTable *table, const char *word);
const Option *option_table_find(const OptionTable *table, const char *name);
/* Every Option, in the order added. */
const GPtrArray *option_table_all(const OptionTable *table);

#endif
