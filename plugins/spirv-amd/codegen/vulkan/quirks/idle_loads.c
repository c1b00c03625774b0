/* lavapipe runs a short branch, and the rest of a loop's body after a break, even when no thread is
 * there, and Mesa 26 then still performs a load whose address is the same for all threads. So
 * `if (p && *p)` crashes it. Such a load gets an address that only seems to differ among threads: a
 * zero made from the lane's number is added. A host may fold that away by a specialization
 * constant. */
#include "vulkan/stages.h"

#define GUARD_CONSTANT "vulkan.spec.999.guard_idle_loads"

typedef struct {
    LLVMBasicBlockRef merge;
    int loop; /* The index of the innermost loop's Construct; -1 outside any. */
    bool is_branch;
    bool after_exit; /* Threads may have left this construct or one around it. */
} Construct;

static bool is_device_load(const VulkanProgram *program, LLVMValueRef instruction)
{
    const VulkanAccess *access = vulkan_access_of(program, instruction);
    return access && !access->object && (access->op == SpvOpLoad || access->op == SpvOpAtomicLoad);
}

static LLVMValueRef build_zero(VulkanProgram *program, LLVMValueRef function)
{
    LLVMTypeRef word = ir_int_type(program, 32);
    ir_build_at_entry(program, function);
    LLVMValueRef lane = vulkan_build_input(program, SpvBuiltInSubgroupLocalInvocationId, 0);
    LLVMValueRef is_on = ir_call(program, GUARD_CONSTANT, word, IR_VALUES(ir_i32(program, 1)));
    LLVMValueRef zero =
        build(program->builder, build_by(program->builder, lane, LLVMLShr, 16), LLVMAnd, is_on);
    return build_resize(program->builder, zero, 64, false);
}

static void guard_block(VulkanProgram *program, LLVMBasicBlockRef block, LLVMValueRef *zero)
{
    FOR_EACH_INSTRUCTION (load, block) {
        if (!is_device_load(program, load))
            continue;
        if (!*zero)
            *zero = build_zero(program, LLVMGetBasicBlockParent(block));
        ir_build_before(program, load);
        LLVMSetOperand(load, 1, build(program->builder, LLVMGetOperand(load, 1), LLVMAdd, *zero));
    }
}

static bool branches_to(LLVMValueRef terminator, LLVMBasicBlockRef block)
{
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        if (LLVMGetSuccessor(terminator, i) == block)
            return true;
    return false;
}

static void guard_function(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Construct));
    g_array_append_vals(stack, &(Construct){.loop = -1}, 1);
    LLVMValueRef zero = NULL;
    FOR_EACH_BLOCK (block, function) {
        Construct *all = (Construct *)stack->data;
        if (all[stack->len - 1].merge == block)
            g_array_set_size(stack, stack->len - 1);
        Construct *top = &all[stack->len - 1];
        if (top->is_branch || top->after_exit)
            guard_block(program, block, &zero);

        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        all[0].is_branch |= LLVMIsAReturnInst(terminator) != NULL; /* What follows is its `else`. */
        if (top->loop >= 0 && branches_to(terminator, all[top->loop].merge))
            for (unsigned i = top->loop; i < stack->len; i++)
                all[i].after_exit = true;
        const VulkanMerge *merge = g_hash_table_lookup(program->internals->merges, block);
        if (merge)
            g_array_append_vals(stack,
                                &(Construct){merge->merge,
                                             merge->next_iteration ? (int)stack->len : top->loop,
                                             !merge->next_iteration, top->after_exit},
                                1);
    }
}

bool vulkan_guard_idle_loads(VulkanProgram *program)
{
    FOR_EACH_KERNEL (kernel, program)
        guard_function(program, kernel);
    return true;
}
