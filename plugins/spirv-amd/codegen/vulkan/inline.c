/* A Vulkan shader cannot pass a pointer to a function, so everything is inlined into the kernels.
 * The pipeline is our own short one: it promotes memory to values and exposes constants, and leaves
 * the rest to the driver. It has no jump threading, which would move where threads reconverge. */
#include "stages.h"

#include <llvm-c/Comdat.h>
#include <string.h>

enum {
    MAX_INLINED_INSTRUCTIONS = 20 * 1000 * 1000,
    LONG_FUNCTION_INSTRUCTIONS = 20 * 1000,
    MAX_INLINE_ROUNDS = 16,
    MAX_CALLS_IN_BLOCK = 64,
    MAX_LOOPS_TO_HOIST_FROM = 100
};

#define COMBINE "instcombine<no-verify-fixpoint>"

static const char quick_passes[] = "mem2reg,instsimplify,simplifycfg";
static const char inline_passes[] = "sroa,early-cse,simplifycfg";
static const char hoist_passes[] = "loop(loop-rotate),loop-mssa(licm)";
static const char *const optimize_passes[] = {
    COMBINE ",simplifycfg",
    hoist_passes,
    "loop(loop-unroll-full),memcpyopt,sroa",
    "early-cse<memssa>," COMBINE ",simplifycfg,sroa,adce",
};

bool vulkan_is_kernel(LLVMValueRef function)
{
    unsigned convention = LLVMGetFunctionCallConv(function);
    return !LLVMIsDeclaration(function) &&
           (convention == LLVMSPIRKERNELCallConv || convention == LLVMAMDGPUKERNELCallConv);
}

LLVMValueRef vulkan_next_kernel(const VulkanProgram *program, LLVMValueRef previous)
{
    LLVMValueRef next =
        previous ? LLVMGetNextFunction(previous) : LLVMGetFirstFunction(program->module);
    while (next && !vulkan_is_kernel(next))
        next = LLVMGetNextFunction(next);
    return next;
}

static LLVMValueRef defined_callee(LLVMValueRef instruction)
{
    LLVMValueRef callee =
        LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
    return callee && !LLVMIsDeclaration(callee) ? callee : NULL;
}

/* A function in the walk of the call graph. */
typedef struct {
    LLVMValueRef function;
    LLVMValueRef next; /* The next instruction to look at; NULL when done. */
    uint64_t inlined_size;
    bool is_recursive;
} Callee;

static void enter_callee(GHashTable *callees, GPtrArray *stack, LLVMValueRef function)
{
    Callee *callee = g_new(Callee, 1);
    *callee = (Callee){.function = function,
                       .next = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function))};
    g_hash_table_insert(callees, function, callee);
    g_ptr_array_add(stack, callee);
}

static LLVMValueRef following_instruction(LLVMValueRef instruction)
{
    LLVMBasicBlockRef next_block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    if (LLVMGetNextInstruction(instruction))
        return LLVMGetNextInstruction(instruction);
    return next_block ? LLVMGetFirstInstruction(next_block) : NULL;
}

/* Marks every function that the kernel reaches for inlining, except one function of each cycle of
 * calls. Its calls remain, and vulkan_check_calls() reports them as recursion. */
static bool mark_callees(VulkanProgram *program, GHashTable *callees, LLVMValueRef kernel)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    enter_callee(callees, stack, kernel);
    while (stack->len) {
        Callee *caller = stack->pdata[stack->len - 1];
        LLVMValueRef function = defined_callee(caller->next);
        Callee *callee = function ? g_hash_table_lookup(callees, function) : NULL;
        if (function && !callee) {
            enter_callee(callees, stack, function);
            continue;
        }
        if (callee && callee->next)
            callee->is_recursive = true;
        caller->inlined_size += callee && !callee->is_recursive ? callee->inlined_size : 1;
        if (caller->inlined_size > MAX_INLINED_INSTRUCTIONS)
            return diagnose(program->diagnostics, caller->function,
                            "Vulkan needs every call inlined, which makes over %d instructions "
                            "here; call the large functions from loops instead",
                            MAX_INLINED_INSTRUCTIONS);
        if ((caller->next = following_instruction(caller->next)))
            continue;
        if (!caller->is_recursive)
            ir_add_attribute(program, caller->function, "alwaysinline");
        if (caller->inlined_size > LONG_FUNCTION_INSTRUCTIONS)
            ir_add_attribute(program, caller->function, "optnone");
        g_ptr_array_set_size(stack, stack->len - 1);
    }
    return true;
}

static void strip_call(LLVMValueRef call)
{
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    LLVMSetInstructionCallConv(call, callee ? LLVMGetFunctionCallConv(callee) : LLVMCCallConv);
    ir_remove_attribute(call, LLVMAttributeFunctionIndex, "noinline");
    if (ir_calls_prefixed(call, "vulkan.")) {
        ir_remove_attribute(call, LLVMAttributeFunctionIndex, "convergent");
        ir_remove_attribute(call, LLVMAttributeFunctionIndex, "memory");
    }
}

static void strip_function(LLVMValueRef function)
{
    static const char *const attributes[] = {"noinline", "optnone", "alwaysinline"};
    static const char *const strings[] = {"target-cpu", "target-features"};
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++)
        ir_remove_attribute(function, LLVMAttributeFunctionIndex, attributes[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, strings[i],
                                         strlen(strings[i]));
    /* `restrict` would let an access move across a barrier. */
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        ir_remove_attribute(function, i + 1, "noalias");
    if (!vulkan_is_kernel(function))
        LLVMSetFunctionCallConv(function, LLVMCCallConv);
    if (LLVMIsDeclaration(function))
        return;
    LLVMSetComdat(function, NULL);
    LLVMSetLinkage(function,
                   vulkan_is_kernel(function) ? LLVMExternalLinkage : LLVMInternalLinkage);
}

/* Nothing else will be linked, so only kernels, and variables that a host may name, stay visible.
 */
static void close_module(VulkanProgram *program)
{
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(program->module); alias;
         alias = LLVMGetNextGlobalAlias(alias)) {
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        LLVMSetLinkage(alias, LLVMInternalLinkage);
    }
    FOR_EACH_FUNCTION (function, program->module)
        strip_function(function);
    FOR_EACH_FUNCTION (function, program->module)
        FOR_EACH_INSTRUCTION_OF (instruction, function)
            if (LLVMIsACallInst(instruction))
                strip_call(instruction);
    FOR_EACH_GLOBAL (global, program->module) {
        if (!LLVMIsDeclaration(global) && LLVMIsGlobalConstant(global) &&
            !LLVMIsExternallyInitialized(global) && !g_str_has_prefix(ir_name(global), "llvm.")) {
            LLVMSetComdat(global, NULL);
            LLVMSetLinkage(global, LLVMInternalLinkage);
        }
    }
    vulkan_describe_primitives(program);
}

/* For each call, LLVM's inliner moves the rest of the block, so a block must not hold too many. */
static void split_between_calls(VulkanProgram *program, LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function) {
        unsigned calls = 0;
        FOR_EACH_INSTRUCTION (instruction, block)
            if (defined_callee(instruction) && ++calls % MAX_CALLS_IN_BLOCK == 0)
                ir_start_block_at(program, instruction);
    }
}

/* The passes simplify each function before it is inlined. They skip the long ones, which
 * mark_callees() has made optnone, since those need the care of vulkan_simplify(). */
static bool inline_with(VulkanProgram *program, const char *passes)
{
    close_module(program);
    g_autoptr(GHashTable) callees = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_KERNEL (kernel, program)
        if (!g_hash_table_contains(callees, kernel) && !mark_callees(program, callees, kernel))
            return false;
    vulkan_freeze_undefined(program);
    if (!vulkan_run_passes(program, "globaldce,function(unreachableblockelim)"))
        return false;
    FOR_EACH_FUNCTION (function, program->module) {
        if (!LLVMIsDeclaration(function)) {
            vulkan_promote_variables(program, function);
            split_between_calls(program, function);
        }
    }
    vulkan_freeze_undefined(program);
    g_autofree char *pipeline =
        g_strdup_printf("cgscc(inline<only-mandatory>,function(%s)),globaldce", passes);
    if (!vulkan_run_passes(program, pipeline))
        return false;
    bool has_skipped = false;
    FOR_EACH_FUNCTION (function, program->module) {
        has_skipped |= ir_attribute(function, LLVMAttributeFunctionIndex, "optnone") != NULL;
        ir_remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
    }
    return !has_skipped ||
           (vulkan_simplify(program, passes) && vulkan_run_passes(program, "globaldce"));
}

bool vulkan_inline(VulkanProgram *program)
{
    return inline_with(program, program->optimize ? inline_passes : quick_passes);
}

/* Rotation takes time in the square of a function's loops and LICM in their cube, so a function
 * that has very many goes without. */
static void exempt_from_hoisting(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(Cfg) cfg = cfg_new(function);
    if (cfg_count_loops(cfg) > MAX_LOOPS_TO_HOIST_FROM)
        ir_add_attribute(program, function, "optnone");
}

static bool run_optimizer(VulkanProgram *program)
{
    for (size_t i = 0; i < G_N_ELEMENTS(optimize_passes); i++) {
        vulkan_freeze_undefined(program);
        vulkan_keep_iterations(program);
        if (optimize_passes[i] == hoist_passes)
            FOR_EACH_KERNEL (kernel, program)
                exempt_from_hoisting(program, kernel);
        if (!vulkan_simplify(program, optimize_passes[i]))
            return false;
    }
    return vulkan_run_passes(program, "globaldce");
}

/* Optimising can turn an indirect call into a direct one, which the next round inlines. */
bool vulkan_optimize(VulkanProgram *program)
{
    FOR_EACH_KERNEL (kernel, program) {
        vulkan_clamp_subscripts(program, kernel);
        vulkan_separate_loops(program, kernel);
        vulkan_fence_halves(program, kernel);
    }
    if (!program->optimize && !vulkan_has_calls(program, true))
        return true;
    for (unsigned round = 0; run_optimizer(program); round++)
        if (round == MAX_INLINE_ROUNDS || !vulkan_has_calls(program, false) ||
            !inline_with(program, inline_passes))
            break;
    return !diagnostics_failed(program->diagnostics);
}
