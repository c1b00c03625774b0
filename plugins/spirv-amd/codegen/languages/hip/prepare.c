/* Points calls of AMD's device library and intrinsics at our stand-ins: __ockl_lane_u32 becomes
 * hip_ockl_lane_u32, and llvm.amdgcn.s.barrier hip_amdgcn_s_barrier. Math is left to the built-ins
 * stage. Any other such call is an error that names it, if a kernel turns out to reach it. */
#include "hip_private.h"

#include <string.h>

/* The overloads for int, which all others call. They take a value, lanes and a width. */
static const struct {
    const char *name;
    bool takes_mask;
} shuffles[] = {
    {"_Z6__shfliii", false},
    {"_Z9__shfl_upiji", false},
    {"_Z11__shfl_downiji", false},
    {"_Z10__shfl_xoriii", true},
};

static char *stand_in_name(const char *name)
{
    size_t prefix = g_str_has_prefix(name, "llvm.") ? strlen("llvm.") : strspn(name, "_");
    return prefix ? g_strdelimit(g_strconcat("hip_", name + prefix, NULL), ".", '_') : NULL;
}

static void redirect(VulkanProgram *program, LLVMValueRef function, const char *name)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    FOR_EACH_USE (use, function)
        if (LLVMIsACallInst(LLVMGetUser(use)) && LLVMGetCalledValue(LLVMGetUser(use)) == function)
            g_ptr_array_add(calls, LLVMGetUser(use));
    unsigned count = LLVMCountParams(function);
    g_autofree LLVMValueRef *arguments = g_new(LLVMValueRef, count);
    for (unsigned i = 0; i < calls->len; i++) {
        LLVMValueRef call = calls->pdata[i];
        for (unsigned j = 0; j < count; j++)
            arguments[j] = LLVMGetOperand(call, j);
        ir_build_before(program, call);
        ir_replace(call, ir_call(program, name, LLVMTypeOf(call), arguments, count));
    }
}

/* AMD's triple puts functions in the generic address space, and the libraries do not. */
static void drop_program_address_space(LLVMModuleRef module)
{
    g_autoptr(GString) layout = g_string_new(LLVMGetDataLayoutStr(module));
    g_string_replace(layout, "-P4", "", 1);
    LLVMSetDataLayout(module, layout->str);
    /* Both sides declare intrinsics, and the linker would join those by a cast. */
    for (LLVMValueRef old = LLVMGetLastFunction(module), previous; old; old = previous) {
        previous = LLVMGetPreviousFunction(old);
        if (!LLVMGetIntrinsicID(old))
            continue;
        g_autofree char *name = g_strdup(ir_name(old));
        LLVMSetValueName2(old, "", 0);
        LLVMValueRef moved = LLVMAddFunction(module, name, LLVMGlobalGetValueType(old));
        for (LLVMUseRef use; (use = LLVMGetFirstUse(old));)
            LLVMSetOperand(LLVMGetUser(use), LLVMGetNumOperands(LLVMGetUser(use)) - 1, moved);
        LLVMDeleteFunction(old);
    }
}

static void check_shuffles(VulkanProgram *program)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shuffles); i++) {
        LLVMValueRef function = LLVMGetNamedFunction(program->module, shuffles[i].name);
        if (!function || LLVMIsDeclaration(function))
            continue;
        ir_build_before(program, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function)));
        ir_call(program, "hip_check_shuffle", LLVMVoidTypeInContext(program->context),
                IR_VALUES(LLVMGetParam(function, 1), LLVMGetParam(function, 2),
                          ir_int(ir_int_type(program, 1), -shuffles[i].takes_mask)));
    }
}

/* A DPP move keeps an old value in each lane whose source is missing, and it takes a ballot to know
 * those. If that value is undefined or 0, the move may as well give 0 there, which takes none. */
static void simplify_dpp(VulkanProgram *program)
{
    enum { OLD_VALUE = 0, GIVES_ZERO = 5 };
    FOR_EACH_FUNCTION (function, program->module) {
        if (!g_str_has_prefix(ir_name(function), "llvm.amdgcn.update.dpp."))
            continue;
        FOR_EACH_USE (use, function) {
            LLVMValueRef call = LLVMGetUser(use), old = LLVMGetOperand(call, OLD_VALUE);
            if (LLVMIsUndef(old) || LLVMIsNull(old))
                LLVMSetOperand(call, GIVES_ZERO, LLVMConstAllOnes(ir_int_type(program, 1)));
        }
    }
}

/* Vulkan wants an entry point even of a file that holds only variables, or only host code. */
static void ensure_kernel(VulkanProgram *program)
{
    if (vulkan_next_kernel(program, NULL))
        return;
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(program->context), NULL, 0, false);
    LLVMValueRef kernel = LLVMAddFunction(program->module, "hip.no_kernel", type);
    LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
    LLVMPositionBuilderAtEnd(program->builder,
                             LLVMAppendBasicBlockInContext(program->context, kernel, ""));
    LLVMBuildRetVoid(program->builder);
}

bool hip_prepare(VulkanProgram *program)
{
    /* Clang leaves all optimisation to whoever loads the code. */
    program->optimize = true;
    program->private_constant_limit = 0;
    drop_program_address_space(program->module);
    ensure_kernel(program);
    hip_correct_printf(program);
    hip_translate_assembly(program);
    check_shuffles(program);
    simplify_dpp(program);
    LLVMModuleRef library = library_open(program, &hip_library);
    if (!library)
        return false;
    FOR_EACH_FUNCTION (function, program->module) {
        g_autofree char *name =
            LLVMIsDeclaration(function) ? stand_in_name(ir_name(function)) : NULL;
        LLVMValueRef stand_in = name ? LLVMGetNamedFunction(library, name) : NULL;
        if (stand_in && LLVMGlobalGetValueType(stand_in) == LLVMGlobalGetValueType(function))
            redirect(program, function, name);
    }
    return library_link(program, library);
}
