/* Atomic operations and fences. What SPIR-V has no instruction for is a compare-exchange loop on
 * the value's bits. */
#include "kernel.h"

#include <string.h>

static const struct {
    const char *name;
    SpvScope scope;
} scopes[] = {
    {"singlethread", SpvScopeInvocation},
    {"singlethread-one-as", SpvScopeInvocation},
    {"subgroup", SpvScopeSubgroup},
    {"wavefront", SpvScopeSubgroup},
    {"wavefront-one-as", SpvScopeSubgroup},
    {"workgroup", SpvScopeWorkgroup},
    {"workgroup-one-as", SpvScopeWorkgroup},
    {"device", SpvScopeDevice},
    {"agent", SpvScopeDevice},
    {"agent-one-as", SpvScopeDevice},
};

static const SpvOp updates[] = {
    [LLVMAtomicRMWBinOpXchg] = SpvOpAtomicExchange, [LLVMAtomicRMWBinOpAdd] = SpvOpAtomicIAdd,
    [LLVMAtomicRMWBinOpSub] = SpvOpAtomicISub,      [LLVMAtomicRMWBinOpAnd] = SpvOpAtomicAnd,
    [LLVMAtomicRMWBinOpOr] = SpvOpAtomicOr,         [LLVMAtomicRMWBinOpXor] = SpvOpAtomicXor,
    [LLVMAtomicRMWBinOpMax] = SpvOpAtomicSMax,      [LLVMAtomicRMWBinOpMin] = SpvOpAtomicSMin,
    [LLVMAtomicRMWBinOpUMax] = SpvOpAtomicUMax,     [LLVMAtomicRMWBinOpUMin] = SpvOpAtomicUMin,
    [LLVMAtomicRMWBinOpFAdd] = SpvOpAtomicFAddEXT,  [LLVMAtomicRMWBinOpFSub] = SpvOpAtomicFAddEXT,
    [LLVMAtomicRMWBinOpFMax] = SpvOpAtomicFMaxEXT,  [LLVMAtomicRMWBinOpFMin] = SpvOpAtomicFMinEXT,
};

/* By width / 32: for adding, and for the minimum and maximum. */
static const SpvCapability float_capabilities[][2] = {
    {SpvCapabilityAtomicFloat16AddEXT, SpvCapabilityAtomicFloat16MinMaxEXT},
    {SpvCapabilityAtomicFloat32AddEXT, SpvCapabilityAtomicFloat32MinMaxEXT},
    {SpvCapabilityAtomicFloat64AddEXT, SpvCapabilityAtomicFloat64MinMaxEXT},
};

/* The integer with as many bits as the type. */
static LLVMTypeRef bits_type(Lowering *lowering, LLVMTypeRef type)
{
    unsigned width = LLVMSizeOfTypeInBits(lowering->data_layout, type);
    if (width > 64)
        diagnose_type(&lowering->diagnostics, type, "is too wide for an atomic operation");
    if (width == 64)
        module_capability(lowering->module, SpvCapabilityInt64Atomics);
    return LLVMIntTypeInContext(lowering->context, width);
}

static SpvId to_bits(Lowering *lowering, LLVMTypeRef type, SpvId value)
{
    SpvId bits = type_of_value(lowering, bits_type(lowering, type));
    if (ir_is_pointer(type))
        return lower_emit(lowering, SpvOpConvertPtrToU, bits, &value, 1);
    return lower_bitcast(lowering, (Value){value, type_of_value(lowering, type)}, bits);
}

static SpvId from_bits(Lowering *lowering, LLVMTypeRef type, SpvId bits)
{
    if (ir_is_pointer(type))
        return lower_emit(lowering, SpvOpConvertUToPtr, type_of_value(lowering, type), &bits, 1);
    return lower_bitcast(lowering,
                         (Value){bits, type_of_value(lowering, bits_type(lowering, type))},
                         type_of_value(lowering, type));
}

/* An atomic instruction on a value of this type. Its own operands follow the semantics. */
static SpvId emit_atomic(Lowering *lowering, SpvOp op, AtomicAccess access, LLVMTypeRef type,
                         const SpvId *operands, size_t count)
{
    SpvId all[6] = {kernel_pointer(lowering, access.pointer, type), access.scope, access.semantics};
    for (size_t i = 0; i < count; i++)
        all[3 + i] = operands[i];
    if (op != SpvOpAtomicStore)
        return lower_emit(lowering, op, type_of_value(lowering, type), all, 3 + count);
    lower_emit_void(lowering, op, all, 3 + count);
    return 0;
}

SpvId kernel_atomic_load(Lowering *lowering, AtomicAccess access, LLVMTypeRef type)
{
    return from_bits(
        lowering, type,
        emit_atomic(lowering, SpvOpAtomicLoad, access, bits_type(lowering, type), NULL, 0));
}

void kernel_atomic_store(Lowering *lowering, AtomicAccess access, LLVMTypeRef type, SpvId value)
{
    emit_atomic(lowering, SpvOpAtomicStore, access, bits_type(lowering, type),
                OPERANDS(to_bits(lowering, type, value)));
}

SpvId kernel_atomic_exchange_if(Lowering *lowering, AtomicAccess access, SpvId failure_semantics,
                                LLVMTypeRef type, SpvId expected, SpvId desired, SpvId *exchanged)
{
    expected = to_bits(lowering, type, expected);
    desired = to_bits(lowering, type, desired);
    SpvId old = emit_atomic(lowering, SpvOpAtomicCompareExchange, access, bits_type(lowering, type),
                            OPERANDS(failure_semantics, desired, expected));
    *exchanged = lower_emit(lowering, SpvOpIEqual, module_type_bool(lowering->module),
                            OPERANDS(old, expected));
    return from_bits(lowering, type, old);
}

/* Arithmetic on one type, for the body of a loop. */
typedef struct {
    Lowering *lowering;
    LLVMTypeRef ir_type;
    SpvId type;
} Arithmetic;

static SpvId compute(const Arithmetic *on, SpvOp op, SpvId left, SpvId right)
{
    return lower_emit(on->lowering, op, on->type, OPERANDS(left, right));
}

/* `left op right ? yes : no` */
static SpvId choose(const Arithmetic *on, SpvId left, SpvOp op, SpvId right, SpvId yes, SpvId no)
{
    SpvId bools = type_of_value(on->lowering, ir_int_shaped_like(on->ir_type, 1));
    SpvId condition = lower_emit(on->lowering, op, bools, OPERANDS(left, right));
    return lower_emit(on->lowering, SpvOpSelect, on->type, OPERANDS(condition, yes, no));
}

/* A NaN loses, or with `exact` wins; and then -0 is below +0. */
static SpvId float_extreme(const Arithmetic *on, bool is_maximum, bool exact, SpvId old,
                           SpvId operand)
{
    SpvId result = choose(on, old, is_maximum ? SpvOpFOrdGreaterThan : SpvOpFOrdLessThan, operand,
                          old, operand);
    if (!exact)
        return choose(on, operand, SpvOpFOrdEqual, operand, result, old);
    Arithmetic on_bits = {on->lowering,
                          ir_int_shaped_like(on->ir_type, ir_float_width(on->ir_type))};
    on_bits.type = type_of_value(on->lowering, on_bits.ir_type);
    SpvId old_bits = lower_bitcast(on->lowering, (Value){old, on->type}, on_bits.type);
    SpvId merged = compute(&on_bits, is_maximum ? SpvOpBitwiseAnd : SpvOpBitwiseOr, old_bits,
                           lower_bitcast(on->lowering, (Value){operand, on->type}, on_bits.type));
    merged = lower_bitcast(on->lowering, (Value){merged, on_bits.type}, on->type);
    result = choose(on, old, SpvOpFOrdEqual, operand, merged, result);
    return choose(on, old, SpvOpFOrdEqual, old, result, old);
}

static SpvId updated_value(const Arithmetic *on, LLVMAtomicRMWBinOp operation, SpvId old,
                           SpvId operand)
{
    Module *module = on->lowering->module;
    SpvId zero = module_constant_bits(module, on->type, 0);
    SpvId one = module_constant_bits(module, on->type, 1);
    switch (operation) {
    case LLVMAtomicRMWBinOpNand:
        return lower_emit(on->lowering, SpvOpNot, on->type,
                          OPERANDS(compute(on, SpvOpBitwiseAnd, old, operand)));
    case LLVMAtomicRMWBinOpUIncWrap:
        return choose(on, old, SpvOpUGreaterThanEqual, operand, zero,
                      compute(on, SpvOpIAdd, old, one));
    case LLVMAtomicRMWBinOpUDecWrap: {
        SpvId less = compute(on, SpvOpISub, old, one);
        return choose(on, less, SpvOpUGreaterThanEqual, operand, operand, less);
    }
    case LLVMAtomicRMWBinOpUSubCond:
    case LLVMAtomicRMWBinOpUSubSat:
        return choose(on, old, SpvOpUGreaterThanEqual, operand,
                      compute(on, SpvOpISub, old, operand),
                      operation == LLVMAtomicRMWBinOpUSubSat ? zero : old);
    case LLVMAtomicRMWBinOpFAdd:
        return compute(on, SpvOpFAdd, old, operand);
    case LLVMAtomicRMWBinOpFSub:
        return compute(on, SpvOpFSub, old, operand);
    case LLVMAtomicRMWBinOpFMax:
    case LLVMAtomicRMWBinOpFMin:
        return float_extreme(on, operation == LLVMAtomicRMWBinOpFMax, false, old, operand);
    default:
        return float_extreme(on, operation == LLVMAtomicRMWBinOpFMaximum, true, old, operand);
    }
}

static SpvId update_in_loop(Lowering *lowering, AtomicAccess access, LLVMAtomicRMWBinOp operation,
                            LLVMTypeRef type, SpvId operand)
{
    Module *module = lowering->module;
    Arithmetic on = {lowering, type, type_of_value(lowering, type)};
    SpvId relaxed = module_constant_u32(module, SpvMemorySemanticsMaskNone);
    SpvId first =
        kernel_atomic_load(lowering, (AtomicAccess){access.pointer, access.scope, relaxed}, type);
    SpvId before = lowering->label;
    SpvId loop = module_new_id(module);
    SpvId after = module_new_id(module);
    SpvId seen = module_new_id(module);
    lower_emit_void(lowering, SpvOpBranch, &loop, 1);

    lower_begin_block(lowering, loop);
    SpvId old = lower_emit(lowering, SpvOpPhi, on.type, OPERANDS(first, before, seen, loop));
    SpvId exchanged;
    SpvId found =
        kernel_atomic_exchange_if(lowering, access, relaxed, type, old,
                                  updated_value(&on, operation, old, operand), &exchanged);
    lower_emit_void(lowering, SpvOpCopyObject, OPERANDS(on.type, seen, found));
    lower_emit_void(lowering, SpvOpBranchConditional, OPERANDS(exchanged, after, loop));
    lower_begin_block(lowering, after);
    return old;
}

SpvId kernel_atomic_update(Lowering *lowering, AtomicAccess access, LLVMAtomicRMWBinOp operation,
                           LLVMTypeRef type, SpvId operand)
{
    SpvOp op = operation < G_N_ELEMENTS(updates) ? updates[operation] : SpvOpNop;
    bool on_floats = ir_float_width(type) && op != SpvOpAtomicExchange;
    /* An OpenCL device need not have the extensions for floats. */
    if (!op || (on_floats && (ir_is_vector(type) || !kernel_of(lowering)->is_amd)))
        return update_in_loop(lowering, access, operation, type, operand);
    LLVMTypeRef bits = bits_type(lowering, type);
    if (!on_floats)
        return from_bits(
            lowering, type,
            emit_atomic(lowering, op, access, bits, OPERANDS(to_bits(lowering, type, operand))));
    kernel_extension(lowering,
                     float_capabilities[ir_float_width(type) / 32][op != SpvOpAtomicFAddEXT]);
    if (operation == LLVMAtomicRMWBinOpFSub)
        operand = lower_emit(lowering, SpvOpFNegate, type_of_value(lowering, type), &operand, 1);
    return emit_atomic(lowering, op, access, type, &operand, 1);
}

static SpvId scope_of(Lowering *lowering, LLVMValueRef instruction)
{
    unsigned id = LLVMGetAtomicSyncScopeID(instruction);
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++) {
        if (LLVMGetSyncScopeID(lowering->context, scopes[i].name, strlen(scopes[i].name)) == id)
            return module_constant_u32(lowering->module, scopes[i].scope);
    }
    /* The widest scope is right for any other. */
    return module_constant_u32(lowering->module, SpvScopeCrossDevice);
}

static SpvId semantics_of(Lowering *lowering, LLVMAtomicOrdering ordering)
{
    static const uint32_t orders[] = {
        [LLVMAtomicOrderingAcquire] = SpvMemorySemanticsAcquireMask,
        [LLVMAtomicOrderingRelease] = SpvMemorySemanticsReleaseMask,
        [LLVMAtomicOrderingAcquireRelease] = SpvMemorySemanticsAcquireReleaseMask,
        [LLVMAtomicOrderingSequentiallyConsistent] = SpvMemorySemanticsSequentiallyConsistentMask,
    };
    uint32_t memory =
        SpvMemorySemanticsCrossWorkgroupMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask;
    return module_constant_u32(lowering->module, orders[ordering] ? orders[ordering] | memory : 0);
}

static SpvId lower_exchange(Lowering *lowering, LLVMValueRef instruction, AtomicAccess access)
{
    SpvId expected = lower_operand(lowering, instruction, 1);
    SpvId desired = lower_operand(lowering, instruction, 2);
    SpvId exchanged;
    SpvId old = kernel_atomic_exchange_if(
        lowering, access, semantics_of(lowering, LLVMGetCmpXchgFailureOrdering(instruction)),
        ir_operand_type(instruction, 1), expected, desired, &exchanged);
    SpvId type = lower_type_of(lowering, instruction);
    SpvId pair = lower_emit(lowering, SpvOpCompositeInsert, type,
                            OPERANDS(old, module_undef(lowering->module, type), 0));
    return lower_emit(lowering, SpvOpCompositeInsert, type, OPERANDS(exchanged, pair, 1));
}

void kernel_lower_atomic(Lowering *lowering, LLVMValueRef instruction)
{
    LLVMOpcode opcode = lower_opcode(instruction);
    AtomicAccess access = {.scope = scope_of(lowering, instruction)};
    access.semantics = semantics_of(lowering, opcode == LLVMAtomicCmpXchg
                                                  ? LLVMGetCmpXchgSuccessOrdering(instruction)
                                                  : LLVMGetOrdering(instruction));
    if (opcode == LLVMFence) {
        lower_emit_void(lowering, SpvOpMemoryBarrier, OPERANDS(access.scope, access.semantics));
        return;
    }
    access.pointer = LLVMGetOperand(instruction, opcode == LLVMStore);
    if (opcode == LLVMStore) {
        kernel_atomic_store(lowering, access, ir_operand_type(instruction, 0),
                            lower_operand(lowering, instruction, 0));
        return;
    }
    Value result = {.type = lower_type_of(lowering, instruction)};
    if (opcode == LLVMLoad)
        result.id = kernel_atomic_load(lowering, access, LLVMTypeOf(instruction));
    else if (opcode == LLVMAtomicCmpXchg)
        result.id = lower_exchange(lowering, instruction, access);
    else
        result.id =
            kernel_atomic_update(lowering, access, LLVMGetAtomicRMWBinOp(instruction),
                                 LLVMTypeOf(instruction), lower_operand(lowering, instruction, 1));
    lower_bind(lowering, instruction, result);
}
