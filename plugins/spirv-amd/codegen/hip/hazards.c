/* On AMD's hardware the lanes of a warp run in step, and programs rely on it: one lane writes
 * shared memory and another reads it, with no barrier between. A narrower subgroup would break them
 * in silence, so this finds such accesses and puts a warp's sync between them.
 *
 * Addresses are not compared, only the variables that they lie in, and a needless sync costs time.
 * So a loop with no sync gets none inside unless the kernel shows that it knows of warps; else the
 * loop counts as one access. */
#include "hip_private.h"

#include <string.h>

enum { LARGEST_SPLIT_COPY = 256 };

/* Sets of shared variables, a bit each. */
typedef struct {
    uint64_t loaded, stored, updated_atomically;
    bool is_volatile;
} Accesses;

typedef struct {
    GPtrArray *variables;
    GHashTable *accesses; /* Of each instruction that has any. */
    GHashTable *marked;   /* The instructions to put a sync before. */
    Accesses *at_end;     /* Of each block: since the last sync. */
    bool *is_whole;       /* Of each block: it lies in a loop that counts as one access. */
    bool knows_warps;
} Hazards;

static bool merge(Accesses *into, Accesses more)
{
    bool grows = (more.loaded & ~into->loaded) || (more.stored & ~into->stored) ||
                 (more.updated_atomically & ~into->updated_atomically);
    into->loaded |= more.loaded;
    into->stored |= more.stored;
    into->updated_atomically |= more.updated_atomically;
    return grows;
}

static uint64_t shared_variables(Hazards *hazards, LLVMValueRef pointer)
{
    g_autoptr(GPtrArray) objects = hip_pointer_origins(pointer);
    uint64_t set = 0;
    for (unsigned i = 0, index; i < objects->len; i++) {
        if (ir_address_space(objects->pdata[i]) != VULKAN_SPACE_WORKGROUP)
            continue;
        if (!g_ptr_array_find(hazards->variables, objects->pdata[i], &index)) {
            index = hazards->variables->len;
            g_ptr_array_add(hazards->variables, objects->pdata[i]);
        }
        set |= UINT64_C(1) << index % 64;
    }
    return set;
}

static Accesses accesses_of(Hazards *hazards, LLVMValueRef instruction)
{
    Accesses found = {0};
    if (LLVMIsALoadInst(instruction))
        found.loaded = shared_variables(hazards, LLVMGetOperand(instruction, 0));
    else if (LLVMIsAStoreInst(instruction))
        found.stored = shared_variables(hazards, LLVMGetOperand(instruction, 1));
    else if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
        found.updated_atomically = shared_variables(hazards, LLVMGetOperand(instruction, 0));
    else if (LLVMIsAMemIntrinsic(instruction))
        found.stored = shared_variables(hazards, LLVMGetOperand(instruction, 0));
    if (LLVMIsAMemCpyInst(instruction) || LLVMIsAMemMoveInst(instruction))
        found.loaded = shared_variables(hazards, LLVMGetOperand(instruction, 1));
    found.is_volatile = (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
                        (found.loaded | found.stored) && LLVMGetVolatile(instruction);
    return found;
}

static bool is_thread_index(LLVMValueRef value, unsigned depth)
{
    if (strcmp(ir_callee_name(value), "vulkan.input.27") == 0)
        return true;
    bool is_arithmetic = LLVMIsACastInst(value) || LLVMIsABinaryOperator(value);
    for (int i = 0; is_arithmetic && depth && i < LLVMGetNumOperands(value); i++)
        if (is_thread_index(LLVMGetOperand(value, i), depth - 1))
            return true;
    return false;
}

/* Whether it cuts a thread's index at the size of a warp. */
static bool separates_warps(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool is_shift = opcode == LLVMLShr || opcode == LLVMAShr;
    if (!is_shift && opcode != LLVMAnd && opcode != LLVMICmp && opcode != LLVMSDiv &&
        opcode != LLVMSRem)
        return false;
    LLVMValueRef right = LLVMGetOperand(instruction, 1);
    if (!LLVMIsAConstantInt(right) || ir_int_width(LLVMTypeOf(right)) > 64)
        return false;
    uint64_t constant = LLVMConstIntGetZExtValue(right);
    bool is_warp = is_shift ? constant == g_bit_storage(HIP_WARP_SIZE - 1)
                            : constant == HIP_WARP_SIZE || constant == HIP_WARP_SIZE - 1;
    return is_warp && is_thread_index(LLVMGetOperand(instruction, 0), 4);
}

static void add_accesses(Hazards *hazards, LLVMValueRef instruction, Accesses accesses)
{
    Accesses *known = g_hash_table_lookup(hazards->accesses, instruction);
    if (known)
        merge(known, accesses);
    else if (accesses.loaded | accesses.stored | accesses.updated_atomically)
        g_hash_table_insert(hazards->accesses, instruction, g_memdup2(&accesses, sizeof accesses));
}

static void survey(Hazards *hazards, const CfgNode *node, bool *loop_has_sync)
{
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        Accesses accesses = accesses_of(hazards, instruction);
        add_accesses(hazards, instruction, accesses);
        const HipSync *sync = hip_sync_of(instruction);
        hazards->knows_warps |=
            accesses.is_volatile || (sync && !sync->spans_block) || separates_warps(instruction);
        for (const CfgNode *loop = node->loop; sync && loop; loop = loop->outer_loop)
            loop_has_sync[loop->index] = true;
    }
}

/* Moves the accesses of a loop with no sync to the branch that leads to it. */
static void treat_as_whole(Hazards *hazards, const CfgNode *node, const bool *loop_has_sync)
{
    const CfgNode *outermost = NULL;
    for (const CfgNode *loop = node->loop; loop && !loop_has_sync[loop->index];
         loop = loop->outer_loop)
        outermost = loop;
    if (!outermost)
        return;
    hazards->is_whole[node->index] = true;
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        const Accesses *accesses = g_hash_table_lookup(hazards->accesses, instruction);
        if (accesses)
            add_accesses(hazards, LLVMGetBasicBlockTerminator(outermost->dominator->block),
                         *accesses);
    }
}

/* Returns whether the accesses that are open at the block's end have grown. */
static bool mark_block(Hazards *hazards, const CfgNode *node)
{
    Accesses open = {0};
    for (unsigned i = 0; i < node->predecessors->len; i++)
        merge(&open, hazards->at_end[((CfgNode *)node->predecessors->pdata[i])->index]);
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        const Accesses *next = g_hash_table_lookup(hazards->accesses, instruction);
        if (next && !hazards->is_whole[node->index]) {
            bool reads_write = (next->loaded & (open.stored | open.updated_atomically)) ||
                               (next->updated_atomically & open.stored);
            bool overwrites = ((next->stored | next->updated_atomically) & open.loaded) ||
                              (next->stored & open.updated_atomically) ||
                              (next->is_volatile && (next->stored & open.stored));
            if (reads_write || overwrites)
                g_hash_table_add(hazards->marked, instruction);
        }
        if (hip_sync_of(instruction) || g_hash_table_contains(hazards->marked, instruction))
            open = (Accesses){0};
        if (next)
            merge(&open, *next);
    }
    return merge(&hazards->at_end[node->index], open);
}

void hip_sync_warp_before(VulkanProgram *program, LLVMValueRef instruction)
{
    ir_build_before(program, instruction);
    ir_call(program, "hip_sync_warp", LLVMVoidTypeInContext(program->context), NULL, 0);
}

/* An acquire-release fence is all that a cooperative tile's sync() consists of. */
static void sync_at_tile_fences(VulkanProgram *program, LLVMValueRef kernel)
{
    FOR_EACH_BLOCK (block, kernel)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (LLVMIsAFenceInst(instruction) &&
                LLVMGetOrdering(instruction) == LLVMAtomicOrderingAcquireRelease)
                hip_sync_warp_before(program, instruction);
}

/* A copy within one variable goes by way of a local, so that a sync can stand between its halves.
 */
static void split_copies(VulkanProgram *program, Hazards *hazards, LLVMValueRef kernel)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef copy = instructions->pdata[i];
        Accesses accesses = LLVMIsAMemIntrinsic(copy) ? accesses_of(hazards, copy) : (Accesses){0};
        if (!(accesses.loaded & accesses.stored))
            continue;
        LLVMValueRef size = LLVMGetOperand(copy, 2);
        if (!LLVMIsAConstantInt(size) || LLVMConstIntGetZExtValue(size) > LARGEST_SPLIT_COPY)
            continue;
        ir_build_at_entry(program, kernel);
        LLVMValueRef local = LLVMBuildAlloca(
            program->builder,
            LLVMArrayType2(ir_int_type(program, 8), LLVMConstIntGetZExtValue(size)), "");
        unsigned to = ir_argument_alignment(copy, 0), from = ir_argument_alignment(copy, 1);
        LLVMSetAlignment(local, MAX(to, from));
        ir_build_before(program, copy);
        LLVMBuildMemCpy(program->builder, local, from, LLVMGetOperand(copy, 1), from, size);
        LLVMBuildMemCpy(program->builder, LLVMGetOperand(copy, 0), to, local, to, size);
        ir_replace(copy, NULL);
    }
}

void hip_add_implied_syncs(VulkanProgram *program, LLVMValueRef kernel)
{
    sync_at_tile_fences(program, kernel);
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    g_autoptr(GHashTable) accesses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) marked = g_hash_table_new(NULL, NULL);
    g_autofree Accesses *at_end = g_new0(Accesses, cfg->count);
    g_autofree bool *is_whole = g_new0(bool, cfg->count);
    g_autofree bool *loop_has_sync = g_new0(bool, cfg->count);
    Hazards hazards = {variables, accesses, marked, at_end, .is_whole = is_whole};
    split_copies(program, &hazards, kernel);
    for (unsigned i = 0; i < cfg->count; i++)
        survey(&hazards, &cfg->nodes[i], loop_has_sync);
    for (unsigned i = 0; i < cfg->count && !hazards.knows_warps; i++)
        treat_as_whole(&hazards, &cfg->nodes[i], loop_has_sync);
    for (bool changed = variables->len; changed;) {
        changed = false;
        for (unsigned i = 0; i < cfg->count; i++)
            changed |= mark_block(&hazards, &cfg->nodes[i]);
    }
    for (unsigned i = 0; i < cfg->count; i++)
        FOR_EACH_INSTRUCTION (instruction, cfg->nodes[i].block)
            if (g_hash_table_contains(marked, instruction))
                hip_sync_warp_before(program, instruction);
}
