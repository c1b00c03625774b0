/* A loop with several entries gets a single one: every jump to an entry sets a selector variable
 * and goes to a new header, which branches on it. The function has no phis at this point. LLVM 22's
 * own pass for this loses incoming values, and so is not used. */
#include "stages.h"

/* The blocks on cycles through `node` that avoid `above`, which dominates them all. */
static GPtrArray *find_cycles(CfgNode *node, const CfgNode *above, GHashTable *members)
{
    g_autoptr(GHashTable) ancestors = g_hash_table_new(NULL, NULL);
    GPtrArray *nodes = g_ptr_array_new();
    g_ptr_array_extend(nodes, node->predecessors, NULL, NULL);
    while (nodes->len) {
        CfgNode *from = g_ptr_array_steal_index_fast(nodes, nodes->len - 1);
        if (from != above && g_hash_table_add(ancestors, from))
            g_ptr_array_extend(nodes, from->predecessors, NULL, NULL);
    }
    g_ptr_array_add(nodes, node);
    g_hash_table_add(members, node);
    for (unsigned i = 0; i < nodes->len; i++) {
        GPtrArray *successors = ((CfgNode *)nodes->pdata[i])->successors;
        for (unsigned j = 0; j < successors->len; j++)
            if (g_hash_table_contains(ancestors, successors->pdata[j]) &&
                g_hash_table_add(members, successors->pdata[j]))
                g_ptr_array_add(nodes, successors->pdata[j]);
    }
    return nodes;
}

static bool is_entry(const CfgNode *node, GHashTable *members)
{
    for (unsigned i = 0; i < node->predecessors->len; i++)
        if (!g_hash_table_contains(members, node->predecessors->pdata[i]))
            return true;
    return false;
}

/* Each edge gets its own block for the store, or the entries would still be entries. */
static void redirect_edges(VulkanProgram *program, const CfgNode *entry, LLVMValueRef selector,
                           LLVMBasicBlockRef header)
{
    for (unsigned i = 0; i < entry->predecessors->len; i++) {
        LLVMValueRef branch =
            LLVMGetBasicBlockTerminator(((CfgNode *)entry->predecessors->pdata[i])->block);
        LLVMBasicBlockRef edge = LLVMInsertBasicBlockInContext(program->context, header, "");
        LLVMSetSuccessor(branch, LLVMGetSuccessor(branch, 0) != entry->block, edge);
        LLVMPositionBuilderAtEnd(program->builder, edge);
        LLVMBuildStore(program->builder, ir_i32(program, entry->index), selector);
        LLVMBuildBr(program->builder, header);
    }
}

static void add_header(VulkanProgram *program, LLVMValueRef function, const GPtrArray *entries)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef selector = ir_add_variable(program, function, ir_int_type(program, 32));
    LLVMBasicBlockRef test = LLVMAppendBasicBlockInContext(program->context, function, "");
    for (unsigned i = 0; i < entries->len; i++)
        redirect_edges(program, entries->pdata[i], selector, test);
    LLVMPositionBuilderAtEnd(builder, test);
    LLVMValueRef chosen = LLVMBuildLoad2(builder, ir_int_type(program, 32), selector, "");
    for (unsigned i = 0; i + 1 < entries->len; i++) {
        const CfgNode *entry = entries->pdata[i];
        test = LLVMAppendBasicBlockInContext(program->context, function, "");
        LLVMBuildCondBr(builder, build_compare_by(builder, chosen, LLVMIntEQ, entry->index),
                        entry->block, test);
        LLVMPositionBuilderAtEnd(builder, test);
    }
    LLVMBuildBr(builder, ((CfgNode *)entries->pdata[entries->len - 1])->block);
}

/* Cycles that share a block with those already `changed` wait for the next round. */
static void reduce_cycles(VulkanProgram *program, CfgNode *node, const CfgNode *above,
                          GHashTable *changed)
{
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) nodes = find_cycles(node, above, members);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (unsigned i = 0; i < nodes->len; i++) {
        if (g_hash_table_contains(changed, nodes->pdata[i]))
            return;
        if (is_entry(nodes->pdata[i], members))
            g_ptr_array_add(entries, nodes->pdata[i]);
    }
    for (unsigned i = 0; i < nodes->len; i++)
        g_hash_table_add(changed, nodes->pdata[i]);
    add_header(program, LLVMGetBasicBlockParent(node->block), entries);
}

bool vulkan_reduce_loops(VulkanProgram *program, const Cfg *cfg)
{
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    for (CfgNode *node = cfg->nodes; node < cfg->nodes + cfg->count; node++) {
        for (unsigned i = 0; i < node->predecessors->len; i++) {
            CfgNode *from = node->predecessors->pdata[i];
            if (from->index > node->index && !cfg_dominates(node, from) &&
                !g_hash_table_contains(changed, node))
                reduce_cycles(program, node, cfg_common_dominator(node, from), changed);
        }
    }
    return g_hash_table_size(changed) > 0;
}
