/* Copies a function, which LLVM's C API cannot do in one call. */
#include "edit.h"

static void copy_attributes(LLVMValueRef from, LLVMValueRef to, LLVMAttributeIndex index)
{
    unsigned count = LLVMGetAttributeCountAtIndex(from, index);
    g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count + 1);
    LLVMGetAttributesAtIndex(from, index, attributes);
    for (unsigned i = 0; i < count; i++)
        LLVMAddAttributeAtIndex(to, index, attributes[i]);
}

/* Debug information describes one function only, so the copy has none of its own. */
static void copy_metadata(LLVMContextRef context, LLVMValueRef from, LLVMValueRef to)
{
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(from, &count);
    for (unsigned i = 0; i < count; i++)
        LLVMGlobalSetMetadata(to, LLVMValueMetadataEntriesGetKind(entries, i),
                              LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    LLVMGlobalEraseMetadata(to, LLVMGetMDKindIDInContext(context, "dbg", 3));
}

/* A phi's blocks cannot be changed afterwards, so it is built anew. */
static LLVMValueRef copy_instruction(LLVMBuilderRef builder, GHashTable *copies, LLVMValueRef old)
{
    if (!LLVMIsAPHINode(old)) {
        LLVMValueRef copy = LLVMInstructionClone(old);
        LLVMInsertIntoBuilder(builder, copy);
        return copy;
    }
    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(old), "");
    for (unsigned i = 0; i < LLVMCountIncoming(old); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(old, i);
        LLVMBasicBlockRef block = g_hash_table_lookup(copies, LLVMGetIncomingBlock(old, i));
        LLVMAddIncoming(phi, &value, &block, 1);
    }
    return phi;
}

LLVMValueRef ir_copy_function(VulkanProgram *program, LLVMValueRef function, const char *name)
{
    LLVMValueRef copy = LLVMAddFunction(program->module, name, LLVMGlobalGetValueType(function));
    LLVMSetFunctionCallConv(copy, LLVMGetFunctionCallConv(function));
    copy_attributes(function, copy, LLVMAttributeFunctionIndex);
    copy_metadata(program->context, function, copy);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        copy_attributes(function, copy, i + 1);
        g_hash_table_insert(copies, LLVMGetParam(function, i), LLVMGetParam(copy, i));
    }
    FOR_EACH_BLOCK (block, function)
        g_hash_table_insert(
            copies, block,
            LLVMAppendBasicBlockInContext(program->context, copy, LLVMGetBasicBlockName(block)));
    LLVMSetCurrentDebugLocation2(program->builder, NULL);
    FOR_EACH_BLOCK (block, function) {
        LLVMPositionBuilderAtEnd(program->builder, g_hash_table_lookup(copies, block));
        FOR_EACH_INSTRUCTION (old, block)
            g_hash_table_insert(copies, old, copy_instruction(program->builder, copies, old));
    }
    FOR_EACH_INSTRUCTION_OF (instruction, copy) {
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            LLVMValueRef operand = g_hash_table_lookup(copies, LLVMGetOperand(instruction, i));
            if (operand)
                LLVMSetOperand(instruction, i, operand);
        }
    }
    return copy;
}
