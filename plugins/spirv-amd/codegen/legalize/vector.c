/* Vectors that SPIR-V lacks are taken apart into lanes. */
#include "legalize_private.h"

enum { MAX_INSERTS_SEARCHED = 64, MAX_LANES = 1024 };

static LLVMValueRef lane_index(LLVMValueRef vector, unsigned index)
{
    return ir_int(LLVMInt32TypeInContext(LLVMGetValueContext(vector)), index);
}

LLVMValueRef legalize_lane(LLVMBuilderRef builder, LLVMValueRef vector, unsigned index)
{
    for (unsigned i = 0; i < MAX_INSERTS_SEARCHED && LLVMIsAInsertElementInst(vector); i++) {
        LLVMValueRef position = LLVMGetOperand(vector, 2);
        if (!LLVMIsAConstantInt(position) || ir_int_width(LLVMTypeOf(position)) > 64)
            break;
        if (LLVMConstIntGetZExtValue(position) == index)
            return LLVMGetOperand(vector, 1);
        vector = LLVMGetOperand(vector, 0);
    }
    return build_lane(builder, vector, lane_index(vector, index));
}

LLVMValueRef legalize_set_lane(LLVMBuilderRef builder, LLVMValueRef vector, unsigned index,
                               LLVMValueRef lane)
{
    return build_set_lane(builder, vector, lane_index(vector, index), lane);
}

bool legalize_check_lanes(Legalizer *legalizer, LLVMTypeRef type)
{
    return ir_lanes(type) <= MAX_LANES ||
           diagnose_type(legalizer->diagnostics, type, "has more than 1024 lanes");
}

LLVMValueRef legalize_lanes(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (!legalize_check_lanes(legalizer, type))
        return NULL;
    unsigned count = legalize_operand_count(instruction);
    g_autofree LLVMValueRef *operands = g_new(LLVMValueRef, count);
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned lane = 0; lane < ir_lanes(type); lane++) {
        for (unsigned i = 0; i < count; i++)
            operands[i] = legalize_lane(builder, LLVMGetOperand(instruction, i), lane);
        result =
            legalize_set_lane(builder, result, lane,
                              legalize_rebuild(builder, instruction, operands, ir_scalar(type)));
    }
    return result;
}

LLVMValueRef legalize_shuffle(Legalizer *legalizer, LLVMBuilderRef builder,
                              LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (!legalize_check_lanes(legalizer, type))
        return NULL;
    unsigned source_lanes = ir_lanes(ir_operand_type(instruction, 0));
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned lane = 0; lane < ir_lanes(type); lane++) {
        int chosen = LLVMGetMaskValue(instruction, lane);
        if (chosen == LLVMGetUndefMaskElem())
            continue;
        LLVMValueRef source = LLVMGetOperand(instruction, chosen / source_lanes);
        result = legalize_set_lane(builder, result, lane,
                                   legalize_lane(builder, source, chosen % source_lanes));
    }
    return result;
}

/* An access at a computed index is a select for each lane. */
LLVMValueRef legalize_lane_access(Legalizer *legalizer, LLVMBuilderRef builder,
                                  LLVMValueRef instruction)
{
    bool inserts = LLVMIsAInsertElementInst(instruction);
    LLVMValueRef vector = LLVMGetOperand(instruction, 0);
    if (!legalize_check_lanes(legalizer, LLVMTypeOf(vector)))
        return NULL;
    LLVMTypeRef word = LLVMInt32TypeInContext(legalizer->context);
    LLVMValueRef index =
        LLVMBuildIntCast2(builder, LLVMGetOperand(instruction, inserts ? 2 : 1), word, false, "");
    LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(instruction));
    for (unsigned i = 0; i < ir_lanes(LLVMTypeOf(vector)); i++) {
        LLVMValueRef lane = legalize_lane(builder, vector, i);
        LLVMValueRef here = LLVMBuildICmp(builder, LLVMIntEQ, index, ir_int(word, i), "");
        if (inserts)
            result = legalize_set_lane(
                builder, result, i,
                LLVMBuildSelect(builder, here, LLVMGetOperand(instruction, 1), lane, ""));
        else
            result = i == 0 ? lane : LLVMBuildSelect(builder, here, lane, result, "");
    }
    return result;
}
