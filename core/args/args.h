/* A command line, parsed once. A list of arguments is an `arena_list` of Arg. */
#ifndef GANTRY_ARGS_ARGS_H
#define GANTRY_ARGS_ARGS_H

#include "args/options.h"

#include <gantry/plugin.h>

typedef struct Arg {
    /* First, so that a list of Arg is also what plugins get. */
    gantry_arg as;
    unsigned flags;
    /* For -Xarch_SELECTOR ARG and -Xopenmp-target: that ARG. `as.value` is the selector. */
    const struct Arg *inner;
} Arg;

GPtrArray *args_parse(Arena *arena, const OptionTable *table, Words words, GError **error);

bool arg_is(const Arg *arg, const char *name);
bool arg_is_input(const Arg *arg);

const Arg *args_last(const GPtrArray *args, Words names);
const Arg *args_last_with_flag(const GPtrArray *args, OptionFlags flag);
#define ARGS_HAVE(args, ...) (args_last((args), WORDS(__VA_ARGS__)) != NULL)
/* The value of the last argument of that name, or NULL. */
const char *args_value(const GPtrArray *args, const char *name);
/* Whether `on` comes after `off`; `otherwise` when neither is there. */
bool args_flag(const GPtrArray *args, const char *on, const char *off, bool otherwise);

#endif
