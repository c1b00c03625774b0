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
    switch (ir_opcode(instruction)) {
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
    LLVMOpcode opcode = ir_opcode(instruction);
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
    if (LLVMIsAInstruction(result) && ir_opcode(result) == ir_opcode(instruction) &&
        LLVMCanValueUseFastMathFlags(result) && LLVMCanValueUseFastMathFlags(instruction))
        LLVMSetFastMathFlags(result, LLVMGetFastMathFlags(instruction));
    return result;
}

LLVMValueRef legalize_call_helper(Legalizer *legalizer, LLVMBuilderRef builder, const char *name,
                                  LLVMTypeRef result, LLVMValueRef arguments[2],
                                  BuildHelper *define, LLVMValueRef instruction)
{
    LLVMContextRef context = legalizer->context;
    LLVMTypeRef parameters[] = {LLVMTypeOf(arguments[0]), LLVMTypeOf(arguments[1])};
    LLVMTypeRef type = LLVMFunctionType(result, parameters, 2, false);
    LLVMValueRef function = LLVMGetNamedFunction(legalizer->ir, name);
    if (!function) {
        function = LLVMAddFunction(legalizer->ir, name, type);
        LLVMSetLinkage(function, LLVMInternalLinkage);
        LLVMAddAttributeAtIndex(
            function, LLVMAttributeFunctionIndex,
            LLVMCreateEnumAttribute(context, ir_attribute_kind("alwaysinline"), 0));
        LLVMBuilderRef inside = LLVMCreateBuilderInContext(context);
        LLVMPositionBuilderAtEnd(inside, LLVMAppendBasicBlockInContext(context, function, ""));
        define(inside, function, instruction);
        LLVMDisposeBuilder(inside);
    }
    return LLVMBuildCall2(builder, type, function, arguments, 2, "");
}

static LLVMValueRef widen_indices(Legalizer *legalizer, LLVMBuilderRef builder,
                                  LLVMValueRef instruction)
{
    LLVMOpcode opcode = ir_opcode(instruction);
    for (int i = LLVMGetNumOperands(instruction) - 1; i >= 0; i--) {
        LLVMValueRef index = LLVMGetOperand(instruction, i);
        if (!type_is_storable(legalizer, LLVMTypeOf(index)))
            LLVMSetOperand(instruction, i,
                           LLVMBuildIntCast2(builder, index,
                                             LLVMInt64TypeInContext(legalizer->context),
                                             opcode == LLVMGetElementPtr, ""));
        if (opcode != LLVMGetElementPtr)
            break;
    }
    return instruction;
}

/* SPIR-V cannot switch on a bool or on more than 64 bits. The value is compared with each case, and
 * the switch goes by the index of the case that matches. */
static LLVMValueRef number_cases(Legalizer *legalizer, LLVMBuilderRef builder,
                                 LLVMValueRef instruction)
{
    LLVMTypeRef word = LLVMInt32TypeInContext(legalizer->context);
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

static LLVMValueRef refuse_atomic(Legalizer *legalizer, LLVMBuilderRef builder G_GNUC_UNUSED,
                                  LLVMValueRef instruction)
{
    diagnose(legalizer->diagnostics, instruction, "SPIR-V has no atomic operation on this type");
    return NULL;
}

static Rewrite *choose_for_access(Legalizer *legalizer, LLVMValueRef access, LLVMTypeRef type,
                                  Rewrite *split)
{
    if (type_is_storable(legalizer, type))
        return NULL;
    return LLVMIsAtomic(access) ? refuse_atomic : split;
}

static Rewrite *choose_for_address(Legalizer *legalizer, LLVMValueRef address)
{
    if (ir_is_vector(LLVMTypeOf(address)))
        return legalize_lanes;
    for (int i = LLVMGetNumOperands(address) - 1; i > 0; i--) {
        if (!type_is_storable(legalizer, ir_operand_type(address, i)))
            return widen_indices;
    }
    return NULL;
}

static Rewrite *choose_for_lane_access(Legalizer *legalizer, LLVMValueRef access)
{
    LLVMValueRef index = LLVMGetOperand(access, LLVMGetNumOperands(access) - 1);
    if (!type_is_storable(legalizer, LLVMTypeOf(index)))
        return widen_indices;
    if (LLVMIsAConstantInt(index) || type_is_native(legalizer, ir_operand_type(access, 0)))
        return NULL;
    return legalize_lane_access;
}

static bool is_container_of(LLVMTypeRef container, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMBFloatTypeKind)
        return LLVMGetTypeKind(container) == LLVMIntegerTypeKind;
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && ir_int_width(container) == 64;
}

static Rewrite *choose_for_bitcast(Legalizer *legalizer, LLVMTypeRef from, LLVMTypeRef to)
{
    if (ir_is_pointer(ir_scalar(to)))
        return ir_is_vector(from) || ir_is_vector(to) ? legalize_bitcast : NULL;
    if (type_is_storable(legalizer, from) && type_is_storable(legalizer, to))
        return NULL;
    return is_container_of(from, to) || is_container_of(to, from) ? NULL : legalize_bitcast;
}

static bool takes_bools(LLVMValueRef operation, bool from_bool)
{
    switch (ir_opcode(operation)) {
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
static Rewrite *choose_for_arithmetic(Legalizer *legalizer, LLVMValueRef operation,
                                      LLVMOpcode opcode)
{
    LLVMTypeRef from = ir_operand_type(operation, 0);
    LLVMTypeRef to = LLVMTypeOf(operation);
    unsigned from_width = ir_int_width(from);
    unsigned to_width = from == to ? from_width : ir_int_width(to);
    if (type_is_native(legalizer, from) && (from == to || type_is_native(legalizer, to))) {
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

static Rewrite *ask_target(Legalizer *legalizer, LLVMValueRef instruction)
{
    return legalizer->choose_rewrite ? legalizer->choose_rewrite(legalizer, instruction) : NULL;
}

static Rewrite *choose(Legalizer *legalizer, LLVMValueRef operation)
{
    LLVMOpcode opcode = ir_opcode(operation);
    if (opcode >= LLVMAdd && opcode <= LLVMXor)
        return choose_for_arithmetic(legalizer, operation, opcode);
    LLVMTypeRef type = LLVMTypeOf(operation);
    switch (opcode) {
    case LLVMLoad:
        return choose_for_access(legalizer, operation, type, legalize_load);
    case LLVMStore:
        return choose_for_access(legalizer, operation, ir_operand_type(operation, 0),
                                 legalize_store);
    case LLVMAtomicRMW:
        /* A later LLVM may have operations that atomics.c does not know. */
        if ((int)LLVMGetAtomicRMWBinOp(operation) > LLVMAtomicRMWBinOpFMinimumNum)
            return refuse_atomic;
        return choose_for_access(legalizer, operation, type, NULL)
                   ?: ask_target(legalizer, operation);
    case LLVMAtomicCmpXchg:
        return choose_for_access(legalizer, operation, ir_operand_type(operation, 1), NULL);
    case LLVMGetElementPtr:
        return choose_for_address(legalizer, operation);
    case LLVMAlloca:
        return type_is_storable(legalizer, ir_operand_type(operation, 0)) ? NULL : widen_indices;
    case LLVMCall:
        return LLVMGetIntrinsicID(LLVMGetCalledValue(operation))
                   ? legalize_choose_for_intrinsic(legalizer, operation)
                   : ask_target(legalizer, operation);
    case LLVMSwitch: {
        unsigned width = ir_int_width(ir_operand_type(operation, 0));
        return width == 1 || width > 64 ? number_cases : NULL;
    }
    case LLVMSelect:
        return ir_is_vector(ir_operand_type(operation, 0)) && !type_is_native(legalizer, type)
                   ? legalize_lanes
                   : NULL;
    case LLVMExtractElement:
    case LLVMInsertElement:
        return choose_for_lane_access(legalizer, operation);
    case LLVMShuffleVector:
        return type_is_native(legalizer, type) &&
                       type_is_native(legalizer, ir_operand_type(operation, 0))
                   ? NULL
                   : legalize_shuffle;
    case LLVMBitCast:
        return choose_for_bitcast(legalizer, ir_operand_type(operation, 0), type);
    case LLVMFNeg:
    case LLVMICmp:
    case LLVMFCmp:
    case LLVMAddrSpaceCast:
        return choose_for_arithmetic(legalizer, operation, opcode);
    default:
        return (opcode >= LLVMTrunc && opcode <= LLVMIntToPtr) || opcode == LLVMPtrToAddr
                   ? choose_for_arithmetic(legalizer, operation, opcode)
                   : NULL;
    }
}

bool legalize_is_needed(Legalizer *legalizer, LLVMValueRef operation)
{
    return choose(legalizer, operation) != NULL;
}

/* Returns the next instruction to visit. */
static LLVMValueRef apply(Legalizer *legalizer, Rewrite *rewrite, LLVMValueRef instruction)
{
    LLVMBuilderRef builder = legalizer->builder;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    LLVMValueRef previous = LLVMGetPreviousInstruction(instruction);
    legalizer->diagnostics->current = instruction;
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    LLVMValueRef result = rewrite(legalizer, builder, instruction);
    LLVMClearInsertionPosition(builder);
    legalizer->diagnostics->current = NULL;
    if (diagnostics_failed(legalizer->diagnostics))
        return NULL;
    if (result != instruction) {
        if (LLVMGetFirstUse(instruction))
            LLVMReplaceAllUsesWith(instruction, result);
        LLVMInstructionEraseFromParent(instruction);
    }
    return previous ? LLVMGetNextInstruction(previous) : LLVMGetFirstInstruction(block);
}

/* A rewrite packs its result into the original type, and the next one takes the parts from before
 * that packing. Most of the packing instructions are therefore left without a use. */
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

bool legalize_function(Legalizer *legalizer, LLVMValueRef function)
{
    legalizer->instruction_count = 0;
    g_autoptr(GPtrArray) blocks = ir_order_blocks(function);
    for (unsigned i = 0; i < blocks->len; i++) {
        bool changed = false;
        LLVMValueRef instruction = LLVMGetFirstInstruction(blocks->pdata[i]);
        while (instruction) {
            Rewrite *rewrite = choose(legalizer, instruction);
            changed |= rewrite != NULL;
            legalizer->instruction_count += !rewrite;
            instruction = rewrite ? apply(legalizer, rewrite, instruction)
                                  : LLVMGetNextInstruction(instruction);
        }
        if (diagnostics_failed(legalizer->diagnostics))
            return false;
        if (changed)
            remove_dead_moves(blocks->pdata[i]);
    }
    return true;
}

bool legalize_all(Legalizer *legalizer)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(legalizer->ir); function;
         function = LLVMGetNextFunction(function)) {
        if (!LLVMIsDeclaration(function) && !legalize_function(legalizer, function))
            return false;
    }
    return true;
}
