/* Reads a module of LLVM's IR, as LLVM prints it, into its top-level entities and the references
 * between them. It parses no instruction, so it serves every version. */
#ifndef GANTRY_FORMATS_IR_TEXT_H
#define GANTRY_FORMATS_IR_TEXT_H

#include "support/digest.h"

/* A global that has only a number gets this in front, so that it can be written without the others.
 */
#define IR_UNNAMED "gantry.unnamed."

/* In the order in which ir_text_write puts them. */
typedef enum {
    IR_SOURCE_NAME,
    IR_TARGET,
    IR_TYPE,
    IR_COMDAT,
    IR_VARIABLE,
    IR_DECLARATION,
    IR_FUNCTION,
    IR_ATTRIBUTES,
    IR_NAMED_METADATA,
    IR_METADATA,
    IR_KINDS
} IrKind;

typedef struct {
    IrKind kind;
    guint index;      /* in the module */
    const char *name; /* with its sigil, as in @main, #3 and !12, and without quotes */
    Span text;
    /* The words of a global that give its linkage and the like, with a space before and after each.
     */
    const char *traits;
    /* Stands for the text, without the names in it of this and other entities, and without the
     * bounds in each range attribute after a function's name. */
    Digest shape;
    Span parameters;       /* the rest of a function's first line, after its name */
    GPtrArray *references; /* the entities that it names, in order, with repeats */
    bool has_unseen_uses;  /* a type such as %0, which looks like a local value */
    bool calls_indirectly;
    bool is_used; /* otherwise than to place the diagnostics of inline assembly */
    bool is_tail_called;
    bool is_address_taken;
} IrEntity;

typedef struct {
    GPtrArray *entities;
    GHashTable *by_name;
} IrText;

/* Gives what the text has that is not understood, or NULL. A NUL must follow the text. The order of
 * a global's uses is left out, since it cannot be kept for a part of the module. */
const char *ir_text_read(Arena *arena, Span text, IrText *module);
bool ir_has_trait(const IrEntity *entity, const char *word);
/* Whether a function's own attributes contain the text. Each has a space before and after it. */
bool ir_has_attribute(const IrEntity *function, const char *text);
/* Adds to a list of entities all that they refer to, directly or not. `places` has a zero for each
 * of the module's entities, and gets each listed one's place, counting from 1. */
void ir_text_close(GPtrArray *list, guint *places);
/* Appends the entities whose `places` are not zero. */
void ir_text_write(const IrText *module, const guint *places, GString *text);

#endif
