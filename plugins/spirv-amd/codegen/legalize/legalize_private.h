/* What the files of the legalizer share. */
#ifndef GANTRY_CODEGEN_LEGALIZE_PRIVATE_H
#define GANTRY_CODEGEN_LEGALIZE_PRIVATE_H

#include "ir/build.h"
#include "legalize.h"
#include "lower/lower_private.h"

enum { MAX_INTEGER_WIDTH = 4096, MAX_SPLIT_MEMBERS = 65536 };

/* Builds the equivalent of an instruction just before it, and returns the result: the instruction
 * itself if that was changed in place, and anything if it has none. What it builds need only be
 * nearer to legal, since it is visited in turn. */
typedef LLVMValueRef Rewrite(Lowering *lowering, LLVMBuilderRef builder, LLVMValueRef instruction);

Rewrite legalize_lanes;
Rewrite legalize_shuffle;
Rewrite legalize_lane_access;
Rewrite legalize_bitcast;
Rewrite legalize_load;
Rewrite legalize_store;
Rewrite legalize_narrow;
Rewrite legalize_bfloat;
Rewrite legalize_wide;
/* NULL if the call stays. */
Rewrite *legalize_choose_for_intrinsic(Lowering *lowering, LLVMValueRef call);

/* The same operation on other operands. For a call, they are the arguments. */
LLVMValueRef legalize_rebuild(LLVMBuilderRef builder, LLVMValueRef instruction,
                              LLVMValueRef *operands, LLVMTypeRef type);
unsigned legalize_operand_count(LLVMValueRef instruction);
/* Whether the operation reads its integer operands as signed. */
bool legalize_is_signed(LLVMValueRef instruction);

bool legalize_check_lanes(Lowering *lowering, LLVMTypeRef type);
/* Whether this is a number or pointer, or a vector of them, within the limits. */
bool legalize_check_type(Lowering *lowering, LLVMTypeRef type);
/* A vector's lane, found without an instruction where that is easy; a scalar itself. */
LLVMValueRef legalize_lane(LLVMBuilderRef builder, LLVMValueRef vector, unsigned index);
LLVMValueRef legalize_set_lane(LLVMBuilderRef builder, LLVMValueRef vector, unsigned index,
                               LLVMValueRef lane);

/* An integer as i64 values, lowest first. */
typedef struct {
    unsigned count;
    LLVMValueRef limb[MAX_INTEGER_WIDTH / 64];
} Limbs;

bool limbs_check_width(Lowering *lowering, LLVMTypeRef type);
/* Splits an integer of any width into `count` limbs, extending or cutting it. */
Limbs limbs_split(LLVMBuilderRef builder, LLVMValueRef value, unsigned count, bool is_signed);
LLVMValueRef limbs_join(LLVMBuilderRef builder, const Limbs *limbs, LLVMTypeRef type);

Rewrite legalize_wide_division;
Rewrite legalize_wide_to_float;
Rewrite legalize_float_to_wide;

#endif
