/* Variables in functions, loads, stores and address arithmetic. */
#include "kernel.h"

#include <string.h>

LLVMTypeRef kernel_stored_type(Lowering *lowering, LLVMTypeRef type)
{
    if (type_is_storable(&lowering->legalizer, type))
        return type;
    uint64_t size = LLVMTypeIsSized(type) ? LLVMABISizeOfType(lowering->data_layout, type) : 0;
    return LLVMArrayType2(LLVMInt8TypeInContext(lowering->context), MAX(size, 1));
}

LLVMTypeRef kernel_size_type(const Lowering *lowering)
{
    return LLVMInt64TypeInContext(lowering->context);
}

static SpvStorageClass storage_of(Lowering *lowering, LLVMValueRef pointer)
{
    return kernel_storage_class(lowering, LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)));
}

SpvId kernel_pointer(Lowering *lowering, LLVMValueRef pointer, LLVMTypeRef pointee)
{
    Value value = lower_value(lowering, pointer);
    return lower_bitcast(lowering, value,
                         type_of_pointer(lowering, pointee, storage_of(lowering, pointer)));
}

SpvId kernel_compute(Lowering *lowering, SpvOp op, SpvId type, const uint32_t *operands,
                     size_t count)
{
    if (lowering->function)
        return lower_emit(lowering, op, type, operands, count);
    g_auto(Words) all = {0};
    words_push(&all, op);
    words_append(&all, operands, count);
    return module_constant(lowering->module, SpvOpSpecConstantOp, type, all.data, all.length);
}

SpvId kernel_resize(Lowering *lowering, Value integer, SpvId type, bool is_signed)
{
    if (integer.type == type)
        return integer.id;
    return kernel_compute(lowering, is_signed ? SpvOpSConvert : SpvOpUConvert, type, &integer.id,
                          1);
}

static bool is_within_generic(SpvStorageClass storage)
{
    return storage == SpvStorageClassFunction || storage == SpvStorageClassWorkgroup ||
           storage == SpvStorageClassCrossWorkgroup;
}

Value kernel_change_storage(Lowering *lowering, Value pointer, SpvStorageClass storage)
{
    Module *module = lowering->module;
    SpvStorageClass from = module_pointer_storage(module, pointer.type);
    if (from == storage)
        return pointer;
    SpvId pointee = module_pointee(module, pointer.type);
    SpvOp op = storage == SpvStorageClassGeneric ? SpvOpPtrCastToGeneric : SpvOpGenericCastToPtr;
    if (from != SpvStorageClassGeneric && storage != SpvStorageClassGeneric &&
        (is_within_generic(from) || is_within_generic(storage)))
        return kernel_change_storage(
            lowering, kernel_change_storage(lowering, pointer, SpvStorageClassGeneric), storage);
    if (!is_within_generic(from == SpvStorageClassGeneric ? storage : from)) {
        /* Constants have no cast to Generic; where IR asks for one, addresses are flat. */
        pointer.id = kernel_compute(lowering, SpvOpConvertPtrToU, module_type_int(module, 64),
                                    &pointer.id, 1);
        op = SpvOpConvertUToPtr;
    }
    SpvId type = module_type_pointer(module, storage, pointee);
    return (Value){kernel_compute(lowering, op, type, &pointer.id, 1), type};
}

void kernel_lower_alloca(Lowering *lowering, LLVMValueRef instruction)
{
    LLVMValueRef count = LLVMGetOperand(instruction, 0);
    LLVMTypeRef type = LLVMGetAllocatedType(instruction);
    bool is_static = LLVMIsAConstantInt(count) && LLVMGetInstructionParent(instruction) ==
                                                      LLVMGetEntryBasicBlock(lowering->function);
    if (storage_of(lowering, instruction) != SpvStorageClassFunction ||
        (!is_static && !kernel_of(lowering)->is_amd)) {
        diagnose(&lowering->diagnostics, instruction,
                 "this target has only private variables of a fixed size");
        return;
    }
    if (is_static && LLVMConstIntGetZExtValue(count) != 1)
        type = LLVMArrayType2(type, LLVMConstIntGetZExtValue(count));
    Value variable = {.type = type_of_pointer(lowering, kernel_stored_type(lowering, type),
                                              SpvStorageClassFunction)};
    if (is_static) {
        variable.id = lower_variable(lowering, variable.type);
    } else {
        kernel_extension(lowering, SpvCapabilityVariableLengthArrayINTEL);
        variable.id = lower_emit(lowering, SpvOpVariableLengthArrayINTEL, variable.type,
                                 OPERANDS(lower_id(lowering, count)));
    }
    module_decorate(lowering->module, variable.id,
                    OPERANDS(SpvDecorationAlignment, LLVMGetAlignment(instruction)));
    lower_bind(lowering, instruction, variable);
}

static uint32_t access_mask(bool is_volatile)
{
    return SpvMemoryAccessAlignedMask | (is_volatile ? SpvMemoryAccessVolatileMask : 0);
}

void kernel_lower_access(Lowering *lowering, LLVMValueRef instruction)
{
    uint32_t mask = access_mask(LLVMGetVolatile(instruction));
    if (LLVMHasMetadata(instruction) &&
        LLVMGetMetadata(instruction, kernel_of(lowering)->nontemporal))
        mask |= SpvMemoryAccessNontemporalMask;
    uint32_t alignment = LLVMGetAlignment(instruction);
    LLVMValueRef first = LLVMGetOperand(instruction, 0);
    if (LLVMIsALoadInst(instruction)) {
        SpvId pointer = kernel_pointer(lowering, first, LLVMTypeOf(instruction));
        lower_define(lowering, instruction, SpvOpLoad, OPERANDS(pointer, mask, alignment));
        return;
    }
    LLVMValueRef address = LLVMGetOperand(instruction, 1);
    if (storage_of(lowering, address) == SpvStorageClassUniformConstant)
        diagnose(&lowering->diagnostics, instruction, "constant memory cannot be written");
    SpvId pointer = kernel_pointer(lowering, address, LLVMTypeOf(first));
    lower_emit_void(lowering, SpvOpStore,
                    OPERANDS(pointer, lower_id(lowering, first), mask, alignment));
}

/* The offset in bytes that a getelementptr adds. */
static SpvId byte_offset(Lowering *lowering, LLVMValueRef address)
{
    SpvId size_type = type_of_value(lowering, kernel_size_type(lowering));
    LLVMTypeRef type = LLVMArrayType2(LLVMGetGEPSourceElementType(address), 0);
    uint64_t fixed = 0;
    SpvId sum = 0;
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
        LLVMValueRef index = LLVMGetOperand(address, i);
        int64_t position = LLVMIsAConstantInt(index) ? LLVMConstIntGetSExtValue(index) : 1;
        uint64_t offset = ir_member_offset(lowering->data_layout, type, position);
        type = ir_member_type(type, position);
        if (LLVMIsAConstantInt(index)) {
            fixed += offset;
            continue;
        }
        SpvId term = kernel_resize(lowering, lower_value(lowering, index), size_type, true);
        term =
            lower_emit(lowering, SpvOpIMul, size_type,
                       OPERANDS(term, module_constant_bits(lowering->module, size_type, offset)));
        sum = sum ? lower_emit(lowering, SpvOpIAdd, size_type, OPERANDS(sum, term)) : term;
    }
    SpvId constant = module_constant_bits(lowering->module, size_type, fixed);
    return sum ? lower_emit(lowering, SpvOpIAdd, size_type, OPERANDS(sum, constant)) : constant;
}

Value kernel_offset_pointer(Lowering *lowering, LLVMValueRef address, Value base)
{
    SpvId type = lower_type_of(lowering, address);
    if (base.type != type)
        base.id = kernel_compute(lowering, SpvOpBitcast, type, &base.id, 1);
    SpvOp op = LLVMIsInBounds(address) ? SpvOpInBoundsPtrAccessChain : SpvOpPtrAccessChain;
    return (Value){
        kernel_compute(lowering, op, type, OPERANDS(base.id, byte_offset(lowering, address))),
        type};
}

void kernel_lower_address(Lowering *lowering, LLVMValueRef instruction)
{
    enum { MAX_TYPED_OPERANDS = 16 };
    LLVMValueRef base = LLVMGetOperand(instruction, 0);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(instruction);
    /* Stepping over halves must not ask the device for arithmetic on them. */
    if (LLVMGetTypeKind(type) == LLVMHalfTypeKind)
        type = LLVMInt16TypeInContext(lowering->context);
    int count = LLVMGetNumOperands(instruction);
    if (count == 1 || count > MAX_TYPED_OPERANDS || !type_is_storable(&lowering->legalizer, type)) {
        lower_bind(lowering, instruction,
                   kernel_offset_pointer(lowering, instruction, lower_value(lowering, base)));
        return;
    }
    uint32_t operands[MAX_TYPED_OPERANDS];
    operands[0] = kernel_pointer(lowering, base, type);
    for (int i = 1; i < count; i++) {
        LLVMValueRef index = LLVMGetOperand(instruction, i);
        operands[i] = lower_value(lowering, index).id;
        if (i > 1)
            type = ir_member_type(type,
                                  LLVMIsAConstantInt(index) ? LLVMConstIntGetZExtValue(index) : 0);
    }
    SpvOp op = LLVMIsInBounds(instruction) ? SpvOpInBoundsPtrAccessChain : SpvOpPtrAccessChain;
    SpvId result = type_of_pointer(lowering, type, storage_of(lowering, base));
    lower_bind(lowering, instruction,
               (Value){lower_emit(lowering, op, result, operands, count), result});
}

static void lower_copy(Lowering *lowering, LLVMValueRef call)
{
    SpvId target = lower_operand(lowering, call, 0);
    SpvId source = lower_operand(lowering, call, 1);
    SpvId size = lower_operand(lowering, call, 2);
    uint32_t alignment = MIN(ir_argument_alignment(call, 0), ir_argument_alignment(call, 1));
    uint32_t mask = access_mask(!LLVMIsNull(LLVMGetOperand(call, 3)));
    lower_emit_void(lowering, SpvOpCopyMemorySized,
                    OPERANDS(target, source, size, mask, alignment));
}

/* The position of a memmove's next byte: from the end when the target lies above the source. */
static SpvId move_position(Lowering *lowering, LLVMValueRef call, Value done, SpvId size)
{
    Module *module = lowering->module;
    SpvId addresses[2];
    for (unsigned i = 0; i < 2; i++) {
        Value pointer = lower_value(lowering, LLVMGetOperand(call, i));
        if (ir_operand_type(call, 0) != ir_operand_type(call, 1) &&
            module_has_capability(module, SpvCapabilityGenericPointer))
            pointer = kernel_change_storage(lowering, pointer, SpvStorageClassGeneric);
        addresses[i] = lower_emit(lowering, SpvOpConvertPtrToU, done.type, &pointer.id, 1);
    }
    SpvId above = lower_emit(lowering, SpvOpUGreaterThan, module_type_bool(module), addresses, 2);
    SpvId left = lower_emit(lowering, SpvOpISub, done.type, OPERANDS(size, done.id));
    SpvId last = lower_emit(lowering, SpvOpISub, done.type,
                            OPERANDS(left, module_constant_bits(module, done.type, 1)));
    return lower_emit(lowering, SpvOpSelect, done.type, OPERANDS(above, last, done.id));
}

static SpvId byte_at(Lowering *lowering, LLVMValueRef pointer, SpvId position)
{
    SpvId base = lower_id(lowering, pointer);
    return lower_emit(lowering, SpvOpInBoundsPtrAccessChain, lower_type_of(lowering, pointer),
                      OPERANDS(base, position));
}

/* memset and memmove have no instruction. Optimisers know this loop for what it is. */
static void lower_byte_loop(Lowering *lowering, LLVMValueRef call)
{
    Module *module = lowering->module;
    LLVMValueRef source = LLVMGetOperand(call, 1);
    uint32_t mask = access_mask(!LLVMIsNull(LLVMGetOperand(call, 3)));
    Value done = {.type = type_of_value(lowering, kernel_size_type(lowering))};
    SpvId size =
        kernel_resize(lowering, lower_value(lowering, LLVMGetOperand(call, 2)), done.type, false);
    SpvId before = lowering->label;
    SpvId header = module_new_id(module);
    SpvId body = module_new_id(module);
    SpvId after = module_new_id(module);
    SpvId next = module_new_id(module);
    lower_emit_void(lowering, SpvOpBranch, &header, 1);

    lower_begin_block(lowering, header);
    done.id = lower_emit(lowering, SpvOpPhi, done.type,
                         OPERANDS(module_constant_bits(module, done.type, 0), before, next, body));
    SpvId more =
        lower_emit(lowering, SpvOpULessThan, module_type_bool(module), OPERANDS(done.id, size));
    lower_emit_void(lowering, SpvOpBranchConditional, OPERANDS(more, body, after));

    lower_begin_block(lowering, body);
    bool moves = ir_is_pointer(LLVMTypeOf(source));
    SpvId position = moves ? move_position(lowering, call, done, size) : done.id;
    SpvId byte = moves ? byte_at(lowering, source, position) : lower_id(lowering, source);
    if (moves)
        byte = lower_emit(lowering, SpvOpLoad, module_type_int(module, 8), OPERANDS(byte, mask, 1));
    lower_emit_void(lowering, SpvOpStore,
                    OPERANDS(byte_at(lowering, LLVMGetOperand(call, 0), position), byte, mask, 1));
    lower_emit_void(lowering, SpvOpIAdd,
                    OPERANDS(done.type, next, done.id, module_constant_bits(module, done.type, 1)));
    lower_emit_void(lowering, SpvOpBranch, &header, 1);
    lower_begin_block(lowering, after);
}

bool kernel_lower_memory_intrinsic(Lowering *lowering, LLVMValueRef call)
{
    const char *name = ir_name(LLVMGetCalledValue(call));
    bool is_amd = kernel_of(lowering)->is_amd;
    if (g_str_has_prefix(name, "llvm.lifetime.")) {
        /* Before LLVM 22, a size comes before the variable. */
        LLVMValueRef variable = LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1);
        /* Only AMD's reader gets code that no optimiser has seen, and gains by these. */
        if (is_amd && LLVMIsAAllocaInst(variable))
            lower_emit_void(lowering,
                            g_str_has_prefix(name, "llvm.lifetime.start") ? SpvOpLifetimeStart
                                                                          : SpvOpLifetimeStop,
                            OPERANDS(lower_value(lowering, variable).id, 0));
        return true;
    }
    if (!LLVMIsAMemIntrinsic(call) || strstr(name, ".atomic.") ||
        (is_amd && !g_str_has_prefix(name, "llvm.memcpy.")))
        return false;
    if (LLVMIsNull(LLVMGetOperand(call, 2)))
        return true;
    if (storage_of(lowering, LLVMGetOperand(call, 0)) == SpvStorageClassUniformConstant)
        diagnose(&lowering->diagnostics, call, "constant memory cannot be written");
    (g_str_has_prefix(name, "llvm.memcpy.") ? lower_copy : lower_byte_loop)(lowering, call);
    return true;
}
