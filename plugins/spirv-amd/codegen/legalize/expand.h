/* Generic intrinsics written out in plainer IR, for scalars and vectors of any width. */
#ifndef GANTRY_CODEGEN_EXPAND_H
#define GANTRY_CODEGEN_EXPAND_H

#include "ir/build.h"

/* One call to expand. Intrinsics of a family, such as llvm.smin and llvm.umax, share a function,
 * which tells them apart by the last three members. */
typedef struct {
    LLVMBuilderRef builder;
    LLVMValueRef call;
    LLVMTypeRef type; /* Of the first argument. */
    LLVMValueRef x, y, z;
    int operation; /* An LLVMOpcode or a predicate. */
    bool is_signed;
    const char *partner; /* Another intrinsic. */
} Expansion;

typedef LLVMValueRef Expand(const Expansion *call);

Expand expand_extreme, expand_abs, expand_three_way, expand_population, expand_leading_zeros,
    expand_trailing_zeros, expand_byte_swap, expand_bit_reverse, expand_funnel_shift,
    expand_overflow, expand_saturate, expand_pointer_mask;

Expand expand_copy_sign, expand_round, expand_round_to_integer, expand_saturate_to_integer,
    expand_float_extreme, expand_canonicalize, expand_float_class, expand_frexp, expand_modf,
    expand_sincos, expand_base_ten, expand_integer_power;

/* A two-member struct of the call's type. */
LLVMValueRef expand_pair(const Expansion *call, LLVMValueRef first, LLVMValueRef second);

#endif
