/* A command line, parsed once. */
#ifndef GANTRY_ARGS_ARGS_H
#define GANTRY_ARGS_ARGS_H

#include "args/options.h"

#include <gantry/plugin.h>

typedef struct Arg {
    /* This comes first, so that plugins can take a list of Arg for a list of gantry_arg. */
    gantry_arg as;
    unsigned flags;
    /* For an OPTION_SELECTOR, as in -Xarch_host ARG: that ARG. `as.value` is the selector. */
    const struct Arg *inner;
} Arg;

/* FOR_EACH walks it like an array. Looking up a name takes constant time, since every job does that
 * and a command may have thousands of inputs. */
typedef struct {
    const Arg *const *pdata; /* ends in NULL */
    GHashTable *last;        /* a name to its last place in `pdata` */
} ArgList;

/* Takes an `arena_list` of Arg, which must not change afterwards. */
ArgList *args_index(Arena *arena, const GPtrArray *items);
ArgList *args_parse(Arena *arena, const OptionTable *table, Words words, GError **error);

bool arg_is(const Arg *arg, const char *name);
bool arg_is_input(const Arg *arg);

const Arg *args_last(const ArgList *args, Words names);
const Arg *args_last_with_flag(const ArgList *args, OptionFlags flag);
#define ARGS_HAVE(args, ...) (args_last((args), WORDS(__VA_ARGS__)) != NULL)
/* The value of the last argument of that name, or NULL. */
const char *args_value(const ArgList *args, const char *name);
/* Whether `on` comes after `off`; `otherwise` when neither is there. */
bool args_flag(const ArgList *args, const char *on, const char *off, bool otherwise);

#endif
