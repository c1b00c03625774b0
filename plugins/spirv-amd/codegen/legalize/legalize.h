/* Rewrites LLVM IR into the subset that the lowering takes. Afterwards:
 *  - Nothing is computed on a type that is not native. Such a value is only moved: by phi, select,
 *    call, ret, insertvalue and extractvalue, by insertelement and extractelement at constant
 *    indices, and by the zext, trunc and bitcast that lead to and from its container type (see
 *    lower/types.h).
 *  - Only storable types are loaded and stored.
 *  - A generic intrinsic that the target has no instruction for is plain arithmetic, and one that
 *    means nothing at run time is gone. llvm.mem* and llvm.lifetime.* stay.
 *
 * The lowering legalizes each function itself. A flavour that analyses the IR in `prepare` calls
 * legalize_all() after its last optimisation. Unreachable blocks are left as they are. No block
 * is split: an operation that needs a loop, such as a division of 128 bits, becomes a call of a new
 * internal `alwaysinline` function. */
#ifndef GANTRY_CODEGEN_LEGALIZE_H
#define GANTRY_CODEGEN_LEGALIZE_H

#include "ir/diagnostics.h"
#include "ir/map.h"

enum { MAX_STRUCT_MEMBERS = 16383 };

typedef enum { EXTENDED_SET_OPENCL, EXTENDED_SET_GLSL, EXTENDED_SET_COUNT } ExtendedSet;

typedef struct Legalizer Legalizer;

/* Builds the equivalent of an instruction just before it, and returns the result. That is the
 * instruction itself if it was changed in place, and may be anything if it has no result. What a
 * rewrite builds need not be legal yet, since the legalizer visits it next. */
typedef LLVMValueRef Rewrite(Legalizer *legalizer, LLVMBuilderRef builder,
                             LLVMValueRef instruction);

struct Legalizer {
    /* What the target has. lower/flavour.h describes these four. */
    ExtendedSet extended_set;
    unsigned max_vector_length;
    bool (*keeps_intrinsic)(Legalizer *legalizer, LLVMValueRef call);
    Rewrite *(*choose_rewrite)(Legalizer *legalizer, LLVMValueRef instruction);
    void *hook_data;

    Diagnostics *diagnostics;
    LLVMContextRef context;
    LLVMModuleRef ir;
    LLVMBuilderRef builder;
    Map storable;             /* The answers of type_is_storable() for aggregates. */
    Map intrinsics;           /* From an intrinsic's number to its row in intrinsics.c. */
    size_t instruction_count; /* Of the function that was legalized last. */
};

/* Whether the target computes on this type directly, with no container. An aggregate is native
 * whatever it holds. */
bool type_is_native(const Legalizer *legalizer, LLVMTypeRef type);
/* Whether the SPIR-V type has the LLVM type's bytes in memory: no container or i1 occurs in it. */
bool type_is_storable(Legalizer *legalizer, LLVMTypeRef type);
/* The width of the container for an integer of this width. */
unsigned type_container_width(unsigned width);

/* Whether an instruction or constant expression is outside the subset. */
bool legalize_is_needed(Legalizer *legalizer, LLVMValueRef operation);
bool legalize_function(Legalizer *legalizer, LLVMValueRef function);
bool legalize_all(Legalizer *legalizer);

/* The instruction of the extended set that computes this call of an intrinsic, or -1. */
int legalize_extended_instruction(Legalizer *legalizer, LLVMValueRef call);

#endif
