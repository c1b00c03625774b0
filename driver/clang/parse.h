/* Runs clang's front end on a source, after its preamble. */
#ifndef GANTRY_CLANG_PARSE_H
#define GANTRY_CLANG_PARSE_H

#include "clang/preamble.h"

/* One pass of one source, while it is being compiled. */
typedef struct {
    Task *task;
    FrontEnd front_end;
    const Preamble *preamble;
    Dependencies *dependencies;
    Digest key;
    bool ignores_cache;
    Member *member; /* see family.h; may be NULL */
} Compile;

/* The command that compiles the source to the file `ir`, or if that is NULL, to the end. */
Words parse_command(const Compile *compile, const char *ir);
/* Leaves in `compile` as much of the preamble as is known to be exact for this source. */
bool parse_to_ir(Compile *compile, const char *ir, Outcome *outcome);
/* Compiles the source in one go. */
bool parse_to_end(Compile *compile, Outcome *outcome);

#endif
