/* Turns variables that are only loaded and stored into values, by the method of Cytron and others:
 * a variable gets a phi throughout the iterated dominance frontier of its stores, and one walk of
 * the dominator tree then finds the value that each load sees.
 *
 * LLVM's mem2reg does the same, but walks the blocks anew for each variable. Here the frontiers are
 * found once, so a long function with many short-lived variables takes linear time. */
#include "vulkan/stages.h"

/* The value that a variable has from some point of a block on. */
typedef struct {
    const CfgNode *node;
    LLVMValueRef value;
} Definition;

typedef struct {
    LLVMTypeRef type;
    const CfgNode *scope;  /* The last block that dominates all of its accesses. */
    const CfgNode *set_in; /* The block of its first access, if that is a store. */
    GPtrArray *stores;     /* The nodes that store to it. */
    GArray *definitions;   /* A stack, of those that may dominate the block being walked. */
} Variable;

typedef struct {
    Variable *variable;
    LLVMValueRef phi;
} Phi;

typedef struct {
    GSList *frontier;            /* CfgNode */
    GSList *phis;                /* Phi */
    const Variable *last_placed; /* The latest variable to get a phi here. */
} Block;

typedef struct {
    VulkanProgram *program;
    const Cfg *cfg;
    Block *blocks;
    GPtrArray *variables;
    GHashTable *variable_of; /* From each access to its Variable. */
    GPtrArray *dead;         /* The allocas and all that uses them, each before its users. */
    GPtrArray *phis;
} Promoter;

static void free_variable(gpointer data)
{
    Variable *variable = data;
    g_ptr_array_unref(variable->stores);
    g_array_unref(variable->definitions);
    g_free(variable);
}

static bool is_plain_access(LLVMValueRef user, LLVMValueRef pointer, LLVMTypeRef type)
{
    if (LLVMIsALoadInst(user))
        return LLVMTypeOf(user) == type && !LLVMGetVolatile(user);
    if (LLVMIsAStoreInst(user))
        return LLVMGetOperand(user, 0) != pointer && ir_operand_type(user, 0) == type &&
               !LLVMGetVolatile(user);
    return ir_calls_prefixed(user, "llvm.lifetime.");
}

/* Lists the pointer and its users, through casts. Returns whether they are all plain accesses. */
static bool list_users(GPtrArray *list, LLVMValueRef pointer, LLVMTypeRef type)
{
    g_ptr_array_add(list, pointer);
    FOR_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (is_plain_access(user, pointer, type))
            g_ptr_array_add(list, user);
        else if (!LLVMIsAAddrSpaceCastInst(user) || !list_users(list, user, type))
            return false;
    }
    return true;
}

static void add_variable(Promoter *promoter, LLVMValueRef alloca)
{
    GPtrArray *dead = promoter->dead;
    unsigned first = dead->len;
    if (!list_users(dead, alloca, LLVMGetAllocatedType(alloca))) {
        g_ptr_array_set_size(dead, first);
        return;
    }
    Variable *variable = g_new(Variable, 1);
    *variable = (Variable){LLVMGetAllocatedType(alloca), .stores = g_ptr_array_new(),
                           .definitions = g_array_new(FALSE, FALSE, sizeof(Definition))};
    g_ptr_array_add(promoter->variables, variable);
    for (unsigned i = first; i < dead->len; i++)
        if (LLVMIsALoadInst(dead->pdata[i]) || LLVMIsAStoreInst(dead->pdata[i]) ||
            ir_calls_prefixed(dead->pdata[i], "llvm.lifetime.start"))
            g_hash_table_insert(promoter->variable_of, dead->pdata[i], variable);
}

/* Blocks must come in reverse post-order. The start of a lifetime counts as a store. */
static void note_accesses(Promoter *promoter, CfgNode *node)
{
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        Variable *variable = g_hash_table_lookup(promoter->variable_of, instruction);
        if (!variable)
            continue;
        if (!LLVMIsALoadInst(instruction)) {
            g_ptr_array_add(variable->stores, node);
            variable->set_in = variable->scope ? variable->set_in : node;
        }
        variable->scope = variable->scope ?: node;
        while (!cfg_dominates(variable->scope, node))
            variable->scope = variable->scope->dominator;
    }
}

static void add_to_frontiers(Block *blocks, CfgNode *join)
{
    for (unsigned i = 0; i < join->predecessors->len; i++) {
        for (const CfgNode *node = join->predecessors->pdata[i]; node != join->dominator;
             node = node->dominator) {
            GSList **frontier = &blocks[node->index].frontier;
            if (*frontier && (*frontier)->data == join)
                break;
            *frontier = g_slist_prepend(*frontier, join);
        }
    }
}

/* The variable holds nothing of use on entry to the block that this returns, so only the blocks
 * below that one in the dominator tree need phis. A cycle may bring a value back to the scope. */
static const CfgNode *start_of_life(const Cfg *cfg, const Variable *variable, bool is_reducible)
{
    const CfgNode *node = variable->scope;
    if (node == variable->set_in)
        return node;
    while (node->loop)
        node = node->loop->dominator;
    return is_reducible ? node : cfg->nodes;
}

static void place_phis(Promoter *promoter, Variable *variable, const CfgNode *start)
{
    GPtrArray *work = variable->stores;
    while (work->len) {
        const CfgNode *node = g_ptr_array_steal_index_fast(work, work->len - 1);
        for (GSList *link = promoter->blocks[node->index].frontier; link; link = link->next) {
            CfgNode *join = link->data;
            Block *block = &promoter->blocks[join->index];
            if (block->last_placed == variable || join == start || !cfg_dominates(start, join))
                continue;
            ir_build_before(promoter->program, LLVMGetFirstInstruction(join->block));
            Phi phi = {variable, LLVMBuildPhi(promoter->program->builder, variable->type, "")};
            block->phis = g_slist_prepend(block->phis, g_memdup2(&phi, sizeof phi));
            block->last_placed = variable;
            g_ptr_array_add(work, join);
        }
    }
}

static LLVMValueRef value_at(const Variable *variable, const CfgNode *node)
{
    for (GArray *stack = variable->definitions; stack->len;
         g_array_set_size(stack, stack->len - 1)) {
        Definition top = g_array_index(stack, Definition, stack->len - 1);
        if (cfg_dominates(top.node, node))
            return top.value;
    }
    return LLVMGetUndef(variable->type);
}

static void define(const Variable *variable, const CfgNode *node, LLVMValueRef value)
{
    g_array_append_vals(variable->definitions, &(Definition){node, value}, 1);
}

/* Blocks must come in the order of a walk of the dominator tree. */
static void replace_loads(const Promoter *promoter, const CfgNode *node)
{
    for (GSList *link = promoter->blocks[node->index].phis; link; link = link->next) {
        const Phi *phi = link->data;
        define(phi->variable, node, phi->phi);
        g_ptr_array_add(promoter->phis, phi->phi);
    }
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        const Variable *variable = g_hash_table_lookup(promoter->variable_of, instruction);
        if (variable && LLVMIsALoadInst(instruction))
            LLVMReplaceAllUsesWith(instruction, value_at(variable, node));
        else if (variable)
            define(variable, node,
                   LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0)
                                                 : LLVMGetUndef(variable->type));
    }
    for (unsigned i = 0; i < node->successors->len; i++) {
        const CfgNode *next = node->successors->pdata[i];
        for (GSList *link = promoter->blocks[next->index].phis; link; link = link->next) {
            const Phi *phi = link->data;
            LLVMValueRef value = value_at(phi->variable, node);
            LLVMAddIncoming(phi->phi, &value, (LLVMBasicBlockRef[]){node->block}, 1);
        }
    }
}

/* Erases the new phis on which no other instruction depends. Returns the set of the rest. */
static GHashTable *remove_unused_phis(const GPtrArray *phis)
{
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    GHashTable *used = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < phis->len; i++)
        g_hash_table_add(added, phis->pdata[i]);
    for (unsigned i = 0; i < phis->len; i++)
        FOR_EACH_USE (use, phis->pdata[i])
            if (!g_hash_table_contains(added, LLVMGetUser(use)))
                g_ptr_array_add(work, phis->pdata[i]);
    while (work->len) {
        LLVMValueRef phi = g_ptr_array_steal_index_fast(work, work->len - 1);
        if (g_hash_table_contains(added, phi) && g_hash_table_add(used, phi))
            for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
                g_ptr_array_add(work, LLVMGetIncomingValue(phi, i));
    }
    for (unsigned i = 0; i < phis->len; i++)
        if (!g_hash_table_contains(used, phis->pdata[i]))
            ir_replace(phis->pdata[i], LLVMGetUndef(LLVMTypeOf(phis->pdata[i])));
    return used;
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

/* The earliest go first, so that along a chain of such phis each use is moved only once. */
static void remove_needless_phis(const GPtrArray *phis)
{
    g_autoptr(GHashTable) remaining = remove_unused_phis(phis);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    for (unsigned i = phis->len; i--;)
        g_ptr_array_add(work, phis->pdata[i]);
    while (work->len) {
        LLVMValueRef phi = g_ptr_array_steal_index_fast(work, work->len - 1);
        LLVMValueRef input = g_hash_table_contains(remaining, phi) ? only_input(phi) : NULL;
        if (!input)
            continue;
        FOR_EACH_USE (use, phi)
            g_ptr_array_add(work, LLVMGetUser(use));
        g_hash_table_remove(remaining, phi);
        ir_replace(phi, input);
    }
}

static void promote(Promoter *promoter)
{
    const Cfg *cfg = promoter->cfg;
    g_autofree const CfgNode **tree_order = g_new(const CfgNode *, cfg->count);
    bool is_reducible = !cfg_is_irreducible(cfg);
    FOR_EACH_NODE (node, cfg) {
        note_accesses(promoter, node);
        add_to_frontiers(promoter->blocks, node);
        tree_order[node->first] = node;
    }
    for (unsigned i = 0; i < promoter->variables->len; i++) {
        Variable *variable = promoter->variables->pdata[i];
        if (variable->scope)
            place_phis(promoter, variable, start_of_life(cfg, variable, is_reducible));
    }
    for (unsigned i = 0; i < cfg->count; i++)
        replace_loads(promoter, tree_order[i]);
    for (unsigned i = promoter->dead->len; i--;)
        ir_replace(promoter->dead->pdata[i], NULL);
    remove_needless_phis(promoter->phis);
}

void vulkan_promote_variables(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(GPtrArray) variables = g_ptr_array_new_with_free_func(free_variable);
    g_autoptr(GHashTable) variable_of = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) dead = g_ptr_array_new();
    g_autoptr(GPtrArray) phis = g_ptr_array_new();
    Promoter promoter = {program, NULL, NULL, variables, variable_of, dead, phis};
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(function))
        if (LLVMIsAAllocaInst(instruction) && LLVMIsConstant(LLVMGetOperand(instruction, 0)))
            add_variable(&promoter, instruction);
    if (!variables->len)
        return;
    g_autoptr(Cfg) cfg = cfg_new(function);
    g_autofree Block *blocks = g_new0(Block, cfg->count);
    promoter.cfg = cfg;
    promoter.blocks = blocks;
    promote(&promoter);
    for (unsigned i = 0; i < cfg->count; i++) {
        g_slist_free(blocks[i].frontier);
        g_slist_free_full(blocks[i].phis, g_free);
    }
}
