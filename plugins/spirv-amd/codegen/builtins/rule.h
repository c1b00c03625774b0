/* Finds the rule for a call of one of OpenCL's built-in functions, in any flavour. A rule either
 * builds LLVM IR in place of the call, or emits the SPIR-V instruction that stands for it. The
 * OpenCL flavour has an instruction for nearly every function, and Vulkan for none, so each has its
 * own tables of rules. They share the table of atomics. */
#ifndef GANTRY_CODEGEN_BUILTINS_RULE_H
#define GANTRY_CODEGEN_BUILTINS_RULE_H

#include "ir/build.h"
#include "ir/mangling.h"
#include "lower/lower.h"

typedef struct Rule Rule;

typedef struct {
    Lowering *lowering;
    const Rule *rule;
    const MangledFunction *signature; /* If the name is not mangled, this holds only the name. */
    LLVMValueRef instruction;
    LLVMTypeRef result;
    LLVMValueRef arguments[MANGLED_MAX_PARAMETERS]; /* printf may have further ones. */
    unsigned count;

    /* For a rule that builds IR. */
    LLVMBuilderRef builder;
    LLVMModuleRef library; /* The bitcode library; NULL until a call needs it. */

    /* For a rule that emits SPIR-V. */
    Module *module;
    SpvId type; /* Of the result. */
} Call;

struct Rule {
    const char
        *pattern; /* For g_pattern_match_simple(). It is NULL in the row that ends a table. */
    /* A letter for each argument: f(loating), i(nteger), n(umber: either), p(ointer), a(ny), '='
     * for the first one's type, or '~' for that or its element. Those after a '|' are optional. A
     * declaration that does not fit is not the built-in. NULL accepts any arguments. */
    const char *operands;

    /* Builds the replacement before the call, and returns its value (any value, for a void call).
     * It returns NULL, having built nothing, to decline. */
    LLVMValueRef (*build)(Call *call);
    int code;
    const char *names[2];

    SpvId (*emit)(const Call *call);
    uint32_t op;
    uint32_t unsigned_op; /* If not 0, these two replace `op` for such a first argument. */
    uint32_t float_op;
    SpvCapability capability; /* Added unless it is 0. */
};

/* They turn atomic_add and its kin into LLVM's atomic instructions. */
extern const Rule atomic_rules[];

/* The first rule that fits a declared function, or NULL. The list of tables ends in NULL. */
const Rule *rule_find(const Rule *const *tables, const char *name, LLVMValueRef function);
/* The rule's op for the type of the first argument. */
uint32_t rule_op(const Call *call);

/* Fills in the instruction, its result type and its arguments. */
void call_read(Call *call, LLVMValueRef instruction);
/* Reports an error unless `value`, which may be NULL, can replace the call. */
bool call_check_result(const Call *call, LLVMValueRef value);

/* An argument's value; `otherwise` if it is absent or is no constant. */
uint64_t call_constant(const Call *call, unsigned index, uint64_t otherwise);
/* Read a memory_order and a memory_scope argument. Drivers want these constant, so one that is
 * computed becomes the strongest. */
LLVMAtomicOrdering call_order(const Call *call, unsigned index);
SpvScope call_scope(const Call *call, unsigned index, SpvScope absent);
/* Gives an atomic instruction or a fence that scope, and returns it. */
LLVMValueRef call_set_scope(LLVMValueRef atomic, SpvScope scope);
/* The SpvFPRoundingMode that the name ends with, as in convert_int_rtz; -1 if it has none. */
int call_rounding(const Call *call);

static inline LLVMValueRef call_i32(const Call *call, int64_t value)
{
    return ir_int(LLVMInt32TypeInContext(call->lowering->context), value);
}

static inline bool call_is_unsigned(const Call *call)
{
    return call->signature->parameters[0].kind == MANGLED_UNSIGNED;
}

#endif
