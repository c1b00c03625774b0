/* Constants. Plain ones belong to the module. One that must be computed, such as an expression or
 * an aggregate that holds an address, is computed once in the prologue of each function that uses
 * it, since drivers take few operations on pointers outside functions. */
#include "lower_private.h"

static SpvId make_integer(Lowering *lowering, LLVMValueRef constant, SpvId type)
{
    Module *module = lowering->module;
    unsigned width = ir_int_width(LLVMTypeOf(constant));
    if (width <= 64)
        return module_constant_bits(module, type, LLVMConstIntGetZExtValue(constant));
    g_auto(Words) limbs = {0};
    for (unsigned i = 0; 64 * i < width; i++) {
        uint64_t limb = ir_constant_limb(lowering->legalizer.builder, constant, i);
        words_push(&limbs, module_constant_bits(module, module_type_int(module, 64), limb));
    }
    return module_constant(module, SpvOpConstantComposite, type, limbs.data, limbs.length);
}

/* Returns 0 if a member has to be computed, having bound the constant in the function. */
static SpvId make_composite(Lowering *lowering, LLVMValueRef constant, SpvId type)
{
    uint64_t count = ir_member_count(LLVMTypeOf(constant));
    if (count > MAX_INSTRUCTION_WORDS - 3)
        return diagnose_type(&lowering->diagnostics, LLVMTypeOf(constant),
                             "has too many elements for a SPIR-V constant");
    g_auto(Words) members = {0};
    bool computed = false;
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef member = LLVMGetAggregateElement(constant, i);
        SpvId id = lower_id(lowering, member);
        computed |= id != value_unpack(map_get(&lowering->tables->constants, member)).id ||
                    LLVMIsAGlobalValue(member);
        words_push(&members, id);
    }
    bool is_scalar = ir_is_vector(LLVMTypeOf(constant)) && count == 1;
    if (!computed)
        return is_scalar ? members.data[0]
                         : module_constant(lowering->module, SpvOpConstantComposite, type,
                                           members.data, count);
    lower_define(lowering, constant, is_scalar ? SpvOpCopyObject : SpvOpCompositeConstruct,
                 members.data, count);
    return 0;
}

static SpvId make_zero(Lowering *lowering, SpvId type)
{
    SpvOp op = module_type_op(lowering->module, type);
    if (op == SpvOpTypeInt || op == SpvOpTypeFloat)
        return module_constant_bits(lowering->module, type, 0);
    return module_constant_null(lowering->module, type);
}

static SpvId make_plain(Lowering *lowering, LLVMValueRef constant, SpvId type)
{
    LLVMTypeRef ir_type = LLVMTypeOf(constant);
    LLVMValueKind kind = LLVMGetValueKind(constant);
    if (kind == LLVMUndefValueValueKind || kind == LLVMPoisonValueValueKind) {
        /* The spare bits of a container must be zero even in an undefined value. */
        bool has_spare_bits =
            ir_int_width(ir_type) && !type_is_native(&lowering->legalizer, ir_scalar(ir_type));
        return has_spare_bits ? make_zero(lowering, type) : module_undef(lowering->module, type);
    }
    if (kind == LLVMConstantIntValueKind && !ir_is_vector(ir_type))
        return make_integer(lowering, constant, type);
    if (LLVMIsNull(constant))
        return make_zero(lowering, type);
    if (ir_is_vector(ir_type) || ir_is_aggregate(ir_type))
        return make_composite(lowering, constant, type);
    if (kind == LLVMConstantFPValueKind) {
        LLVMTypeRef bits = ir_int_shaped_like(ir_type, ir_float_width(ir_type));
        return make_integer(lowering, LLVMConstBitCast(constant, bits), type);
    }
    if (LLVMIsAGlobalValue(constant))
        return diagnose(&lowering->diagnostics, NULL, "this target cannot take the address of '%s'",
                        ir_name(constant));
    return diagnose(&lowering->diagnostics, NULL, "SPIR-V cannot express this kind of constant");
}

static void compute_expression(Lowering *lowering, LLVMValueRef expression)
{
    if (!lowering->function)
        diagnose(&lowering->diagnostics, NULL, "an initializer is not a plain constant");
    else if (legalize_is_needed(&lowering->legalizer, expression))
        diagnose_type(&lowering->diagnostics, LLVMTypeOf(expression),
                      "cannot be computed in a constant expression");
    else
        lower_dispatch(lowering, expression);
}

/* Returns id 0 for a constant that it has bound in the function instead. */
static Value make_constant(Lowering *lowering, LLVMValueRef constant)
{
    Value value = {0};
    if (lowering->flavour->constant) {
        GHashTable *outer = lower_begin_uses(lowering);
        value = lowering->flavour->constant(lowering, constant);
        lower_end_uses(lowering, value.id, outer);
    }
    if (value.id || diagnostics_failed(&lowering->diagnostics))
        return value;
    if (LLVMIsAConstantExpr(constant)) {
        compute_expression(lowering, constant);
        return value;
    }
    value.type = lower_type_of(lowering, constant);
    if (value.type)
        value.id = make_plain(lowering, constant, value.type);
    return value;
}

Value lower_nested_constant(Lowering *lowering, Value (*make)(Lowering *, LLVMValueRef),
                            LLVMValueRef constant)
{
    enum { MAX_DEPTH = 4096 };
    LoweringTables *tables = lowering->tables;
    if (tables->constant_depth == MAX_DEPTH)
        diagnose(&lowering->diagnostics, NULL, "constants are nested more than %d deep", MAX_DEPTH);
    if (diagnostics_failed(&lowering->diagnostics))
        return (Value){0};
    Words *code = lowering->code;
    lowering->code = &lowering->prologue;
    tables->constant_depth++;
    Value value = make(lowering, constant);
    tables->constant_depth--;
    lowering->code = code;
    return value;
}

Value lower_constant(Lowering *lowering, LLVMValueRef constant)
{
    LoweringTables *tables = lowering->tables;
    Value value = value_unpack(map_get(&tables->constants, constant));
    if (!value.id) {
        if (LLVMIsAGlobalAlias(constant))
            return lower_value(lowering, LLVMAliasGetAliasee(constant));
        value = lower_nested_constant(lowering, make_constant, constant);
        if (!value.id)
            return value_unpack(map_get(&tables->locals, constant));
        map_set(&tables->constants, constant, value_pack(value));
    }
    if (LLVMIsAGlobalVariable(constant))
        lower_note_variable(lowering, value.id);
    else if (LLVMIsAFunction(constant))
        lower_note_use(lowering, value.id);
    return value;
}
