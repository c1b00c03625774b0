/* Small helpers over LLVM's C API, shared by the Vulkan stages. */
#include "edit.h"

#include <llvm-c/DebugInfo.h>

const char *ir_callee_name(LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction) || !LLVMIsAFunction(LLVMGetCalledValue(instruction)))
        return "";
    return ir_name(LLVMGetCalledValue(instruction));
}

bool ir_calls(LLVMValueRef instruction, const char *name)
{
    return instruction && g_str_equal(ir_callee_name(instruction), name);
}

bool ir_calls_prefixed(LLVMValueRef instruction, const char *prefix)
{
    return g_str_has_prefix(ir_callee_name(instruction), prefix);
}

LLVMValueRef ir_function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

void ir_add_callers(GHashTable *callers, LLVMValueRef callee)
{
    for (GQueue work = G_QUEUE_INIT; callee; callee = g_queue_pop_head(&work)) {
        FOR_EACH_USE (use, callee) {
            LLVMValueRef user = LLVMIsAInstruction(LLVMGetUser(use));
            if (user && g_hash_table_add(callers, ir_function_of(user)))
                g_queue_push_tail(&work, ir_function_of(user));
        }
    }
}

LLVMTypeRef ir_indirect_type(LLVMValueRef function, unsigned index)
{
    LLVMAttributeRef attribute =
        ir_attribute(function, index + 1, "byval") ?: ir_attribute(function, index + 1, "byref");
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

bool ir_is_address(LLVMValueRef value)
{
    return ir_is_pointer(LLVMTypeOf(value));
}

bool ir_is_void(LLVMValueRef instruction)
{
    return LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVoidTypeKind;
}

unsigned ir_address_space(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

LLVMTypeRef ir_variable_type(LLVMValueRef variable)
{
    return LLVMIsAAllocaInst(variable) ? LLVMGetAllocatedType(variable)
                                       : LLVMGlobalGetValueType(variable);
}

bool ir_is_composite(LLVMTypeRef type)
{
    return ir_is_aggregate(type) || ir_is_vector(type);
}

uint64_t ir_size(const VulkanProgram *program, LLVMTypeRef type)
{
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(program->module), type);
}

uint64_t ir_store_size(const VulkanProgram *program, LLVMTypeRef type)
{
    return LLVMStoreSizeOfType(LLVMGetModuleDataLayout(program->module), type);
}

uint64_t ir_offset(const VulkanProgram *program, LLVMTypeRef type, uint64_t index)
{
    return ir_member_offset(LLVMGetModuleDataLayout(program->module), type, index);
}

uint64_t ir_alignment_at(uint64_t alignment, uint64_t offset)
{
    uint64_t bits = alignment | offset;
    return bits & -bits;
}

uint64_t ir_align_up(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

LLVMTypeRef ir_int_type(const VulkanProgram *program, unsigned bits)
{
    return LLVMIntTypeInContext(program->context, bits);
}

LLVMValueRef ir_i32(const VulkanProgram *program, int64_t value)
{
    return LLVMConstInt(ir_int_type(program, 32), (uint32_t)value, false);
}

LLVMValueRef ir_i64(const VulkanProgram *program, int64_t value)
{
    return LLVMConstInt(ir_int_type(program, 64), value, false);
}

GPtrArray *ir_instructions(LLVMValueRef function)
{
    GPtrArray *instructions = g_ptr_array_new();
    FOR_EACH_INSTRUCTION_OF (instruction, function)
        g_ptr_array_add(instructions, instruction);
    return instructions;
}

void ir_build_before(VulkanProgram *program, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(program->builder, instruction);
    LLVMSetCurrentDebugLocation2(program->builder, LLVMInstructionGetDebugLoc(instruction));
}

void ir_build_at_entry(VulkanProgram *program, LLVMValueRef function)
{
    ir_build_before(program, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
}

LLVMValueRef ir_add_variable(VulkanProgram *program, LLVMValueRef function, LLVMTypeRef type)
{
    ir_build_at_entry(program, function);
    return LLVMBuildAlloca(program->builder, type, "");
}

LLVMValueRef ir_first_non_phi(LLVMBasicBlockRef block)
{
    LLVMValueRef instruction = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef value)
{
    if (value)
        LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

LLVMValueRef ir_call(VulkanProgram *program, const char *name, LLVMTypeRef result,
                     LLVMValueRef *arguments, unsigned count)
{
    g_autofree LLVMTypeRef *parameters = g_new(LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(program->module, name);
    if (!function)
        function = LLVMAddFunction(program->module, name, type);
    LLVMValueRef call = LLVMBuildCall2(program->builder, type, function, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

LLVMValueRef ir_reinterpret(VulkanProgram *program, LLVMValueRef value, LLVMTypeRef type)
{
    if (LLVMTypeOf(value) == type)
        return value;
    if (ir_is_address(value))
        value = LLVMBuildPtrToInt(program->builder, value, ir_int_type(program, 64), "");
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        return LLVMBuildBitCast(program->builder, value, type, "");
    value = LLVMBuildBitCast(program->builder, value, ir_int_type(program, 64), "");
    return LLVMBuildIntToPtr(program->builder, value, type, "");
}

LLVMValueRef ir_byte_offset(VulkanProgram *program, LLVMValueRef pointer, LLVMValueRef offset)
{
    return LLVMBuildGEP2(program->builder, ir_int_type(program, 8), pointer, &offset, 1, "");
}

void ir_redirect(LLVMValueRef terminator, LLVMBasicBlockRef block, LLVMBasicBlockRef replacement)
{
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        if (LLVMGetSuccessor(terminator, i) == block)
            LLVMSetSuccessor(terminator, i, replacement);
}

static void redirect_predecessors(LLVMBasicBlockRef block, LLVMBasicBlockRef replacement)
{
    g_autoptr(GPtrArray) branches = g_ptr_array_new();
    FOR_EACH_USE (use, LLVMBasicBlockAsValue(block))
        if (LLVMIsATerminatorInst(LLVMGetUser(use)))
            g_ptr_array_add(branches, LLVMGetUser(use));
    for (unsigned i = 0; i < branches->len; i++)
        ir_redirect(branches->pdata[i], block, replacement);
}

void ir_move_head(VulkanProgram *program, LLVMValueRef instruction)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    LLVMSetCurrentDebugLocation2(program->builder, NULL);
    for (LLVMValueRef moved; (moved = LLVMGetFirstInstruction(block)) != instruction;) {
        g_autofree char *name = g_strdup(ir_name(moved));
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilderWithName(program->builder, moved, name);
    }
    LLVMSetCurrentDebugLocation2(program->builder, LLVMInstructionGetDebugLoc(instruction));
}

/* The first half of the block moves, and not the second. Otherwise the phis of its successors would
 * have to name another block, which LLVM's C API cannot do. */
LLVMBasicBlockRef ir_split_before(VulkanProgram *program, LLVMValueRef instruction)
{
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(program->context, tail, "");
    redirect_predecessors(tail, head);
    LLVMPositionBuilderAtEnd(program->builder, head);
    ir_move_head(program, instruction);
    return head;
}

void ir_start_block_at(VulkanProgram *program, LLVMValueRef instruction)
{
    ir_split_before(program, instruction);
    LLVMBuildBr(program->builder, LLVMGetInstructionParent(instruction));
}

LLVMBasicBlockRef ir_join_exits(VulkanProgram *program, LLVMValueRef function)
{
    LLVMBasicBlockRef exit = NULL;
    FOR_EACH_BLOCK (block, function) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        if (block == exit || LLVMGetNumSuccessors(terminator))
            continue;
        exit = exit ?: LLVMAppendBasicBlockInContext(program->context, function, "");
        ir_build_before(program, terminator);
        LLVMBuildBr(program->builder, exit);
        ir_replace(terminator, NULL);
    }
    if (exit)
        LLVMPositionBuilderAtEnd(program->builder, exit);
    return exit;
}

static bool is_constant_aggregate(LLVMValueRef value)
{
    return LLVMIsAConstantStruct(value) || LLVMIsAConstantArray(value) ||
           LLVMIsAConstantVector(value);
}

static bool needs_expansion(LLVMValueRef value)
{
    if (!is_constant_aggregate(value))
        return LLVMIsAConstantExpr(value) != NULL;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (LLVMIsAGlobalValue(LLVMGetOperand(value, i)) ||
            needs_expansion(LLVMGetOperand(value, i)))
            return true;
    return false;
}

/* The builder folds constants, so each one is frozen first and the freeze is dropped afterwards. */
static LLVMValueRef expand_constant(VulkanProgram *program, LLVMValueRef constant,
                                    GPtrArray *freezes)
{
    LLVMBuilderRef builder = program->builder;
    if (!needs_expansion(constant))
        return constant;
    unsigned count = LLVMGetNumOperands(constant);
    g_autofree LLVMValueRef *operands = g_new(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        operands[i] = expand_constant(program, LLVMGetOperand(constant, i), freezes);
    operands[0] = LLVMBuildFreeze(builder, operands[0], "");
    g_ptr_array_add(freezes, operands[0]);

    LLVMTypeRef type = LLVMTypeOf(constant);
    if (is_constant_aggregate(constant)) {
        LLVMValueRef result = LLVMGetPoison(type);
        for (unsigned i = 0; i < count; i++)
            result =
                ir_is_aggregate(type)
                    ? LLVMBuildInsertValue(builder, result, operands[i], i, "")
                    : LLVMBuildInsertElement(builder, result, operands[i], ir_i32(program, i), "");
        return result;
    }
    LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    if (opcode == LLVMGetElementPtr)
        return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), operands[0],
                             operands + 1, count - 1, "");
    if (count == 1)
        return LLVMBuildCast(builder, opcode, operands[0], type, "");
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMXor)
        return LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
    diagnose(program->diagnostics, NULL, "a constant expression on vectors is not supported");
    return constant;
}

void ir_expand_constants(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(function);
    g_autoptr(GPtrArray) freezes = g_ptr_array_new();
    g_autoptr(GHashTable) expanded = g_hash_table_new(NULL, NULL);
    ir_build_at_entry(program, function);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        for (int j = 0; j < LLVMGetNumOperands(instruction); j++) {
            LLVMValueRef operand = LLVMGetOperand(instruction, j);
            if (!needs_expansion(operand))
                continue;
            if (!g_hash_table_contains(expanded, operand))
                g_hash_table_insert(expanded, operand, expand_constant(program, operand, freezes));
            LLVMSetOperand(instruction, j, g_hash_table_lookup(expanded, operand));
        }
    }
    for (unsigned i = 0; i < freezes->len; i++)
        ir_replace(freezes->pdata[i], LLVMGetOperand(freezes->pdata[i], 0));
}

void ir_add_attribute(VulkanProgram *program, LLVMValueRef function, const char *name)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(program->context, ir_attribute_kind(name), 0));
}

void ir_remove_attribute(LLVMValueRef value, LLVMAttributeIndex index, const char *name)
{
    if (LLVMIsAFunction(value))
        LLVMRemoveEnumAttributeAtIndex(value, index, ir_attribute_kind(name));
    else
        LLVMRemoveCallSiteEnumAttribute(value, index, ir_attribute_kind(name));
}

LLVMValueRef ir_metadata_operand(LLVMValueRef owner, const char *kind, unsigned index)
{
    return ir_node_operand(ir_metadata(owner, kind), index);
}

char *ir_metadata_text(LLVMValueRef owner, const char *kind, unsigned index)
{
    return ir_node_text(ir_metadata(owner, kind), index);
}

LLVMValueRef vulkan_build_input(VulkanProgram *program, SpvBuiltIn builtin, unsigned dimension)
{
    g_autofree char *name = g_strdup_printf("vulkan.input.%d", builtin);
    return ir_call(program, name, ir_int_type(program, 32), IR_VALUES(ir_i32(program, dimension)));
}
