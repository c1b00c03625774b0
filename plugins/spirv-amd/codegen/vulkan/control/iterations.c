/* Keeps a subgroup operation in the iteration that the source puts it in.
 *
 *     for (;;)
 *         if (key == read_first_lane(key)) { count = count_active_lanes(); break; }
 *
 * No path leads from the count back to the loop, so to a compiler it comes after the loop, where
 * all lanes have met again. It is pulled back in by a back edge that is never taken, and that no
 * driver can see through.
 *
 * The optimiser moves more blocks out of loops, as when a flag ends one. So while clang's layout
 * still shows the source's, the loop's header gets a call of BEGIN, and each such operation is
 * followed by a call of WITHIN on its result. The edges are added for the pairs that come apart. */
#include "vulkan/stages.h"

#include <string.h>

#define BEGIN "iteration.begin"
#define WITHIN "iteration.within"

static bool is_subgroup_operation(LLVMValueRef function)
{
    static const char *const patterns[] = {"vulkan.op.*", "_Z??sub_group_*", "__ockl_wf*",
                                           "__ockl_activelane*", "_Z13__gantry_wave*"};
    const char *name = ir_name(function);
    if (strstr(name, "barrier") || g_str_has_prefix(name, "llvm.experimental.convergence."))
        return false;
    /* Clang calls every other function convergent, whatever it does. */
    if (LLVMGetIntrinsicID(function))
        return ir_attribute(function, LLVMAttributeFunctionIndex, "convergent");
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (g_pattern_match_simple(patterns[i], name))
            return true;
    return false;
}

/* The subgroup operations, and the functions that call one, directly or not. */
static GHashTable *find_operations(VulkanProgram *program)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    FOR_EACH_FUNCTION (function, program->module) {
        if (LLVMIsDeclaration(function) && is_subgroup_operation(function)) {
            g_hash_table_add(found, function);
            ir_add_callers(found, function);
        }
    }
    return found;
}

/* Whether the blocks are still in the order of the source, which is so until an optimiser has run.
 * The sign of that is that variables are in allocas, and no loop has a phi. */
static bool is_in_source_order(const Cfg *cfg)
{
    FOR_EACH_NODE (node, cfg)
        if (node->loop == node && LLVMIsAPHINode(LLVMGetFirstInstruction(node->block)))
            return false;
    FOR_EACH_INSTRUCTION (instruction, cfg->nodes->block)
        if (LLVMIsAAllocaInst(instruction))
            return true;
    return false;
}

/* A loop whose body, in the source, holds the block that the walk has reached. */
typedef struct {
    const CfgNode *header;
    unsigned back_edges; /* Those that are still to come. */
    LLVMValueRef begin;
} OpenLoop;

static bool is_named(const CfgNode *node, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(LLVMGetBasicBlockName(node->block), *prefixes))
            return true;
    return false;
}

/* A body that ends in `break` or `return` goes on past its last back edge. Only the names that
 * clang gives to blocks show how far: a loop's end closes one loop, and an unknown name all of
 * them. */
static void close_loops(GArray *loops, const CfgNode *node)
{
    static const char *const ends[] = {"for.end", "while.end", "do.end", NULL};
    static const char *const parts[] = {"if.",  "sw.",    "cond.", "land.", "lor.",
                                        "for.", "while.", "do.",   NULL};
    while (loops->len) {
        const OpenLoop *loop = &g_array_index(loops, OpenLoop, loops->len - 1);
        bool may_be_within = cfg_dominates(loop->header, node);
        if (loop->back_edges || (may_be_within && is_named(node, parts) && !is_named(node, ends)))
            return;
        g_array_set_size(loops, loops->len - 1);
        if (may_be_within && is_named(node, ends))
            return;
    }
}

/* `do ... while (0)` is no loop, but has an end like one. */
static void open_loop(GArray *loops, const CfgNode *node)
{
    if (node->loop != node && !is_named(node, (const char *const[]){"do.body", NULL}))
        return;
    OpenLoop loop = {.header = node};
    for (unsigned i = 0; i < node->predecessors->len; i++)
        loop.back_edges += cfg_dominates(node, node->predecessors->pdata[i]);
    g_array_append_val(loops, loop);
}

static void mark_call(VulkanProgram *program, GArray *loops, const CfgNode *node, LLVMValueRef call)
{
    for (unsigned i = loops->len; i--;) {
        OpenLoop *loop = &g_array_index(loops, OpenLoop, i);
        if (!cfg_dominates(loop->header, node) || cfg_runs_in_every_iteration(node, loop->header))
            continue;
        if (!loop->begin) {
            ir_build_before(program, LLVMGetBasicBlockTerminator(loop->header->block));
            loop->begin = ir_call(program, BEGIN, ir_int_type(program, 32), NULL, 0);
        }
        ir_build_before(program, LLVMGetNextInstruction(call));
        ir_call(program, WITHIN, LLVMVoidTypeInContext(program->context), IR_VALUES(loop->begin));
    }
}

static void count_back_edges(GArray *loops, const CfgNode *node)
{
    for (unsigned i = 0; i < node->successors->len; i++) {
        const CfgNode *target = node->successors->pdata[i];
        for (unsigned j = cfg_dominates(target, node) ? loops->len : 0; j--;) {
            if (g_array_index(loops, OpenLoop, j).header == target) {
                g_array_index(loops, OpenLoop, j).back_edges--;
                break;
            }
        }
    }
}

static void mark_function(VulkanProgram *program, LLVMValueRef function, GHashTable *operations)
{
    g_autoptr(Cfg) cfg = cfg_new(function);
    g_autoptr(GArray) loops = g_array_new(FALSE, FALSE, sizeof(OpenLoop));
    if (!is_in_source_order(cfg))
        return;
    FOR_EACH_BLOCK (block, function) {
        const CfgNode *node = cfg_node(cfg, block);
        if (!node)
            continue;
        close_loops(loops, node);
        open_loop(loops, node);
        FOR_EACH_INSTRUCTION (call, block)
            if (LLVMIsACallInst(call) && g_hash_table_contains(operations, ir_callee(call)))
                mark_call(program, loops, node, call);
        count_back_edges(loops, node);
    }
}

bool vulkan_mark_iterations(VulkanProgram *program)
{
    g_autoptr(GHashTable) operations = find_operations(program);
    FOR_EACH_FUNCTION (function, program->module)
        if (!LLVMIsDeclaration(function) && g_hash_table_contains(operations, function))
            mark_function(program, function, operations);
    LLVMContextSetDiscardValueNames(program->context, true); /* Copying them slows inlining. */
    return true;
}

static void keep_in_loops(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(Cfg) cfg = cfg_new(function);
    g_autoptr(GPtrArray) edges = g_ptr_array_new(); /* Pairs of a call and a header. */
    FOR_EACH_NODE (node, cfg) {
        FOR_EACH_INSTRUCTION (call, node->block) {
            LLVMValueRef begin =
                ir_calls(call, WITHIN) ? LLVMIsAInstruction(LLVMGetOperand(call, 0)) : NULL;
            const CfgNode *header = begin ? cfg_node_of(cfg, begin)->loop : NULL;
            if (header && !cfg_loop_contains(header, node)) {
                g_ptr_array_add(edges, call);
                g_ptr_array_add(edges, header->block);
            }
        }
    }
    for (unsigned i = 0; i < edges->len; i += 2)
        vulkan_extend_loop(program, edges->pdata[i + 1], edges->pdata[i]);
}

void vulkan_keep_iterations(VulkanProgram *program)
{
    if (LLVMGetNamedFunction(program->module, WITHIN))
        FOR_EACH_KERNEL (function, program)
            keep_in_loops(program, function);
}

static void remove_calls(VulkanProgram *program, const char *name)
{
    LLVMValueRef function = LLVMGetNamedFunction(program->module, name);
    for (LLVMUseRef use; function && (use = LLVMGetFirstUse(function));)
        ir_replace(LLVMGetUser(use), ir_is_void(LLVMGetUser(use)) ? NULL : ir_i32(program, 0));
}

bool vulkan_settle_iterations(VulkanProgram *program)
{
    vulkan_keep_iterations(program);
    remove_calls(program, WITHIN);
    remove_calls(program, BEGIN);
    return true;
}
