/* Keeps the critical section of a spin lock inside the loop that takes the lock.
 *
 * A thread that leaves a loop waits there for the rest of its subgroup. If it holds a lock for
 * which they spin, it waits for ever, and the optimiser turns even careful code into that form. So
 * the loop is extended over the critical section, by a back edge after the release that is never
 * taken. A lock is recognised as an exchange or compare-exchange in a loop, whose operand is the
 * same in every iteration, and a later write through the same pointer. */
#include "vulkan/memory/memory.h"

static bool is_acquire(const Cfg *cfg, const CfgNode *node, LLVMValueRef instruction)
{
    if (!LLVMIsAAtomicCmpXchgInst(instruction) &&
        !(LLVMIsAAtomicRMWInst(instruction) &&
          LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpXchg))
        return false;
    LLVMValueRef operand_value = LLVMGetOperand(instruction, 1);
    return !LLVMIsAInstruction(operand_value) ||
           !cfg_loop_contains(node->loop, cfg_node_of(cfg, operand_value));
}

static bool is_convergent(LLVMValueRef instruction)
{
    return *ir_callee_name(instruction) &&
           ir_attribute(LLVMGetCalledValue(instruction), LLVMAttributeFunctionIndex, "convergent");
}

static bool writes_to(LLVMValueRef instruction, LLVMValueRef lock)
{
    int operand = LLVMIsAInstruction(instruction) ? origins_address_operand(instruction) : -1;
    return operand >= 0 && !LLVMIsALoadInst(instruction) &&
           LLVMGetOperand(instruction, operand) == lock;
}

/* Whether an earlier release lies between the loop and this one, or a barrier, which needs all the
 * threads and so keeps them from taking turns. */
static bool has_release_or_barrier_before(const Cfg *cfg, const CfgNode *header, LLVMValueRef lock,
                                          LLVMValueRef release)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    g_ptr_array_add(work, cfg_node_of(cfg, release));
    while (work->len) {
        CfgNode *node = g_ptr_array_steal_index_fast(work, work->len - 1);
        if (!g_hash_table_add(seen, node))
            continue;
        for (LLVMValueRef next = LLVMGetFirstInstruction(node->block); next && next != release;
             next = LLVMGetNextInstruction(next))
            if (is_convergent(next) || (writes_to(next, lock) && !cfg_loop_contains(header, node)))
                return true;
        if (node != header)
            g_ptr_array_extend(work, node->predecessors, NULL, NULL);
    }
    return false;
}

static bool is_release(const Cfg *cfg, const CfgNode *header, LLVMValueRef lock, LLVMValueRef user)
{
    const CfgNode *node = writes_to(user, lock) ? cfg_node_of(cfg, user) : NULL;
    return node && node->loop == header->outer_loop && cfg_dominates(header, node) &&
           !has_release_or_barrier_before(cfg, header, lock, user);
}

void vulkan_extend_loop(VulkanProgram *program, LLVMBasicBlockRef header, LLVMValueRef last)
{
    LLVMValueRef rest = LLVMGetNextInstruction(last);
    LLVMBasicBlockRef from = ir_split_before(program, rest);
    LLVMBuildCondBr(program->builder, vulkan_build_false(program), header,
                    LLVMGetInstructionParent(rest));
    for (LLVMValueRef phi = LLVMGetFirstInstruction(header); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        LLVMAddIncoming(phi, &phi, &from, 1);
}

static void stretch_locks(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(Cfg) cfg = cfg_new(function);
    g_autoptr(GPtrArray) edges = g_ptr_array_new(); /* Pairs of a release and a header. */
    FOR_EACH_NODE (node, cfg) {
        FOR_EACH_INSTRUCTION (instruction, node->block) {
            if (!node->loop || !is_acquire(cfg, node, instruction))
                continue;
            LLVMValueRef lock = LLVMGetOperand(instruction, 0);
            if (LLVMIsAConstantPointerNull(lock) || LLVMIsUndef(lock))
                continue; /* These list no uses. */
            FOR_EACH_USE (use, lock) {
                if (is_release(cfg, node->loop, lock, LLVMGetUser(use))) {
                    g_ptr_array_add(edges, LLVMGetUser(use));
                    g_ptr_array_add(edges, node->loop->block);
                }
            }
        }
    }
    for (unsigned i = 0; i < edges->len; i += 2)
        vulkan_extend_loop(program, edges->pdata[i + 1], edges->pdata[i]);
}

bool vulkan_stretch_locks(VulkanProgram *program)
{
    FOR_EACH_KERNEL (function, program)
        stretch_locks(program, function);
    return true;
}
