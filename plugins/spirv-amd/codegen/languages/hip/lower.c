/* Finishes each flat kernel: makes the synchronisation that a warp's lockstep implies explicit,
 * brings all threads to every such point, replaces those calls with their bodies, and adds the
 * check for loops that a driver cut short. */
#include "hip_private.h"

#include <string.h>

/* A kernel has this attribute if it still called through a pointer when hip_order_accesses ran. */
#define HAD_CALLS_ATTRIBUTE "hip-had-calls"

/* reg2mem would split the edges itself, but update a dominator tree after each. */
bool hip_demote_values(VulkanProgram *program, LLVMValueRef kernel)
{
    return vulkan_run_passes_on(program, kernel, "break-crit-edges,reg2mem");
}

bool hip_promote_values(VulkanProgram *program, LLVMValueRef kernel)
{
    if (!vulkan_run_passes_on(program, kernel, "unreachableblockelim"))
        return false;
    vulkan_promote_variables(program, kernel);
    return true;
}

static bool has_loop_with_several_entries(LLVMValueRef kernel)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    return cfg_is_irreducible(cfg);
}

/* Gives each loop a preheader, and one that may poll a single entry. */
static bool simplify_loops(VulkanProgram *program, LLVMValueRef kernel)
{
    if (hip_may_poll(kernel) && has_loop_with_several_entries(kernel)) {
        if (!hip_demote_values(program, kernel))
            return false;
        cfg_free(vulkan_reduce_loops(program, kernel));
        if (!hip_promote_values(program, kernel))
            return false;
    }
    /* Like reg2mem, loop-simplify is slow at splitting many edges. */
    return vulkan_run_passes_on(program, kernel,
                                vulkan_has_many_blocks(kernel) ? "break-crit-edges,loop-simplify"
                                                               : "loop-simplify");
}

/* The variables, arguments and loaded values that a pointer may be derived from. */
static GPtrArray *pointer_origins(LLVMValueRef pointer)
{
    GPtrArray *origins = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    g_ptr_array_add(work, pointer);
    while (work->len) {
        LLVMValueRef value = g_ptr_array_steal_index_fast(work, work->len - 1);
        bool is_derived = LLVMIsAGetElementPtrInst(value) || LLVMIsAAddrSpaceCastInst(value) ||
                          LLVMIsAPHINode(value) || LLVMIsASelectInst(value) ||
                          LLVMIsAConstantExpr(value);
        if (!is_derived)
            g_ptr_array_add(origins, value);
        for (int i = 0; is_derived && i < LLVMGetNumOperands(value); i++) {
            LLVMValueRef operand = LLVMGetOperand(value, i);
            if (ir_is_address(operand) && g_hash_table_add(seen, operand))
                g_ptr_array_add(work, operand);
        }
    }
    return origins;
}

/* A thread that traps must still walk past the barriers of the others. */
static HipEnds unify_exits(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    HipEnds ends = {LLVMAppendBasicBlockInContext(program->context, kernel, "exit"), NULL};
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        bool traps = LLVMIsAUnreachableInst(instruction);
        if (traps && !ends.trap) {
            ends.trap = LLVMInsertBasicBlockInContext(program->context, ends.exit, "trap");
            LLVMPositionBuilderAtEnd(program->builder, ends.trap);
            LLVMBuildBr(program->builder, ends.exit);
        }
        bool leaves = traps || LLVMIsAReturnInst(instruction);
        if (leaves) {
            ir_build_before(program, instruction);
            LLVMBuildBr(program->builder, traps ? ends.trap : ends.exit);
        }
        if (leaves || ir_calls(instruction, "llvm.trap"))
            ir_replace(instruction, NULL);
    }
    LLVMPositionBuilderAtEnd(program->builder, ends.exit);
    LLVMBuildRetVoid(program->builder);
    return ends;
}

/* A __managed__ variable is a pointer that the runtime sets, to a device address. */
static bool is_managed_variable(LLVMValueRef value)
{
    g_autofree char *storage = g_strconcat(ir_name(value), ".managed", NULL);
    return LLVMIsAGlobalVariable(value) && LLVMGetNamedGlobal(LLVMGetGlobalParent(value), storage);
}

/* Whether the instruction loads a pointer from device memory, as opposed to a local variable or a
 * struct argument. */
static bool loads_pointer(LLVMValueRef instruction)
{
    LLVMValueRef load =
        LLVMIsAIntToPtrInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction;
    if (!ir_is_address(instruction) || !LLVMIsALoadInst(load) ||
        is_managed_variable(LLVMGetOperand(load, 0)))
        return false;
    g_autoptr(GPtrArray) origins = pointer_origins(LLVMGetOperand(load, 0));
    for (unsigned i = 0; i < origins->len; i++)
        if (ir_address_space(origins->pdata[i]) == VULKAN_SPACE_DEVICE ||
            LLVMIsALoadInst(origins->pdata[i]) || LLVMIsAIntToPtrInst(origins->pdata[i]))
            return true;
    return false;
}

static bool has_syncs(LLVMValueRef kernel)
{
    FOR_EACH_INSTRUCTION_OF (instruction, kernel)
        if (hip_sync_of(instruction))
            return true;
    return false;
}

static bool lower_kernel(VulkanProgram *program, LLVMValueRef kernel)
{
    program->diagnostics->current = kernel;
    uint32_t flags = 0;
    FOR_EACH_INSTRUCTION_OF (instruction, kernel)
        flags |= loads_pointer(instruction) ? HIP_KERNEL_LOADS_POINTERS : 0;
    /* The syncs are added a second time, since the optimiser may have swapped the sides of a
     * branch. Stores are ordered again only if it has inlined a call through a pointer: otherwise
     * two stores with no sync between them come from one statement of an unrolled loop. */
    hip_add_implied_syncs(program, kernel,
                          LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex,
                                                        HAD_CALLS_ATTRIBUTE,
                                                        strlen(HAD_CALLS_ATTRIBUTE)));
    bool has_other_syncs = has_syncs(kernel);
    hip_order_row_updates(program, kernel);
    bool polls = hip_may_poll(kernel) && hip_take_turns_polling(program, kernel);
    HipEnds ends = unify_exits(program, kernel);
    if (!hip_keep_in_step(program, kernel, ends))
        return false;
    if (polls) {
        ir_build_at_entry(program, kernel);
        hip_build_with_state(program, "count_block", NULL, IR_VALUES(ir_i32(program, 1)));
    }
    ir_build_before(program, LLVMGetBasicBlockTerminator(ends.exit));
    if (polls)
        hip_build_with_state(program, "count_block", NULL, IR_VALUES(ir_i32(program, -1)));
    hip_build_with_state(program, "check_loops", NULL, NULL, 0);
    flags |= hip_give_syncs_bodies(program, kernel, !has_other_syncs && !polls);

    g_autofree char *text = g_strdup_printf("%u", flags);
    LLVMAddTargetDependentFunctionAttr(kernel, HIP_FLAGS_ATTRIBUTE, text);
    return true;
}

static void name_faulting_kernel(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    for (unsigned i = 0; i < instructions->len; i++)
        if (ir_calls(instructions->pdata[i], "hip_kernel_hash"))
            ir_replace(instructions->pdata[i], ir_i32(program, g_str_hash(ir_name(kernel))));
}

static bool calls_through_pointer(LLVMValueRef kernel)
{
    FOR_EACH_INSTRUCTION_OF (instruction, kernel)
        if (LLVMIsACallInst(instruction) &&
            !(ir_callee(instruction) && LLVMIsDeclaration(ir_callee(instruction))))
            return true;
    return false;
}

bool hip_order_accesses(VulkanProgram *program)
{
    FOR_EACH_KERNEL (function, program) {
        hip_add_implied_syncs(program, function, true);
        if (calls_through_pointer(function))
            LLVMAddTargetDependentFunctionAttr(function, HAD_CALLS_ATTRIBUTE, "");
    }
    return true;
}

/* A lock's loop must hold its critical section before it is laid out. A plain sync may stand in
 * there, since it does not care which lanes take part. */
static bool stretch_locks(VulkanProgram *program)
{
    LLVMValueRef sync = LLVMGetNamedFunction(program->module, "hip_sync_warp");
    if (sync)
        ir_remove_attribute(sync, LLVMAttributeFunctionIndex, "convergent");
    return vulkan_stretch_locks(program);
}

bool hip_lower(VulkanProgram *program)
{
    FOR_EACH_KERNEL (function, program)
        if (!simplify_loops(program, function))
            return false;
    if (!stretch_locks(program))
        return false;
    FOR_EACH_KERNEL (function, program)
        if (!lower_kernel(program, function))
            return false;
    if (!library_link(program, library_open(program, &hip_library)) || !vulkan_inline(program))
        return false;
    FOR_EACH_KERNEL (function, program)
        name_faulting_kernel(program, function);
    hip_add_spilled_copies(program);
    return true;
}

/* On lavapipe 22.3 the check costs more than all the rest of a short kernel. It is itself a loop,
 * so a kernel with just one has none that could be cut short. */
bool hip_drop_needless_loop_checks(VulkanProgram *program)
{
    static const char constant[] = "vulkan.spec." G_STRINGIFY(HIP_CONSTANT_CHECK_LOOPS) ".";
    FOR_EACH_KERNEL (kernel, program) {
        g_autoptr(Cfg) cfg = cfg_new(kernel);
        if (cfg_count_loops(cfg) > 1 || cfg_is_irreducible(cfg))
            continue;
        g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
        for (unsigned i = 0; i < instructions->len; i++)
            if (ir_calls_prefixed(instructions->pdata[i], constant))
                ir_replace(instructions->pdata[i], ir_i32(program, 0));
    }
    return true;
}
