/* lavapipe 22.3 treats anything that orders memory at the workgroup's scope as a barrier. It then
 * goes wrong if subgroups pass different numbers of them, as they may in a loop. So a fence in a
 * loop gets the device's scope. Volatile accesses and ordered atomics get that scope everywhere. */
#include "vulkan/stages.h"

static bool is_workgroup_barrier(LLVMValueRef instruction)
{
    if (!ir_calls(instruction, "vulkan.barrier"))
        return false;
    LLVMValueRef scope = LLVMIsAConstantInt(LLVMGetOperand(instruction, 0));
    return scope && LLVMConstIntGetZExtValue(scope) == SpvScopeWorkgroup;
}

static void widen_fences(LLVMValueRef kernel)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    FOR_EACH_NODE (node, cfg) {
        /* A fence in the same block as a barrier, as in __syncthreads(), is reached by all threads.
         */
        bool may_be_uneven = node->loop != NULL;
        FOR_EACH_INSTRUCTION (instruction, node->block)
            may_be_uneven &= !is_workgroup_barrier(instruction);
        FOR_EACH_INSTRUCTION (instruction, node->block)
            if (may_be_uneven && LLVMIsAFenceInst(instruction))
                LLVMSetAtomicSingleThread(instruction, false); /* This gives the widest scope. */
    }
}

bool vulkan_widen_fences(VulkanProgram *program)
{
    FOR_EACH_KERNEL (kernel, program)
        widen_fences(kernel);
    return true;
}
