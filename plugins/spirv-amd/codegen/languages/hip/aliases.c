/* Which memory each pointer of a kernel may lead to. An address is followed through arithmetic and
 * through integers. One that comes out of memory or out of a call may be global, or lie in any
 * shared variable whose address has gone that way. */
#include "hip_private.h"

/* Two more targets, which no other thread can write. */
enum { TARGET_PRIVATE = HIP_TARGET_GLOBAL << 1, TARGET_ARGUMENT = HIP_TARGET_GLOBAL << 2 };

struct HipAliases {
    GHashTable *targets; /* Of instructions and shared variables. */
    GPtrArray *shared_variables;
    HipTargets escaped;
};

static HipTargets targets_of(HipAliases *aliases, LLVMValueRef value);

static HipTargets targets_of_operands(HipAliases *aliases, LLVMValueRef user, int first)
{
    HipTargets targets = 0;
    for (int i = first; i < LLVMGetNumOperands(user); i++)
        targets |= targets_of(aliases, LLVMGetOperand(user, i));
    return targets;
}

static HipTargets targets_of_variable(HipAliases *aliases, LLVMValueRef variable)
{
    if (ir_address_space(variable) != VULKAN_SPACE_WORKGROUP)
        return LLVMIsGlobalConstant(variable) ? 0 : HIP_TARGET_GLOBAL;
    HipTargets bit = 1U << aliases->shared_variables->len % HIP_SHARED_TARGET_COUNT;
    g_ptr_array_add(aliases->shared_variables, variable);
    g_hash_table_insert(aliases->targets, variable, GUINT_TO_POINTER(bit));
    return bit;
}

static bool is_passed_by_value(LLVMValueRef argument)
{
    LLVMValueRef kernel = LLVMGetParamParent(argument);
    unsigned index = 0;
    while (LLVMGetParam(kernel, index) != argument)
        index++;
    return ir_indirect_type(kernel, index);
}

static HipTargets targets_of(HipAliases *aliases, LLVMValueRef value)
{
    HipTargets known = GPOINTER_TO_UINT(g_hash_table_lookup(aliases->targets, value));
    if (known || LLVMIsAInstruction(value))
        return known;
    if (LLVMIsAGlobalVariable(value))
        return targets_of_variable(aliases, value);
    if (LLVMIsAArgument(value))
        return ir_is_address(value) && is_passed_by_value(value) ? TARGET_ARGUMENT
                                                                 : HIP_TARGET_GLOBAL;
    bool is_composed = LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value);
    return is_composed ? targets_of_operands(aliases, value, 0) : 0;
}

static HipTargets follow_call(HipAliases *aliases, LLVMValueRef call)
{
    HipTargets arguments = targets_of_operands(aliases, call, 0);
    if (LLVMIsAIntrinsicInst(call) || ir_calls_prefixed(call, "vulkan."))
        return arguments | HIP_TARGET_GLOBAL;
    aliases->escaped |= arguments;
    return aliases->escaped;
}

/* Returns the targets of the instruction's value, and notes what it lets escape. */
static HipTargets follow(HipAliases *aliases, LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
        return TARGET_PRIVATE;
    case LLVMGetElementPtr:
        return targets_of(aliases, LLVMGetOperand(instruction, 0))
                   ?: targets_of_operands(aliases, instruction, 1);
    case LLVMIntToPtr:
        return targets_of_operands(aliases, instruction, 0) | HIP_TARGET_GLOBAL;
    case LLVMICmp:
    case LLVMFCmp:
        return 0;
    case LLVMLoad:
        return targets_of_operands(aliases, instruction, 0) & ~TARGET_ARGUMENT ? aliases->escaped
                                                                               : HIP_TARGET_GLOBAL;
    case LLVMStore:
        aliases->escaped |= targets_of(aliases, LLVMGetOperand(instruction, 0));
        return 0;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return aliases->escaped |= targets_of_operands(aliases, instruction, 1);
    case LLVMCall:
        return follow_call(aliases, instruction);
    default:
        return targets_of_operands(aliases, instruction, 0);
    }
}

static bool follow_block(HipAliases *aliases, LLVMBasicBlockRef block)
{
    bool has_grown = false;
    FOR_EACH_INSTRUCTION (instruction, block) {
        HipTargets escaped = aliases->escaped, old = targets_of(aliases, instruction);
        HipTargets targets = follow(aliases, instruction) | old;
        if (ir_is_address(instruction) && ir_address_space(instruction) == VULKAN_SPACE_DEVICE)
            targets = HIP_TARGET_GLOBAL;
        if (targets != old)
            g_hash_table_insert(aliases->targets, instruction, GUINT_TO_POINTER(targets));
        has_grown |= targets != old || aliases->escaped != escaped;
    }
    return has_grown;
}

static HipAliases *new_aliases(void)
{
    HipAliases *aliases = g_new(HipAliases, 1);
    *aliases = (HipAliases){g_hash_table_new(NULL, NULL), g_ptr_array_new(), HIP_TARGET_GLOBAL};
    return aliases;
}

HipAliases *hip_aliases_new(const Cfg *cfg)
{
    HipAliases *aliases = new_aliases();
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (unsigned i = 0; i < cfg->count; i++)
            has_grown |= follow_block(aliases, cfg->nodes[i].block);
    }
    return aliases;
}

void hip_aliases_free(HipAliases *aliases)
{
    g_hash_table_unref(aliases->targets);
    g_ptr_array_unref(aliases->shared_variables);
    g_free(aliases);
}

HipTargets hip_targets_of(HipAliases *aliases, LLVMValueRef pointer)
{
    return targets_of(aliases, pointer) & (HIP_TARGETS_SHARED | HIP_TARGET_GLOBAL);
}

GPtrArray *hip_shared_variables(LLVMValueRef kernel)
{
    g_autoptr(HipAliases) aliases = new_aliases();
    FOR_EACH_INSTRUCTION_OF (instruction, kernel)
        targets_of_operands(aliases, instruction, 0);
    return g_ptr_array_ref(aliases->shared_variables);
}

bool hip_may_write(LLVMValueRef instruction)
{
    return LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAAtomicCmpXchgInst(instruction) || LLVMIsAMemIntrinsic(instruction);
}
