/* What Vulkan cannot express, found while it can still be named in the user's terms. */
#include "stages.h"

#include <string.h>

static bool check_target(VulkanProgram *program)
{
    const char *triple = program->lowering->triple;
    g_auto(GStrv) parts = g_strsplit(strstr(triple, "-vulkan") + strlen("-vulkan"), "-", 2);
    if (parts[0] && !g_strv_contains((const char *const[]){"", "1.2", "1.3", NULL}, parts[0]))
        return diagnose(program->diagnostics, NULL,
                        "'%s' names Vulkan %s; use vulkan1.2 or vulkan1.3", triple, parts[0]);
    if (parts[0] && parts[1] && strcmp(parts[1], "compute") != 0)
        return diagnose(program->diagnostics, NULL,
                        "'%s' names the %s stage, and only compute shaders are supported", triple,
                        parts[1]);
    for (unsigned space = 0; space <= 5; space++)
        if (LLVMPointerSizeForAS(LLVMGetModuleDataLayout(program->module), space) != 8)
            return diagnose(program->diagnostics, NULL,
                            "Vulkan's device addresses have 64 bits, and this module's pointers do "
                            "not; compile it for spir64");
    return true;
}

static bool check_parameters(VulkanProgram *program, LLVMValueRef function)
{
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        g_autofree char *type = ir_metadata_text(function, "kernel_arg_base_type", i);
        if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(function, i))) == LLVMTargetExtTypeKind ||
            (type &&
             (g_pattern_match_simple("image?d*_t", type) || strcmp(type, "sampler_t") == 0)))
            return diagnose(program->diagnostics, function,
                            "argument %u is an image, a sampler or a pipe, which are not supported "
                            "on Vulkan; pass a buffer",
                            i + 1);
    }
    return true;
}

bool vulkan_check_input(VulkanProgram *program)
{
    FOR_EACH_KERNEL (kernel, program)
        if (!check_parameters(program, kernel))
            return false;
    return check_target(program);
}

static bool is_indirect_call(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) && !LLVMIsAFunction(LLVMGetCalledValue(instruction));
}

static bool is_direct_call(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) && !is_indirect_call(instruction) &&
           !LLVMIsDeclaration(LLVMGetCalledValue(instruction));
}

static LLVMValueRef find_in_kernels(VulkanProgram *program, bool (*matches)(LLVMValueRef))
{
    FOR_EACH_KERNEL (function, program)
        FOR_EACH_INSTRUCTION_OF (instruction, function)
            if (matches(instruction))
                return instruction;
    return NULL;
}

bool vulkan_has_calls(VulkanProgram *program, bool or_indirect)
{
    return find_in_kernels(program, is_direct_call) ||
           (or_indirect && find_in_kernels(program, is_indirect_call));
}

static bool is_undefined_call(LLVMValueRef instruction)
{
    const char *name = ir_callee_name(instruction);
    return LLVMIsACallInst(instruction) && !LLVMGetIntrinsicID(LLVMGetCalledValue(instruction)) &&
           (!g_str_has_prefix(name, "vulkan.") || strcmp(name, VULKAN_ACCESS) == 0);
}

static bool is_unsupported_jump(LLVMValueRef instruction)
{
    return LLVMIsATerminatorInst(instruction) && !LLVMIsABranchInst(instruction) &&
           !LLVMIsASwitchInst(instruction) && !LLVMIsAReturnInst(instruction) &&
           !LLVMIsAUnreachableInst(instruction);
}

bool vulkan_check_calls(VulkanProgram *program)
{
    Diagnostics *diagnostics = program->diagnostics;
    LLVMValueRef call;
    if ((call = find_in_kernels(program, is_unsupported_jump)))
        return diagnose(diagnostics, call, "Vulkan has no exceptions and no computed jumps");
    if ((call = find_in_kernels(program, is_indirect_call)))
        return diagnose(diagnostics, call,
                        LLVMIsAInlineAsm(LLVMGetCalledValue(call))
                            ? "Vulkan has no inline assembly"
                            : "Vulkan has no indirect calls, and this one's target is not known; "
                              "call the function by name");
    if ((call = find_in_kernels(program, is_direct_call))) {
        LLVMTypeRef type = LLVMGlobalGetValueType(LLVMGetCalledValue(call));
        if (LLVMGetCalledFunctionType(call) != type || LLVMIsFunctionVarArg(type))
            return diagnose(diagnostics, call,
                            "'%s' is variadic or is called with the wrong arguments, so it cannot "
                            "be inlined as Vulkan needs",
                            ir_callee_name(call));
        return diagnose(diagnostics, call,
                        "'%s' is recursive, and Vulkan has no recursion; use a loop",
                        ir_callee_name(call));
    }
    if ((call = find_in_kernels(program, is_undefined_call)))
        return diagnose(diagnostics, call,
                        "'%s' is not defined, and Vulkan has no such built-in function",
                        ir_callee_name(call));
    return true;
}
