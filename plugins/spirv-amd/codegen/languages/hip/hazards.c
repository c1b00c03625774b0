/* On AMD's hardware the lanes of a warp run in step, and programs rely on it: one lane writes
 * memory and another reads it, with no barrier between. A narrower subgroup would break them in
 * silence, so this puts a warp's sync between two accesses wherever docs/warps.md says that they
 * keep their order. Addresses are not compared, only the variables that they may lie in.
 *
 * A fence is not itself turned into a sync. It only makes the accesses before it conflict with more
 * of those after it, so it costs nothing when a barrier follows anyway. */
#include "hip_private.h"

enum { LARGEST_SPLIT_COPY = 256 };

typedef struct {
    HipTargets loaded, stored, updated_atomically;
} Accesses;

/* What an instruction or some blocks do. */
typedef struct {
    Accesses accesses;
    HipTargets stored_twice; /* By two instructions. */
    bool is_fence;           /* A volatile access counts as a fence on both sides. */
    bool is_sync;
} Effects;

/* The accesses since the last sync. */
typedef struct {
    Accesses all, before_fence;
} Pending;

typedef struct {
    HipAliases *aliases;
    bool orders_stores;
    GHashTable *marked;     /* The instructions to put a sync before. */
    Pending *at_end;        /* Of each block. */
    Effects *of_loop;       /* Of each header. */
    Effects *of_region;     /* Of each block: its own and those of the blocks that it dominates. */
    Pending *earlier_sides; /* Of each block: what the sides of its branch that run first do. */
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

static bool merge_pending(Pending *into, Pending more)
{
    bool grows = merge(&into->all, more.all);
    return merge(&into->before_fence, more.before_fence) || grows;
}

static HipTargets written(Accesses accesses)
{
    return accesses.stored | accesses.updated_atomically;
}

static HipTargets touched(Accesses accesses)
{
    return accesses.loaded | written(accesses);
}

static bool is_volatile_or_ordered(LLVMValueRef access)
{
    if (LLVMIsAMemIntrinsic(access))
        return !LLVMIsNull(LLVMGetOperand(access, 3));
    LLVMAtomicOrdering ordering = LLVMIsAAtomicCmpXchgInst(access)
                                      ? LLVMGetCmpXchgSuccessOrdering(access)
                                      : LLVMGetOrdering(access);
    return LLVMGetVolatile(access) || ordering > LLVMAtomicOrderingMonotonic;
}

static Effects effects_of(HipAliases *aliases, LLVMValueRef instruction)
{
    Accesses found = {0};
    if (LLVMIsALoadInst(instruction))
        found.loaded = hip_targets_of(aliases, LLVMGetOperand(instruction, 0));
    else if (LLVMIsAStoreInst(instruction))
        found.stored = hip_targets_of(aliases, LLVMGetOperand(instruction, 1));
    else if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
        found.updated_atomically = hip_targets_of(aliases, LLVMGetOperand(instruction, 0));
    else if (LLVMIsAMemIntrinsic(instruction))
        found.stored = hip_targets_of(aliases, LLVMGetOperand(instruction, 0));
    if (LLVMIsAMemCpyInst(instruction) || LLVMIsAMemMoveInst(instruction))
        found.loaded = hip_targets_of(aliases, LLVMGetOperand(instruction, 1));
    return (Effects){found,
                     .is_fence = LLVMIsAFenceInst(instruction) ||
                                 (touched(found) && is_volatile_or_ordered(instruction)),
                     .is_sync = hip_sync_of(instruction)};
}

/* `ordered` holds the shared variables in which two stores conflict. */
static bool needs_sync(Pending pending, Effects effects, HipTargets ordered)
{
    Accesses next = effects.accesses, last = pending.all;
    Accesses fenced = effects.is_fence ? pending.all : pending.before_fence;
    HipTargets conflicts = (next.loaded & written(last)) | (written(next) & last.loaded) |
                           (next.stored & last.updated_atomically) |
                           (next.updated_atomically & last.stored) |
                           (next.stored & last.stored & ordered);
    return (conflicts & HIP_TARGETS_SHARED) || (touched(next) & written(fenced)) ||
           (written(next) & touched(fenced));
}

static void merge_effects(Effects *into, Effects more)
{
    into->stored_twice |= more.stored_twice | (into->accesses.stored & more.accesses.stored);
    merge(&into->accesses, more.accesses);
    into->is_fence |= more.is_fence;
    into->is_sync |= more.is_sync;
}

/* Blocks must come last to first. */
static void summarize(const Hazards *hazards, const CfgNode *node)
{
    Effects effects = {0};
    FOR_EACH_INSTRUCTION (instruction, node->block)
        merge_effects(&effects, effects_of(hazards->aliases, instruction));
    for (const CfgNode *loop = node->loop; loop; loop = loop->outer_loop)
        merge_effects(&hazards->of_loop[loop->index], effects);
    merge_effects(&hazards->of_region[node->index], effects);
    if (node->dominator)
        merge_effects(&hazards->of_region[node->dominator->index], hazards->of_region[node->index]);
}

static void add_pending(Pending *pending, Effects effects)
{
    merge(&pending->all, effects.accesses);
    if (effects.is_fence)
        pending->before_fence = pending->all;
}

/* A warp takes the sides of a branch one after the other, so each side follows the earlier ones. */
static void find_earlier_sides(const Hazards *hazards, const Cfg *cfg)
{
    g_autofree Pending *sides_so_far = g_new0(Pending, cfg->count); /* Of each branch. */
    FOR_EACH_NODE (side, cfg) {
        const CfgNode *branch = side->dominator;
        if (!branch || side->loop != branch->loop ||
            !g_ptr_array_find(side->predecessors, branch, NULL))
            continue;
        if (side->predecessors->len == 1)
            hazards->earlier_sides[side->index] = sides_so_far[branch->index];
        add_pending(&sides_so_far[branch->index], hazards->of_region[side->index]);
    }
}

/* A store does not conflict with itself, or every loop that fills an array would need a sync. */
static HipTargets ordered_stores(const Hazards *hazards, const CfgNode *node)
{
    const Effects *loop = node->loop ? &hazards->of_loop[node->loop->index] : NULL;
    if (!hazards->orders_stores)
        return 0;
    return loop && !loop->is_sync ? loop->stored_twice : HIP_TARGETS_SHARED;
}

/* One sync before a loop spares it one in each iteration. */
static bool needs_sync_before_loop(const Hazards *hazards, const CfgNode *node, Pending pending)
{
    for (unsigned i = 0; i < node->successors->len; i++) {
        const CfgNode *next = node->successors->pdata[i];
        Effects loop = hazards->of_loop[next->index];
        if (next->loop == next && !cfg_loop_contains(next, node) && !loop.is_sync &&
            needs_sync(pending, loop, ordered_stores(hazards, node)))
            return true;
    }
    return false;
}

/* Returns whether more is pending at the block's end than was known. */
static bool mark_block(const Hazards *hazards, const CfgNode *node)
{
    Pending pending = hazards->earlier_sides[node->index];
    for (unsigned i = 0; i < node->predecessors->len; i++)
        merge_pending(&pending, hazards->at_end[((CfgNode *)node->predecessors->pdata[i])->index]);
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        Effects effects = effects_of(hazards->aliases, instruction);
        if (LLVMIsATerminatorInst(instruction)
                ? needs_sync_before_loop(hazards, node, pending)
                : needs_sync(pending, effects, ordered_stores(hazards, node)))
            g_hash_table_add(hazards->marked, instruction);
        if (effects.is_sync || g_hash_table_contains(hazards->marked, instruction))
            pending = (Pending){0};
        add_pending(&pending, effects);
    }
    return merge_pending(&hazards->at_end[node->index], pending);
}

/* A copy within one variable goes by way of a local, so that a sync can stand between its halves.
 */
static bool split_copy(VulkanProgram *program, HipAliases *aliases, LLVMValueRef copy)
{
    Effects effects = effects_of(aliases, copy);
    LLVMValueRef size = LLVMGetOperand(copy, 2);
    if (!needs_sync(
            (Pending){.all.loaded = effects.accesses.loaded},
            (Effects){.accesses.stored = effects.accesses.stored, .is_fence = effects.is_fence},
            0) ||
        !LLVMIsAConstantInt(size) || LLVMConstIntGetZExtValue(size) > LARGEST_SPLIT_COPY)
        return false;
    LLVMValueRef local =
        ir_add_variable(program, ir_function_of(copy),
                        LLVMArrayType2(ir_int_type(program, 8), LLVMConstIntGetZExtValue(size)));
    unsigned to = ir_argument_alignment(copy, 0), from = ir_argument_alignment(copy, 1);
    LLVMSetAlignment(local, MAX(to, from));
    ir_build_before(program, copy);
    LLVMValueRef halves[] = {
        LLVMBuildMemCpy(program->builder, local, from, LLVMGetOperand(copy, 1), from, size),
        LLVMBuildMemCpy(program->builder, LLVMGetOperand(copy, 0), to, local, to, size)};
    for (size_t i = 0; i < G_N_ELEMENTS(halves); i++)
        LLVMSetOperand(halves[i], 3, LLVMGetOperand(copy, 3));
    return true;
}

/* __syncthreads has a fence on each side of its barrier, which orders as much by itself. */
static bool is_part_of_barrier(const VulkanProgram *program, LLVMValueRef fence)
{
    return vulkan_scope_of(program, fence) == SpvScopeWorkgroup &&
           (hip_is_barrier(LLVMGetNextInstruction(fence)) ||
            hip_is_barrier(LLVMGetPreviousInstruction(fence)));
}

static void simplify_accesses(VulkanProgram *program, HipAliases *aliases, LLVMValueRef kernel)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if ((LLVMIsAMemIntrinsic(instruction) && split_copy(program, aliases, instruction)) ||
            (LLVMIsAFenceInst(instruction) && is_part_of_barrier(program, instruction)))
            g_ptr_array_add(spare, instruction);
    }
    for (unsigned i = 0; i < spare->len; i++)
        ir_replace(spare->pdata[i], NULL);
}

void hip_add_implied_syncs(VulkanProgram *program, LLVMValueRef kernel, bool orders_stores)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    g_autoptr(HipAliases) aliases = hip_aliases_new(cfg);
    simplify_accesses(program, aliases, kernel);
    g_autoptr(GHashTable) marked = g_hash_table_new(NULL, NULL);
    g_autofree Pending *at_end = g_new0(Pending, cfg->count);
    g_autofree Effects *of_loop = g_new0(Effects, cfg->count);
    g_autofree Effects *of_region = g_new0(Effects, cfg->count);
    g_autofree Pending *earlier_sides = g_new0(Pending, cfg->count);
    Hazards hazards = {aliases, orders_stores, marked, at_end, of_loop, of_region, earlier_sides};
    for (unsigned i = cfg->count; i--;)
        summarize(&hazards, &cfg->nodes[i]);
    find_earlier_sides(&hazards, cfg);
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned i = 0; i < cfg->count; i++)
            changed |= mark_block(&hazards, &cfg->nodes[i]);
    }
    for (unsigned i = 0; i < cfg->count; i++) {
        FOR_EACH_INSTRUCTION (instruction, cfg->nodes[i].block) {
            if (g_hash_table_contains(marked, instruction)) {
                ir_build_before(program, instruction);
                hip_build_sync(program, HIP_SYNC_WARP, NULL, 0);
            }
        }
    }
}

/* The values that are computed from the thread's index along one of the axes. */
static GHashTable *values_from_index(LLVMValueRef kernel, unsigned first_axis, unsigned last_axis)
{
    GHashTable *values = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    FOR_EACH_INSTRUCTION_OF (instruction, kernel) {
        LLVMValueRef axis = ir_calls(instruction, INPUT_LOCAL_ID)
                                ? LLVMIsAConstantInt(LLVMGetOperand(instruction, 0))
                                : NULL;
        if (axis && LLVMConstIntGetZExtValue(axis) >= first_axis &&
            LLVMConstIntGetZExtValue(axis) <= last_axis)
            g_ptr_array_add(work, instruction);
    }
    while (work->len) {
        LLVMValueRef value = g_ptr_array_steal_index_fast(work, work->len - 1);
        FOR_EACH_USE (use, value)
            if (g_hash_table_add(values, LLVMGetUser(use)))
                g_ptr_array_add(work, LLVMGetUser(use));
    }
    return values;
}

static bool is_loaded_from(LLVMValueRef pointer)
{
    FOR_EACH_USE (use, pointer)
        if (LLVMIsALoadInst(LLVMGetUser(use)))
            return true;
    return false;
}

void hip_order_row_updates(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(GHashTable) by_row = values_from_index(kernel, 1, 2);
    if (!g_hash_table_size(by_row))
        return;
    g_autoptr(GHashTable) by_column = values_from_index(kernel, 0, 0);
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    g_autoptr(HipAliases) aliases = hip_aliases_new(cfg);
    FOR_EACH_NODE (node, cfg) {
        /* One sync serves the stores that follow it, until something more is loaded. */
        bool is_in_step = false;
        FOR_EACH_INSTRUCTION (instruction, node->block) {
            is_in_step = hip_sync_of(instruction) || (is_in_step && !LLVMIsALoadInst(instruction));
            LLVMValueRef pointer =
                LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 1) : NULL;
            if (is_in_step || !g_hash_table_contains(by_row, pointer) ||
                g_hash_table_contains(by_column, pointer) || !is_loaded_from(pointer) ||
                !(hip_targets_of(aliases, pointer) & HIP_TARGET_GLOBAL))
                continue;
            ir_build_before(program, instruction);
            hip_build_sync(program, HIP_SYNC_WARP, NULL, 0);
            is_in_step = true;
        }
    }
}
