/* A GPU lets the other warps of a block run while one polls memory for their results. Vulkan does
 * not promise that, and a CPU driver runs each few threads until a barrier. So a loop that may be
 * polling yields now and then.
 *
 * Such a loop also takes a fingerprint of each iteration: of all that it reads, and of the
 * variables that steer it. While these repeat, only another thread can get it any further. That is
 * how the runtime tells a deadlock from a long computation. */
#include "hip_private.h"

enum { ITERATIONS_PER_TURN = 32, DEEPEST_WATCHED_LOOP = 31 };

typedef struct {
    const CfgNode *header;
    GPtrArray *instructions;
    LLVMValueRef entrance; /* The branch that leads to it. */
    GPtrArray *steering;   /* The phis of its header that decide what it does. */
    unsigned depth;        /* The polling loops around it. */
} Loop;

/* All loops of one depth share these, since they stay alive throughout the kernel's rounds. */
typedef struct {
    LLVMValueRef iterations, seen_before, last_fingerprint;
} LoopVariables;

typedef struct {
    VulkanProgram *program;
    LLVMValueRef kernel;
    const Cfg *cfg;
    HipAliases *aliases;
    Loop *loops;       /* By header. Only one that polls has `steering`. */
    GHashTable *reads; /* The instructions whose values go into fingerprints. */
    LLVMValueRef seen; /* A variable: the sum of their hashes so far. */
    GArray *variables; /* LoopVariables, by depth. */
    unsigned hashes_built;
} Polling;

static bool is_read(LLVMValueRef instruction)
{
    return LLVMIsALoadInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAAtomicCmpXchgInst(instruction);
}

/* Whether it is the kind of read by which a thread looks for another's write. */
static bool is_poll(const Polling *polling, LLVMValueRef instruction)
{
    return is_read(instruction) && LLVMGetFirstUse(instruction) &&
           (LLVMIsAtomic(instruction) || LLVMGetVolatile(instruction)) &&
           hip_targets_of(polling->aliases, LLVMGetOperand(instruction, 0));
}

static bool leaves(const Polling *polling, const Loop *loop, LLVMValueRef branch)
{
    const GPtrArray *successors = cfg_node_of(polling->cfg, branch)->successors;
    for (unsigned i = 0; i < successors->len; i++)
        if (!cfg_loop_contains(loop->header, successors->pdata[i]))
            return true;
    return false;
}

static bool is_branch(LLVMValueRef instruction)
{
    return LLVMIsATerminatorInst(instruction);
}

static bool has_effect(LLVMValueRef instruction)
{
    return is_branch(instruction) || hip_may_write(instruction) || hip_sync_of(instruction);
}

static void add_matching(GPtrArray *list, const Loop *loop, bool (*matches)(LLVMValueRef))
{
    for (unsigned i = 0; i < loop->instructions->len; i++)
        if (matches(loop->instructions->pdata[i]))
            g_ptr_array_add(list, loop->instructions->pdata[i]);
}

/* All in the loop that the instructions in `work` depend on. A phi that chooses between paths is
 * taken to depend on every branch. */
static GHashTable *slice(const Polling *polling, const Loop *loop, GPtrArray *work)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    bool has_branches = false;
    while (work->len) {
        LLVMValueRef user = g_ptr_array_steal_index_fast(work, work->len - 1);
        const CfgNode *node = cfg_node_of(polling->cfg, user);
        if (!node || !cfg_loop_contains(loop->header, node) || !g_hash_table_add(found, user))
            continue;
        if (!has_branches && LLVMIsAPHINode(user) &&
            LLVMCountIncoming(user) > (node == loop->header ? 2 : 1)) {
            add_matching(work, loop, is_branch);
            has_branches = true;
        }
        for (int i = 0; i < LLVMGetNumOperands(user); i++)
            if (LLVMIsAInstruction(LLVMGetOperand(user, i)))
                g_ptr_array_add(work, LLVMGetOperand(user, i));
    }
    return found;
}

static GHashTable *slice_of_exits(const Polling *polling, const Loop *loop)
{
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    bool some_are_skipped = false;
    for (unsigned i = 0; i < loop->instructions->len; i++) {
        LLVMValueRef branch = loop->instructions->pdata[i];
        if (is_branch(branch) && leaves(polling, loop, branch)) {
            g_ptr_array_add(work, branch);
            some_are_skipped |=
                !cfg_runs_in_every_iteration(cfg_node_of(polling->cfg, branch), loop->header);
        }
    }
    if (some_are_skipped)
        add_matching(work, loop, is_branch);
    return slice(polling, loop, work);
}

/* A loop polls if its end depends on a volatile or atomic read. It also polls if its end depends on
 * a plain load, and either it has a fence, which makes that load see new values, or the load may
 * fetch what such a read left in private or shared memory. */
static bool is_polling(const Polling *polling, const Loop *loop, GHashTable *exits)
{
    bool has_poll = false, has_fence = false, ends_by_load = false, ends_by_local_load = false;
    for (unsigned i = 0; i < loop->instructions->len; i++) {
        LLVMValueRef instruction = loop->instructions->pdata[i];
        bool polls = is_poll(polling, instruction);
        has_poll |= polls;
        has_fence |= LLVMIsAFenceInst(instruction) != NULL;
        if (!g_hash_table_contains(exits, instruction))
            continue;
        if (polls)
            return true;
        if (LLVMIsALoadInst(instruction) && !LLVMIsAtomic(instruction)) {
            ends_by_load = true;
            ends_by_local_load |=
                hip_targets_of(polling->aliases, LLVMGetOperand(instruction, 0)) !=
                HIP_TARGET_GLOBAL;
        }
    }
    return (has_fence && ends_by_load) || (has_poll && ends_by_local_load);
}

static unsigned polling_depth(const Polling *polling, const CfgNode *header)
{
    while (header && !polling->loops[header->index].steering)
        header = header->outer_loop;
    return header ? polling->loops[header->index].depth + 1 : 0;
}

static bool study_loop(const Polling *polling, Loop *loop)
{
    g_autoptr(GHashTable) exits = slice_of_exits(polling, loop);
    if (!is_polling(polling, loop, exits) ||
        hip_is_retry_loop(polling->cfg, loop->header, loop->instructions))
        return false;
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    add_matching(work, loop, has_effect);
    g_autoptr(GHashTable) effects = slice(polling, loop, work);
    loop->depth = polling_depth(polling, loop->header->outer_loop);
    loop->entrance = LLVMGetBasicBlockTerminator(loop->header->dominator->block);
    loop->steering = g_ptr_array_new();
    for (unsigned i = 0; i < loop->instructions->len; i++) {
        LLVMValueRef instruction = loop->instructions->pdata[i];
        bool is_timeout = ir_calls_prefixed(instruction, "vulkan.op.") &&
                          g_hash_table_contains(exits, instruction);
        if (is_timeout || (is_read(instruction) && LLVMGetFirstUse(instruction)))
            g_hash_table_add(polling->reads, instruction);
        if (LLVMIsAPHINode(instruction) && cfg_node_of(polling->cfg, instruction) == loop->header &&
            g_hash_table_contains(effects, instruction))
            g_ptr_array_add(loop->steering, instruction);
    }
    return true;
}

/* Adds a hash of the value to `sum`. Each place has its own hash, so that two values cannot change
 * places unnoticed. */
static LLVMValueRef add_hash(Polling *polling, LLVMValueRef sum, LLVMValueRef value)
{
    VulkanProgram *program = polling->program;
    LLVMBuilderRef builder = program->builder;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (ir_is_composite(type)) {
        for (unsigned i = 0; i < ir_member_count(type); i++)
            sum = add_hash(polling, sum,
                           ir_is_vector(type)
                               ? LLVMBuildExtractElement(builder, value, ir_i32(program, i), "")
                               : LLVMBuildExtractValue(builder, value, i, ""));
        return sum;
    }
    unsigned width = LLVMSizeOfTypeInBits(program->lowering->data_layout, type);
    LLVMValueRef bits =
        ir_reinterpret(program, LLVMBuildFreeze(builder, value, ""), ir_int_type(program, width));
    for (unsigned shift = 0; shift < width; shift += 32) {
        LLVMValueRef word =
            build_resize(builder, build_by(builder, bits, LLVMLShr, shift), 32, false);
        word = build_by(builder, word, LLVMAdd, ++polling->hashes_built);
        word = build_by(builder, word, LLVMMul, 0x45d9f3b + 2 * (int64_t)polling->hashes_built);
        sum = build(builder, sum, LLVMAdd,
                    build(builder, word, LLVMXor, build_by(builder, word, LLVMLShr, 16)));
    }
    return sum;
}

static LLVMValueRef load_word(VulkanProgram *program, LLVMValueRef variable)
{
    return LLVMBuildLoad2(program->builder, ir_int_type(program, 32), variable, "");
}

static void note_iteration(VulkanProgram *program, unsigned depth, LLVMValueRef is_repeat)
{
    hip_build_with_state(program, "note_iteration", NULL,
                         IR_VALUES(ir_i32(program, MIN(depth, DEEPEST_WATCHED_LOOP)), is_repeat));
}

static void watch_block(Polling *polling, const CfgNode *node)
{
    VulkanProgram *program = polling->program;
    FOR_EACH_INSTRUCTION (instruction, node->block) {
        if (g_hash_table_contains(polling->reads, instruction)) {
            ir_build_before(program, LLVMGetNextInstruction(instruction));
            LLVMBuildStore(program->builder,
                           add_hash(polling, load_word(program, polling->seen), instruction),
                           polling->seen);
        } else if (hip_is_barrier(instruction)) {
            /* A warp may work through any number of barriers while another polls between them. */
            ir_build_before(program, instruction);
            note_iteration(program, polling_depth(polling, node->loop), ir_i32(program, false));
        }
    }
}

static LLVMValueRef add_word(const Polling *polling)
{
    return ir_add_variable(polling->program, polling->kernel, ir_int_type(polling->program, 32));
}

/* Call this for an outer loop before any loop within it. */
static LoopVariables variables_of(const Polling *polling, const Loop *loop)
{
    if (polling->variables->len == loop->depth) {
        LoopVariables added;
        added.iterations = add_word(polling);
        added.seen_before = add_word(polling);
        added.last_fingerprint = add_word(polling);
        g_array_append_val(polling->variables, added);
    }
    return g_array_index(polling->variables, LoopVariables, loop->depth);
}

static void watch_loop(Polling *polling, const Loop *loop)
{
    VulkanProgram *program = polling->program;
    LLVMBuilderRef builder = program->builder;
    LoopVariables variables = variables_of(polling, loop);
    LLVMValueRef seen_before = variables.seen_before, last_fingerprint = variables.last_fingerprint;
    ir_build_before(program, loop->entrance);
    LLVMBuildStore(builder, load_word(program, polling->seen), seen_before);
    LLVMBuildStore(builder, ir_i32(program, -1), last_fingerprint);

    ir_build_before(program, ir_first_non_phi(loop->header->block));
    LLVMValueRef seen = load_word(program, polling->seen);
    LLVMValueRef fingerprint = build(builder, seen, LLVMSub, load_word(program, seen_before));
    for (unsigned i = 0; i < loop->steering->len; i++)
        fingerprint = add_hash(polling, fingerprint, loop->steering->pdata[i]);
    LLVMValueRef is_repeat =
        build_compare(builder, fingerprint, LLVMIntEQ, load_word(program, last_fingerprint));
    note_iteration(program, loop->depth, build_resize(builder, is_repeat, 32, false));
    LLVMBuildStore(builder, seen, seen_before);
    LLVMBuildStore(builder, fingerprint, last_fingerprint);
}

/* The loop breaks off after some iterations, and a new loop around it yields and takes it up again.
 * It thus gains no sync of its own, and a short one runs at full speed. */
static void add_yield(const Polling *polling, const Loop *loop)
{
    VulkanProgram *program = polling->program;
    LLVMBuilderRef builder = program->builder;
    LLVMValueRef count = variables_of(polling, loop).iterations;
    LLVMBasicBlockRef outer = LLVMGetInstructionParent(loop->entrance);
    LLVMBasicBlockRef before = ir_split_before(program, loop->entrance);
    LLVMBuildBr(builder, outer);
    LLVMBasicBlockRef yield =
        LLVMAppendBasicBlockInContext(program->context, polling->kernel, "yield");
    LLVMBasicBlockRef header = ir_split_before(program, ir_first_non_phi(loop->header->block));
    LLVMValueRef done = load_word(program, count);
    LLVMBuildStore(builder, build_by(builder, done, LLVMAdd, 1), count);
    LLVMBuildCondBr(builder, build_compare_by(builder, done, LLVMIntEQ, ITERATIONS_PER_TURN), yield,
                    loop->header->block);

    ir_build_before(program, loop->entrance);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(header); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        unsigned index = 0;
        while (LLVMGetIncomingBlock(phi, index) != outer)
            index++;
        LLVMValueRef first = LLVMBuildPhi(builder, LLVMTypeOf(phi), "");
        LLVMAddIncoming(first, (LLVMValueRef[]){LLVMGetIncomingValue(phi, index), phi},
                        (LLVMBasicBlockRef[]){before, yield}, 2);
        LLVMSetOperand(phi, index, first);
    }
    LLVMBuildStore(builder, ir_i32(program, 0), count);
    LLVMPositionBuilderAtEnd(builder, yield);
    hip_build_sync(program, HIP_SYNC_YIELD, IR_VALUES(ir_i32(program, 0), ir_i32(program, 0)));
    LLVMBuildBr(builder, outer);
}

static void rewrite_loops(Polling *polling)
{
    VulkanProgram *program = polling->program;
    const Cfg *cfg = polling->cfg;
    polling->seen = add_word(polling);
    LLVMBuildStore(program->builder, ir_i32(program, 0), polling->seen);
    for (unsigned i = 0; i < cfg->count; i++)
        watch_block(polling, &cfg->nodes[i]);
    for (const Loop *loop = polling->loops; loop < polling->loops + cfg->count; loop++) {
        if (loop->steering) {
            watch_loop(polling, loop);
            add_yield(polling, loop);
        }
    }
}

static void list_instructions(Loop *loops, const CfgNode *node)
{
    for (const CfgNode *header = node->loop; header; header = header->outer_loop) {
        Loop *loop = &loops[header->index];
        loop->header = header;
        loop->instructions = loop->instructions ?: g_ptr_array_new();
        FOR_EACH_INSTRUCTION (instruction, node->block)
            g_ptr_array_add(loop->instructions, instruction);
    }
}

bool hip_may_poll(LLVMValueRef kernel)
{
    FOR_EACH_INSTRUCTION_OF (instruction, kernel)
        if (LLVMIsAtomic(instruction) ||
            (LLVMIsALoadInst(instruction) && LLVMGetVolatile(instruction)))
            return true;
    return false;
}

bool hip_take_turns_polling(VulkanProgram *program, LLVMValueRef kernel)
{
    g_autoptr(Cfg) cfg = cfg_new(kernel);
    g_autoptr(HipAliases) aliases = hip_aliases_new(cfg);
    g_autoptr(GHashTable) reads = g_hash_table_new(NULL, NULL);
    g_autofree Loop *loops = g_new0(Loop, cfg->count);
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(LoopVariables));
    Polling polling = {program, kernel, cfg, aliases, loops, reads, .variables = variables};
    for (unsigned i = 0; i < cfg->count; i++)
        list_instructions(loops, &cfg->nodes[i]);
    bool polls = false;
    for (unsigned i = 0; i < cfg->count; i++)
        polls |= loops[i].header && study_loop(&polling, &loops[i]);
    if (polls)
        rewrite_loops(&polling);
    for (unsigned i = 0; i < cfg->count; i++) {
        g_clear_pointer(&loops[i].instructions, g_ptr_array_unref);
        g_clear_pointer(&loops[i].steering, g_ptr_array_unref);
    }
    return polls;
}
