/* What a layer's headers hold, read from their preprocessed text (`clang -E -dD`). There every
 * pragma stands as it was executed, also one that came from a macro or from _Pragma. */
#ifndef GANTRY_CLANG_SURVEY_H
#define GANTRY_CLANG_SURVEY_H

#include "clang/front_end.h"

/* With this before it, an identifier in `user_names` may be the name of a function or a class. */
#define SURVEY_FUNCTION "function "
/* This and an operator's first character are there if the headers may declare such an operator. */
#define SURVEY_OPERATOR "operator "
/* With this before it, one in `other_side_names` is also the symbol of something of this side's. */
#define SURVEY_OWN_SIDE "own side "

typedef struct {
    const char *name;
    bool in_user_header; /* one of the user's headers defines, undefines or pushes it */
    bool in_source;      /* one of the source's own directives does */
} Macro;

typedef struct {
    /* Why a precompiled header cannot stand for this text, or NULL. */
    const char *why_not;
    GPtrArray *paths;  /* of the headers and from #line, as they are spelled */
    GPtrArray *macros; /* Macro */
    bool has_user_headers;
    /* Two name sets: the identifiers in the user's headers, outside functions' bodies, and those in
     * the toolchain's that may name a function or variable of the other side, host or device. */
    Span user_names;
    Span other_side_names;
} Survey;

/* `text` must end in a NUL. `main_file` is the name under which clang read the directives. */
Survey survey_read(Arena *arena, const FrontEnd *front_end, Span text, const char *main_file);
/* Whether the user's headers may declare a function whose name starts with these identifiers. There
 * are none for an operator at global scope. */
bool survey_may_have_function(Arena *arena, Span user_names, const GPtrArray *identifiers);

#endif
