#include "rule.h"

#include <string.h>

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

const Rule *rule_find(const Rule *const *tables, const char *name, LLVMValueRef function)
{
    for (; *tables; tables++)
        for (const Rule *rule = *tables; rule->pattern; rule++)
            if ((rule->pattern[0] == name[0] || rule->pattern[0] == '*') &&
                g_pattern_match_simple(rule->pattern, name) &&
                (!rule->operands || operands_fit(rule->operands, function)))
                return rule;
    return NULL;
}

uint32_t rule_op(const Call *call)
{
    const Rule *rule = call->rule;
    if (call_is_unsigned(call) && rule->unsigned_op)
        return rule->unsigned_op;
    bool is_float = call->signature->parameters[0].kind == MANGLED_FLOAT;
    return is_float && rule->float_op ? rule->float_op : rule->op;
}

void call_read(Call *call, LLVMValueRef instruction)
{
    call->instruction = instruction;
    call->result = LLVMTypeOf(instruction);
    call->count = LLVMGetNumArgOperands(instruction);
    for (unsigned i = 0; i < MIN(call->count, MANGLED_MAX_PARAMETERS); i++)
        call->arguments[i] = LLVMGetOperand(instruction, i);
}

bool call_check_result(const Call *call, LLVMValueRef value)
{
    bool is_void = LLVMGetTypeKind(call->result) == LLVMVoidTypeKind;
    return (value && (is_void || LLVMTypeOf(value) == call->result)) ||
           diagnose(&call->lowering->diagnostics, call->instruction,
                    "'%s' is declared with another result than the built-in function has",
                    call->signature->name);
}

uint64_t call_constant(const Call *call, unsigned index, uint64_t otherwise)
{
    bool known = index < call->count && LLVMIsAConstantInt(call->arguments[index]);
    return known ? LLVMConstIntGetZExtValue(call->arguments[index]) : otherwise;
}

LLVMAtomicOrdering call_order(const Call *call, unsigned index)
{
    static const LLVMAtomicOrdering orders[] = {
        LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingAcquire, LLVMAtomicOrderingAcquire,
        LLVMAtomicOrderingRelease, LLVMAtomicOrderingAcquireRelease};
    uint64_t order = call_constant(call, index, UINT64_MAX);
    return order < G_N_ELEMENTS(orders) ? orders[order] : LLVMAtomicOrderingSequentiallyConsistent;
}

SpvScope call_scope(const Call *call, unsigned index, SpvScope absent)
{
    static const SpvScope scopes[] = {SpvScopeInvocation, SpvScopeWorkgroup, SpvScopeDevice,
                                      SpvScopeCrossDevice, SpvScopeSubgroup};
    if (index >= call->count)
        return absent;
    uint64_t scope = call_constant(call, index, UINT64_MAX);
    return scope < G_N_ELEMENTS(scopes) ? scopes[scope] : SpvScopeCrossDevice;
}

LLVMValueRef call_set_scope(LLVMValueRef atomic, SpvScope scope)
{
    static const char *const names[] = {
        [SpvScopeCrossDevice] = "",
        [SpvScopeDevice] = "device",
        [SpvScopeWorkgroup] = "workgroup",
        [SpvScopeSubgroup] = "subgroup",
        [SpvScopeInvocation] = "singlethread",
    };
    return ir_set_scope(atomic, LLVMGetSyncScopeID(LLVMGetValueContext(atomic), names[scope],
                                                   strlen(names[scope])));
}

int call_rounding(const Call *call)
{
    static const char *const suffixes[] = {[SpvFPRoundingModeRTE] = "_rte",
                                           [SpvFPRoundingModeRTZ] = "_rtz",
                                           [SpvFPRoundingModeRTP] = "_rtp",
                                           [SpvFPRoundingModeRTN] = "_rtn"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (g_str_has_suffix(call->signature->name, suffixes[i]))
            return i;
    }
    return -1;
}
