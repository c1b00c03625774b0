/* Finishes each flat kernel: makes the synchronisation that a warp's lockstep implies explicit,
 * brings all threads to every such point, replaces those calls with their bodies, and adds the
 * check for loops that a driver cut short. */
#include "hip_private.h"

#include <string.h>

static const HipSync syncs[] = {
    {"hip_sync_shuffle", "hip_body_shuffle",
     .kernel_flags = HIP_KERNEL_USES_WARPS | HIP_KERNEL_SHUFFLES},
    {"hip_sync_ballot", "hip_body_ballot", .needs_sums = true,
     .kernel_flags = HIP_KERNEL_USES_WARPS},
    {"hip_sync_any", "hip_body_any", .needs_sums = true, .kernel_flags = HIP_KERNEL_USES_WARPS},
    {"hip_sync_warp", "hip_body_warp", .kernel_flags = HIP_KERNEL_USES_WARPS},
    {"hip_sync_block_sum", "hip_body_block_sum", .spans_block = true, .needs_sums = true},
    {"hip_sync_block", "hip_body_block", .spans_block = true},
};

/* The arguments that every body takes first: SYNC_STATE in sync.cl. */
enum { STATE_EXCHANGE, STATE_SUMS, STATE_TURN, STATE_COUNT, MOST_SYNC_ARGUMENTS = 2 };

const HipSync *hip_sync_of(LLVMValueRef instruction)
{
    const char *name = ir_callee_name(instruction);
    for (size_t i = 0; *name && i < G_N_ELEMENTS(syncs); i++)
        if (strcmp(name, syncs[i].name) == 0)
            return &syncs[i];
    return NULL;
}

static LLVMValueRef build_void_call(VulkanProgram *program, const char *name,
                                    LLVMValueRef *arguments, unsigned count)
{
    return ir_call(program, name, LLVMVoidTypeInContext(program->context), arguments, count);
}

GPtrArray *hip_pointer_origins(LLVMValueRef pointer)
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
static LLVMBasicBlockRef unify_exits(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    LLVMBasicBlockRef exit = LLVMAppendBasicBlockInContext(program->context, kernel, "exit");
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        bool leaves = LLVMIsAReturnInst(instruction) || LLVMIsAUnreachableInst(instruction);
        if (leaves) {
            ir_build_before(program, instruction);
            LLVMBuildBr(program->builder, exit);
        }
        if (leaves || strcmp(ir_callee_name(instruction), "llvm.trap") == 0)
            ir_replace(instruction, NULL);
    }
    LLVMPositionBuilderAtEnd(program->builder, exit);
    LLVMBuildRetVoid(program->builder);
    return exit;
}

/* A __managed__ variable is a pointer that the runtime sets, to a device address. */
static bool is_managed_variable(LLVMValueRef value)
{
    g_autofree char *storage = g_strconcat(ir_name(value), ".managed", NULL);
    return LLVMIsAGlobalVariable(value) && LLVMGetNamedGlobal(LLVMGetGlobalParent(value), storage);
}

/* From device memory, that is: not from a local variable or a struct argument. */
static bool loads_pointer(LLVMValueRef instruction)
{
    LLVMValueRef load =
        LLVMIsAIntToPtrInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction;
    if (!ir_is_address(instruction) || !LLVMIsALoadInst(load) ||
        is_managed_variable(LLVMGetOperand(load, 0)))
        return false;
    g_autoptr(GPtrArray) origins = hip_pointer_origins(LLVMGetOperand(load, 0));
    for (unsigned i = 0; i < origins->len; i++)
        if (ir_address_space(origins->pdata[i]) == VULKAN_SPACE_DEVICE ||
            LLVMIsALoadInst(origins->pdata[i]) || LLVMIsAIntToPtrInst(origins->pdata[i]))
            return true;
    return false;
}

static LLVMValueRef sums_variable(VulkanProgram *program)
{
    LLVMValueRef sums = LLVMGetNamedGlobal(program->module, "hip.sums");
    if (!sums) {
        LLVMTypeRef type = LLVMArrayType2(ir_int_type(program, 32), HIP_SUM_ROWS * HIP_SUM_COLUMNS);
        sums =
            LLVMAddGlobalInAddressSpace(program->module, type, "hip.sums", VULKAN_SPACE_WORKGROUP);
        LLVMSetLinkage(sums, LLVMInternalLinkage);
        LLVMSetInitializer(sums, LLVMGetUndef(type));
    }
    return sums;
}

static void replace_with_bodies(VulkanProgram *program, LLVMValueRef kernel, uint32_t flags,
                                bool needs_sums)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    LLVMValueRef none =
        LLVMConstNull(LLVMPointerTypeInContext(program->context, VULKAN_SPACE_WORKGROUP));
    ir_build_at_entry(program, kernel);
    LLVMValueRef arguments[STATE_COUNT + MOST_SYNC_ARGUMENTS] = {
        [STATE_EXCHANGE] = flags & HIP_KERNEL_SHUFFLES ? vulkan_dynamic_workgroup_memory(
                                                             program, HIP_CONSTANT_SHUFFLE_BYTES)
                                                       : none,
        [STATE_SUMS] = needs_sums ? sums_variable(program) : none,
        [STATE_TURN] = LLVMBuildAlloca(program->builder, ir_int_type(program, 32), "turn"),
    };
    if (needs_sums)
        build_void_call(program, "hip_body_begin_sums", arguments, STATE_COUNT);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef call = instructions->pdata[i];
        const HipSync *sync = hip_sync_of(call);
        bool is_local_id = strcmp(ir_callee_name(call), "vulkan.input.27") == 0;
        if (!sync && !(is_local_id && (flags & HIP_KERNEL_USES_WARPS)))
            continue;
        unsigned count = LLVMGetNumArgOperands(call), first = sync ? 0 : STATE_COUNT;
        for (unsigned j = 0; j < count; j++)
            arguments[STATE_COUNT + j] = LLVMGetOperand(call, j);
        ir_build_before(program, call);
        ir_replace(call, ir_call(program, sync ? sync->body : "hip_body_local_id", LLVMTypeOf(call),
                                 arguments + first, STATE_COUNT + count - first));
    }
}

static bool lower_kernel(VulkanProgram *program, LLVMValueRef kernel)
{
    program->diagnostics->current = kernel;
    uint32_t flags = 0;
    FOR_EACH_BLOCK (block, kernel)
        FOR_EACH_INSTRUCTION (instruction, block)
            flags |= loads_pointer(instruction) ? HIP_KERNEL_LOADS_POINTERS : 0;
    hip_add_implied_syncs(program, kernel);
    hip_take_turns_polling(program, kernel);
    LLVMBasicBlockRef exit = unify_exits(program, kernel);
    if (!hip_keep_in_step(program, kernel, exit))
        return false;
    bool needs_sums = false;
    FOR_EACH_BLOCK (block, kernel) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            const HipSync *sync = hip_sync_of(instruction);
            flags |= sync ? sync->kernel_flags : 0;
            needs_sums |= sync && sync->needs_sums;
        }
    }
    ir_build_before(program, LLVMGetBasicBlockTerminator(exit));
    build_void_call(program, "hip_body_check_loops", NULL, 0);
    replace_with_bodies(program, kernel, flags, needs_sums);

    g_autofree char *text = g_strdup_printf("%u", flags);
    LLVMAddTargetDependentFunctionAttr(kernel, HIP_FLAGS_ATTRIBUTE, text);
    return true;
}

static void name_faulting_kernel(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    for (unsigned i = 0; i < instructions->len; i++)
        if (strcmp(ir_callee_name(instructions->pdata[i]), "hip_kernel_hash") == 0)
            ir_replace(instructions->pdata[i], ir_i32(program, g_str_hash(ir_name(kernel))));
}

bool hip_lower(VulkanProgram *program)
{
    if (!hip_is_module(program))
        return true;
    /* Each loop gets a block of its own before it. */
    if (!vulkan_run_passes(program, "function(loop-simplify)"))
        return false;
    FOR_EACH_FUNCTION (function, program->module)
        if (vulkan_is_kernel(function) && !lower_kernel(program, function))
            return false;
    if (!library_link(program, library_open(program, &hip_library)) || !vulkan_inline(program))
        return false;
    FOR_EACH_FUNCTION (function, program->module)
        if (vulkan_is_kernel(function))
            name_faulting_kernel(program, function);
    return true;
}
