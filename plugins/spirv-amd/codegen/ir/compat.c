#include "ir.h"

#include <string.h>

#undef LLVMRunPasses
#undef LLVMRunPassesOnFunction

#if LLVM_VERSION_MAJOR < 22
/* The older call disposes of the buffer, so it gets one of its own. */
LLVMBool LLVMParseIRInContext2(LLVMContextRef context, LLVMMemoryBufferRef buffer,
                               LLVMModuleRef *module, char **message)
{
    LLVMMemoryBufferRef view = LLVMCreateMemoryBufferWithMemoryRange(
        LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer), "line", true);
    return LLVMParseIRInContext(context, view, module, message);
}
#endif

#if LLVM_VERSION_MAJOR >= 20
LLVMValueRef ir_set_scope(LLVMValueRef atomic, unsigned scope)
{
    LLVMSetAtomicSyncScopeID(atomic, scope);
    return atomic;
}
#else
LLVMBool LLVMIsAtomic(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
        return LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
    return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
           LLVMIsAFenceInst(instruction);
}

/* LLVM 19's C API has no named scopes, so they are read and written as text. A scope's number is
 * the GQuark of its name. */
unsigned LLVMGetSyncScopeID(LLVMContextRef context G_GNUC_UNUSED, const char *name, size_t length)
{
    g_autofree char *text = g_strndup(name, length);
    return g_quark_from_string(text);
}

/* Prints a copy that has poison for operands and no metadata. Printing the instruction itself would
 * number all the values of its function, each time. */
static char *print_alone(LLVMValueRef instruction)
{
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (int i = 0; i < LLVMGetNumOperands(copy); i++)
        LLVMSetOperand(copy, i, LLVMGetPoison(LLVMTypeOf(LLVMGetOperand(copy, i))));
    char *printed = LLVMPrintValueToString(copy);
    char *text = g_strndup(printed, (strstr(printed, ", !") ?: strchr(printed, '\0')) - printed);
    LLVMDisposeMessage(printed);
    LLVMDeleteInstruction(copy);
    return text;
}

unsigned LLVMGetAtomicSyncScopeID(LLVMValueRef atomic)
{
    g_autofree char *text = print_alone(atomic);
    const char *name = strstr(text, "syncscope(\"");
    name = name ? name + strlen("syncscope(\"") : "";
    return LLVMGetSyncScopeID(NULL, name, strcspn(name, "\""));
}

LLVMValueRef ir_set_scope(LLVMValueRef atomic, unsigned scope)
{
    /* The scope stands before the first ordering. */
    g_autofree char *plain = print_alone(atomic);
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?:\\s*\\S+ =)?(.*?) (?=monotonic|acquire|release|acq_rel|seq_cst)", plain, 0, 0);
    g_autofree char *text =
        g_strdup_printf("define void @f() {\n%s syncscope(\"%s\") %s\nret void\n}", parts[1],
                        g_quark_to_string(scope), parts[2]);
    LLVMContextRef context = LLVMGetValueContext(atomic);
    LLVMModuleRef module;
    LLVMBool discards_names = LLVMContextShouldDiscardValueNames(context);
    LLVMContextSetDiscardValueNames(context, false);
    LLVMParseIRInContext(context,
                         LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text), "", true),
                         &module, NULL);
    LLVMContextSetDiscardValueNames(context, discards_names);
    LLVMValueRef scoped = LLVMInstructionClone(
        LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(LLVMGetFirstFunction(module))));
    LLVMDisposeModule(module);

    for (int i = 0; i < LLVMGetNumOperands(atomic); i++)
        LLVMSetOperand(scoped, i, LLVMGetOperand(atomic, i));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderBefore(builder, atomic);
    LLVMInsertIntoBuilder(builder, scoped);
    LLVMDisposeBuilder(builder);
    LLVMInstructionEraseFromParent(atomic);
    return scoped;
}

/* LLVM 19 runs passes on whole modules alone, so the function's blocks move to a module of their
 * own meanwhile. */
static LLVMErrorRef LLVMRunPassesOnFunction(LLVMValueRef function, const char *passes,
                                            LLVMTargetMachineRef machine,
                                            LLVMPassBuilderOptionsRef options)
{
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", LLVMGetValueContext(function));
    LLVMSetDataLayout(module, LLVMGetDataLayoutStr(LLVMGetGlobalParent(function)));
    LLVMValueRef holder = LLVMAddFunction(module, "f", LLVMGlobalGetValueType(function));
    ir_move_blocks(function, holder);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(function, i), LLVMGetParam(holder, i));
    LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(holder, i), LLVMGetParam(function, i));
    ir_move_blocks(holder, function);
    /* The passes may have declared intrinsics there. */
    for (LLVMValueRef added = holder; (added = LLVMGetNextFunction(added));) {
        LLVMModuleRef home = LLVMGetGlobalParent(function);
        LLVMReplaceAllUsesWith(
            added, LLVMGetNamedFunction(home, ir_name(added))
                       ?: LLVMAddFunction(home, ir_name(added), LLVMGlobalGetValueType(added)));
    }
    LLVMDisposeModule(module);
    return error;
}
#endif

#if LLVM_VERSION_MAJOR < 21
/* The C API cannot take an operand from a phi, so a phi is built again. */
static void drop_unreachable_operands(LLVMBuilderRef builder, LLVMValueRef phi,
                                      GHashTable *reachable)
{
    LLVMPositionBuilderBefore(builder, phi);
    LLVMValueRef pruned = LLVMBuildPhi(builder, LLVMTypeOf(phi), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        if (g_hash_table_contains(reachable, from))
            LLVMAddIncoming(pruned, &value, &from, 1);
    }
    LLVMReplaceAllUsesWith(phi, pruned);
    LLVMInstructionEraseFromParent(phi);
}

static void remove_unreachable_blocks(LLVMValueRef function)
{
    g_autoptr(GPtrArray) blocks = ir_order_blocks(function);
    if (blocks->len == LLVMCountBasicBlocks(function))
        return;
    g_autoptr(GHashTable) reachable = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < blocks->len; i++)
        g_hash_table_add(reachable, blocks->pdata[i]);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetValueContext(function));
    LLVMValueRef holder =
        LLVMAddFunction(LLVMGetGlobalParent(function), "", LLVMGlobalGetValueType(function));
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function), next; block; block = next) {
        next = LLVMGetNextBasicBlock(block);
        if (!g_hash_table_contains(reachable, block)) {
            LLVMRemoveBasicBlockFromParent(block);
            LLVMAppendExistingBasicBlock(holder, block);
            continue;
        }
        for (LLVMValueRef phi = LLVMGetFirstInstruction(block), after; LLVMIsAPHINode(phi);
             phi = after) {
            after = LLVMGetNextInstruction(phi);
            drop_unreachable_operands(builder, phi, reachable);
        }
    }
    LLVMDeleteFunction(holder);
    LLVMDisposeBuilder(builder);
}

/* The unreachable blocks go last, wherever the pipeline names that pass. */
LLVMErrorRef ir_run_passes(LLVMModuleRef module, LLVMValueRef function, const char *passes,
                           LLVMPassBuilderOptionsRef options)
{
    g_autoptr(GString) known = g_string_new(passes);
    bool removes = g_string_replace(known, "unreachableblockelim", "no-op-function", 0);
    LLVMErrorRef error = function ? LLVMRunPassesOnFunction(function, known->str, NULL, options)
                                  : LLVMRunPasses(module, known->str, NULL, options);
    for (LLVMValueRef each = function ?: LLVMGetFirstFunction(module); removes && each;
         each = function ? NULL : LLVMGetNextFunction(each)) {
        if (!LLVMIsDeclaration(each))
            remove_unreachable_blocks(each);
    }
    return error;
}
#endif
