/* Program-scope variables. A shader has no memory that outlives a dispatch, so they are gathered in
 * one segment of device memory, which the host fills from the reflection and passes as a hidden
 * argument. A small constant that is only read needs no host, and stays a Private variable. */
#include "constants.h"
#include "vulkan/stages.h"

#include <string.h>

static bool is_address_arithmetic(LLVMValueRef user, bool allow_dynamic_offsets)
{
    if (!LLVMIsAInstruction(user) && !LLVMIsAConstantExpr(user))
        return false;
    switch (ir_opcode(user)) {
    case LLVMGetElementPtr:
        for (int i = 1; i < LLVMGetNumOperands(user); i++)
            if (!LLVMIsAConstantInt(LLVMGetOperand(user, i)))
                return allow_dynamic_offsets;
        return true;
    case LLVMAddrSpaceCast:
    case LLVMBitCast:
        return true;
    default:
        return false;
    }
}

static bool is_read(LLVMValueRef user, LLVMValueRef pointer, bool allow_dynamic_offsets)
{
    if (LLVMIsAMemCpyInst(user) || LLVMIsAMemMoveInst(user))
        return LLVMGetOperand(user, 0) != pointer &&
               (allow_dynamic_offsets ||
                (LLVMIsAConstantInt(LLVMGetOperand(user, 2)) &&
                 LLVMConstIntGetZExtValue(LLVMGetOperand(user, 2)) <= VULKAN_PUSH_CONSTANT_LIMIT));
    return LLVMIsALoadInst(user) || LLVMIsAICmpInst(user) ||
           ir_calls_prefixed(user, "llvm.lifetime.");
}

bool vulkan_only_read(LLVMValueRef pointer, VulkanReach reach, LLVMValueRef except)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    g_ptr_array_add(work, pointer);
    while (work->len) {
        pointer = g_ptr_array_steal_index_fast(work, work->len - 1);
        FOR_EACH_USE (use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            bool is_choice = LLVMIsAPHINode(user) || LLVMIsASelectInst(user);
            if (is_choice ? reach == REACH_CHOICES
                          : is_address_arithmetic(user, reach != REACH_FIXED)) {
                if (g_hash_table_add(seen, user))
                    g_ptr_array_add(work, user);
            } else if (user != except && !is_read(user, pointer, reach != REACH_FIXED)) {
                return false;
            }
        }
    }
    return true;
}

/* Every `extern __shared__` array starts at the same address, which the optimiser must know. */
bool vulkan_merge_dynamic_memory(VulkanProgram *program)
{
    FOR_EACH_GLOBAL (global, program->module) {
        if (ir_address_space(global) != VULKAN_SPACE_WORKGROUP || !LLVMIsDeclaration(global) ||
            vulkan_spec_id_of(global))
            continue;
        LLVMValueRef merged =
            vulkan_dynamic_workgroup_memory(program, VULKAN_SPEC_WORKGROUP_MEMORY);
        LLVMSetAlignment(merged, MAX(LLVMGetAlignment(merged), LLVMGetAlignment(global)));
        LLVMReplaceAllUsesWith(global, merged);
    }
    return true;
}

/* After inlining nothing calls a function any more, but its address may still be compared. So each
 * function is replaced by a number of its own. */
static void drop_functions(VulkanProgram *program)
{
    int64_t address = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(program->module), next; function;
         function = next) {
        next = LLVMGetNextFunction(function);
        if (LLVMGetIntrinsicID(function) || g_str_has_prefix(ir_name(function), "vulkan."))
            continue;
        LLVMReplaceAllUsesWith(
            function, LLVMConstIntToPtr(ir_i64(program, address += 16), LLVMTypeOf(function)));
        if (!vulkan_is_kernel(function))
            LLVMDeleteFunction(function);
    }
}

static bool drop_special_globals(VulkanProgram *program)
{
    for (LLVMValueRef global = LLVMGetFirstGlobal(program->module), next; global; global = next) {
        next = LLVMGetNextGlobal(global);
        if (strcmp(ir_name(global), "llvm.global_ctors") == 0 &&
            ir_member_count(LLVMGlobalGetValueType(global)))
            return diagnose(
                program->diagnostics, global,
                "Vulkan runs no constructors; give each variable a constant initialiser");
        if (g_str_has_prefix(ir_name(global), "llvm.") && !LLVMGetFirstUse(global))
            LLVMDeleteGlobal(global);
    }
    return true;
}

static bool holds_address(LLVMValueRef constant)
{
    if (LLVMIsAGlobalValue(constant))
        return true;
    for (int i = 0; i < LLVMGetNumOperands(constant); i++)
        if (holds_address(LLVMGetOperand(constant, i)))
            return true;
    return false;
}

static bool belongs_in_segment(VulkanProgram *program, LLVMValueRef global)
{
    if (program->private_variables || LLVMIsDeclaration(global) ||
        ir_address_space(global) == VULKAN_SPACE_WORKGROUP)
        return false;
    return !LLVMIsGlobalConstant(global) || LLVMIsExternallyInitialized(global) ||
           ir_size(program, LLVMGlobalGetValueType(global)) > program->private_constant_limit ||
           holds_address(LLVMGetInitializer(global)) ||
           !vulkan_only_read(global, REACH_CHOICES, NULL);
}

static VulkanVariable *variable_of(VulkanProgram *program, GHashTable *indices, LLVMValueRef global)
{
    gpointer index;
    if (!g_hash_table_lookup_extended(indices, global, NULL, &index))
        return NULL;
    return &g_array_index(program->variables, VulkanVariable, GPOINTER_TO_UINT(index));
}

static void add_variable(VulkanProgram *program, GHashTable *indices, LLVMValueRef global)
{
    uint64_t alignment = LLVMPreferredAlignmentOfGlobal(program->lowering->data_layout, global);
    alignment = MAX(alignment, 4); /* An atomic on a byte takes the word around it. */
    VulkanVariable variable = {.name = g_strdup(ir_name(global)),
                               .offset = ir_align_up(program->data_size, alignment),
                               .size = ir_size(program, LLVMGlobalGetValueType(global))};
    program->data_size = ir_align_up(variable.offset + MAX(variable.size, 1), 4);
    program->data_alignment = MAX(program->data_alignment, alignment);
    g_hash_table_insert(indices, global, GUINT_TO_POINTER(program->variables->len));
    g_array_append_val(program->variables, variable);
}

static bool fill_variable(VulkanProgram *program, GHashTable *indices, LLVMValueRef global)
{
    VulkanVariable *variable = variable_of(program, indices, global);
    LLVMValueRef initializer = LLVMGetInitializer(global);
    if (LLVMIsNull(initializer) || LLVMIsUndef(initializer))
        return true;
    program->diagnostics->current = global;
    g_autofree uint8_t *image = g_try_malloc0(variable->size);
    if (!image)
        return diagnose(program->diagnostics, global, "the initialiser does not fit in memory");
    g_autoptr(GArray) relocations = g_array_new(FALSE, FALSE, sizeof(VulkanRelocation));
    if (!vulkan_constant_bytes(program, initializer, image, 0, relocations))
        return false;
    for (unsigned i = 0; i < relocations->len; i++) {
        VulkanRelocation relocation = g_array_index(relocations, VulkanRelocation, i);
        VulkanVariable *target = variable_of(program, indices, relocation.target);
        if (!target)
            return diagnose(
                program->diagnostics, global,
                "the initialiser holds the address of '%s', which is not in device memory",
                ir_name(relocation.target));
        uint64_t word;
        memcpy(&word, image + relocation.offset, sizeof word);
        word += target->offset;
        memcpy(image + relocation.offset, &word, sizeof word);
        g_array_append_vals(program->relocations, &(uint64_t){variable->offset + relocation.offset},
                            1);
    }
    variable->initial = g_bytes_new_take(g_steal_pointer(&image), variable->size);
    return true;
}

static void address_variables(VulkanProgram *program, GHashTable *indices, LLVMValueRef kernel)
{
    LLVMTypeRef pointer_type = LLVMPointerTypeInContext(program->context, VULKAN_SPACE_DEVICE);
    LLVMValueRef segment = NULL;
    g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    ir_build_at_entry(program, kernel);
    for (unsigned i = 0; i < instructions->len; i++) {
        for (int j = 0; j < LLVMGetNumOperands(instructions->pdata[i]); j++) {
            LLVMValueRef global = LLVMGetOperand(instructions->pdata[i], j);
            VulkanVariable *variable =
                LLVMIsAGlobalVariable(global) ? variable_of(program, indices, global) : NULL;
            if (!variable)
                continue;
            if (!segment)
                segment = ir_call(program, "vulkan.hidden.data", pointer_type, NULL, 0);
            if (!g_hash_table_contains(addresses, global)) {
                LLVMValueRef address =
                    ir_byte_offset(program, segment, ir_i64(program, variable->offset));
                g_hash_table_insert(
                    addresses, global,
                    LLVMBuildPointerCast(program->builder, address, LLVMTypeOf(global), ""));
            }
            LLVMSetOperand(instructions->pdata[i], j, g_hash_table_lookup(addresses, global));
        }
    }
}

bool vulkan_place_variables(VulkanProgram *program)
{
    if (!drop_special_globals(program))
        return false;
    drop_functions(program);
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    FOR_EACH_GLOBAL (global, program->module)
        if (belongs_in_segment(program, global))
            add_variable(program, indices, global);
    FOR_EACH_GLOBAL (global, program->module)
        if (g_hash_table_contains(indices, global) && !fill_variable(program, indices, global))
            return false;
    if (!program->variables->len)
        return true;
    FOR_EACH_KERNEL (kernel, program) {
        program->diagnostics->current = kernel;
        ir_expand_constants(program, kernel);
        address_variables(program, indices, kernel);
    }
    return true;
}
