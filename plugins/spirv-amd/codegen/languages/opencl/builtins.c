/* Goes through the module's declarations. Each is brought to OpenCL's name for the function, be it
 * mangled, __ocml_NAME_TYPE or an intrinsic. A rule for that name builds a few instructions in
 * place of each call; with no rule, the call goes to the bitcode library (library/ and ocml), which
 * is opened only then. The library's own calls are served by one more round. */
#include "builtins.h"

#include "call.h"
#include "library.h"

static const Rule *const rule_tables[] = {thread_rules, arithmetic_rules, memory_rules,
                                          convert_rules};

/* The intrinsics that are ours, without "llvm.", and their names here if those differ. */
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

static bool operand_fits(char letter, LLVMTypeRef type, LLVMTypeRef first)
{
    if (letter == '=' || letter == '~')
        return type == first || (letter == '~' && type == ir_scalar(first));
    const char *fitting = ir_float_width(type)  ? "fna"
                          : ir_int_width(type)  ? "ina"
                          : ir_is_pointer(type) ? "pa"
                                                : "a";
    return letter && strchr(fitting, letter);
}

static bool operands_fit(const char *letters, LLVMValueRef function)
{
    bool optional = false;
    for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter;
         parameter = LLVMGetNextParam(parameter), letters++) {
        if (*letters == '|') {
            optional = true;
            letters++;
        }
        if (!operand_fits(*letters, LLVMTypeOf(parameter), LLVMTypeOf(LLVMGetFirstParam(function))))
            return false;
    }
    return optional || *letters == '\0' || *letters == '|';
}

static const Rule *find_rule(const char *name, LLVMValueRef function)
{
    for (size_t table = 0; table < G_N_ELEMENTS(rule_tables); table++)
        for (const Rule *rule = rule_tables[table]; rule->pattern; rule++)
            if (rule->pattern[0] == name[0] && g_pattern_match_simple(rule->pattern, name) &&
                operands_fit(rule->operands, function))
                return rule;
    return NULL;
}

/* Where speed was asked for and no instruction gives it, the accurate function serves. */
static const char *library_name(const char *name)
{
    if (g_str_has_prefix(name, "native_") || g_str_has_prefix(name, "half_"))
        return strchr(name, '_') + 1;
    return g_str_equal(name, "fma_rte") ? "fma" : name;
}

static void replace_call(Call *call, LLVMValueRef instruction)
{
    call->instruction = instruction;
    call->result = LLVMTypeOf(instruction);
    call->count = LLVMGetNumArgOperands(instruction);
    for (unsigned index = 0; index < call->count; index++)
        call->arguments[index] = LLVMGetOperand(instruction, index);

    ir_build_before(call->program, instruction);
    LLVMValueRef value = call->rule ? call->rule->build(call) : NULL;
    if (!value)
        value = overload_call(call, library_name(call->signature.name), call_is_unsigned(call),
                              call->result, call->arguments, call->count);
    if (!value)
        return;
    if (LLVMGetTypeKind(call->result) == LLVMVoidTypeKind)
        ir_replace(instruction, NULL);
    else if (LLVMTypeOf(value) == call->result)
        ir_replace(instruction, value);
    else
        diagnose(call->program->diagnostics, instruction,
                 "'%s' is declared with another result than the built-in function has",
                 call->signature.name);
}

static void replace_calls(Call *call, LLVMValueRef function)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    if (!LLVMIsDeclaration(function) || !LLVMGetFirstUse(function) || LLVMIsFunctionVarArg(type) ||
        LLVMCountParams(function) > MANGLED_MAX_PARAMETERS ||
        (ir_is_aggregate(LLVMGetReturnType(type)) && !LLVMGetIntrinsicID(function)) ||
        !read_name(ir_name(function), &call->signature))
        return;
    call->rule = find_rule(call->signature.name, function);

    g_autoptr(GPtrArray) instructions = g_ptr_array_new();
    FOR_EACH_USE (use, function) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsACallInst(user) && LLVMGetCalledFunctionType(user) == type &&
            use == LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1))
            g_ptr_array_add(instructions, user);
    }
    for (guint index = 0; index < instructions->len; index++)
        replace_call(call, instructions->pdata[index]);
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
            ir_build_before(call->program, instruction);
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
    Call call = {.program = program, .builder = program->builder};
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
