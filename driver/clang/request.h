/* Reads clang's command line into a request. */
#ifndef GANTRY_CLANG_REQUEST_H
#define GANTRY_CLANG_REQUEST_H

#include "plan/request.h"

/* option_table.c */
OptionTable *option_table_for_clang(Arena *arena);

/* Reads the mode and the inputs. An error stays in the context. */
Request request_read(PlanContext *context);
/* Checks what only matters when the call does not go to clang as it is. */
bool request_check(const Request *request);

#endif
