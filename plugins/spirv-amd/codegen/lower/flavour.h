/* A flavour is one dialect of SPIR-V: a table of facts and hooks that steer the shared lowering.
 * Any hook may be NULL. A hook that fails calls diagnose(). The order of a run is:
 *
 *   prepare, begin, then for each defined function:
 *       legalize_function, signature, begin_function, order_blocks, its instructions, end_function
 *   and last, finish.
 *
 * Types, constants and global variables are lowered when first used. */
#ifndef GANTRY_CODEGEN_FLAVOUR_H
#define GANTRY_CODEGEN_FLAVOUR_H

#include "legalize/legalize.h"
#include "spirv/spirv_tools.h"
#include "types.h"

/* A lowered value. Its type is the one it was made with, which for a pointer tells the pointee. */
typedef struct {
    SpvId id;
    SpvId type;
} Value;

typedef struct Flavour {
    const char *name;
    const char *const *triples; /* Glob patterns, ending in NULL. */
    uint32_t default_version;
    ExtendedSet extended_set;
    unsigned max_vector_length; /* 4 or 16. */
    /* Lets the driver read, lower and drop one function at a time. Excludes `prepare`. */
    bool streams_functions;

    /* Rewrites the verified IR before anything is lowered. It may set lowering->state, and change
     * the data layout. */
    void (*prepare)(Lowering *lowering);
    /* Sets the memory model, capabilities and version. */
    void (*begin)(Lowering *lowering);
    /* Adds the entry points, and sets lowering->reflection if the options ask for it. */
    void (*finish)(Lowering *lowering);
    /* Frees lowering->state, if that is not NULL, after success or failure. */
    void (*free_state)(void *state);
    /* Returns the validator's environment, and may set its options. Default: the universal one. */
    spv_target_env (*validation)(Lowering *lowering, spv_validator_options options);

    /* For instructions that are newer than the SPIRV-Tools that we link: returns a copy of the
     * binary with stand-ins for them, or NULL if it has none. The other undoes that in assembly. */
    GBytes *(*with_stand_ins)(Lowering *lowering, spv_const_binary binary, bool for_assembly);
    void (*restore_assembly)(GString *assembly);

    /* The storage class of an address space, or SpvStorageClassMax if it has none. */
    SpvStorageClass (*storage_class)(Lowering *lowering, unsigned address_space);
    /* Takes over a type, such as `ptr` or a target type; 0 leaves it to the table. Cached. */
    SpvId (*type)(Lowering *lowering, LLVMTypeRef type, Layout layout);
    /* Takes over a constant; id 0 leaves it to the lowering. Global variables and the addresses of
     * functions have no default. Cached for the module. A constant expression that is left is
     * lowered as an instruction, through the `instruction` hook, in the function's prologue. */
    Value (*constant)(Lowering *lowering, LLVMValueRef constant);

    /* Takes over a function's OpTypeFunction; 0 leaves it. The hook then owns the parameters too:
     * begin_function adds any to lowering->header, and binds each argument that is used. */
    SpvId (*signature)(Lowering *lowering, LLVMValueRef function);
    /* What it emits goes to the prologue, which runs before the first block's instructions. */
    void (*begin_function)(Lowering *lowering, LLVMValueRef function);
    /* `blocks` holds the reachable blocks in reverse post-order. The hook may reorder them and add
     * unreachable ones; definitions must stay before their uses, phis aside. */
    void (*order_blocks)(Lowering *lowering, LLVMValueRef function, GPtrArray *blocks);
    /* Returns true if it lowered the instruction (or call, phi or terminator) itself, having bound
     * its result. Use ir_opcode(): this may be a constant expression. */
    bool (*instruction)(Lowering *lowering, LLVMValueRef instruction);
    /* Called just before the lowering emits a block's branch or switch, to emit its merge. */
    void (*merge)(Lowering *lowering, LLVMBasicBlockRef block);
    void (*end_function)(Lowering *lowering, LLVMValueRef function);

    /* Returns true if the `instruction` hook lowers this call of an intrinsic, so that the
     * legalizer must not expand it. */
    bool (*keeps_intrinsic)(Legalizer *legalizer, LLVMValueRef call);
    /* Returns the rewrite that the legalizer is to apply to an atomicrmw, or to a call that is not
     * of an intrinsic. NULL leaves the instruction as it is. */
    Rewrite *(*choose_rewrite)(Legalizer *legalizer, LLVMValueRef instruction);
} Flavour;

extern const Flavour amd_flavour;
extern const Flavour opencl_flavour;
extern const Flavour vulkan_flavour;

#endif
