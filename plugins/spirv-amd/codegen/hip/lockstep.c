/* Vulkan allows a barrier only where all threads arrive, and an emulated shuffle is made of
 * barriers; yet HIP code shuffles in one warp of many, or after some threads have returned. So such
 * a kernel is laid out as one path, the way a SIMD machine would run it.
 *
 * Each thread keeps the number of the block that it wants next. The blocks come in topological
 * order, each behind a test of that number, but every thread makes every HipSync call, passing
 * zeroes if it is only walking by. A loop around such a call repeats while any thread wants its
 * header. Threads thus meet again as early as they can. Code between the calls keeps its own
 * branches and loops, and stands behind a single test, as one group. */
#include "hip_private.h"

#include <llvm-c/Transforms/PassBuilder.h>

typedef struct Step Step;

/* What is known of one node of the graph. */
struct Step {
    const CfgNode *node;
    LLVMValueRef sync;
    Step *loop;          /* The header of the innermost stepped loop; a header is its own. */
    Step *group;         /* The first block of its group. */
    GPtrArray *contents; /* Of a stepped loop: its blocks and its inner loops' headers, in order. */
    bool spans_block;    /* Of a stepped loop: all warps must go round together. */
    LLVMBasicBlockRef before, after; /* Of a group. */
};

typedef struct {
    VulkanProgram *program;
    LLVMValueRef kernel;
    const Cfg *cfg;
    const CfgNode *exit;
    GHashTable *uniform; /* Blocks that all threads enter together. */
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
        for (const CfgNode *header = step->node->loop; header; header = header->outer_loop) {
            Step *loop = &lockstep->steps[header->index];
            loop->contents = loop->contents ?: g_ptr_array_new();
            loop->spans_block |= sync->spans_block;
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

static LLVMValueRef build_wants(const Lockstep *lockstep, const Step *step)
{
    VulkanProgram *program = lockstep->program;
    if (step->loop == &lockstep->whole && lockstep->exit &&
        cfg_dominates(step->node, lockstep->exit))
        return LLVMConstAllOnes(ir_int_type(program, 1));
    LLVMValueRef wanted =
        LLVMBuildLoad2(program->builder, ir_int_type(program, 32), lockstep->wanted, "");
    return LLVMBuildICmp(program->builder, LLVMIntEQ, wanted, number_of(lockstep, step), "");
}

static void build_store_if(VulkanProgram *program, LLVMValueRef condition, LLVMValueRef value,
                           LLVMValueRef slot)
{
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef old = LLVMBuildLoad2(builder, LLVMTypeOf(value), slot, "");
    LLVMBuildStore(builder, LLVMBuildSelect(builder, condition, value, old, ""), slot);
}

/* The block holds the call, the loads of its arguments, and the store of its result. */
static void lay_out_sync(const Lockstep *lockstep, const Step *step)
{
    VulkanProgram *program = lockstep->program;
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef active = build_wants(lockstep, step);
    LLVMBuildBr(builder, step->node->block);

    ir_build_before(program, step->sync);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(step->sync); i++) {
        LLVMValueRef argument = LLVMGetOperand(step->sync, i);
        LLVMSetOperand(step->sync, i,
                       LLVMBuildSelect(builder, active, argument, ir_i32(program, 0), ""));
    }
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(step->node->block);
    const Step *next = step_of(lockstep, LLVMGetSuccessor(branch, 0));
    LLVMInstructionEraseFromParent(branch);
    LLVMPositionBuilderAtEnd(builder, step->node->block);
    if (LLVMGetFirstUse(step->sync)) {
        LLVMValueRef store = LLVMGetUser(LLVMGetFirstUse(step->sync));
        build_store_if(program, active, step->sync, LLVMGetOperand(store, 1));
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

static void lay_out_contents(const Lockstep *lockstep, const Step *loop);

static void lay_out_loop(const Lockstep *lockstep, const Step *loop)
{
    VulkanProgram *program = lockstep->program;
    LLVMBuilderRef builder = program->builder;
    LLVMBasicBlockRef head = new_block(lockstep);
    LLVMBuildBr(builder, head);
    LLVMPositionBuilderAtEnd(builder, head);
    lay_out_contents(lockstep, loop);

    LLVMValueRef again = build_wants(lockstep, loop);
    if (!g_hash_table_contains(lockstep->uniform, loop->node->block)) {
        LLVMTypeRef word = ir_int_type(program, 32);
        LLVMValueRef votes =
            ir_call(program, loop->spans_block ? "hip_sync_block_sum" : "hip_sync_any", word,
                    (LLVMValueRef[]){LLVMBuildZExt(builder, again, word, "")}, 1);
        again = LLVMBuildIsNotNull(builder, votes, "");
    }
    LLVMBasicBlockRef after = new_block(lockstep);
    LLVMBuildCondBr(builder, again, head, after);
    LLVMPositionBuilderAtEnd(builder, after);
}

static void lay_out_contents(const Lockstep *lockstep, const Step *loop)
{
    for (unsigned i = 0; i < loop->contents->len; i++) {
        Step *step = loop->contents->pdata[i];
        if (step->loop != loop)
            lay_out_loop(lockstep, step);
        else if (step->sync)
            lay_out_sync(lockstep, step);
        else
            lay_out_group(lockstep, step);
    }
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

/* The block of the one store to a slot, if only loads in the same stepped loop use it otherwise. */
static const Step *sole_writer(const Lockstep *lockstep, LLVMValueRef slot)
{
    const Step *writer = NULL;
    FOR_EACH_USE (use, slot) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user))
            continue;
        if (writer || !LLVMIsAStoreInst(user))
            return NULL;
        writer = step_of(lockstep, LLVMGetInstructionParent(user));
    }
    if (!writer || writer->loop == &lockstep->whole)
        return NULL;
    FOR_EACH_USE (use, slot) {
        const Step *reader = step_of(lockstep, LLVMGetInstructionParent(LLVMGetUser(use)));
        if (!reader || !cfg_loop_contains(writer->loop->node, reader->node) ||
            !cfg_dominates(writer->node, reader->node))
            return NULL;
    }
    return writer;
}

/* Without this, every value that crosses a call would seem to be carried round its loop. */
static void end_stale_values(const Lockstep *lockstep, GHashTable *old_variables)
{
    FOR_EACH_INSTRUCTION (slot, LLVMGetEntryBasicBlock(lockstep->kernel)) {
        if (!LLVMIsAAllocaInst(slot) || g_hash_table_contains(old_variables, slot))
            continue;
        const Step *writer = sole_writer(lockstep, slot);
        if (!writer || !writer->group->before)
            continue;
        ir_build_before(lockstep->program, LLVMGetBasicBlockTerminator(writer->group->before));
        LLVMBuildStore(lockstep->program->builder, LLVMGetUndef(LLVMGetAllocatedType(slot)), slot);
    }
}

static void lay_out_kernel(Lockstep *lockstep, LLVMBasicBlockRef exit, GHashTable *old_variables)
{
    VulkanProgram *program = lockstep->program;
    g_autoptr(Cfg) cfg = cfg_new(lockstep->kernel);
    while (vulkan_reduce_loops(program, cfg)) {
        cfg_free(cfg);
        cfg = cfg_new(lockstep->kernel);
    }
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
    lay_out_contents(lockstep, &lockstep->whole);
    LLVMBuildBr(program->builder, exit);
    for (unsigned i = 0; i < cfg->count; i++)
        if (!steps[i].sync)
            redirect_exits(lockstep, &steps[i]);
    end_stale_values(lockstep, old_variables);
    for (unsigned i = 0; i < cfg->count; i++)
        g_clear_pointer(&steps[i].contents, g_ptr_array_unref);
}

static bool run_passes(VulkanProgram *program, LLVMValueRef kernel, const char *pipeline)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPassesOnFunction(kernel, pipeline, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    LLVMConsumeError(error);
    return !error || diagnose(program->diagnostics, kernel, "LLVM cannot run '%s'", pipeline);
}

static GHashTable *uniform_blocks(LLVMValueRef kernel, LLVMBasicBlockRef exit)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    g_autoptr(GHashTable) divergent = hip_divergent_blocks(cfg, exit);
    GHashTable *uniform = g_hash_table_new(NULL, NULL);
    FOR_EACH_BLOCK (block, kernel)
        if (!g_hash_table_contains(divergent, block))
            g_hash_table_add(uniform, block);
    return uniform;
}

static bool has_divergent_sync(LLVMValueRef kernel, LLVMBasicBlockRef exit)
{
    g_autoptr(GHashTable) uniform = NULL;
    FOR_EACH_BLOCK (block, kernel) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (!hip_sync_of(instruction))
                continue;
            uniform = uniform ?: uniform_blocks(kernel, exit);
            if (!g_hash_table_contains(uniform, block))
                return true;
        }
    }
    return false;
}

static void split_before(VulkanProgram *program, LLVMValueRef instruction)
{
    ir_split_before(program, instruction);
    LLVMBuildBr(program->builder, LLVMGetInstructionParent(instruction));
}

bool hip_keep_in_step(VulkanProgram *program, LLVMValueRef kernel, LLVMBasicBlockRef exit)
{
    if (!has_divergent_sync(kernel, exit))
        return true;
    if (!run_passes(program, kernel, "lower-switch"))
        return false;
    g_autoptr(GHashTable) old_variables = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (LLVMIsAAllocaInst(instruction))
            g_hash_table_add(old_variables, instruction);
        if (hip_sync_of(instruction)) {
            split_before(program, instruction);
            split_before(program, LLVMGetNextInstruction(instruction));
        } else if (g_str_has_prefix(ir_callee_name(instruction), "llvm.lifetime.")) {
            ir_replace(instruction, NULL);
        }
    }
    g_autoptr(GHashTable) uniform = uniform_blocks(kernel, exit);
    /* Values wait in memory while dominance changes. */
    if (!run_passes(program, kernel, "reg2mem"))
        return false;
    Lockstep lockstep = {.program = program, .kernel = kernel, .uniform = uniform};
    lay_out_kernel(&lockstep, exit, old_variables);
    return run_passes(program, kernel, "mem2reg,instsimplify");
}
