/* Loops, made ready for the structurer.
 *
 * A loop with several entries gets a single one: every jump to an entry sets a selector variable
 * and goes to a new header, which branches on it. LLVM 22's own pass for this loses incoming
 * values.
 *
 * Two loops may share a header. If only one passes a barrier, the other is nested within it, so
 * that threads wait there for each other instead of reaching the barrier in different iterations.
 */
#include "vulkan/stages.h"

#include <string.h>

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

/* Each edge gets its own block for the store, since a branch may lead to two entries. */
static void redirect_edges(VulkanProgram *program, const CfgNode *entry, LLVMValueRef selector,
                           LLVMBasicBlockRef header)
{
    for (unsigned i = 0; i < entry->predecessors->len; i++) {
        LLVMValueRef branch =
            LLVMGetBasicBlockTerminator(((CfgNode *)entry->predecessors->pdata[i])->block);
        if (i && entry->predecessors->pdata[i] == entry->predecessors->pdata[i - 1])
            continue;
        LLVMBasicBlockRef edge = LLVMInsertBasicBlockInContext(program->context, header, "");
        ir_redirect(branch, entry->block, edge);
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

Cfg *vulkan_reduce_loops(VulkanProgram *program, LLVMValueRef function)
{
    for (;;) {
        g_autoptr(Cfg) cfg = cfg_new(function);
        g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
        FOR_EACH_NODE (node, cfg) {
            CfgNode *from = cfg_irreducible_predecessor(node);
            if (from && !g_hash_table_contains(changed, node))
                reduce_cycles(program, node, cfg_common_dominator(node, from), changed);
        }
        if (!g_hash_table_size(changed))
            return g_steal_pointer(&cfg);
    }
}

static bool has_barrier(const CfgNode *node)
{
    FOR_EACH_INSTRUCTION (instruction, node->block)
        if (strstr(ir_callee_name(instruction), "barrier"))
            return true;
    return false;
}

/* The blocks that an iteration of the loop may reach at or after one of its `barriers`. */
static GHashTable *find_after_barriers(const CfgNode *header, const GSList *barriers)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    for (; barriers; barriers = barriers->next)
        g_ptr_array_add(work, barriers->data);
    while (work->len) {
        CfgNode *node = g_ptr_array_steal_index_fast(work, work->len - 1);
        if (!cfg_loop_contains(header, node) || !g_hash_table_add(found, node))
            continue;
        for (unsigned i = 0; i < node->successors->len; i++)
            if (node->successors->pdata[i] != header)
                g_ptr_array_add(work, node->successors->pdata[i]);
    }
    return found;
}

/* Moves the inputs that now arrive through `outer` to a phi there. */
static void split_phi(VulkanProgram *program, LLVMValueRef phi, LLVMBasicBlockRef outer,
                      GHashTable *outer_blocks)
{
    LLVMPositionBuilderAtEnd(program->builder, outer);
    LLVMValueRef outer_phi = LLVMBuildPhi(program->builder, LLVMTypeOf(phi), "");
    ir_build_before(program, phi);
    LLVMValueRef inner_phi = LLVMBuildPhi(program->builder, LLVMTypeOf(phi), "");
    LLVMAddIncoming(inner_phi, &outer_phi, &outer, 1);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        LLVMAddIncoming(g_hash_table_contains(outer_blocks, from) ? outer_phi : inner_phi, &value,
                        &from, 1);
    }
    ir_replace(phi, inner_phi);
}

static void separate_loop(VulkanProgram *program, const CfgNode *header, const GSList *barriers)
{
    g_autoptr(GHashTable) after_barriers = find_after_barriers(header, barriers);
    g_autoptr(GHashTable) outer_blocks = g_hash_table_new(NULL, NULL);
    bool has_outer_loop = false, has_inner_loop = false;
    for (unsigned i = 0; i < header->predecessors->len; i++) {
        CfgNode *from = header->predecessors->pdata[i];
        bool is_after_barrier = g_hash_table_contains(after_barriers, from);
        has_outer_loop |= is_after_barrier;
        if (is_after_barrier || !cfg_dominates(header, from))
            g_hash_table_add(outer_blocks, from->block);
        else
            has_inner_loop = true;
    }
    if (!has_outer_loop || !has_inner_loop)
        return;
    LLVMBasicBlockRef outer = LLVMInsertBasicBlockInContext(program->context, header->block, "");
    for (unsigned i = 0; i < header->predecessors->len; i++) {
        CfgNode *from = header->predecessors->pdata[i];
        if (g_hash_table_contains(outer_blocks, from->block))
            ir_redirect(LLVMGetBasicBlockTerminator(from->block), header->block, outer);
    }
    for (LLVMValueRef phi = LLVMGetFirstInstruction(header->block), next; LLVMIsAPHINode(phi);
         phi = next) {
        next = LLVMGetNextInstruction(phi);
        split_phi(program, phi, outer, outer_blocks);
    }
    LLVMPositionBuilderAtEnd(program->builder, outer);
    LLVMBuildBr(program->builder, header->block);
}

void vulkan_separate_loops(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(Cfg) cfg = cfg_new(function);
    g_autofree GSList **barriers = g_new0(GSList *, cfg->count); /* Of each loop. */
    FOR_EACH_NODE (node, cfg)
        for (CfgNode *loop = has_barrier(node) ? node->loop : NULL; loop; loop = loop->outer_loop)
            barriers[loop->index] = g_slist_prepend(barriers[loop->index], node);
    FOR_EACH_NODE (node, cfg) {
        if (barriers[node->index] && node->predecessors->len > 2)
            separate_loop(program, node, barriers[node->index]);
        g_slist_free(barriers[node->index]);
    }
}
