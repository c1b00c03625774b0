/* Structured control flow from any graph, with no block duplicated.
 *
 * Switches first become branches, and each loop is given a single entry (loops.c). Then the
 * blocks are laid out along the dominator tree. A block with one way in is nested in the branch
 * that leads to it. Any other jump sets a `next` variable and falls out of its constructs, and the
 * target comes later, under `if (next == target)`; that test is left out when no other jump is
 * pending, as is usual. Threads therefore meet again at the end of every branch and loop, which is
 * what a barrier needs, and a continue block is always empty.
 *
 * While blocks move, phis live in variables. So do values that stop dominating their uses. */
#include "vulkan/stages.h"

/* SPIR-V allows 1023 levels, but lavapipe goes wrong past 80. Deeper branches are laid out flat. */
enum { MAX_BRANCH_DEPTH = 32, MAX_LOOP_DEPTH = 64 };
/* The validator visits a block once for each construct around it, so many blocks stay shallower. */
enum { MANY_BLOCKS = 64, MAX_DEPTH_OF_MANY = 3 };
/* The validator also walks up the dominator tree for each block and each use of a value. To keep
 * that tree shallow in a long function, each RUN_LENGTH constructs of a level are wrapped in a
 * branch that is always taken, and so are each RUN_LENGTH of those runs. Drivers fold the branches.
 */
enum { LONG_FUNCTION = 256, RUN_LENGTH = 16, RUN_TIERS = 4 };

typedef struct {
    CfgNode *header;
    LLVMBasicBlockRef merge;
    GHashTable *exits;
} Loop;

/* A sequence of constructs at one level. */
typedef struct {
    GSequence *queue;    /* The blocks that it has yet to place, in reverse post-order. */
    GHashTable *pending; /* Where the threads that are here now may be going. */
    unsigned placed;     /* How many blocks it has placed after its first. */
    LLVMBasicBlockRef run_ends[RUN_TIERS]; /* The merges of the open runs, the innermost first. */
} Level;

typedef struct {
    GSList *children;  /* What to place once this block is. */
    GSList *followers; /* The same, once the loop that it heads is. */
    unsigned forward_edges;
    bool is_nested;
} Placement;

typedef struct {
    VulkanProgram *program;
    LLVMBuilderRef builder;
    LLVMValueRef function;
    Cfg *cfg;
    Placement *placements;
    LLVMValueRef next;
    LLVMValueRef is_filler; /* In a function with loops. */
    Loop *loop;
    unsigned depth;
} Structurer;

static void demote_phi(VulkanProgram *program, LLVMValueRef phi, LLVMValueRef top)
{
    LLVMValueRef variable = ir_add_variable(program, ir_function_of(phi), LLVMTypeOf(phi));
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        ir_build_before(program, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, i)));
        LLVMBuildStore(program->builder, LLVMGetIncomingValue(phi, i), variable);
    }
    ir_build_before(program, top);
    ir_replace(phi, LLVMBuildLoad2(program->builder, LLVMTypeOf(phi), variable, ""));
}

static void demote_phis(VulkanProgram *program, LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function) {
        if (!LLVMIsAPHINode(LLVMGetFirstInstruction(block)))
            continue;
        /* The loads must precede the stores, which a block that loops to itself gets too. */
        ir_build_before(program, ir_first_non_phi(block));
        LLVMValueRef top = LLVMBuildFreeze(program->builder, ir_i32(program, 0), "");
        for (LLVMValueRef phi; LLVMIsAPHINode(phi = LLVMGetFirstInstruction(block));)
            demote_phi(program, phi, top);
        ir_replace(top, NULL);
    }
}

static void demote_if_needed(VulkanProgram *program, const Cfg *cfg, CfgNode *node,
                             LLVMValueRef value, GPtrArray *users)
{
    g_ptr_array_set_size(users, 0);
    FOR_EACH_USE (use, value)
        if (!cfg_dominates(node, cfg_node_of(cfg, LLVMGetUser(use))))
            g_ptr_array_add(users, LLVMGetUser(use));
    if (!users->len)
        return;
    LLVMValueRef variable = ir_add_variable(program, ir_function_of(value), LLVMTypeOf(value));
    ir_build_before(program, LLVMGetNextInstruction(value));
    LLVMBuildStore(program->builder, value, variable);
    for (unsigned i = 0; i < users->len; i++) {
        ir_build_before(program, users->pdata[i]);
        LLVMValueRef load = LLVMBuildLoad2(program->builder, LLVMTypeOf(value), variable, "");
        for (int j = 0; j < LLVMGetNumOperands(users->pdata[i]); j++)
            if (LLVMGetOperand(users->pdata[i], j) == value)
                LLVMSetOperand(users->pdata[i], j, load);
    }
}

/* Begins the variable's life in the last block that comes before all its uses. Otherwise every join
 * and every loop above them would get a phi for it. */
static void shorten_life(VulkanProgram *program, const Cfg *cfg, LLVMValueRef variable)
{
    const CfgNode *common = NULL;
    FOR_EACH_USE (use, variable) {
        const CfgNode *at = cfg_node_of(cfg, LLVMGetUser(use));
        common = common ? common : at;
        while (!cfg_dominates(common, at))
            common = common->dominator;
    }
    if (!common || !common->dominator)
        return;
    ir_build_before(program, LLVMGetFirstInstruction(common->block));
    LLVMBuildStore(program->builder, LLVMGetUndef(LLVMGetAllocatedType(variable)), variable);
}

static void restore_values(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(Cfg) cfg = cfg_new(function);
    g_autoptr(GPtrArray) users = g_ptr_array_new();
    for (CfgNode *node = cfg->nodes + 1; node < cfg->nodes + cfg->count; node++)
        FOR_EACH_INSTRUCTION (instruction, node->block)
            demote_if_needed(program, cfg, node, instruction, users);
    FOR_EACH_INSTRUCTION (instruction, cfg->nodes->block)
        if (LLVMIsAAllocaInst(instruction))
            shorten_life(program, cfg, instruction);
    vulkan_promote_variables(program, function);
}

/* A block follows its dominator, or the outermost loop that holds the dominator and not it. */
static void plan_placements(Structurer *s)
{
    for (CfgNode *node = s->cfg->nodes + 1; node < s->cfg->nodes + s->cfg->count; node++) {
        CfgNode *left = NULL;
        for (CfgNode *loop = node->dominator->loop; loop && !cfg_loop_contains(loop, node);
             loop = loop->outer_loop)
            left = loop;
        GSList **list = left ? &s->placements[left->index].followers
                             : &s->placements[node->dominator->index].children;
        *list = g_slist_prepend(*list, node);
        for (unsigned i = 0; i < node->predecessors->len; i++)
            s->placements[node->index].forward_edges +=
                ((CfgNode *)node->predecessors->pdata[i])->index < node->index;
    }
}

static LLVMBasicBlockRef new_block(Structurer *s)
{
    return LLVMCreateBasicBlockInContext(s->program->context, "");
}

static void begin_block(Structurer *s, LLVMBasicBlockRef block)
{
    LLVMAppendExistingBasicBlock(s->function, block);
    LLVMPositionBuilderAtEnd(s->builder, block);
}

static bool is_open(Structurer *s)
{
    return !LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(s->builder));
}

static void fall_to(Structurer *s, LLVMBasicBlockRef block)
{
    if (is_open(s))
        LLVMBuildBr(s->builder, block);
}

static void begin_merge(Structurer *s, LLVMBasicBlockRef merge)
{
    begin_block(s, merge);
    if (!LLVMGetFirstUse(LLVMBasicBlockAsValue(merge)))
        LLVMBuildUnreachable(s->builder);
}

static void head_construct(Structurer *s, VulkanMerge merge)
{
    g_hash_table_insert(s->program->internals->merges, LLVMGetInsertBlock(s->builder),
                        g_memdup2(&merge, sizeof merge));
}

static void set_next(Structurer *s, CfgNode *target, GHashTable *pending)
{
    LLVMBuildStore(s->builder, ir_i32(s->program, target->index), s->next);
    g_hash_table_add(pending, target);
}

static LLVMValueRef next_is(Structurer *s, const CfgNode *target)
{
    LLVMValueRef next = LLVMBuildLoad2(s->builder, LLVMGetAllocatedType(s->next), s->next, "");
    return build_compare_by(s->builder, next, LLVMIntEQ, target->index);
}

static void add_all(GHashTable *set, GHashTable *more)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, more);
    for (gpointer node; g_hash_table_iter_next(&iterator, &node, NULL);)
        g_hash_table_add(set, node);
}

static int compare_nodes(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer data)
{
    return (int)((const CfgNode *)left)->index - (int)((const CfgNode *)right)->index;
}

static void enqueue(Structurer *s, const Level *level, const GSList *nodes)
{
    for (; nodes; nodes = nodes->next)
        if (!s->placements[((CfgNode *)nodes->data)->index].is_nested)
            g_sequence_insert_sorted(level->queue, nodes->data, compare_nodes, NULL);
}

static void place_level(Structurer *s, CfgNode *first, GHashTable *pending);

static bool leaves_loop(const Structurer *s, const CfgNode *target)
{
    return s->loop && !cfg_loop_contains(s->loop->header, target);
}

/* Whether a block and all that it dominates may go one level deeper. */
static bool may_nest(const Structurer *s, const CfgNode *node)
{
    return s->depth <
           (node->last - node->first < MANY_BLOCKS ? MAX_BRANCH_DEPTH : MAX_DEPTH_OF_MANY);
}

static void place_selection(Structurer *s, const Level *level, CfgNode *node,
                            LLVMValueRef condition, CfgNode *targets[2])
{
    LLVMBasicBlockRef arms[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++) {
        Placement *placement = &s->placements[targets[i]->index];
        if (targets[i]->index > node->index && placement->forward_edges == 1 &&
            may_nest(s, targets[i])) {
            placement->is_nested = true;
            arms[i] = new_block(s);
        } else {
            set_next(s, targets[i], level->pending);
        }
    }
    if (!arms[0] && !arms[1]) {
        LLVMBuildStore(s->builder,
                       LLVMBuildSelect(s->builder, condition, ir_i32(s->program, targets[0]->index),
                                       ir_i32(s->program, targets[1]->index), ""),
                       s->next);
        return;
    }
    LLVMBasicBlockRef merge = new_block(s);
    head_construct(s, (VulkanMerge){.merge = merge});
    LLVMBuildCondBr(s->builder, condition, arms[0] ? arms[0] : merge, arms[1] ? arms[1] : merge);
    for (int i = 0; i < 2; i++) {
        if (arms[i]) {
            begin_block(s, arms[i]);
            place_level(s, targets[i], level->pending);
            fall_to(s, merge);
        }
    }
    begin_merge(s, merge);
}

static void place_branch(Structurer *s, const Level *level, CfgNode *node, LLVMValueRef branch)
{
    CfgNode *targets[2] = {
        cfg_node(s->cfg, LLVMGetSuccessor(branch, 0)),
        cfg_node(s->cfg, LLVMGetSuccessor(branch, LLVMGetNumSuccessors(branch) - 1))};
    if (targets[0] == targets[1]) {
        set_next(s, targets[0], level->pending);
    } else if (leaves_loop(s, targets[0]) || leaves_loop(s, targets[1])) {
        int exit = leaves_loop(s, targets[1]);
        LLVMBasicBlockRef rest = new_block(s), merge = s->loop->merge;
        set_next(s, targets[exit], s->loop->exits);
        LLVMBuildCondBr(s->builder, LLVMGetCondition(branch), exit ? rest : merge,
                        exit ? merge : rest);
        begin_block(s, rest);
        set_next(s, targets[!exit], level->pending);
    } else {
        place_selection(s, level, node, LLVMGetCondition(branch), targets);
    }
}

static void place_block(Structurer *s, const Level *level, CfgNode *node)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(node->block);
    ir_move_head(s->program, terminator);
    if (LLVMIsABranchInst(terminator))
        place_branch(s, level, node, terminator);
    else
        LLVMBuildRetVoid(s->builder);
    enqueue(s, level, s->placements[node->index].children);
}

static void place_loop(Structurer *s, const Level *level, CfgNode *node)
{
    g_autoptr(GHashTable) exits = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) at_end = g_hash_table_new(NULL, NULL);
    Loop *outer = s->loop, loop = {node, new_block(s), exits};
    LLVMBasicBlockRef header = new_block(s), body = new_block(s), next_iteration = new_block(s);
    LLVMValueRef leaves = vulkan_build_filler_exit(s->program, s->is_filler);
    LLVMBuildBr(s->builder, header);
    begin_block(s, header);
    head_construct(s, (VulkanMerge){loop.merge, next_iteration});
    /* lavapipe 22.3 goes on computing for threads that have left a loop, and keeps their values
     * only in phis. With this exit, which no real thread takes, every value leaves through a phi
     * that the driver cannot remove. */
    LLVMBuildStore(s->builder, LLVMGetUndef(LLVMGetAllocatedType(s->next)), s->next);
    LLVMBuildCondBr(s->builder, leaves, loop.merge, body);

    begin_block(s, body);
    s->loop = &loop;
    place_level(s, node, at_end);
    s->loop = outer;
    /* Any other pending jump has left an inner loop for a block beyond this loop. */
    g_hash_table_remove(at_end, node);
    add_all(exits, at_end);
    if (g_hash_table_size(at_end))
        LLVMBuildCondBr(s->builder, next_is(s, node), next_iteration, loop.merge);
    else
        LLVMBuildBr(s->builder, next_iteration);
    begin_block(s, next_iteration);
    LLVMBuildBr(s->builder, header);

    begin_block(s, loop.merge);
    if (!g_hash_table_size(exits))
        LLVMBuildUnreachable(s->builder);
    add_all(level->pending, exits);
    enqueue(s, level, s->placements[node->index].followers);
}

static void place_node(Structurer *s, const Level *level, CfgNode *node)
{
    if (node->loop == node && (!s->loop || s->loop->header != node))
        place_loop(s, level, node);
    else
        place_block(s, level, node);
}

static void place_guarded(Structurer *s, const Level *level, CfgNode *node)
{
    LLVMBasicBlockRef body = new_block(s), merge = new_block(s);
    head_construct(s, (VulkanMerge){.merge = merge});
    LLVMBuildCondBr(s->builder, next_is(s, node), body, merge);
    begin_block(s, body);
    if (may_nest(s, node))
        place_level(s, node, level->pending);
    else
        place_node(s, level, node);
    fall_to(s, merge);
    begin_merge(s, merge);
}

static void end_runs(Structurer *s, Level *level, unsigned tiers)
{
    for (unsigned tier = 0; tier < tiers && level->run_ends[tier]; tier++) {
        fall_to(s, level->run_ends[tier]);
        begin_block(s, g_steal_pointer(&level->run_ends[tier]));
    }
}

/* Counts one more block, and replaces each run that is full by a new one. */
static void advance_runs(Structurer *s, Level *level)
{
    unsigned tiers = 0;
    for (unsigned count = ++level->placed; count % RUN_LENGTH == 0 && tiers < RUN_TIERS;
         count /= RUN_LENGTH)
        tiers++;
    end_runs(s, level, tiers);
    while (tiers--) {
        LLVMBasicBlockRef body = new_block(s), end = level->run_ends[tiers] = new_block(s);
        head_construct(s, (VulkanMerge){.merge = end});
        LLVMBuildCondBr(s->builder, LLVMConstAllOnes(ir_int_type(s->program, 1)), body, end);
        begin_block(s, body);
    }
}

/* Places a block and all that it dominates, and adds the jumps out of them to `pending`. */
static void place_level(Structurer *s, CfgNode *first, GHashTable *pending)
{
    Level level = {.queue = g_sequence_new(NULL), .pending = g_hash_table_new(NULL, NULL)};
    s->depth++;
    place_node(s, &level, first);
    while (!g_sequence_is_empty(level.queue)) {
        CfgNode *node = g_sequence_get(g_sequence_get_begin_iter(level.queue));
        g_sequence_remove(g_sequence_get_begin_iter(level.queue));
        g_hash_table_remove(level.pending, node);
        if (s->cfg->count > LONG_FUNCTION)
            advance_runs(s, &level);
        (g_hash_table_size(level.pending) ? place_guarded : place_node)(s, &level, node);
    }
    end_runs(s, &level, RUN_TIERS);
    s->depth--;
    add_all(pending, level.pending);
    g_hash_table_unref(level.pending);
    g_sequence_free(level.queue);
}

static bool check_loop_depth(VulkanProgram *program, const Cfg *cfg)
{
    FOR_EACH_NODE (node, cfg) {
        unsigned depth = 0;
        for (CfgNode *loop = node->loop == node ? node : NULL; loop; loop = loop->outer_loop)
            if (++depth > MAX_LOOP_DEPTH)
                return diagnose(program->diagnostics, LLVMGetBasicBlockTerminator(node->block),
                                "loops are nested more than %d deep", MAX_LOOP_DEPTH);
    }
    return true;
}

static bool structure_function(VulkanProgram *program, LLVMValueRef function)
{
    demote_phis(program, function);
    g_autoptr(Cfg) cfg = vulkan_reduce_loops(program, function);
    if (!check_loop_depth(program, cfg))
        return false;
    g_autofree Placement *placements = g_new0(Placement, cfg->count);
    Structurer s = {program, program->builder, function, cfg, placements, .next = NULL};
    s.next = ir_add_variable(program, function, ir_int_type(program, 32));
    if (cfg_count_loops(cfg))
        s.is_filler = vulkan_build_is_filler(program);
    plan_placements(&s);

    g_autoptr(GHashTable) pending = g_hash_table_new(NULL, NULL);
    begin_block(&s, new_block(&s));
    place_level(&s, cfg->nodes, pending);
    if (is_open(&s)) /* The last run has ended, by an edge that is never taken. */
        LLVMBuildRetVoid(s.builder);
    for (unsigned i = 0; i < cfg->count; i++) {
        ir_replace(LLVMGetBasicBlockTerminator(cfg->nodes[i].block), NULL);
        g_slist_free(placements[i].children);
        g_slist_free(placements[i].followers);
    }
    for (unsigned i = 0; i < cfg->count; i++)
        LLVMDeleteBasicBlock(cfg->nodes[i].block);
    restore_values(program, function);
    return true;
}

bool vulkan_structure(VulkanProgram *program)
{
    if (!vulkan_run_passes(program, "function(lower-switch,unreachableblockelim)"))
        return false;
    FOR_EACH_KERNEL (kernel, program)
        if (!structure_function(program, kernel))
            return false;
    return true;
}
