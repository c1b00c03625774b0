#include "atomics.h"

#include "legalize_private.h"

static const struct {
    SpvOp op;        /* SPIR-V's instruction, if every target has it. */
    unsigned opcode; /* The arithmetic, as an LLVMOpcode or as an intrinsic. */
    const char *intrinsic;
} operations[] = {
    [LLVMAtomicRMWBinOpXchg] = {.op = SpvOpAtomicExchange},
    [LLVMAtomicRMWBinOpAdd] = {SpvOpAtomicIAdd, .opcode = LLVMAdd},
    [LLVMAtomicRMWBinOpSub] = {SpvOpAtomicISub, .opcode = LLVMSub},
    [LLVMAtomicRMWBinOpAnd] = {SpvOpAtomicAnd, .opcode = LLVMAnd},
    [LLVMAtomicRMWBinOpOr] = {SpvOpAtomicOr, .opcode = LLVMOr},
    [LLVMAtomicRMWBinOpXor] = {SpvOpAtomicXor, .opcode = LLVMXor},
    [LLVMAtomicRMWBinOpMax] = {SpvOpAtomicSMax, .intrinsic = "llvm.smax"},
    [LLVMAtomicRMWBinOpMin] = {SpvOpAtomicSMin, .intrinsic = "llvm.smin"},
    [LLVMAtomicRMWBinOpUMax] = {SpvOpAtomicUMax, .intrinsic = "llvm.umax"},
    [LLVMAtomicRMWBinOpUMin] = {SpvOpAtomicUMin, .intrinsic = "llvm.umin"},
    [LLVMAtomicRMWBinOpFAdd] = {.opcode = LLVMFAdd},
    [LLVMAtomicRMWBinOpFSub] = {.opcode = LLVMFSub},
    [LLVMAtomicRMWBinOpFMax] = {.intrinsic = "llvm.maxnum"},
    [LLVMAtomicRMWBinOpFMin] = {.intrinsic = "llvm.minnum"},
    [LLVMAtomicRMWBinOpUSubSat] = {.intrinsic = "llvm.usub.sat"},
    [LLVMAtomicRMWBinOpFMaximum] = {.intrinsic = "llvm.maximum"},
    [LLVMAtomicRMWBinOpFMinimum] = {.intrinsic = "llvm.minimum"},
    [LLVMAtomicRMWBinOpFMaximumNum] = {.intrinsic = "llvm.maximumnum"},
    [LLVMAtomicRMWBinOpFMinimumNum] = {.intrinsic = "llvm.minimumnum"},
};

SpvOp atomic_integer_instruction(LLVMAtomicRMWBinOp operation)
{
    return operations[operation].op;
}

LLVMValueRef atomic_updated_value(LLVMBuilderRef builder, LLVMAtomicRMWBinOp operation,
                                  LLVMValueRef old, LLVMValueRef operand)
{
    LLVMTypeRef type = LLVMTypeOf(old);
    if (operations[operation].opcode)
        return LLVMBuildBinOp(builder, operations[operation].opcode, old, operand, "");
    if (operations[operation].intrinsic)
        return ir_build_intrinsic(builder, operations[operation].intrinsic,
                                  (LLVMValueRef[]){old, operand}, 2);
    if (operation == LLVMAtomicRMWBinOpXchg)
        return operand;
    if (operation == LLVMAtomicRMWBinOpNand)
        return LLVMBuildNot(builder, LLVMBuildAnd(builder, old, operand, ""), "");
    LLVMValueRef one = LLVMConstInt(type, 1, false);
    if (operation == LLVMAtomicRMWBinOpUDecWrap) {
        /* Zero wraps to the greatest number, so one comparison serves both cases. */
        LLVMValueRef less = LLVMBuildSub(builder, old, one, "");
        return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntUGE, less, operand, ""),
                               operand, less, "");
    }
    LLVMValueRef has_reached = LLVMBuildICmp(builder, LLVMIntUGE, old, operand, "");
    if (operation == LLVMAtomicRMWBinOpUIncWrap)
        return LLVMBuildSelect(builder, has_reached, LLVMConstNull(type),
                               LLVMBuildAdd(builder, old, one, ""), "");
    return LLVMBuildSelect(builder, has_reached, LLVMBuildSub(builder, old, operand, ""), old, "");
}

LLVMValueRef atomic_begin_loop(LLVMBuilderRef builder, LLVMValueRef guess, LLVMBasicBlockRef after)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef body = LLVMInsertBasicBlockInContext(LLVMGetValueContext(guess), after, "");
    LLVMBuildBr(builder, body);
    LLVMPositionBuilderAtEnd(builder, body);
    LLVMValueRef expected = LLVMBuildPhi(builder, LLVMTypeOf(guess), "");
    LLVMAddIncoming(expected, &guess, &before, 1);
    return expected;
}

void atomic_end_loop(LLVMBuilderRef builder, LLVMValueRef expected, LLVMValueRef seen,
                     LLVMBasicBlockRef after)
{
    LLVMBasicBlockRef body = LLVMGetInstructionParent(expected);
    LLVMBuildCondBr(builder, build_compare(builder, seen, LLVMIntEQ, expected), after, body);
    LLVMAddIncoming(expected, &seen, &body, 1);
}

/* The function takes the pointer and the operand, and returns the old value. */
static void build_update_loop(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef update)
{
    LLVMTypeRef type = LLVMTypeOf(update);
    LLVMContextRef context = LLVMGetTypeContext(type);
    LLVMTypeRef bits = LLVMIntTypeInContext(context, ir_lanes(type) * ir_width(type));
    LLVMValueRef pointer = LLVMGetParam(function, 0);
    unsigned scope = LLVMGetAtomicSyncScopeID(update);
    LLVMBasicBlockRef after = LLVMAppendBasicBlockInContext(context, function, "");
    LLVMValueRef guess = LLVMBuildLoad2(builder, bits, pointer, "");
    LLVMSetOrdering(guess, LLVMAtomicOrderingMonotonic);

    LLVMValueRef expected = atomic_begin_loop(builder, ir_set_scope(guess, scope), after);
    LLVMValueRef old = LLVMBuildBitCast(builder, expected, type, "");
    LLVMValueRef wanted = atomic_updated_value(builder, LLVMGetAtomicRMWBinOp(update), old,
                                               LLVMGetParam(function, 1));
    LLVMValueRef pair = LLVMBuildAtomicCmpXchg(
        builder, pointer, expected, LLVMBuildBitCast(builder, wanted, bits, ""),
        LLVMGetOrdering(update), LLVMAtomicOrderingMonotonic, false);
    atomic_end_loop(builder, expected,
                    LLVMBuildExtractValue(builder, ir_set_scope(pair, scope), 0, ""), after);
    LLVMPositionBuilderAtEnd(builder, after);
    LLVMBuildRet(builder, old);
}

LLVMValueRef legalize_atomic_update(Legalizer *legalizer, LLVMBuilderRef builder,
                                    LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef arguments[] = {LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1)};
    g_autofree char *name =
        g_strdup_printf("gantry.atomic.%d.%d.%u.p%u.v%u%c%u", LLVMGetAtomicRMWBinOp(instruction),
                        LLVMGetOrdering(instruction), LLVMGetAtomicSyncScopeID(instruction),
                        LLVMGetPointerAddressSpace(LLVMTypeOf(arguments[0])), ir_lanes(type),
                        ir_int_width(type) ? 'i' : 'f', ir_width(type));
    return legalize_call_helper(legalizer, builder, name, type, arguments, build_update_loop,
                                instruction);
}
