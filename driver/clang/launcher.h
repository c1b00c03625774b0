/* Hands runs of the back end to GANTRY_LAUNCHER, such as distcc or ccache. Whatever goes wrong on
 * the way, the caller runs the back end itself. */
#ifndef GANTRY_CLANG_LAUNCHER_H
#define GANTRY_CLANG_LAUNCHER_H

#include "clang/front_end.h"

/* All tasks share it, as RunHooks.shared. */
typedef struct {
    Words words;
    const char *worker;
    guint64 timeout; /* in seconds; 0 to go by the job's size */
    gint has_hung;
    char *complaint; /* the first fault that the user has to mend, or NULL */
} Launcher;

/* Gives NULL if the user has named none, or with an error. `self` is the driver's path. */
Launcher *launcher_new(Arena *arena, const char *self, GError **error);
bool launcher_is_in_use(const Task *task);
/* Does what memo_spawn would do for `argv`, followed by the options that name the input and the
 * output. Gives false if that has not been done. */
bool launcher_run(Task *task, const FrontEnd *front_end, const Invocation *invocation,
                  const char *output, Dependencies *dependencies, Outcome *outcome);

#endif
