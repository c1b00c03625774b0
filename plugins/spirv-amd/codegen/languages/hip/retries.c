/* Recognises the loop that builds an atomic operation from compare-and-swap, as HIP's headers do
 * for floats. Each swap expects the value that the last one found, and the loop ends when a swap
 * succeeds. Such a loop waits for no other thread, and is too common to be slowed down as polling
 * loops are. */
#include "hip_private.h"

typedef enum { UNKNOWN, NO, YES } Truth;

static LLVMValueRef strip_casts(LLVMValueRef value)
{
    while (LLVMIsABitCastInst(value) || LLVMIsAFreezeInst(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

/* Member 0 of a swap is the value that it found, and member 1 whether it succeeded. */
static bool is_member(LLVMValueRef value, LLVMValueRef swap, unsigned member)
{
    value = strip_casts(value);
    return LLVMIsAExtractValueInst(value) && LLVMGetOperand(value, 0) == swap &&
           LLVMGetIndices(value)[0] == member;
}

static Truth negate(Truth truth)
{
    return truth == UNKNOWN ? UNKNOWN : truth == YES ? NO : YES;
}

static Truth compare_after_success(LLVMValueRef compare, LLVMValueRef swap)
{
    LLVMValueRef expected = strip_casts(LLVMGetOperand(swap, 1));
    LLVMValueRef left = LLVMGetOperand(compare, 0), right = LLVMGetOperand(compare, 1);
    if (!(is_member(left, swap, 0) && strip_casts(right) == expected) &&
        !(is_member(right, swap, 0) && strip_casts(left) == expected))
        return UNKNOWN;
    if (LLVMIsAICmpInst(compare)) {
        LLVMIntPredicate predicate = LLVMGetICmpPredicate(compare);
        return predicate == LLVMIntEQ ? YES : predicate == LLVMIntNE ? NO : UNKNOWN;
    }
    LLVMRealPredicate predicate = LLVMGetFCmpPredicate(compare);
    return predicate == LLVMRealOEQ ? YES : predicate == LLVMRealUNE ? NO : UNKNOWN;
}

static Truth after_success(LLVMValueRef condition, LLVMValueRef swap, unsigned depth)
{
    condition = strip_casts(condition);
    if (LLVMIsAConstantInt(condition))
        return LLVMIsNull(condition) ? NO : YES;
    if (is_member(condition, swap, 1))
        return YES;
    if (LLVMIsACmpInst(condition))
        return compare_after_success(condition, swap);
    if (!depth || (!LLVMIsABinaryOperator(condition) && !LLVMIsASelectInst(condition)))
        return UNKNOWN;
    Truth first = after_success(LLVMGetOperand(condition, 0), swap, depth - 1);
    Truth second = after_success(LLVMGetOperand(condition, 1), swap, depth - 1);
    switch (LLVMGetInstructionOpcode(condition)) {
    case LLVMXor:
        return second == YES ? negate(first) : UNKNOWN;
    case LLVMAnd:
        return first == NO || second == NO ? NO : UNKNOWN;
    case LLVMOr:
        return first == YES || second == YES ? YES : UNKNOWN;
    case LLVMSelect: {
        Truth third = after_success(LLVMGetOperand(condition, 2), swap, depth - 1);
        return first == NO ? third : first == YES || second == third ? second : UNKNOWN;
    }
    default:
        return UNKNOWN;
    }
}

/* Looks at the branches that each iteration takes from the swap on. */
static bool ends_on_success(const Cfg *cfg, const CfgNode *header, LLVMValueRef swap)
{
    const CfgNode *node = cfg_node_of(cfg, swap);
    if (node->loop != header || !cfg_runs_in_every_iteration(node, header))
        return false;
    while (cfg_loop_contains(header, node)) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
        Truth truth = !LLVMIsABranchInst(branch)  ? UNKNOWN
                      : LLVMIsConditional(branch) ? after_success(LLVMGetCondition(branch), swap, 3)
                                                  : YES;
        const CfgNode *next = truth == UNKNOWN ? node : node->successors->pdata[truth == NO];
        if (next->index <= node->index)
            return false;
        node = next;
    }
    return true;
}

/* Whether the value is what a failed swap found. */
static bool is_found_value(LLVMValueRef value, LLVMValueRef swap)
{
    value = strip_casts(value);
    bool chooses_by_success =
        LLVMIsASelectInst(value) && is_member(LLVMGetOperand(value, 0), swap, 1);
    return is_member(chooses_by_success ? LLVMGetOperand(value, 2) : value, swap, 0);
}

static bool expects_last_value(const Cfg *cfg, const CfgNode *header, LLVMValueRef swap)
{
    LLVMValueRef expected = strip_casts(LLVMGetOperand(swap, 1));
    if (!LLVMIsAInstruction(expected) || cfg_node_of(cfg, expected)->loop != header)
        return false;
    if (LLVMIsALoadInst(expected))
        return LLVMGetOperand(expected, 0) == LLVMGetOperand(swap, 0);
    if (!LLVMIsAPHINode(expected) || LLVMGetInstructionParent(expected) != header->block)
        return false;
    for (unsigned i = 0; i < LLVMCountIncoming(expected); i++)
        if (LLVMGetIncomingBlock(expected, i) != header->dominator->block &&
            !is_found_value(LLVMGetIncomingValue(expected, i), swap))
            return false;
    return true;
}

static bool is_retried_swap(const Cfg *cfg, const CfgNode *header, LLVMValueRef swap)
{
    return LLVMIsAAtomicCmpXchgInst(swap) && ends_on_success(cfg, header, swap) &&
           expects_last_value(cfg, header, swap);
}

bool hip_is_retry_loop(const Cfg *cfg, const CfgNode *header, const GPtrArray *instructions)
{
    for (unsigned i = 0; i < instructions->len; i++)
        if (is_retried_swap(cfg, header, instructions->pdata[i]))
            return true;
    return false;
}
