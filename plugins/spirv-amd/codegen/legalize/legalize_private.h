/* What the files of the legalizer share. */
#ifndef GANTRY_CODEGEN_LEGALIZE_PRIVATE_H
#define GANTRY_CODEGEN_LEGALIZE_PRIVATE_H

#include "ir/build.h"
#include "legalize.h"

enum { MAX_INTEGER_WIDTH = 4096, MAX_SPLIT_MEMBERS = 65536 };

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
Rewrite *legalize_choose_for_intrinsic(Legalizer *legalizer, LLVMValueRef call);

/* The same operation on other operands. For a call, they are the arguments. */
LLVMValueRef legalize_rebuild(LLVMBuilderRef builder, LLVMValueRef instruction,
                              LLVMValueRef *operands, LLVMTypeRef type);
/* Calls the internal function of this name. At the first call, `define` builds its body. */
typedef void BuildHelper(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef instruction);
LLVMValueRef legalize_call_helper(Legalizer *legalizer, LLVMBuilderRef builder, const char *name,
                                  LLVMTypeRef result, LLVMValueRef arguments[2],
                                  BuildHelper *define, LLVMValueRef instruction);
unsigned legalize_operand_count(LLVMValueRef instruction);
/* Whether the operation reads its integer operands as signed. */
bool legalize_is_signed(LLVMValueRef instruction);

bool legalize_check_lanes(Legalizer *legalizer, LLVMTypeRef type);
/* Whether this is a number or pointer, or a vector of them, within the limits. */
bool legalize_check_type(Legalizer *legalizer, LLVMTypeRef type);
/* A vector's lane, found without an instruction where that is easy; a scalar itself. */
LLVMValueRef legalize_lane(LLVMBuilderRef builder, LLVMValueRef vector, unsigned index);
LLVMValueRef legalize_set_lane(LLVMBuilderRef builder, LLVMValueRef vector, unsigned index,
                               LLVMValueRef lane);

/* An integer as i64 values, lowest first. */
typedef struct {
    unsigned count;
    LLVMValueRef limb[MAX_INTEGER_WIDTH / 64];
} Limbs;

bool limbs_check_width(Legalizer *legalizer, LLVMTypeRef type);
/* Splits an integer of any width into `count` limbs, extending or cutting it. */
Limbs limbs_split(LLVMBuilderRef builder, LLVMValueRef value, unsigned count, bool is_signed);
LLVMValueRef limbs_join(LLVMBuilderRef builder, const Limbs *limbs, LLVMTypeRef type);

Rewrite legalize_wide_division;
Rewrite legalize_wide_to_float;
Rewrite legalize_float_to_wide;

#endif
