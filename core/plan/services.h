/* The core's side of the plugin ABI. */
#ifndef GANTRY_PLAN_SERVICES_H
#define GANTRY_PLAN_SERVICES_H

#include "plan/context.h"

/* Starts planning. `self` is the driver's own path. */
PlanContext *context_new(const DriverHooks *hooks, const Registry *registry, const ArgList *args,
                         const char *self);

/* defaults.c: what a slot does when neither a toolchain nor its bases fill it. */
extern const gantry_toolchain default_slots;

#endif
