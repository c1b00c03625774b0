/* Atomics. Vulkan has the integer ones, on 32 and 64 bits. The others (floats, bytes, nand, the
 * wrapping counters) are a compare-exchange loop on the word that holds the value, which every
 * device can run. On memory that no other thread sees, an atomic is a load and a store. */
#include "legalize/atomics.h"
#include "memory.h"

static LLVMValueRef is_expected(VulkanProgram *program, LLVMValueRef exchange, LLVMValueRef old)
{
    return LLVMBuildICmp(program->builder, LLVMIntEQ, old, LLVMGetOperand(exchange, 1), "");
}

/* What the instruction leaves in memory that held `old`. */
static LLVMValueRef new_value(VulkanProgram *program, LLVMValueRef instruction, LLVMValueRef old)
{
    if (LLVMIsAStoreInst(instruction))
        return LLVMGetOperand(instruction, 0);
    if (LLVMIsAAtomicCmpXchgInst(instruction))
        return LLVMBuildSelect(program->builder, is_expected(program, instruction, old),
                               LLVMGetOperand(instruction, 2), old, "");
    return atomic_updated_value(program->builder, LLVMGetAtomicRMWBinOp(instruction), old,
                                LLVMGetOperand(instruction, 1));
}

static LLVMValueRef exchange_in_loop(VulkanProgram *program, LLVMValueRef instruction,
                                     VulkanAccess access, const Path *path)
{
    VulkanAccess first = access;
    first.op = SpvOpAtomicLoad;
    first.ordering = LLVMAtomicOrderingMonotonic;
    LLVMValueRef guess = access_call(program, first, path, NULL, 0);
    ir_split_before(program, instruction);
    LLVMBasicBlockRef after = LLVMGetInstructionParent(instruction);
    LLVMValueRef word = atomic_begin_loop(program->builder, guess, after);
    LLVMValueRef old = access_extract(program, path, word, access_type(instruction));
    LLVMValueRef wanted = access_insert(program, path, word, new_value(program, instruction, old));
    access.op = SpvOpAtomicCompareExchange;
    LLVMValueRef seen = access_call(program, access, path, IR_VALUES(wanted, word));
    atomic_end_loop(program->builder, word, seen, after);
    ir_build_before(program, instruction);
    return old;
}

static SpvOp native_op(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return SpvOpAtomicLoad;
    case LLVMStore:
        return SpvOpAtomicStore;
    case LLVMAtomicCmpXchg:
        return SpvOpAtomicCompareExchange;
    default:
        return atomic_integer_instruction(LLVMGetAtomicRMWBinOp(instruction));
    }
}

static LLVMAtomicOrdering ordering_of(LLVMValueRef instruction)
{
    if (!LLVMIsAAtomicCmpXchgInst(instruction))
        return LLVMGetOrdering(instruction);
    return LLVMGetCmpXchgFailureOrdering(instruction) == LLVMAtomicOrderingMonotonic
               ? LLVMGetCmpXchgSuccessOrdering(instruction)
               : LLVMAtomicOrderingAcquireRelease;
}

/* Returns what the memory held. */
static LLVMValueRef update_shared(VulkanProgram *program, LLVMValueRef instruction,
                                  const Place *place)
{
    LLVMTypeRef type = access_type(instruction);
    uint64_t size = ir_size(program, type);
    Path path;
    if (size > 8 || place->alignment < size ||
        !access_find_word(program, place, ir_int_type(program, 8 * size), &path)) {
        diagnose(program->diagnostics, instruction,
                 "an atomic must be aligned, within its variable, and of at most 64 bits");
        return LLVMConstNull(type);
    }
    VulkanAccess access = {.op = native_op(instruction),
                           .object = place->object,
                           .scope = vulkan_scope_of(program, instruction),
                           .ordering = ordering_of(instruction)};
    if (!access.op || (path.shift && access.op != SpvOpAtomicLoad))
        return exchange_in_loop(program, instruction, access, &path);
    LLVMValueRef values[2];
    unsigned count = 0;
    for (int i = LLVMGetNumOperands(instruction); i--;)
        if (i != origins_address_operand(instruction))
            values[count++] = ir_reinterpret(program, LLVMGetOperand(instruction, i), path.type);
    LLVMValueRef old = access_call(program, access, &path, values, count);
    return LLVMIsAStoreInst(instruction) ? NULL : access_extract(program, &path, old, type);
}

LLVMValueRef atomics_lower(VulkanProgram *program, const Access *access)
{
    LLVMValueRef instruction = access->instruction, old;
    if (access_is_shared(&access->place)) {
        old = update_shared(program, instruction, &access->place);
    } else {
        old = access_load(program, &access->place, access_type(instruction));
        if (!LLVMIsALoadInst(instruction))
            access_store(program, &access->place, new_value(program, instruction, old));
    }
    if (!LLVMIsAAtomicCmpXchgInst(instruction))
        return LLVMIsAStoreInst(instruction) ? NULL : old;
    LLVMValueRef result =
        LLVMBuildInsertValue(program->builder, LLVMGetPoison(LLVMTypeOf(instruction)), old, 0, "");
    return LLVMBuildInsertValue(program->builder, result, is_expected(program, instruction, old), 1,
                                "");
}
