/* Rewrites LLVM IR into the subset that the lowering takes. Afterwards:
 *  - Values of types that are not native (see lower/types.h) are only moved: by phi, select, call,
 * ret, insertvalue, extractvalue, insertelement and extractelement at constant indices, and by the
 *    zext, trunc and bitcast that lead to and from their containers. None is loaded or stored, nor
 *    is an i1, a vector of i1, or an aggregate that is not storable.
 *  - Generic intrinsics that the flavour has no instruction for are plain arithmetic, and those
 *    that mean nothing at run time are gone. llvm.mem* and llvm.lifetime.* stay.
 *
 * The lowering legalizes each function itself. A flavour that analyses the IR in `prepare` calls
 * legalize_module() after its last optimisation. Unreachable blocks are left. None is split: what
 * needs a loop (division past 64 bits) calls a new internal `alwaysinline` function. */
#ifndef GANTRY_CODEGEN_LEGALIZE_H
#define GANTRY_CODEGEN_LEGALIZE_H

#include "lower/lower.h"

/* Whether an instruction or constant expression is outside the subset. */
bool legalize_is_needed(Lowering *lowering, LLVMValueRef operation);
bool legalize_function(Lowering *lowering, LLVMValueRef function);
bool legalize_module(Lowering *lowering);

#endif
