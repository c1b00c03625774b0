/* Turns the structurer's variables back into values. A load looks backwards for its stores, leaving
 * a phi at each join on the way, and the phis that turn out to choose nothing are removed. That
 * costs as much as the variables' lives are long; LLVM's mem2reg walks the whole function for each.
 */
#include "vulkan/stages.h"

typedef struct {
    LLVMValueRef variable;
    const CfgNode *node;
} Slot;

typedef struct {
    VulkanProgram *program;
    GHashTable *last_stores; /* By Slot. */
    GHashTable *phis;        /* By Slot. */
    GPtrArray *slots;        /* The Slots of the phis, in the order of their making. */
} Promoter;

static guint slot_hash(gconstpointer key)
{
    const Slot *slot = key;
    return 31 * g_direct_hash(slot->variable) + slot->node->index;
}

static gboolean slot_equal(gconstpointer left, gconstpointer right)
{
    const Slot *first = left, *second = right;
    return first->variable == second->variable && first->node == second->node;
}

static LLVMValueRef stored_value(const Promoter *promoter, Slot slot)
{
    LLVMValueRef store = g_hash_table_lookup(promoter->last_stores, &slot);
    return store ? LLVMGetOperand(store, 0) : NULL;
}

static LLVMValueRef value_on_entry(Promoter *promoter, Slot slot)
{
    LLVMTypeRef type = LLVMGetAllocatedType(slot.variable);
    while (slot.node->predecessors->len == 1) {
        slot.node = slot.node->predecessors->pdata[0];
        LLVMValueRef value = stored_value(promoter, slot);
        if (value)
            return value;
    }
    if (!slot.node->predecessors->len)
        return LLVMGetUndef(type);
    LLVMValueRef phi = g_hash_table_lookup(promoter->phis, &slot);
    if (!phi) {
        ir_build_before(promoter->program, LLVMGetFirstInstruction(slot.node->block));
        phi = LLVMBuildPhi(promoter->program->builder, type, "");
        g_ptr_array_add(promoter->slots, g_memdup2(&slot, sizeof slot));
        g_hash_table_insert(promoter->phis, promoter->slots->pdata[promoter->slots->len - 1], phi);
    }
    return phi;
}

/* Replaces the loads that follow a store in their block, and lists the others. */
static void scan_block(Promoter *promoter, const CfgNode *node, GPtrArray *open_loads,
                       GPtrArray *dead)
{
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        if (LLVMIsAStoreInst(instruction)) {
            Slot slot = {LLVMGetOperand(instruction, 1), node};
            g_hash_table_insert(promoter->last_stores, g_memdup2(&slot, sizeof slot), instruction);
        } else if (LLVMIsALoadInst(instruction)) {
            LLVMValueRef value =
                stored_value(promoter, (Slot){LLVMGetOperand(instruction, 0), node});
            if (value)
                LLVMReplaceAllUsesWith(instruction, value);
            else
                g_ptr_array_add(open_loads, instruction);
        } else if (!LLVMIsAAllocaInst(instruction)) {
            continue;
        }
        g_ptr_array_add(dead, instruction);
    }
}

static void fill_phi(Promoter *promoter, Slot slot)
{
    LLVMValueRef phi = g_hash_table_lookup(promoter->phis, &slot);
    for (unsigned i = 0; i < slot.node->predecessors->len; i++) {
        Slot from = {slot.variable, slot.node->predecessors->pdata[i]};
        LLVMValueRef value = stored_value(promoter, from);
        value = value ? value : value_on_entry(promoter, from);
        LLVMAddIncoming(phi, &value, (LLVMBasicBlockRef[]){from.node->block}, 1);
    }
}

static LLVMValueRef only_input(LLVMValueRef phi)
{
    LLVMValueRef input = NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        if (value != phi && input && value != input)
            return NULL;
        input = value != phi ? value : input;
    }
    return input;
}

/* The earliest first, so that along a chain of such phis each use is moved only once. */
static void remove_trivial_phis(const Cfg *cfg)
{
    g_autoptr(GHashTable) removed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    for (unsigned i = cfg->count; i--;)
        for (LLVMValueRef phi = LLVMGetFirstInstruction(cfg->nodes[i].block); LLVMIsAPHINode(phi);
             phi = LLVMGetNextInstruction(phi))
            g_ptr_array_add(work, phi);
    while (work->len) {
        LLVMValueRef phi = g_ptr_array_steal_index_fast(work, work->len - 1);
        LLVMValueRef input = g_hash_table_contains(removed, phi) ? NULL : only_input(phi);
        if (!input)
            continue;
        FOR_EACH_USE (use, phi)
            if (LLVMIsAPHINode(LLVMGetUser(use)))
                g_ptr_array_add(work, LLVMGetUser(use));
        g_hash_table_add(removed, phi);
        ir_replace(phi, input);
    }
}

void vulkan_promote_variables(VulkanProgram *program, const Cfg *cfg)
{
    g_autoptr(GHashTable) last_stores = g_hash_table_new_full(slot_hash, slot_equal, g_free, NULL);
    g_autoptr(GHashTable) phis = g_hash_table_new(slot_hash, slot_equal);
    g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) open_loads = g_ptr_array_new();
    g_autoptr(GPtrArray) dead = g_ptr_array_new();
    Promoter promoter = {program, last_stores, phis, slots};
    for (unsigned i = 0; i < cfg->count; i++)
        scan_block(&promoter, &cfg->nodes[i], open_loads, dead);
    for (unsigned i = 0; i < open_loads->len; i++) {
        LLVMValueRef load = open_loads->pdata[i];
        Slot slot = {LLVMGetOperand(load, 0), cfg_node_of(cfg, load)};
        LLVMReplaceAllUsesWith(load, value_on_entry(&promoter, slot));
    }
    for (unsigned i = 0; i < slots->len; i++)
        fill_phi(&promoter, *(Slot *)slots->pdata[i]);
    for (unsigned i = dead->len; i--;)
        ir_replace(dead->pdata[i], NULL);
    remove_trivial_phis(cfg);
}
