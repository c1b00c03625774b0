/* Atomic instructions and fences. Loads, stores and exchanges work on a value's bits. */
#include "legalize/atomics.h"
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

/* An atomic operation's place, and its Scope and MemorySemantics operands. */
typedef struct {
    LLVMValueRef pointer;
    SpvId scope;
    SpvId semantics;
} AtomicAccess;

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

/* SpvOpNop if SPIR-V has none. Only AMD's runtime is sure to have the extensions for floats. */
static SpvOp update_instruction(Lowering *lowering, LLVMValueRef update)
{
    static const SpvOp on_floats[] = {
        [LLVMAtomicRMWBinOpFAdd] = SpvOpAtomicFAddEXT,
        [LLVMAtomicRMWBinOpFSub] = SpvOpAtomicFAddEXT,
        [LLVMAtomicRMWBinOpFMax] = SpvOpAtomicFMaxEXT,
        [LLVMAtomicRMWBinOpFMin] = SpvOpAtomicFMinEXT,
    };
    size_t operation = LLVMGetAtomicRMWBinOp(update);
    bool has_floats = kernel_of(lowering)->is_amd && !ir_is_vector(LLVMTypeOf(update));
    return has_floats && operation < G_N_ELEMENTS(on_floats) && on_floats[operation]
               ? on_floats[operation]
               : atomic_integer_instruction(operation);
}

Rewrite *kernel_choose_for_atomic(Lowering *lowering, LLVMValueRef instruction)
{
    /* One that is too wide stays, so that the error is about the user's own instruction. */
    bool needs_loop = LLVMIsAAtomicRMWInst(instruction) &&
                      !update_instruction(lowering, instruction) &&
                      LLVMSizeOfTypeInBits(lowering->data_layout, LLVMTypeOf(instruction)) <= 64;
    return needs_loop ? legalize_atomic_update : NULL;
}

static SpvId lower_update(Lowering *lowering, LLVMValueRef update, AtomicAccess access)
{
    SpvId operand = lower_operand(lowering, update, 1);
    LLVMTypeRef type = LLVMTypeOf(update), bits = bits_type(lowering, type);
    SpvOp op = update_instruction(lowering, update);
    if (!ir_float_width(type) || op == SpvOpAtomicExchange)
        return from_bits(
            lowering, type,
            emit_atomic(lowering, op, access, bits, OPERANDS(to_bits(lowering, type, operand))));
    kernel_extension(lowering,
                     float_capabilities[ir_float_width(type) / 32][op != SpvOpAtomicFAddEXT]);
    if (LLVMGetAtomicRMWBinOp(update) == LLVMAtomicRMWBinOpFSub)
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

uint32_t kernel_memory_order(LLVMAtomicOrdering ordering)
{
    static const uint32_t orders[] = {
        [LLVMAtomicOrderingAcquire] = SpvMemorySemanticsAcquireMask,
        [LLVMAtomicOrderingRelease] = SpvMemorySemanticsReleaseMask,
        [LLVMAtomicOrderingAcquireRelease] = SpvMemorySemanticsAcquireReleaseMask,
        [LLVMAtomicOrderingSequentiallyConsistent] = SpvMemorySemanticsSequentiallyConsistentMask,
    };
    return orders[ordering];
}

static SpvId semantics_of(Lowering *lowering, LLVMAtomicOrdering ordering)
{
    uint32_t order = kernel_memory_order(ordering);
    uint32_t memory =
        SpvMemorySemanticsCrossWorkgroupMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask;
    return module_constant_u32(lowering->module, order ? order | memory : 0);
}

static SpvId lower_exchange(Lowering *lowering, LLVMValueRef instruction, AtomicAccess access)
{
    SpvId expected = lower_operand(lowering, instruction, 1);
    SpvId desired = lower_operand(lowering, instruction, 2);
    SpvId on_failure = semantics_of(lowering, LLVMGetCmpXchgFailureOrdering(instruction));
    LLVMTypeRef compared = ir_operand_type(instruction, 1);
    expected = to_bits(lowering, compared, expected);
    desired = to_bits(lowering, compared, desired);
    SpvId old = emit_atomic(lowering, SpvOpAtomicCompareExchange, access,
                            bits_type(lowering, compared), OPERANDS(on_failure, desired, expected));
    SpvId exchanged = lower_emit(lowering, SpvOpIEqual, module_type_bool(lowering->module),
                                 OPERANDS(old, expected));
    old = from_bits(lowering, compared, old);
    SpvId type = lower_type_of(lowering, instruction);
    SpvId pair = lower_emit(lowering, SpvOpCompositeInsert, type,
                            OPERANDS(old, module_undef(lowering->module, type), 0));
    return lower_emit(lowering, SpvOpCompositeInsert, type, OPERANDS(exchanged, pair, 1));
}

void kernel_lower_atomic(Lowering *lowering, LLVMValueRef instruction)
{
    LLVMOpcode opcode = ir_opcode(instruction);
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
        LLVMTypeRef stored = ir_operand_type(instruction, 0);
        SpvId bits = to_bits(lowering, stored, lower_operand(lowering, instruction, 0));
        emit_atomic(lowering, SpvOpAtomicStore, access, bits_type(lowering, stored), &bits, 1);
        return;
    }
    LLVMTypeRef type = LLVMTypeOf(instruction);
    Value result = {.type = type_of_value(lowering, type)};
    if (opcode == LLVMLoad)
        result.id = from_bits(
            lowering, type,
            emit_atomic(lowering, SpvOpAtomicLoad, access, bits_type(lowering, type), NULL, 0));
    else if (opcode == LLVMAtomicCmpXchg)
        result.id = lower_exchange(lowering, instruction, access);
    else
        result.id = lower_update(lowering, instruction, access);
    lower_bind(lowering, instruction, result);
}
