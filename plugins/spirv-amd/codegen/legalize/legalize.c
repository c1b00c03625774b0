/* The legalizer's loop, and the choice of a rewrite for each instruction. Nearly all instructions
 * need none, so that choice is the whole cost for most functions. */
#include "legalize_private.h"

#include <llvm-c/DebugInfo.h>

unsigned legalize_operand_count(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                        : (unsigned)LLVMGetNumOperands(instruction);
}

bool legalize_is_signed(LLVMValueRef instruction)
{
    switch (lower_opcode(instruction)) {
    case LLVMSDiv:
    case LLVMSRem:
    case LLVMAShr:
    case LLVMSExt:
    case LLVMSIToFP:
        return true;
    case LLVMICmp:
        return LLVMGetICmpPredicate(instruction) >= LLVMIntSGT;
    default:
        return false;
    }
}

/* For the intrinsics that are overloaded on their result, and perhaps on their last argument. */
static LLVMValueRef rebuild_call(LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef *arguments,
                                 LLVMTypeRef type)
{
    LLVMValueRef callee = ir_callee(call);
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMTypeRef overloads[] = {type, LLVMTypeOf(arguments[count - 1])};
    bool has_exponent = ir_float_width(overloads[0]) && ir_int_width(overloads[1]);
    callee = LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(callee), LLVMGetIntrinsicID(callee),
                                         overloads, has_exponent ? 2 : 1);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
}

static LLVMValueRef rebuild(LLVMBuilderRef builder, LLVMValueRef instruction,
                            LLVMValueRef *operands, LLVMTypeRef type)
{
    LLVMOpcode opcode = lower_opcode(instruction);
    switch (opcode) {
    case LLVMFNeg:
        return LLVMBuildFNeg(builder, operands[0], "");
    case LLVMICmp:
        return LLVMBuildICmp(builder, LLVMGetICmpPredicate(instruction), operands[0], operands[1],
                             "");
    case LLVMFCmp:
        return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), operands[0], operands[1],
                             "");
    case LLVMSelect:
        return LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
    case LLVMGetElementPtr:
        return LLVMBuildGEPWithNoWrapFlags(
            builder, LLVMGetGEPSourceElementType(instruction), operands[0], operands + 1,
            LLVMGetNumOperands(instruction) - 1, "", LLVMGEPGetNoWrapFlags(instruction));
    case LLVMCall:
        return rebuild_call(builder, instruction, operands, type);
    default:
        return LLVMIsACastInst(instruction)
                   ? LLVMBuildCast(builder, opcode, operands[0], type, "")
                   : LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
    }
}

LLVMValueRef legalize_rebuild(LLVMBuilderRef builder, LLVMValueRef instruction,
                              LLVMValueRef *operands, LLVMTypeRef type)
{
    LLVMValueRef result = rebuild(builder, instruction, operands, type);
    if (LLVMIsAInstruction(result) && lower_opcode(result) == lower_opcode(instruction) &&
        LLVMCanValueUseFastMathFlags(result) && LLVMCanValueUseFastMathFlags(instruction))
        LLVMSetFastMathFlags(result, LLVMGetFastMathFlags(instruction));
    return result;
}

static LLVMValueRef widen_indices(Lowering *lowering, LLVMBuilderRef builder,
                                  LLVMValueRef instruction)
{
    LLVMOpcode opcode = lower_opcode(instruction);
    for (int i = LLVMGetNumOperands(instruction) - 1; i >= 0; i--) {
        LLVMValueRef index = LLVMGetOperand(instruction, i);
        if (!type_is_storable(lowering, LLVMTypeOf(index)))
            LLVMSetOperand(instruction, i,
                           LLVMBuildIntCast2(builder, index,
                                             LLVMInt64TypeInContext(lowering->context),
                                             opcode == LLVMGetElementPtr, ""));
        if (opcode != LLVMGetElementPtr)
            break;
    }
    return instruction;
}

/* Switches on the number of the case that matches. */
static LLVMValueRef number_cases(Lowering *lowering, LLVMBuilderRef builder,
                                 LLVMValueRef instruction)
{
    LLVMTypeRef word = LLVMInt32TypeInContext(lowering->context);
    LLVMValueRef number = ir_int(word, 0);
    for (unsigned i = 1; i < LLVMGetNumSuccessors(instruction); i++) {
        LLVMValueRef matches = LLVMBuildICmp(builder, LLVMIntEQ, LLVMGetOperand(instruction, 0),
                                             LLVMGetSwitchCaseValue(instruction, i), "");
        number = LLVMBuildSelect(builder, matches, ir_int(word, i), number, "");
    }
    LLVMSetOperand(instruction, 0, number);
    for (unsigned i = 1; i < LLVMGetNumSuccessors(instruction); i++)
        LLVMSetSwitchCaseValue(instruction, i, ir_int(word, i));
    return instruction;
}

static LLVMValueRef refuse_atomic(Lowering *lowering, LLVMBuilderRef builder G_GNUC_UNUSED,
                                  LLVMValueRef instruction)
{
    diagnose(&lowering->diagnostics, instruction, "SPIR-V has no atomic operation on this type");
    return NULL;
}

static Rewrite *choose_for_access(Lowering *lowering, LLVMValueRef access, LLVMTypeRef type,
                                  Rewrite *split)
{
    if (type_is_storable(lowering, type))
        return NULL;
    return LLVMIsAtomic(access) ? refuse_atomic : split;
}

static Rewrite *choose_for_address(Lowering *lowering, LLVMValueRef address)
{
    if (ir_is_vector(LLVMTypeOf(address)))
        return legalize_lanes;
    for (int i = LLVMGetNumOperands(address) - 1; i > 0; i--) {
        if (!type_is_storable(lowering, ir_operand_type(address, i)))
            return widen_indices;
    }
    return NULL;
}

static Rewrite *choose_for_lane_access(Lowering *lowering, LLVMValueRef access)
{
    LLVMValueRef index = LLVMGetOperand(access, LLVMGetNumOperands(access) - 1);
    if (!type_is_storable(lowering, LLVMTypeOf(index)))
        return widen_indices;
    if (LLVMIsAConstantInt(index) || type_is_native(lowering, ir_operand_type(access, 0)))
        return NULL;
    return legalize_lane_access;
}

static bool is_container_of(LLVMTypeRef container, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMBFloatTypeKind)
        return LLVMGetTypeKind(container) == LLVMIntegerTypeKind;
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && ir_int_width(container) == 64;
}

static Rewrite *choose_for_bitcast(Lowering *lowering, LLVMTypeRef from, LLVMTypeRef to)
{
    if (ir_is_pointer(ir_scalar(to)))
        return ir_is_vector(from) || ir_is_vector(to) ? legalize_bitcast : NULL;
    if (type_is_storable(lowering, from) && type_is_storable(lowering, to))
        return NULL;
    return is_container_of(from, to) || is_container_of(to, from) ? NULL : legalize_bitcast;
}

static bool takes_bools(LLVMValueRef operation, bool from_bool)
{
    switch (lower_opcode(operation)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMUIToFP:
    case LLVMSIToFP:
    case LLVMFCmp:
        return true;
    case LLVMICmp:
        return !from_bool || LLVMGetICmpPredicate(operation) <= LLVMIntNE;
    default:
        return false;
    }
}

/* Arithmetic, comparisons and conversions. */
static Rewrite *choose_for_arithmetic(Lowering *lowering, LLVMValueRef operation, LLVMOpcode opcode)
{
    LLVMTypeRef from = ir_operand_type(operation, 0);
    LLVMTypeRef to = LLVMTypeOf(operation);
    unsigned from_width = ir_int_width(from);
    unsigned to_width = from == to ? from_width : ir_int_width(to);
    if (type_is_native(lowering, from) && (from == to || type_is_native(lowering, to))) {
        bool has_bool = from_width == 1 || to_width == 1;
        return has_bool && !takes_bools(operation, from_width == 1) ? legalize_narrow : NULL;
    }
    if (ir_is_vector(to))
        return legalize_lanes;
    if (LLVMGetTypeKind(from) == LLVMBFloatTypeKind || LLVMGetTypeKind(to) == LLVMBFloatTypeKind)
        return legalize_bfloat;
    bool resizes = opcode == LLVMTrunc || opcode == LLVMZExt;
    if (from_width <= 64 && to_width <= 64)
        return resizes ? NULL : legalize_narrow;
    bool is_move = resizes && MIN(from_width, to_width) > 64 &&
                   type_container_width(MIN(from_width, to_width)) == MAX(from_width, to_width);
    return is_move ? NULL : legalize_wide;
}

static Rewrite *choose(Lowering *lowering, LLVMValueRef operation)
{
    LLVMOpcode opcode = lower_opcode(operation);
    if (opcode >= LLVMAdd && opcode <= LLVMXor)
        return choose_for_arithmetic(lowering, operation, opcode);
    LLVMTypeRef type = LLVMTypeOf(operation);
    switch (opcode) {
    case LLVMLoad:
        return choose_for_access(lowering, operation, type, legalize_load);
    case LLVMStore:
        return choose_for_access(lowering, operation, ir_operand_type(operation, 0),
                                 legalize_store);
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return choose_for_access(lowering, operation, ir_operand_type(operation, 1), NULL);
    case LLVMGetElementPtr:
        return choose_for_address(lowering, operation);
    case LLVMAlloca:
        return type_is_storable(lowering, ir_operand_type(operation, 0)) ? NULL : widen_indices;
    case LLVMCall:
        return legalize_choose_for_intrinsic(lowering, operation);
    case LLVMSwitch: {
        unsigned width = ir_int_width(ir_operand_type(operation, 0));
        return width == 1 || width > 64 ? number_cases : NULL;
    }
    case LLVMSelect:
        return ir_is_vector(ir_operand_type(operation, 0)) && !type_is_native(lowering, type)
                   ? legalize_lanes
                   : NULL;
    case LLVMExtractElement:
    case LLVMInsertElement:
        return choose_for_lane_access(lowering, operation);
    case LLVMShuffleVector:
        return type_is_native(lowering, type) &&
                       type_is_native(lowering, ir_operand_type(operation, 0))
                   ? NULL
                   : legalize_shuffle;
    case LLVMBitCast:
        return choose_for_bitcast(lowering, ir_operand_type(operation, 0), type);
    case LLVMFNeg:
    case LLVMICmp:
    case LLVMFCmp:
    case LLVMPtrToAddr:
    case LLVMAddrSpaceCast:
        return choose_for_arithmetic(lowering, operation, opcode);
    default:
        return opcode >= LLVMTrunc && opcode <= LLVMIntToPtr
                   ? choose_for_arithmetic(lowering, operation, opcode)
                   : NULL;
    }
}

bool legalize_is_needed(Lowering *lowering, LLVMValueRef operation)
{
    return choose(lowering, operation) != NULL;
}

/* Returns the next instruction to visit. */
static LLVMValueRef apply(Lowering *lowering, Rewrite *rewrite, LLVMValueRef instruction)
{
    LLVMBuilderRef builder = lowering->tables->builder;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    LLVMValueRef previous = LLVMGetPreviousInstruction(instruction);
    lowering->diagnostics.current = instruction;
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    LLVMValueRef result = rewrite(lowering, builder, instruction);
    LLVMClearInsertionPosition(builder);
    lowering->diagnostics.current = NULL;
    if (diagnostics_failed(&lowering->diagnostics))
        return NULL;
    if (result != instruction) {
        if (LLVMGetFirstUse(instruction))
            LLVMReplaceAllUsesWith(instruction, result);
        LLVMInstructionEraseFromParent(instruction);
    }
    return previous ? LLVMGetNextInstruction(previous) : LLVMGetFirstInstruction(block);
}

/* Rewrites pack their results and unpack their operands. Most of that meets, and falls dead. */
static void remove_dead_moves(LLVMBasicBlockRef block)
{
    LLVMValueRef previous;
    for (LLVMValueRef move = LLVMGetLastInstruction(block); move; move = previous) {
        previous = LLVMGetPreviousInstruction(move);
        if (!LLVMGetFirstUse(move) && (LLVMIsACastInst(move) || LLVMIsAInsertElementInst(move) ||
                                       LLVMIsAExtractElementInst(move)))
            LLVMInstructionEraseFromParent(move);
    }
}

bool legalize_function(Lowering *lowering, LLVMValueRef function)
{
    lowering->tables->instruction_count = 0;
    g_autoptr(GPtrArray) blocks = lower_order_blocks(function);
    for (unsigned i = 0; i < blocks->len; i++) {
        bool changed = false;
        LLVMValueRef instruction = LLVMGetFirstInstruction(blocks->pdata[i]);
        while (instruction) {
            Rewrite *rewrite = choose(lowering, instruction);
            changed |= rewrite != NULL;
            lowering->tables->instruction_count += !rewrite;
            instruction = rewrite ? apply(lowering, rewrite, instruction)
                                  : LLVMGetNextInstruction(instruction);
        }
        if (diagnostics_failed(&lowering->diagnostics))
            return false;
        if (changed)
            remove_dead_moves(blocks->pdata[i]);
    }
    return true;
}

bool legalize_module(Lowering *lowering)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(lowering->ir); function;
         function = LLVMGetNextFunction(function)) {
        if (!LLVMIsDeclaration(function) && !legalize_function(lowering, function))
            return false;
    }
    return true;
}
