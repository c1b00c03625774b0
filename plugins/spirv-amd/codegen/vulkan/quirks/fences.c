/* lavapipe 22.3 takes whatever orders memory at the workgroup's scope for a barrier. It then goes
 * wrong if subgroups pass different numbers of them, as they may in a loop.
 * There, a fence gets the device's scope. Volatile accesses and ordered atomics have that
 * everywhere. */
#include "vulkan/stages.h"

#include <string.h>

static bool is_workgroup_barrier(LLVMValueRef instruction)
{
    LLVMValueRef scope = strcmp(ir_callee_name(instruction), "vulkan.barrier") == 0 &&
                                 LLVMGetNumArgOperands(instruction)
                             ? LLVMIsAConstantInt(LLVMGetOperand(instruction, 0))
                             : NULL;
    return scope && LLVMConstIntGetZExtValue(scope) == SpvScopeWorkgroup;
}

static void widen_fences(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    for (const CfgNode *node = cfg->nodes; node < cfg->nodes + cfg->count; node++) {
        /* Beside a barrier, as around HIP's __syncthreads(), it is reached by all alike. */
        bool may_be_uneven = node->loop != NULL;
        FOR_EACH_INSTRUCTION (instruction, node->block)
            may_be_uneven &= !is_workgroup_barrier(instruction);
        FOR_EACH_INSTRUCTION (instruction, node->block)
            if (may_be_uneven && LLVMIsAFenceInst(instruction))
                LLVMSetAtomicSyncScopeID(instruction, LLVMGetSyncScopeID(program->context, "", 0));
    }
}

bool vulkan_widen_fences(VulkanProgram *program)
{
    for (unsigned i = 0; i < program->kernels->len; i++)
        widen_fences(program, ((VulkanKernel *)program->kernels->pdata[i])->function);
    return true;
}
