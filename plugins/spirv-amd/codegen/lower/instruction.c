/* The instructions that are the same in every flavour. One table, by LLVM opcode, gives each its
 * function and its SPIR-V opcodes. */
#include "lower_private.h"

typedef struct {
    void (*lower)(Lowering *lowering, LLVMValueRef instruction);
    SpvOp op;
    SpvOp bool_op;
} Rule;

static const Rule *rule_for(LLVMValueRef instruction);

static void lower_binary(Lowering *lowering, LLVMValueRef instruction)
{
    const Rule *rule = rule_for(instruction);
    bool on_bools = rule->bool_op && ir_int_width(LLVMTypeOf(instruction)) == 1;
    SpvId left = lower_value(lowering, LLVMGetOperand(instruction, 0)).id;
    SpvId right = lower_value(lowering, LLVMGetOperand(instruction, 1)).id;
    lower_define(lowering, instruction, on_bools ? rule->bool_op : rule->op, OPERANDS(left, right));
}

static void lower_negation(Lowering *lowering, LLVMValueRef instruction)
{
    lower_define(lowering, instruction, SpvOpFNegate,
                 OPERANDS(lower_operand(lowering, instruction, 0)));
}

static void lower_integer_comparison(Lowering *lowering, LLVMValueRef comparison)
{
    static const SpvOp ops[] = {
        [LLVMIntEQ] = SpvOpIEqual,        [LLVMIntNE] = SpvOpINotEqual,
        [LLVMIntUGT] = SpvOpUGreaterThan, [LLVMIntUGE] = SpvOpUGreaterThanEqual,
        [LLVMIntULT] = SpvOpULessThan,    [LLVMIntULE] = SpvOpULessThanEqual,
        [LLVMIntSGT] = SpvOpSGreaterThan, [LLVMIntSGE] = SpvOpSGreaterThanEqual,
        [LLVMIntSLT] = SpvOpSLessThan,    [LLVMIntSLE] = SpvOpSLessThanEqual,
    };
    SpvOp op = ops[LLVMGetICmpPredicate(comparison)];
    if (ir_int_width(ir_operand_type(comparison, 0)) == 1)
        op = op == SpvOpIEqual ? SpvOpLogicalEqual : SpvOpLogicalNotEqual;
    SpvId left = lower_as_integer(lowering, LLVMGetOperand(comparison, 0)).id;
    SpvId right = lower_as_integer(lowering, LLVMGetOperand(comparison, 1)).id;
    lower_define(lowering, comparison, op, OPERANDS(left, right));
}

static void lower_float_comparison(Lowering *lowering, LLVMValueRef comparison)
{
    static const SpvOp ops[] = {
        [LLVMRealOEQ] = SpvOpFOrdEqual,
        [LLVMRealUEQ] = SpvOpFUnordEqual,
        [LLVMRealONE] = SpvOpFOrdNotEqual,
        [LLVMRealUNE] = SpvOpFUnordNotEqual,
        [LLVMRealOGT] = SpvOpFOrdGreaterThan,
        [LLVMRealUGT] = SpvOpFUnordGreaterThan,
        [LLVMRealOGE] = SpvOpFOrdGreaterThanEqual,
        [LLVMRealUGE] = SpvOpFUnordGreaterThanEqual,
        [LLVMRealOLT] = SpvOpFOrdLessThan,
        [LLVMRealULT] = SpvOpFUnordLessThan,
        [LLVMRealOLE] = SpvOpFOrdLessThanEqual,
        [LLVMRealULE] = SpvOpFUnordLessThanEqual,
        [LLVMRealORD] = SpvOpFOrdEqual,
        [LLVMRealUNO] = SpvOpFUnordNotEqual,
    };
    LLVMRealPredicate predicate = LLVMGetFCmpPredicate(comparison);
    SpvId type = lower_type_of(lowering, comparison);
    if (predicate == LLVMRealPredicateFalse || predicate == LLVMRealPredicateTrue) {
        SpvId answer =
            module_constant_bits(lowering->module, type, predicate == LLVMRealPredicateTrue);
        lower_bind(lowering, comparison, (Value){answer, type});
        return;
    }
    SpvOp op = ops[predicate];
    SpvId left = lower_operand(lowering, comparison, 0);
    SpvId right = lower_operand(lowering, comparison, 1);
    if (predicate == LLVMRealORD || predicate == LLVMRealUNO) {
        /* Shaders have no OpOrdered; only a NaN differs from itself. */
        left = lower_emit(lowering, op, type, OPERANDS(left, left));
        right = lower_emit(lowering, op, type, OPERANDS(right, right));
        op = predicate == LLVMRealORD ? SpvOpLogicalAnd : SpvOpLogicalOr;
    }
    lower_define(lowering, comparison, op, OPERANDS(left, right));
}

/* Before SPIR-V 1.4, OpSelect takes no composite, and a vector only with a vector of conditions. */
static SpvId emit_select(Lowering *lowering, LLVMTypeRef ir_type, SpvId condition, SpvId yes,
                         SpvId no)
{
    Module *module = lowering->module;
    unsigned width = ir_is_vector(ir_type) ? 0 : ir_int_width(ir_type);
    if (width > 64)
        ir_type = LLVMVectorType(ir_int_shaped_like(ir_type, 64), type_container_width(width) / 64);
    if (ir_is_vector(ir_type) && ir_lanes(ir_type) == 1)
        return emit_select(lowering, ir_scalar(ir_type), condition, yes, no);
    SpvId type = type_of_value(lowering, ir_type);
    if (module_version(module) >= SPIRV_VERSION(1, 4) ||
        (!ir_is_vector(ir_type) && !ir_is_aggregate(ir_type)))
        return lower_emit(lowering, SpvOpSelect, type, OPERANDS(condition, yes, no));

    uint64_t count = ir_member_count(ir_type);
    if (count > MAX_INSTRUCTION_WORDS)
        return diagnose_type(&lowering->diagnostics, ir_type, "is too large to select");
    bool is_vector = module_type_op(module, type) == SpvOpTypeVector;
    g_auto(Words) members = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (is_vector) {
            words_push(&members, condition);
            continue;
        }
        LLVMTypeRef member = ir_member_type(ir_type, i);
        SpvId member_type = type_of_value(lowering, member);
        SpvId a = lower_emit(lowering, SpvOpCompositeExtract, member_type, OPERANDS(yes, i));
        SpvId b = lower_emit(lowering, SpvOpCompositeExtract, member_type, OPERANDS(no, i));
        words_push(&members, emit_select(lowering, member, condition, a, b));
    }
    SpvId built_type =
        is_vector ? module_type_vector(module, module_type_bool(module), count) : type;
    SpvId built = lower_emit(lowering, SpvOpCompositeConstruct, built_type, members.data, count);
    return is_vector ? lower_emit(lowering, SpvOpSelect, type, OPERANDS(built, yes, no)) : built;
}

static void lower_select(Lowering *lowering, LLVMValueRef select)
{
    SpvId condition = lower_operand(lowering, select, 0);
    SpvId yes = lower_operand(lowering, select, 1);
    SpvId no = lower_operand(lowering, select, 2);
    if (ir_is_vector(ir_operand_type(select, 0)))
        lower_define(lowering, select, SpvOpSelect, OPERANDS(condition, yes, no));
    else
        lower_bind(lowering, select,
                   (Value){emit_select(lowering, LLVMTypeOf(select), condition, yes, no),
                           lower_type_of(lowering, select)});
}

static void lower_freeze(Lowering *lowering, LLVMValueRef freeze)
{
    LLVMValueRef operand = LLVMGetOperand(freeze, 0);
    if (LLVMIsUndef(operand))
        operand = LLVMConstNull(LLVMTypeOf(operand));
    lower_bind(lowering, freeze, lower_value(lowering, operand));
}

/* lavapipe 22.3 takes the wrong lane for an index of 64 bits. */
static SpvId lane_index(Lowering *lowering, LLVMValueRef index)
{
    SpvId id = lower_id(lowering, index);
    return ir_int_width(LLVMTypeOf(index)) <= 32
               ? id
               : lower_emit(lowering, SpvOpUConvert, module_type_int(lowering->module, 32), &id, 1);
}

/* extractelement and insertelement. */
static void lower_lane_access(Lowering *lowering, LLVMValueRef access)
{
    bool inserts = ir_opcode(access) == LLVMInsertElement;
    LLVMValueRef index = LLVMGetOperand(access, inserts ? 2 : 1);
    unsigned lanes = ir_lanes(ir_operand_type(access, 0));
    SpvId vector = lower_operand(lowering, access, 0);
    SpvId lane = inserts ? lower_operand(lowering, access, 1) : 0;
    if (lanes == 1) {
        lower_bind(lowering, access,
                   (Value){inserts ? lane : vector, lower_type_of(lowering, access)});
    } else if (LLVMIsAConstantInt(index)) {
        /* An index out of range gives poison, which any lane refines. */
        uint32_t position = LLVMConstIntGetZExtValue(index) % lanes;
        if (inserts)
            lower_define(lowering, access, SpvOpCompositeInsert, OPERANDS(lane, vector, position));
        else
            lower_define(lowering, access, SpvOpCompositeExtract, OPERANDS(vector, position));
    } else if (inserts) {
        lower_define(lowering, access, SpvOpVectorInsertDynamic,
                     OPERANDS(vector, lane, lane_index(lowering, index)));
    } else {
        lower_define(lowering, access, SpvOpVectorExtractDynamic,
                     OPERANDS(vector, lane_index(lowering, index)));
    }
}

static void lower_shuffle(Lowering *lowering, LLVMValueRef shuffle)
{
    uint32_t operands[2 + 16];
    unsigned count = LLVMGetNumMaskElements(shuffle);
    operands[0] = lower_operand(lowering, shuffle, 0);
    operands[1] = lower_operand(lowering, shuffle, 1);
    for (unsigned i = 0; i < count; i++)
        operands[2 + i] = LLVMGetMaskValue(shuffle, i);
    lower_define(lowering, shuffle, SpvOpVectorShuffle, operands, 2 + count);
}

/* extractvalue and insertvalue. */
static void lower_member_access(Lowering *lowering, LLVMValueRef access)
{
    g_auto(Words) operands = {0};
    if (ir_opcode(access) == LLVMInsertValue)
        words_push(&operands, lower_operand(lowering, access, 1));
    words_push(&operands, lower_operand(lowering, access, 0));
    words_append(&operands, LLVMGetIndices(access), LLVMGetNumIndices(access));
    lower_define(lowering, access, rule_for(access)->op, operands.data, operands.length);
}

static void lower_intrinsic(Lowering *lowering, LLVMValueRef call)
{
    /* The IR needs the tokens of convergence, and SPIR-V does not. */
    if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMTokenTypeKind)
        return;
    int op = legalize_extended_instruction(&lowering->legalizer, call);
    if (op < 0) {
        diagnose(&lowering->diagnostics, call, "this target has no instruction for '%s'",
                 ir_name(ir_callee(call)));
        return;
    }
    uint32_t operands[3];
    unsigned count = 0;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        /* An i1 argument only says whether an edge case is poison. */
        if (ir_int_width(ir_operand_type(call, i)) != 1)
            operands[count++] = lower_operand(lowering, call, i);
    }
    SpvId type = lower_type_of(lowering, call);
    lower_bind(lowering, call,
               (Value){lower_emit_extended(lowering, op, type, operands, count), type});
}

static void lower_call(Lowering *lowering, LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    if (!callee) {
        diagnose(&lowering->diagnostics, call, "this target has no %s",
                 LLVMIsAInlineAsm(LLVMGetCalledValue(call)) ? "inline assembly" : "indirect calls");
    } else if (LLVMGetIntrinsicID(callee)) {
        lower_intrinsic(lowering, call);
    } else if (LLVMIsDeclaration(callee)) {
        diagnose(&lowering->diagnostics, call, "the function '%s' is not defined", ir_name(callee));
    } else {
        g_auto(Words) operands = {0};
        words_push(&operands, lower_function_id(lowering, callee));
        for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
            words_push(&operands, lower_operand(lowering, call, i));
        lower_define(lowering, call, SpvOpFunctionCall, operands.data, operands.length);
    }
}

static void lower_return(Lowering *lowering, LLVMValueRef instruction)
{
    if (LLVMGetNumOperands(instruction) == 0)
        lower_emit_void(lowering, SpvOpReturn, NULL, 0);
    else
        lower_emit_void(lowering, SpvOpReturnValue,
                        OPERANDS(lower_operand(lowering, instruction, 0)));
}

static void lower_unreachable(Lowering *lowering, LLVMValueRef instruction G_GNUC_UNUSED)
{
    lower_emit_void(lowering, SpvOpUnreachable, NULL, 0);
}

static const Rule rules[] = {
    [LLVMAdd] = {lower_binary, SpvOpIAdd, SpvOpLogicalNotEqual},
    [LLVMSub] = {lower_binary, SpvOpISub, SpvOpLogicalNotEqual},
    [LLVMMul] = {lower_binary, SpvOpIMul, SpvOpLogicalAnd},
    [LLVMAnd] = {lower_binary, SpvOpBitwiseAnd, SpvOpLogicalAnd},
    [LLVMOr] = {lower_binary, SpvOpBitwiseOr, SpvOpLogicalOr},
    [LLVMXor] = {lower_binary, SpvOpBitwiseXor, SpvOpLogicalNotEqual},
    [LLVMUDiv] = {lower_binary, .op = SpvOpUDiv},
    [LLVMSDiv] = {lower_binary, .op = SpvOpSDiv},
    [LLVMURem] = {lower_binary, .op = SpvOpUMod},
    [LLVMSRem] = {lower_binary, .op = SpvOpSRem},
    [LLVMShl] = {lower_binary, .op = SpvOpShiftLeftLogical},
    [LLVMLShr] = {lower_binary, .op = SpvOpShiftRightLogical},
    [LLVMAShr] = {lower_binary, .op = SpvOpShiftRightArithmetic},
    [LLVMFAdd] = {lower_binary, .op = SpvOpFAdd},
    [LLVMFSub] = {lower_binary, .op = SpvOpFSub},
    [LLVMFMul] = {lower_binary, .op = SpvOpFMul},
    [LLVMFDiv] = {lower_binary, .op = SpvOpFDiv},
    [LLVMFRem] = {lower_binary, .op = SpvOpFRem},
    [LLVMFNeg] = {.lower = lower_negation},
    [LLVMTrunc] = {.lower = lower_cast},
    [LLVMZExt] = {.lower = lower_cast},
    [LLVMSExt] = {.lower = lower_cast},
    [LLVMFPToUI] = {.lower = lower_cast},
    [LLVMFPToSI] = {.lower = lower_cast},
    [LLVMUIToFP] = {.lower = lower_cast},
    [LLVMSIToFP] = {.lower = lower_cast},
    [LLVMFPTrunc] = {.lower = lower_cast},
    [LLVMFPExt] = {.lower = lower_cast},
    [LLVMPtrToInt] = {.lower = lower_cast},
    [LLVMPtrToAddr] = {.lower = lower_cast},
    [LLVMIntToPtr] = {.lower = lower_cast},
    [LLVMBitCast] = {.lower = lower_cast},
    [LLVMICmp] = {.lower = lower_integer_comparison},
    [LLVMFCmp] = {.lower = lower_float_comparison},
    [LLVMSelect] = {.lower = lower_select},
    [LLVMFreeze] = {.lower = lower_freeze},
    [LLVMExtractElement] = {.lower = lower_lane_access},
    [LLVMInsertElement] = {.lower = lower_lane_access},
    [LLVMShuffleVector] = {.lower = lower_shuffle},
    [LLVMExtractValue] = {lower_member_access, .op = SpvOpCompositeExtract},
    [LLVMInsertValue] = {lower_member_access, .op = SpvOpCompositeInsert},
    [LLVMCall] = {.lower = lower_call},
    [LLVMPHI] = {.lower = lower_phi},
#if LLVM_VERSION_MAJOR < 23
    [LLVMBr] = {.lower = lower_branch},
#else
    [LLVMUncondBr] = {.lower = lower_branch},
    [LLVMCondBr] = {.lower = lower_branch},
#endif
    [LLVMSwitch] = {.lower = lower_switch},
    [LLVMRet] = {.lower = lower_return},
    [LLVMUnreachable] = {.lower = lower_unreachable},
};

static const Rule *rule_for(LLVMValueRef instruction)
{
    size_t opcode = ir_opcode(instruction);
    return &rules[opcode < G_N_ELEMENTS(rules) ? opcode : 0];
}

void lower_instruction(Lowering *lowering, LLVMValueRef instruction)
{
    const Rule *rule = rule_for(instruction);
    if (rule->lower)
        rule->lower(lowering, instruction);
    else
        diagnose(&lowering->diagnostics, instruction, "SPIR-V cannot express this instruction");
}

void lower_dispatch(Lowering *lowering, LLVMValueRef instruction)
{
    const Flavour *flavour = lowering->flavour;
    if (!flavour->instruction || !flavour->instruction(lowering, instruction))
        lower_instruction(lowering, instruction);
}
