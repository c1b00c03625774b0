/* Goes through the module's declarations. Each is brought to OpenCL's name for the function, be it
 * mangled, __ocml_NAME_TYPE or an intrinsic. A rule for that name builds a few instructions in
 * place of each call; with no rule, the call goes to the bitcode library (library/ and ocml), which
 * is opened only then. The library's own calls are served by one more round. */
#include "builtins.h"

#include "call.h"
#include "library.h"

static const Rule *const rule_tables[] = {thread_rules, arithmetic_rules, atomic_rules,
                                          memory_rules, convert_rules,    NULL};

/* The intrinsics that are treated as built-in functions, without "llvm.", each with the function's
 * name if that differs. */
static const struct {
    const char *intrinsic;
    const char *name;
} intrinsics[] = {
    {"acos", NULL},
    {"asin", NULL},
    {"atan", NULL},
    {"atan2", NULL},
    {"cos", NULL},
    {"cosh", NULL},
    {"exp", NULL},
    {"exp10", NULL},
    {"exp2", NULL},
    {"fma", NULL},
    {"frexp", NULL},
    {"ldexp", NULL},
    {"llrint", "lrint"},
    {"llround", "lround"},
    {"log", NULL},
    {"log10", NULL},
    {"log2", NULL},
    {"lrint", NULL},
    {"lround", NULL},
    {"modf", NULL},
    {"pow", NULL},
    {"powi", "pown"},
    {"sin", NULL},
    {"sincos", NULL},
    {"sinh", NULL},
    {"tan", NULL},
    {"tanh", NULL},
    {"amdgcn.class", "amdgcn_class"},
    {"amdgcn.cos", "amdgcn_cos"},
    {"amdgcn.exp2", "native_exp2"},
    {"amdgcn.fmed3", "amdgcn_fmed3"},
    {"amdgcn.fract", "amdgcn_fract"},
    {"amdgcn.frexp.exp", "amdgcn_frexp_exp"},
    {"amdgcn.frexp.mant", "amdgcn_frexp_mant"},
    {"amdgcn.ldexp", "ldexp"},
    {"amdgcn.log", "native_log2"},
    {"amdgcn.rcp", "native_recip"},
    {"amdgcn.rsq", "amdgcn_rsq"},
    {"amdgcn.sin", "amdgcn_sin"},
    {"amdgcn.sqrt", "sqrt"},
    {"amdgcn.trig.preop", "amdgcn_trig_preop"},
};

static bool read_intrinsic_name(const char *symbol, MangledFunction *signature)
{
    for (size_t row = 0; row < G_N_ELEMENTS(intrinsics); row++) {
        const char *intrinsic = intrinsics[row].intrinsic;
        if (g_str_has_prefix(symbol, intrinsic) && symbol[strlen(intrinsic)] == '.') {
            const char *name = intrinsics[row].name ? intrinsics[row].name : intrinsic;
            g_strlcpy(signature->name, name, sizeof signature->name);
            return true;
        }
    }
    return false;
}

static bool read_name(const char *symbol, MangledFunction *signature)
{
    *signature = (MangledFunction){0};
    if (g_str_has_prefix(symbol, "llvm."))
        return read_intrinsic_name(symbol + strlen("llvm."), signature);
    if (g_str_has_prefix(symbol, "__ocml_")) {
        g_strlcpy(signature->name, symbol + strlen("__ocml_"), sizeof signature->name);
        char *type = strrchr(signature->name, '_');
        if (type)
            *type = '\0';
        return type;
    }
    if (g_str_has_prefix(symbol, "__to_"))
        return g_strlcpy(signature->name, symbol + strlen("__"), sizeof signature->name);
    return mangling_parse(symbol, signature);
}

/* A native_* or half_* function that no rule has replaced is served by the accurate function of the
 * same name. */
static const char *library_name(const char *name)
{
    if (g_str_has_prefix(name, "native_") || g_str_has_prefix(name, "half_"))
        return strchr(name, '_') + 1;
    return g_str_equal(name, "fma_rte") ? "fma" : name;
}

static void replace_call(Call *call, LLVMValueRef instruction)
{
    call_read(call, instruction);
    ir_build_before(vulkan_program(call->lowering), instruction);
    LLVMValueRef value = call->rule ? call->rule->build(call) : NULL;
    if (!value)
        value = overload_call(call, library_name(call->signature->name), call_is_unsigned(call),
                              call->result, call->arguments, call->count);
    if (value && call_check_result(call, value))
        ir_replace(instruction, ir_is_void(instruction) ? NULL : value);
}

static void replace_calls(Call *call, LLVMValueRef function)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    MangledFunction signature;
    if (!LLVMIsDeclaration(function) || !LLVMGetFirstUse(function) || LLVMIsFunctionVarArg(type) ||
        LLVMCountParams(function) > MANGLED_MAX_PARAMETERS ||
        (ir_is_aggregate(LLVMGetReturnType(type)) && !LLVMGetIntrinsicID(function)) ||
        !read_name(ir_name(function), &signature))
        return;
    call->signature = &signature;
    call->rule = rule_find(rule_tables, signature.name, function);

    g_autoptr(GPtrArray) instructions = g_ptr_array_new();
    FOR_EACH_USE (use, function) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsACallInst(user) && LLVMGetCalledFunctionType(user) == type &&
            use == LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1))
            g_ptr_array_add(instructions, user);
    }
    for (guint index = 0; index < instructions->len; index++)
        replace_call(call, instructions->pdata[index]);
    call->signature = NULL;
}

static void replace_remainders(Call *call, LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function) {
        for (LLVMValueRef next, instruction = LLVMGetFirstInstruction(block); instruction;
             instruction = next) {
            next = LLVMGetNextInstruction(instruction);
            if (LLVMGetInstructionOpcode(instruction) != LLVMFRem)
                continue;
            call->instruction = instruction;
            ir_build_before(vulkan_program(call->lowering), instruction);
            LLVMValueRef value = overload_call(
                call, "fmod", false, LLVMTypeOf(instruction),
                IR_VALUES(LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1)));
            if (value)
                ir_replace(instruction, value);
        }
    }
}

bool builtins_link(VulkanProgram *program)
{
    Call call = {.lowering = program->lowering, .builder = program->builder};
    FOR_EACH_FUNCTION (function, program->module)
        replace_remainders(&call, function);
    for (int round = 0; round < 2; round++) {
        FOR_EACH_FUNCTION (function, program->module)
            replace_calls(&call, function);
        if (!call.library || !library_link(program, g_steal_pointer(&call.library)))
            break;
    }
    return !diagnostics_failed(program->diagnostics);
}
