/* One run of the driver, once its command line is read. */
#ifndef GANTRY_DRIVER_DRIVER_H
#define GANTRY_DRIVER_DRIVER_H

#include "models/models.h"
#include "clang/query.h"

typedef struct {
    Arena *arena;
    const char *self;
    const char *own_folder; /* of the plugins that came with the driver */
    const char *tracer;
    Queries *queries;
    Registry *registry;
    OptionTable *options;
    ArgList *args;
    bool colour;
    bool is_answered; /* a personality has printed all that the command asks for */
    int signal;       /* that stopped the jobs */
} Driver;

/* command_line.c: fills in the driver, with all that the program's name implies. */
bool command_line_read(Driver *driver, Words argv, GError **error);

/* planning.c */
/* The first two stages of planning for these arguments, with no target chosen yet. */
Targets *planning_start(const Driver *driver, const ArgList *args);
/* The last stage. An error stays in the context. */
const Plan *planning_finish(const Graph *graph);

/* build.c: compiles and links. A call that is clang's alone does not return. */
bool build_run(Driver *driver, GError **error);

/* check_plugin.c: prints what is wrong with the plugin, and gives true if that is no error. */
bool check_plugin(Driver *driver, Targets *targets);

/* compile_commands.c: rewrites the database that --compile-commands names. */
bool compile_commands_rewrite(Driver *driver, Targets *targets);

/* plain.c */
/* Clang with these arguments, less Gantry's own. Reports a missing clang, and returns NULL then. */
GPtrArray *plain_command(const Targets *targets, const ArgList *args);
/* Becomes clang, with the user's arguments. Returns only on failure. */
bool plain_execute(const Driver *driver, const Targets *targets, GError **error);

/* print.c */
void phases_format(const Graph *graph, GString *text);

/* reports.c */
/* If the command asks for a report, prints it and gives true; `*succeeded` says how that went. */
bool report_if_asked(Driver *driver, bool *succeeded, GError **error);
/* What the toolchains have to say under -v: those in use, or all if there are no inputs. */
void report_verbose(const Targets *targets);

#endif
