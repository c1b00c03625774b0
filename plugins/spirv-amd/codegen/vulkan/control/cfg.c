/* Dominators come from the iterative algorithm of Cooper, Harvey and Kennedy. Loops are found from
 * their back edges, innermost first. Nothing recurses, so a function may be as long as it likes. */
#include "cfg.h"

#include "ir/ir.h"

CfgNode *cfg_common_dominator(CfgNode *left, CfgNode *right)
{
    while (left != right) {
        if (left->index > right->index)
            left = left->dominator;
        else
            right = right->dominator;
    }
    return left;
}

/* The common dominator of the predecessors that have been reached. Each node that is climbed past
 * gets the mark, so that the chain above many early exits is climbed only once. */
static CfgNode *meet_predecessors(const CfgNode *node, unsigned *marks, unsigned mark)
{
    CfgNode *dominator = NULL;
    for (unsigned i = 0; i < node->predecessors->len; i++) {
        CfgNode *from = node->predecessors->pdata[i];
        if (!from->dominator && from->index)
            continue;
        for (dominator = dominator ?: from; from != dominator && marks[from->index] != mark;) {
            CfgNode **later = from->index > dominator->index ? &from : &dominator;
            marks[(*later)->index] = mark;
            *later = (*later)->dominator;
        }
    }
    return dominator;
}

static void find_dominators(Cfg *cfg)
{
    g_autofree unsigned *marks = g_new0(unsigned, cfg->count);
    for (unsigned mark = 0, changed = true; changed;) {
        changed = false;
        for (CfgNode *node = cfg->nodes + 1; node < cfg->nodes + cfg->count; node++) {
            CfgNode *dominator = meet_predecessors(node, marks, ++mark);
            changed |= dominator != node->dominator;
            node->dominator = dominator;
        }
    }
}

static void number_dominator_tree(Cfg *cfg)
{
    g_autofree unsigned *descendants = g_new0(unsigned, cfg->count);
    for (unsigned i = cfg->count; --i;)
        descendants[cfg->nodes[i].dominator->index] += descendants[i] + 1;
    for (unsigned i = 1; i < cfg->count; i++) {
        CfgNode *node = &cfg->nodes[i];
        node->first = node->last = node->dominator->last + 1;
        node->dominator->last += descendants[i] + 1;
    }
}

static void find_loop(CfgNode *header, GPtrArray *work)
{
    for (unsigned i = 0; i < header->predecessors->len; i++)
        if (cfg_dominates(header, header->predecessors->pdata[i]))
            g_ptr_array_add(work, header->predecessors->pdata[i]);
    if (work->len)
        header->loop = header;
    while (work->len) {
        CfgNode *node = g_ptr_array_steal_index_fast(work, work->len - 1);
        if (node->loop) {
            for (node = node->loop; node->outer_loop;)
                node = node->outer_loop;
            if (node == header)
                continue;
            node->outer_loop = header;
        } else {
            node->loop = header;
        }
        g_ptr_array_extend(work, node->predecessors, NULL, NULL);
    }
}

Cfg *cfg_new(LLVMValueRef function)
{
    g_autoptr(GPtrArray) order = ir_order_blocks(function);
    Cfg *cfg = g_new(Cfg, 1);
    *cfg = (Cfg){g_new0(CfgNode, order->len), order->len, g_hash_table_new(NULL, NULL)};
    for (unsigned i = 0; i < cfg->count; i++) {
        cfg->nodes[i] = (CfgNode){order->pdata[i], i, .predecessors = g_ptr_array_new(),
                                  .successors = g_ptr_array_new()};
        g_hash_table_insert(cfg->by_block, cfg->nodes[i].block, &cfg->nodes[i]);
    }
    FOR_EACH_NODE (node, cfg) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(node->block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
            CfgNode *next = cfg_node(cfg, LLVMGetSuccessor(terminator, i));
            g_ptr_array_add(node->successors, next);
            g_ptr_array_add(next->predecessors, node);
        }
    }
    find_dominators(cfg);
    number_dominator_tree(cfg);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    for (unsigned i = cfg->count; i--;)
        find_loop(&cfg->nodes[i], work);
    return cfg;
}

void cfg_free(Cfg *cfg)
{
    for (unsigned i = 0; i < cfg->count; i++) {
        g_ptr_array_unref(cfg->nodes[i].predecessors);
        g_ptr_array_unref(cfg->nodes[i].successors);
    }
    g_hash_table_unref(cfg->by_block);
    g_free(cfg->nodes);
    g_free(cfg);
}

CfgNode *cfg_node(const Cfg *cfg, LLVMBasicBlockRef block)
{
    return g_hash_table_lookup(cfg->by_block, block);
}

CfgNode *cfg_node_of(const Cfg *cfg, LLVMValueRef instruction)
{
    return cfg_node(cfg, LLVMGetInstructionParent(instruction));
}

bool cfg_dominates(const CfgNode *dominator, const CfgNode *node)
{
    return dominator->first <= node->first && node->first <= dominator->last;
}

CfgNode *cfg_irreducible_predecessor(const CfgNode *node)
{
    for (unsigned i = 0; i < node->predecessors->len; i++) {
        CfgNode *from = node->predecessors->pdata[i];
        if (from->index > node->index && !cfg_dominates(node, from))
            return from;
    }
    return NULL;
}

bool cfg_is_irreducible(const Cfg *cfg)
{
    FOR_EACH_NODE (node, cfg)
        if (cfg_irreducible_predecessor(node))
            return true;
    return false;
}

unsigned cfg_count_loops(const Cfg *cfg)
{
    unsigned count = 0;
    FOR_EACH_NODE (node, cfg)
        count += node->loop == node;
    return count;
}

bool cfg_loop_contains(const CfgNode *header, const CfgNode *node)
{
    const CfgNode *loop = node->loop;
    while (loop && loop->index > header->index)
        loop = loop->outer_loop;
    return loop == header;
}

bool cfg_runs_in_every_iteration(const CfgNode *node, const CfgNode *header)
{
    for (unsigned i = 0; i < header->predecessors->len; i++) {
        const CfgNode *from = header->predecessors->pdata[i];
        if (cfg_dominates(header, from) && !cfg_dominates(node, from))
            return false;
    }
    return true;
}
