/* Finds where the threads of a block may part. A value is divergent if it may differ between them;
 * a branch on one makes every block divergent up to the one that post-dominates it. The answer errs
 * towards divergence, which costs only speed. */
#include "hip_private.h"

/* The calls whose results may differ between threads: the inputs that identify a thread, any
 * instruction with side effects, and what a warp exchanges. */
static const char *const divergent_calls[] = {
    INPUT_LOCAL_ID,      INPUT_GLOBAL_ID, INPUT_LOCAL_INDEX,  INPUT_SUBGROUP_ID,
    INPUT_SUBGROUP_LANE, "vulkan.op.",    "hip_sync_shuffle", "hip_sync_ballot",
};

typedef struct {
    unsigned number; /* In post-order from the exit, from 1; 0 if it never reaches the exit. */
    const CfgNode *post_dominator;
    bool is_join;    /* Threads that parted meet again here. */
    bool is_ignored; /* Threads that go here do not count as parting from the others. */
} NodeFacts;

typedef struct {
    const Cfg *cfg;
    NodeFacts *facts;
    GHashTable *blocks;
    GHashTable *values;
} Divergence;

typedef struct {
    const CfgNode *node;
    unsigned visited;
} Visit;

static GPtrArray *post_order_from_exit(const Cfg *cfg, NodeFacts *facts, const CfgNode *exit,
                                       const CfgNode *avoided)
{
    GPtrArray *order = g_ptr_array_new();
    g_autofree bool *seen = g_new0(bool, cfg->count);
    if (avoided)
        seen[avoided->index] = true;
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Visit));
    g_array_append_vals(stack, &(Visit){exit, 0}, 1);
    while (stack->len) {
        Visit *top = &g_array_index(stack, Visit, stack->len - 1);
        if (top->visited == top->node->predecessors->len) {
            g_ptr_array_add(order, (CfgNode *)top->node);
            facts[top->node->index].number = order->len;
            g_array_set_size(stack, stack->len - 1);
            continue;
        }
        const CfgNode *next = top->node->predecessors->pdata[top->visited++];
        if (!seen[next->index])
            g_array_append_vals(stack, &(Visit){next, 0}, 1);
        seen[next->index] = true;
    }
    return order;
}

static const CfgNode *common_post_dominator(const NodeFacts *facts, const CfgNode *left,
                                            const CfgNode *right)
{
    while (left != right) {
        if (facts[left->index].number < facts[right->index].number)
            left = facts[left->index].post_dominator;
        else
            right = facts[right->index].post_dominator;
    }
    return left;
}

static void find_post_dominators(const Cfg *cfg, NodeFacts *facts, const CfgNode *exit,
                                 const CfgNode *avoided)
{
    if (!exit)
        return;
    g_autoptr(GPtrArray) order = post_order_from_exit(cfg, facts, exit, avoided);
    facts[exit->index].post_dominator = exit;
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned i = order->len - 1; i--;) {
            const CfgNode *node = order->pdata[i], *found = NULL;
            for (unsigned j = 0; j < node->successors->len; j++) {
                const CfgNode *next = node->successors->pdata[j];
                if (facts[next->index].post_dominator)
                    found = found ? common_post_dominator(facts, found, next) : next;
            }
            changed |= facts[node->index].post_dominator != found;
            facts[node->index].post_dominator = found;
        }
    }
}

static bool is_source(LLVMValueRef instruction)
{
    for (size_t i = 0; i < G_N_ELEMENTS(divergent_calls); i++)
        if (ir_calls_prefixed(instruction, divergent_calls[i]))
            return true;
    if (LLVMIsALoadInst(instruction))
        return LLVMGetVolatile(instruction) || LLVMIsAtomic(instruction);
    return LLVMIsAAllocaInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAAtomicCmpXchgInst(instruction);
}

static bool is_divergent(const Divergence *divergence, const CfgNode *node,
                         LLVMValueRef instruction)
{
    if (g_hash_table_contains(divergence->blocks, node->block) || is_source(instruction) ||
        (LLVMIsAPHINode(instruction) && divergence->facts[node->index].is_join))
        return true;
    if (hip_sync_of(instruction))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (g_hash_table_contains(divergence->values, LLVMGetOperand(instruction, i)))
            return true;
    return false;
}

/* The region of a branch that is inside another region lies inside it too, and is not walked. */
static void mark_region(Divergence *divergence, const CfgNode *branching)
{
    const CfgNode *join = divergence->facts[branching->index].post_dominator;
    if (join)
        divergence->facts[join->index].is_join = true;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    g_ptr_array_add(work, branching->block);
    while (work->len) {
        LLVMValueRef branch =
            LLVMGetBasicBlockTerminator(g_ptr_array_steal_index_fast(work, work->len - 1));
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(branch, i);
            if ((!join || next != join->block) && g_hash_table_add(seen, next)) {
                g_hash_table_add(divergence->blocks, next);
                g_ptr_array_add(work, next);
            }
        }
    }
}

static bool has_several_ways(const Divergence *divergence, const CfgNode *node)
{
    unsigned count = 0;
    for (unsigned i = 0; i < node->successors->len; i++)
        count += !divergence->facts[((CfgNode *)node->successors->pdata[i])->index].is_ignored;
    return count > 1;
}

static bool propagate(Divergence *divergence, const CfgNode *node)
{
    bool changed = false;
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        if (g_hash_table_contains(divergence->values, instruction) ||
            !is_divergent(divergence, node, instruction))
            continue;
        g_hash_table_add(divergence->values, instruction);
        changed = true;
        if (LLVMIsATerminatorInst(instruction) && has_several_ways(divergence, node) &&
            !g_hash_table_contains(divergence->blocks, node->block))
            mark_region(divergence, node);
    }
    return changed;
}

static GHashTable *find_divergent_blocks(const Cfg *cfg, NodeFacts *facts)
{
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
    Divergence divergence = {cfg, facts, g_hash_table_new(NULL, NULL), values};
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned i = 0; i < cfg->count; i++)
            changed |= propagate(&divergence, &cfg->nodes[i]);
    }
    return divergence.blocks;
}

GHashTable *hip_divergent_blocks(const Cfg *cfg, HipEnds ends)
{
    g_autofree NodeFacts *facts = g_new0(NodeFacts, cfg->count);
    find_post_dominators(cfg, facts, cfg_node(cfg, ends.exit), NULL);
    return find_divergent_blocks(cfg, facts);
}

/* A barrier waits for the threads that end without it, so what they write on the way counts. */
static bool matters_to_barriers(const NodeFacts *facts, const CfgNode *node)
{
    FOR_EACH_INSTRUCTION (instruction, node->block)
        if (hip_is_barrier(instruction) || (hip_may_write(instruction) && facts->post_dominator))
            return true;
    return false;
}

GHashTable *hip_divergent_blocks_for_barriers(const Cfg *cfg, HipEnds ends)
{
    g_autofree NodeFacts *facts = g_new0(NodeFacts, cfg->count);
    find_post_dominators(cfg, facts, cfg_node(cfg, ends.exit), cfg_node(cfg, ends.trap));
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    FOR_EACH_NODE (node, cfg) {
        facts[node->index].is_ignored = true;
        if (matters_to_barriers(&facts[node->index], node))
            g_ptr_array_add(work, node);
    }
    while (work->len) {
        const CfgNode *node = g_ptr_array_steal_index_fast(work, work->len - 1);
        if (facts[node->index].is_ignored)
            g_ptr_array_extend(work, node->predecessors, NULL, NULL);
        facts[node->index].is_ignored = false;
    }
    return find_divergent_blocks(cfg, facts);
}
