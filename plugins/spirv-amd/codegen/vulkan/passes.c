/* Runs LLVM's passes, in a way that keeps their time linear in a function with thousands of blocks.
 *
 * The loop passes update the whole dominator tree for each loop, and InstCombine is quadratic in
 * several ways. So such a function goes without them, and leaves that work to the driver. EarlyCSE
 * visits every use of a condition at every branch on it, so while it runs, each branch gets an
 * opaque copy of its condition. */
#include "stages.h"

#include <llvm-c/Transforms/PassBuilder.h>

#define OPAQUE_CONDITION "vulkan.pure.0.0.v.condition"

enum { MANY_BLOCKS = 2000 };
/* Some work stays quadratic: the validator compares each block with the earlier ones and each loop
 * with every construct, and SimplifyCFG each jump to a block with every other. */
enum { MAX_BLOCKS = 250 * 1000, MAX_LOOPS = 10 * 1000, MAX_JUMPS_TO_BLOCK = 20 * 1000 };

bool vulkan_has_many_blocks(LLVMValueRef function)
{
    return LLVMCountBasicBlocks(function) > MANY_BLOCKS;
}

bool vulkan_run_passes(VulkanProgram *program, const char *pipeline)
{
    program->diagnostics->current = NULL;
    LLVMClearInsertionPosition(program->builder);
    return !diagnostics_failed(program->diagnostics) &&
           lower_run_passes(program->lowering, pipeline);
}

bool vulkan_run_passes_on(VulkanProgram *program, LLVMValueRef function, const char *pipeline)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPassesOnFunction(function, pipeline, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    LLVMConsumeError(error);
    return !error || diagnose(program->diagnostics, function, "LLVM cannot run '%s'", pipeline);
}

/* The number keeps the copies of one condition from being merged. */
static void hide_conditions(VulkanProgram *program, LLVMValueRef function)
{
    unsigned number = 0;
    FOR_EACH_BLOCK (block, function) {
        LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(block));
        if (!branch || !LLVMIsConditional(branch))
            continue;
        LLVMValueRef condition = LLVMGetCondition(branch), id = ir_i32(program, number++);
        ir_build_before(program, branch);
        LLVMSetCondition(branch, ir_call(program, OPAQUE_CONDITION, LLVMTypeOf(condition),
                                         IR_VALUES(condition, id)));
    }
    vulkan_describe_primitives(program);
}

static void show_conditions(VulkanProgram *program)
{
    LLVMValueRef opaque = LLVMGetNamedFunction(program->module, OPAQUE_CONDITION);
    for (LLVMUseRef use; opaque && (use = LLVMGetFirstUse(opaque));)
        ir_replace(LLVMGetUser(use), LLVMGetOperand(LLVMGetUser(use), 0));
}

static bool check_limit(VulkanProgram *program, LLVMValueRef function, unsigned count,
                        unsigned limit, const char *what)
{
    return count <= limit || diagnose(program->diagnostics, function,
                                      "the kernel has over %u %s once every call is inlined; split "
                                      "it, or run repeated code from a loop",
                                      limit, what);
}

static bool check_limits(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(Cfg) cfg = cfg_new(function);
    unsigned jumps = 0;
    FOR_EACH_NODE (node, cfg)
        jumps = MAX(jumps, node->predecessors->len);
    return check_limit(program, function, cfg->count, MAX_BLOCKS, "basic blocks") &&
           check_limit(program, function, cfg_count_loops(cfg), MAX_LOOPS, "loops") &&
           check_limit(program, function, jumps, MAX_JUMPS_TO_BLOCK, "jumps to one place");
}

static bool simplify_long_function(VulkanProgram *program, LLVMValueRef function,
                                   const char *passes)
{
    g_auto(GStrv) names = g_strsplit(passes, ",", -1);
    for (char **name = names; *name; name++) {
        const char *pass = g_str_has_prefix(*name, "instcombine") ? "instsimplify" : *name;
        if (g_str_has_prefix(pass, "early-cse"))
            hide_conditions(program, function);
        if (!g_str_has_prefix(pass, "loop") && !vulkan_run_passes_on(program, function, pass))
            return false;
        show_conditions(program);
    }
    return true;
}

bool vulkan_simplify(VulkanProgram *program, const char *passes)
{
    FOR_EACH_FUNCTION (function, program->module) {
        if (!vulkan_has_many_blocks(function))
            continue;
        ir_remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
        if (!check_limits(program, function) || !simplify_long_function(program, function, passes))
            return false;
        ir_add_attribute(program, function, "optnone");
    }
    g_autofree char *pipeline = g_strdup_printf("function(%s)", passes);
    bool succeeded = vulkan_run_passes(program, pipeline);
    FOR_EACH_FUNCTION (function, program->module)
        ir_remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
    return succeeded;
}
