/* Vulkan allows a barrier only where all threads arrive, and an emulated shuffle is made of
 * barriers; yet HIP code shuffles in one warp of many, or after some threads have returned. So such
 * a kernel is laid out as one path, the way a SIMD machine would run it.
 *
 * Each thread keeps the number of the block that it wants next. The blocks come in topological
 * order, each behind a test of that number, but every thread makes every HipSync call, passing
 * zeroes if it is only walking by. A loop around such a call repeats while any thread wants its
 * header. Threads thus meet again as early as they can. Code between the calls keeps its own
 * branches and loops, and stands behind a single test, as one group.
 *
 * One walk is not enough if a warp may have to wait for another: at a barrier that the other does
 * not share, or in a loop that polls. The path is then walked in rounds. A warp that must wait is
 * parked, and wants no block until a later round brings it back to the same place. */
#include "hip_private.h"
#include "library/state.h"

typedef struct Step Step;

/* What is known of one node of the graph. A loop is "stepped" if it holds a sync. A stop is a sync
 * at which a warp may be parked. */
struct Step {
    const CfgNode *node;
    LLVMValueRef sync;
    Step *loop;          /* The header of the innermost stepped loop; a header is its own. */
    Step *group;         /* The first block of its group. */
    GPtrArray *contents; /* Of a stepped loop: its blocks and its inner loops' headers, in order. */
    bool spans_block;    /* Of a stepped loop: all warps must go round together. */
    bool needs_rounds;   /* A warp may have to wait at its sync, or in its loop. */
    LLVMBasicBlockRef before, after; /* Of a group. */
    bool is_in_rounds;
    unsigned stops_before; /* The number of stops that are laid out before it. */
    unsigned stops_by_end; /* For a header, the number that are laid out by its loop's end. */
};

typedef struct {
    VulkanProgram *program;
    LLVMValueRef kernel;
    const Cfg *cfg;
    const CfgNode *exit;
    GHashTable *uniform; /* Blocks that all threads enter together. */
    GHashTable *waits;   /* The syncs at which a warp may have to wait for another. */
    bool polls, counts;  /* Whether the kernel has a yield, and a barrier that counts. */
    bool is_in_rounds;   /* The layout has got as far as the first of `waits`. */
    unsigned stops;
    Step *steps;
    Step whole; /* Stands for the loop of the blocks that are in none. */
    LLVMValueRef wanted;
} Lockstep;

static Step *step_of(const Lockstep *lockstep, LLVMBasicBlockRef block)
{
    const CfgNode *node = cfg_node(lockstep->cfg, block);
    return node ? &lockstep->steps[node->index] : NULL;
}

static Step *stepped_loop(Lockstep *lockstep, const CfgNode *header)
{
    while (header && !lockstep->steps[header->index].contents)
        header = header->outer_loop;
    return header ? &lockstep->steps[header->index] : &lockstep->whole;
}

static void find_syncs(Lockstep *lockstep, Step *step)
{
    FOR_EACH_INSTRUCTION (instruction, step->node->block) {
        const HipSync *sync = hip_sync_of(instruction);
        if (!sync)
            continue;
        step->sync = instruction;
        step->needs_rounds |= g_hash_table_contains(lockstep->waits, instruction);
        lockstep->polls |= hip_is_sync(instruction, HIP_SYNC_YIELD);
        lockstep->counts |= hip_is_sync(instruction, HIP_SYNC_BARRIER_SUM);
        for (const CfgNode *header = step->node->loop; header; header = header->outer_loop) {
            Step *loop = &lockstep->steps[header->index];
            loop->contents = loop->contents ?: g_ptr_array_new();
            loop->spans_block |= sync->spans_block;
            loop->needs_rounds |= step->needs_rounds;
        }
    }
}

/* A block joins the group that all its ways in come from. */
static Step *find_group(const Lockstep *lockstep, Step *step)
{
    if (step->sync || step->contents || step->node == lockstep->exit)
        return step;
    Step *group = NULL;
    for (unsigned i = 0; i < step->node->predecessors->len; i++) {
        const CfgNode *node = step->node->predecessors->pdata[i];
        const Step *from = &lockstep->steps[node->index];
        if (node->index >= step->node->index)
            continue;
        if (from->sync || from->loop != step->loop || (group && group != from->group))
            return step;
        group = from->group;
    }
    return group ?: step;
}

static void plan(Lockstep *lockstep)
{
    const Cfg *cfg = lockstep->cfg;
    for (unsigned i = 0; i < cfg->count; i++) {
        lockstep->steps[i].node = &cfg->nodes[i];
        find_syncs(lockstep, &lockstep->steps[i]);
    }
    for (Step *step = lockstep->steps; step < lockstep->steps + cfg->count; step++) {
        step->loop = stepped_loop(lockstep, step->node->loop);
        step->group = find_group(lockstep, step);
        if (step->contents)
            g_ptr_array_add(stepped_loop(lockstep, step->node->outer_loop)->contents, step);
        if (step->group == step && step->node != lockstep->exit)
            g_ptr_array_add(step->loop->contents, step);
    }
}

static LLVMBasicBlockRef new_block(const Lockstep *lockstep)
{
    return LLVMAppendBasicBlockInContext(lockstep->program->context, lockstep->kernel, "");
}

static LLVMValueRef number_of(const Lockstep *lockstep, const Step *step)
{
    return ir_i32(lockstep->program, step->node->index);
}

static LLVMValueRef load_wanted(const Lockstep *lockstep)
{
    VulkanProgram *program = lockstep->program;
    return LLVMBuildLoad2(program->builder, ir_int_type(program, 32), lockstep->wanted, "");
}

/* A kernel that never ends has no exit, and then no thread has this number. */
static LLVMValueRef number_of_exit(const Lockstep *lockstep)
{
    return ir_i32(lockstep->program, lockstep->exit ? lockstep->exit->index : lockstep->cfg->count);
}

static LLVMValueRef build_wants(const Lockstep *lockstep, const Step *step)
{
    VulkanProgram *program = lockstep->program;
    if (step->loop == &lockstep->whole && !lockstep->is_in_rounds && lockstep->exit &&
        cfg_dominates(step->node, lockstep->exit))
        return LLVMConstAllOnes(ir_int_type(program, 1));
    return build_compare(program->builder, load_wanted(lockstep), LLVMIntEQ,
                         number_of(lockstep, step));
}

static void build_store_if(VulkanProgram *program, LLVMValueRef condition, LLVMValueRef value,
                           LLVMValueRef slot)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef old = LLVMBuildLoad2(builder, LLVMTypeOf(value), slot, "");
    LLVMBuildStore(builder, LLVMBuildSelect(builder, condition, value, old, ""), slot);
}

/* Replaces a yield or a barrier with a call that may park the warp. Returns the barrier's sum. */
static LLVMValueRef build_stop(Lockstep *lockstep, const Step *step)
{
    VulkanProgram *program = lockstep->program;
    bool counts = hip_is_sync(step->sync, HIP_SYNC_BARRIER_SUM);
    LLVMValueRef wanted = load_wanted(lockstep), site = number_of(lockstep, step);
    if (hip_is_sync(step->sync, HIP_SYNC_YIELD))
        wanted = hip_build_sync(program, HIP_SYNC_YIELD, IR_VALUES(wanted, site));
    else
        wanted = hip_build_sync(
            program, HIP_SYNC_ARRIVE,
            IR_VALUES(wanted, site, number_of_exit(lockstep), ir_i32(program, lockstep->counts),
                      counts ? LLVMGetOperand(step->sync, 0) : ir_i32(program, 0)));
    LLVMBuildStore(program->builder, wanted, lockstep->wanted);
    lockstep->stops++;
    return counts ? hip_build_with_state(program, "tally", ir_int_type(program, 32), NULL, 0)
                  : NULL;
}

static void pass_zeroes_unless(VulkanProgram *program, LLVMValueRef active, LLVMValueRef call)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        LLVMSetOperand(
            call, i,
            build_select(program->builder, active, LLVMGetOperand(call, i), ir_i32(program, 0)));
}

/* The block holds the call, the loads of its arguments, and the store of its result. */
static void lay_out_sync(Lockstep *lockstep, const Step *step)
{
    VulkanProgram *program = lockstep->program;
    LLVMBuilderRef builder = program->builder;
    LLVMBuildBr(builder, step->node->block);

    ir_build_before(program, step->sync);
    bool is_stop = lockstep->is_in_rounds &&
                   (hip_is_barrier(step->sync) || hip_is_sync(step->sync, HIP_SYNC_YIELD));
    LLVMValueRef result = is_stop ? build_stop(lockstep, step) : step->sync;
    LLVMValueRef active = build_wants(lockstep, step);
    if (is_stop)
        ir_replace(step->sync, result);
    else
        pass_zeroes_unless(program, active, step->sync);

    LLVMValueRef branch = LLVMGetBasicBlockTerminator(step->node->block);
    const Step *next = step_of(lockstep, LLVMGetSuccessor(branch, 0));
    LLVMInstructionEraseFromParent(branch);
    LLVMPositionBuilderAtEnd(builder, step->node->block);
    if (result && LLVMGetFirstUse(result)) {
        LLVMValueRef store = LLVMGetUser(LLVMGetFirstUse(result));
        build_store_if(program, active, result, LLVMGetOperand(store, 1));
        LLVMInstructionEraseFromParent(store);
    }
    build_store_if(program, active, number_of(lockstep, next), lockstep->wanted);
}

static void lay_out_group(const Lockstep *lockstep, Step *group)
{
    LLVMBuilderRef builder = lockstep->program->builder;
    group->after = new_block(lockstep);
    if (group->node->index) {
        group->before = LLVMGetInsertBlock(builder);
        LLVMValueRef wants = build_wants(lockstep, group);
        if (LLVMIsConstant(wants))
            LLVMBuildBr(builder, group->node->block);
        else
            LLVMBuildCondBr(builder, wants, group->node->block, group->after);
    }
    LLVMPositionBuilderAtEnd(builder, group->after);
}

static LLVMBasicBlockRef begin_loop(const Lockstep *lockstep)
{
    LLVMBasicBlockRef head = new_block(lockstep);
    LLVMBuildBr(lockstep->program->builder, head);
    LLVMPositionBuilderAtEnd(lockstep->program->builder, head);
    return head;
}

static void end_loop(const Lockstep *lockstep, LLVMBasicBlockRef head, LLVMValueRef again)
{
    LLVMBuilderRef builder = lockstep->program->builder;
    LLVMBasicBlockRef after = new_block(lockstep);
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, again, ""), head, after);
    LLVMPositionBuilderAtEnd(builder, after);
}

static void lay_out_step(Lockstep *lockstep, Step *step, const Step *loop);

static void lay_out_loop(Lockstep *lockstep, Step *loop)
{
    VulkanProgram *program = lockstep->program;
    LLVMBasicBlockRef head = begin_loop(lockstep);
    for (unsigned i = 0; i < loop->contents->len; i++)
        lay_out_step(lockstep, loop->contents->pdata[i], loop);
    loop->stops_by_end = lockstep->stops;

    LLVMValueRef again = build_resize(program->builder, build_wants(lockstep, loop), 32, false);
    if (lockstep->is_in_rounds || !g_hash_table_contains(lockstep->uniform, loop->node->block))
        again = hip_build_sync(program, HIP_SYNC_ANY,
                               IR_VALUES(again, ir_i32(program, loop->spans_block)));
    end_loop(lockstep, head, again);
}

static void lay_out_step(Lockstep *lockstep, Step *step, const Step *loop)
{
    step->is_in_rounds = lockstep->is_in_rounds;
    step->stops_before = lockstep->stops;
    if (step->loop != loop)
        lay_out_loop(lockstep, step);
    else if (step->sync)
        lay_out_sync(lockstep, step);
    else
        lay_out_group(lockstep, step);
}

/* The rounds begin as late as they can, since all that precedes them is walked only once. */
static void lay_out_path(Lockstep *lockstep)
{
    VulkanProgram *program = lockstep->program;
    LLVMBuilderRef builder = program->builder;
    LLVMBasicBlockRef head = NULL;
    for (unsigned i = 0; i < lockstep->whole.contents->len; i++) {
        Step *step = lockstep->whole.contents->pdata[i];
        if (step->needs_rounds && !head)
            head = begin_loop(lockstep);
        lockstep->is_in_rounds = head;
        lay_out_step(lockstep, step, &lockstep->whole);
    }
    if (!head)
        return;
    LLVMValueRef wanted = build_by(builder, load_wanted(lockstep), LLVMAnd, ~HIP_PARKED);
    LLVMValueRef is_live = build_compare(builder, wanted, LLVMIntNE, number_of_exit(lockstep));
    end_loop(lockstep, head,
             hip_build_sync(program, HIP_SYNC_END_ROUND,
                            IR_VALUES(build_resize(builder, is_live, 32, false),
                                      ir_i32(program, lockstep->counts),
                                      ir_i32(program, lockstep->polls))));
}

static void redirect_exits(const Lockstep *lockstep, const Step *step)
{
    LLVMBuilderRef builder = lockstep->program->builder;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(step->node->block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
        const Step *next = step_of(lockstep, LLVMGetSuccessor(branch, i));
        if (next->group == step->group && !next->contents)
            continue;
        LLVMBasicBlockRef edge = new_block(lockstep);
        LLVMSetSuccessor(branch, i, edge);
        LLVMPositionBuilderAtEnd(builder, edge);
        LLVMBuildStore(builder, number_of(lockstep, next), lockstep->wanted);
        LLVMBuildBr(builder, step->group->after);
    }
}

static const Step *step_of_use(const Lockstep *lockstep, LLVMUseRef use)
{
    return step_of(lockstep, LLVMGetInstructionParent(LLVMGetUser(use)));
}

/* The group that alone uses a slot, if there is one. */
static const Step *sole_group(const Lockstep *lockstep, LLVMValueRef slot)
{
    const Step *group = NULL;
    FOR_EACH_USE (use, slot) {
        const Step *user = step_of_use(lockstep, use);
        if (!user || (group && user->group != group))
            return NULL;
        group = user->group;
    }
    return group;
}

/* Whether a warp may be parked while a value is on its way from one block to another. */
static bool crosses_stop(const Step *writer, const Step *reader, Lockstep *lockstep)
{
    unsigned stops = reader->group->stops_before;
    for (const Step *loop = reader->loop; loop != writer->loop;
         loop = stepped_loop(lockstep, loop->node->outer_loop))
        stops = loop->stops_by_end;
    return stops != writer->group->stops_before;
}

/* The group of the one store to a slot, if its loads all come later in the same walk. */
static const Step *sole_writer(Lockstep *lockstep, LLVMValueRef slot)
{
    const Step *writer = NULL;
    FOR_EACH_USE (use, slot) {
        if (LLVMIsALoadInst(LLVMGetUser(use)))
            continue;
        if (writer || !LLVMIsAStoreInst(LLVMGetUser(use)))
            return NULL;
        writer = step_of_use(lockstep, use);
    }
    if (!writer)
        return NULL;
    FOR_EACH_USE (use, slot) {
        const Step *reader = step_of_use(lockstep, use);
        if (!reader || !cfg_dominates(writer->node, reader->node) ||
            (writer->loop->node && !cfg_loop_contains(writer->loop->node, reader->node)) ||
            crosses_stop(writer, reader, lockstep))
            return NULL;
    }
    return writer->group;
}

/* Marks each demoted value as undefined just before the group that sets it. Otherwise it would seem
 * to be live all the way round its loop, and get a phi at every join. */
static void end_stale_values(Lockstep *lockstep, GHashTable *old_variables)
{
    FOR_EACH_INSTRUCTION (slot, LLVMGetEntryBasicBlock(lockstep->kernel)) {
        if (!LLVMIsAAllocaInst(slot) || g_hash_table_contains(old_variables, slot))
            continue;
        const Step *group = sole_group(lockstep, slot) ?: sole_writer(lockstep, slot);
        if (!group || !group->before || (group->loop == &lockstep->whole && !group->is_in_rounds))
            continue;
        ir_build_before(lockstep->program, LLVMGetBasicBlockTerminator(group->before));
        LLVMBuildStore(lockstep->program->builder, LLVMGetUndef(LLVMGetAllocatedType(slot)), slot);
    }
}

static void lay_out_kernel(Lockstep *lockstep, LLVMBasicBlockRef exit, GHashTable *old_variables)
{
    VulkanProgram *program = lockstep->program;
    g_autoptr(Cfg) cfg = vulkan_reduce_loops(program, lockstep->kernel);
    g_autofree Step *steps = g_new0(Step, cfg->count);
    g_autoptr(GPtrArray) outermost = g_ptr_array_new();
    lockstep->cfg = cfg;
    lockstep->exit = cfg_node(cfg, exit);
    lockstep->steps = steps;
    lockstep->whole.contents = outermost;
    plan(lockstep);

    ir_build_at_entry(program, lockstep->kernel);
    lockstep->wanted = LLVMBuildAlloca(program->builder, ir_int_type(program, 32), "wanted");
    g_hash_table_add(old_variables, lockstep->wanted);
    lay_out_path(lockstep);
    LLVMBuildBr(program->builder, exit);
    for (unsigned i = 0; i < cfg->count; i++)
        if (!steps[i].sync)
            redirect_exits(lockstep, &steps[i]);
    end_stale_values(lockstep, old_variables);
    for (unsigned i = 0; i < cfg->count; i++)
        g_clear_pointer(&steps[i].contents, g_ptr_array_unref);
}

static GHashTable *uniform_blocks(LLVMValueRef kernel, HipEnds ends)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    g_autoptr(GHashTable) divergent = hip_divergent_blocks(cfg, ends);
    GHashTable *uniform = g_hash_table_new(NULL, NULL);
    FOR_EACH_BLOCK (block, kernel)
        if (!g_hash_table_contains(divergent, block))
            g_hash_table_add(uniform, block);
    return uniform;
}

static bool has_divergent_sync(LLVMValueRef kernel, HipEnds ends)
{
    g_autoptr(GHashTable) uniform = NULL;
    FOR_EACH_BLOCK (block, kernel) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (!hip_sync_of(instruction))
                continue;
            uniform = uniform ?: uniform_blocks(kernel, ends);
            if (!g_hash_table_contains(uniform, block) || hip_is_sync(instruction, HIP_SYNC_YIELD))
                return true;
        }
    }
    return false;
}

static GHashTable *find_waits(LLVMValueRef kernel, HipEnds ends)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    g_autoptr(GHashTable) divergent = hip_divergent_blocks_for_barriers(cfg, ends);
    GHashTable *waits = g_hash_table_new(NULL, NULL);
    FOR_EACH_BLOCK (block, kernel)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (hip_is_sync(instruction, HIP_SYNC_YIELD) ||
                (hip_is_barrier(instruction) && g_hash_table_contains(divergent, block)))
                g_hash_table_add(waits, instruction);
    return waits;
}

bool hip_keep_in_step(VulkanProgram *program, LLVMValueRef kernel, HipEnds ends)
{
    if (!has_divergent_sync(kernel, ends))
        return true;
    if (!vulkan_run_passes_on(program, kernel, "lower-switch"))
        return false;
    g_autoptr(GHashTable) old_variables = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (LLVMIsAAllocaInst(instruction))
            g_hash_table_add(old_variables, instruction);
        if (hip_sync_of(instruction)) {
            ir_start_block_at(program, instruction);
            ir_start_block_at(program, LLVMGetNextInstruction(instruction));
        } else if (ir_calls_prefixed(instruction, "llvm.lifetime.")) {
            ir_replace(instruction, NULL);
        }
    }
    g_autoptr(GHashTable) uniform = uniform_blocks(kernel, ends);
    g_autoptr(GHashTable) waits = find_waits(kernel, ends);
    /* Values wait in memory while dominance changes. */
    if (!hip_demote_values(program, kernel))
        return false;
    Lockstep lockstep = {.program = program, .kernel = kernel, .uniform = uniform, .waits = waits};
    lay_out_kernel(&lockstep, ends.exit, old_variables);
    return hip_promote_values(program, kernel) &&
           vulkan_run_passes_on(program, kernel, "instsimplify");
}
