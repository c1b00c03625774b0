/* Control flow. Blocks go out in reverse post-order, so every operand is known by its use, except
 * a phi's: those are left blank and filled in when the function is complete. */
#include "lower_private.h"

enum { MAX_SWITCH_CASES = 16383 };

/* Returns true the first time that this phi or switch asks about the block, which it may name
 * several times. */
static bool is_first_mention(Lowering *lowering, LLVMValueRef visitor, LLVMBasicBlockRef block)
{
    if (map_get(&lowering->tables->visited, block) == (uintptr_t)visitor)
        return false;
    map_set(&lowering->tables->visited, block, (uintptr_t)visitor);
    return true;
}

static gpointer edge_key(Lowering *lowering, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    return GSIZE_TO_POINTER((uint64_t)lower_label(lowering, from) << 32 |
                            lower_label(lowering, to));
}

static SpvId block_on_edge(Lowering *lowering, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(lowering->tables->edges, edge_key(lowering, from, to)));
}

void lower_phi(Lowering *lowering, LLVMValueRef phi)
{
    Words *body = &lowering->body;
    Value result = {module_new_id(lowering->module), lower_type_of(lowering, phi)};
    size_t start = words_begin(body, SpvOpPhi);
    words_append(body, OPERANDS(result.type, result.id));
    unsigned count = LLVMCountIncoming(phi);
    for (unsigned i = 0; i < count; i++) {
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
        if (!map_get(&lowering->tables->exit_labels, block) ||
            !is_first_mention(lowering, phi, block))
            continue;
        PhiOperand operand = {body->length, phi, i};
        g_array_append_val(lowering->tables->phi_operands, operand);
        words_extend(body, 2);
    }
    words_end(body, start);
    lower_bind(lowering, phi, result);
}

void lower_resolve_phis(Lowering *lowering)
{
    LoweringTables *tables = lowering->tables;
    lowering->code = &lowering->prologue;
    for (unsigned i = 0; i < tables->phi_operands->len; i++) {
        PhiOperand *operand = &g_array_index(tables->phi_operands, PhiOperand, i);
        LLVMValueRef value = LLVMGetIncomingValue(operand->phi, operand->index);
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(operand->phi, operand->index);
        lowering->diagnostics.current = operand->phi;
        SpvId id = map_get(&tables->phi_inputs, value);
        SpvId label = block_on_edge(lowering, from, LLVMGetInstructionParent(operand->phi));
        lowering->body.data[operand->offset] = id ? id : lower_id(lowering, value);
        lowering->body.data[operand->offset + 1] =
            label ? label : map_get(&tables->exit_labels, from);
    }
}

static void emit_merge(Lowering *lowering, LLVMValueRef terminator)
{
    if (lowering->flavour->merge)
        lowering->flavour->merge(lowering, LLVMGetInstructionParent(terminator));
}

void lower_branch(Lowering *lowering, LLVMValueRef branch)
{
    SpvId taken = lower_label(lowering, LLVMGetSuccessor(branch, 0));
    SpvId other =
        LLVMIsConditional(branch) ? lower_label(lowering, LLVMGetSuccessor(branch, 1)) : taken;
    SpvId condition = taken == other ? 0 : lower_id(lowering, LLVMGetCondition(branch));
    emit_merge(lowering, branch);
    if (taken == other)
        lower_emit_void(lowering, SpvOpBranch, &taken, 1);
    else
        lower_emit_void(lowering, SpvOpBranchConditional, OPERANDS(condition, taken, other));
}

/* A phi has one operand for each edge in LLVM and for each predecessor in SPIR-V. Readers that go
 * back to LLVM confuse the two, so edges that share a target with phis are joined in a new block.
 * Returns those targets. */
static GPtrArray *join_repeated_edges(Lowering *lowering, LLVMValueRef instruction)
{
    GPtrArray *targets = g_ptr_array_new();
    LLVMBasicBlockRef from = LLVMGetInstructionParent(instruction);
    for (unsigned i = 0; !lowering->flavour->merge && i < LLVMGetNumSuccessors(instruction); i++) {
        LLVMBasicBlockRef to = LLVMGetSuccessor(instruction, i);
        if (is_first_mention(lowering, instruction, to) ||
            !LLVMIsAPHINode(LLVMGetFirstInstruction(to)) || block_on_edge(lowering, from, to))
            continue;
        g_hash_table_insert(lowering->tables->edges, edge_key(lowering, from, to),
                            GUINT_TO_POINTER(module_new_id(lowering->module)));
        g_ptr_array_add(targets, to);
    }
    return targets;
}

void lower_switch(Lowering *lowering, LLVMValueRef instruction)
{
    unsigned count = LLVMGetNumSuccessors(instruction);
    if (count - 1 > MAX_SWITCH_CASES) {
        diagnose(&lowering->diagnostics, instruction, "a switch has %u cases, and SPIR-V allows %d",
                 count - 1, MAX_SWITCH_CASES);
        return;
    }
    LLVMBasicBlockRef from = LLVMGetInstructionParent(instruction);
    g_autoptr(GPtrArray) joined = join_repeated_edges(lowering, instruction);
    bool is_long = ir_int_width(ir_operand_type(instruction, 0)) > 32;
    g_auto(Words) operands = {0};
    words_push(&operands, lower_operand(lowering, instruction, 0));
    for (unsigned i = 0; i < count; i++) {
        if (i > 0) {
            uint64_t value = LLVMConstIntGetZExtValue(LLVMGetSwitchCaseValue(instruction, i));
            words_append(&operands, (const uint32_t[]){value, value >> 32}, is_long ? 2 : 1);
        }
        LLVMBasicBlockRef to = LLVMGetSuccessor(instruction, i);
        SpvId between = block_on_edge(lowering, from, to);
        words_push(&operands, between ? between : lower_label(lowering, to));
    }
    emit_merge(lowering, instruction);
    lower_emit_void(lowering, SpvOpSwitch, operands.data, operands.length);
    for (unsigned i = 0; i < joined->len; i++) {
        lower_emit_void(lowering, SpvOpLabel,
                        OPERANDS(block_on_edge(lowering, from, joined->pdata[i])));
        lower_emit_void(lowering, SpvOpBranch, OPERANDS(lower_label(lowering, joined->pdata[i])));
    }
}
