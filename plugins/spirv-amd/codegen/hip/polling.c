/* A GPU lets the other warps of a block run while one polls memory for their results. A CPU driver
 * runs each few threads until a barrier, so there the poll would never end. A sync in each loop
 * that polls gives every thread its turn. */
#include "hip_private.h"

/* Whether the loop's way out depends on something that it loads. */
static bool ends_by_loaded_value(const Cfg *cfg, const CfgNode *header)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    for (const CfgNode *node = header; node < cfg->nodes + cfg->count; node++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (cfg_loop_contains(header, node) &&
                !cfg_loop_contains(header, cfg_node(cfg, LLVMGetSuccessor(branch, i))))
                g_ptr_array_add(work, branch);
    }
    while (work->len) {
        LLVMValueRef user = g_ptr_array_steal_index_fast(work, work->len - 1);
        if (LLVMIsALoadInst(user))
            return true;
        for (int i = 0; i < LLVMGetNumOperands(user); i++) {
            LLVMValueRef operand = LLVMIsAInstruction(LLVMGetOperand(user, i));
            const CfgNode *node = operand ? cfg_node(cfg, LLVMGetInstructionParent(operand)) : NULL;
            if (node && cfg_loop_contains(header, node) && g_hash_table_add(seen, operand))
                g_ptr_array_add(work, operand);
        }
    }
    return false;
}

void hip_take_turns_polling(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    g_autofree bool *loads_volatile = g_new0(bool, cfg->count);
    for (unsigned i = 0; i < cfg->count; i++)
        FOR_EACH_INSTRUCTION (instruction, cfg->nodes[i].block)
            if (LLVMIsALoadInst(instruction) && LLVMGetVolatile(instruction))
                for (const CfgNode *loop = cfg->nodes[i].loop; loop; loop = loop->outer_loop)
                    loads_volatile[loop->index] = true;
    for (unsigned i = 0; i < cfg->count; i++)
        if (loads_volatile[i] && ends_by_loaded_value(cfg, &cfg->nodes[i]))
            hip_sync_warp_before(program, ir_first_non_phi(cfg->nodes[i].block));
}
