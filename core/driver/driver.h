/* One run of the driver, once its command line is read. */
#ifndef GANTRY_DRIVER_DRIVER_H
#define GANTRY_DRIVER_DRIVER_H

#include "plan/planner.h"

typedef struct {
    Arena *arena;
    const char *self;
    const char *own_folder; /* of the plugins that came with the driver */
    Registry *registry;
    OptionTable *options;
    ArgList *args;
    bool colour;
    int signal; /* that stopped the jobs */
} Driver;

/* command_line.c: fills in the driver, with all that the program's name implies. */
bool command_line_read(Driver *driver, Words argv, GError **error);

/* build.c: compiles and links. A call that is clang's alone does not return. */
bool build_run(Driver *driver, GError **error);

/* check_plugin.c: prints what is wrong with the plugin, and gives true if that is no error. */
bool check_plugin(Driver *driver, Planner *planner);

/* plain.c */
/* Becomes clang, with the user's arguments. Returns only on failure. */
bool plain_execute(Planner *planner, GError **error);

/* reports.c */
/* If the command asks for a report, prints it and gives true; `*succeeded` says how that went. */
bool report_if_asked(Driver *driver, bool *succeeded, GError **error);
/* What the toolchains have to say under -v: those in use, or all if there are no inputs. */
void report_verbose(Planner *planner);

#endif
