/* What the files of the shared lowering have in common. No flavour includes this. */
#ifndef GANTRY_CODEGEN_LOWER_PRIVATE_H
#define GANTRY_CODEGEN_LOWER_PRIVATE_H

#include "lower.h"

enum { CAST_CACHE_SIZE = 64 };

/* A cast that may be used again within its block. */
typedef struct {
    SpvId source;
    SpvId label;
    Value result;
} CachedCast;

/* The last OpLine of the current block. */
typedef struct {
    SpvId file;
    unsigned line;
    unsigned column;
} SourcePosition;

struct LoweringTables {
    SpvId extended_set;
    Map constants;
    Map functions;
    Map files; /* A file name's characters -> its OpString. */
    unsigned constant_depth;

    /* The graph of uses among functions, global variables and the constants that hold their
     * addresses. */
    GHashTable *references; /* An id -> the set of ids that it uses. */
    GHashTable *variables;  /* The ids that are variables. */
    GHashTable *uses;       /* The set of the function or constant being lowered. */

    /* Of the current function. */
    Map locals;
    Map labels;
    Map exit_labels;   /* A block that will be emitted -> the last label within it. */
    Map phi_inputs;    /* A pointer that a phi takes -> its cast to the plain pointer type. */
    Map visited;       /* A block -> the last phi or switch that met it. */
    GHashTable *edges; /* The labels of an edge's ends -> the block that stands on it. */
    GArray *phi_operands;
    CachedCast casts[CAST_CACHE_SIZE];
    SourcePosition position;
};

/* Starts collecting the uses of a function or constant. Returns what the matching end needs. */
GHashTable *lower_begin_uses(Lowering *lowering);
void lower_end_uses(Lowering *lowering, SpvId user, GHashTable *outer);
void lower_note_use(Lowering *lowering, SpvId used);

Value lower_constant(Lowering *lowering, LLVMValueRef constant);
/* Offers the instruction to the flavour, and lowers it if that declines. */
void lower_dispatch(Lowering *lowering, LLVMValueRef instruction);

void lower_cast(Lowering *lowering, LLVMValueRef cast);
/* A pointer's address, or else the value itself. */
Value lower_as_integer(Lowering *lowering, LLVMValueRef value);
void lower_phi(Lowering *lowering, LLVMValueRef phi);
void lower_branch(Lowering *lowering, LLVMValueRef branch);
void lower_switch(Lowering *lowering, LLVMValueRef instruction);
/* Fills in the phis' operands, once every block has been emitted. */
void lower_resolve_phis(Lowering *lowering);

typedef struct {
    size_t offset; /* In the body. */
    LLVMValueRef phi;
    unsigned index;
} PhiOperand;

#endif
