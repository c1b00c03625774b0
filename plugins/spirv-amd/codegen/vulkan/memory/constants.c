/* An initialiser goes through its bytes, so that it can come back as whatever type its memory has
 * been given. Devices and hosts are little-endian. */
#include "constants.h"

#include "memory.h"

#include <string.h>

/* Follows casts and constant offsets, summing them, to a global or a number. */
static LLVMValueRef strip_address(VulkanProgram *program, LLVMValueRef value, uint64_t *sum)
{
    for (; LLVMIsAConstantExpr(value); value = LLVMGetOperand(value, 0)) {
        for (int i = 1; i < LLVMGetNumOperands(value); i++)
            if (!LLVMIsAConstantInt(LLVMGetOperand(value, i)))
                return value;
        LLVMOpcode opcode = LLVMGetConstOpcode(value);
        if (opcode == LLVMGetElementPtr)
            *sum += offsets_constant_of_gep(program, value);
        else if (opcode == LLVMAdd)
            *sum += LLVMConstIntGetSExtValue(LLVMGetOperand(value, 1));
        else if (LLVMGetNumOperands(value) > 1 || opcode == LLVMTrunc)
            return value;
    }
    return value;
}

static bool address_bytes(VulkanProgram *program, LLVMValueRef constant, uint8_t *image,
                          uint64_t offset, GArray *relocations)
{
    uint64_t sum = 0;
    LLVMValueRef base = strip_address(program, constant, &sum);
    bool is_word = ir_store_size(program, LLVMTypeOf(constant)) == sizeof sum;
    if (is_word && LLVMIsAConstantInt(base))
        sum += LLVMConstIntGetZExtValue(base);
    else if (is_word && relocations && LLVMIsAGlobalVariable(base))
        g_array_append_vals(relocations, &(VulkanRelocation){offset, base}, 1);
    else if (!is_word || !LLVMIsNull(base))
        return diagnose(program->diagnostics, NULL,
                        "the initialiser needs an address that Vulkan cannot supply");
    memcpy(image + offset, &sum, sizeof sum);
    return true;
}

static void number_bytes(VulkanProgram *program, LLVMValueRef constant, uint8_t *bytes)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    uint64_t size = ir_store_size(program, type);
    unsigned bits = LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(program->module), type);
    LLVMValueRef number = LLVMConstBitCast(constant, ir_int_type(program, bits));
    for (uint64_t done = 0; done < size; done += 8) {
        uint64_t word = ir_constant_limb(program->builder, number, done / 8);
        memcpy(bytes + done, &word, MIN(size - done, 8));
    }
}

bool vulkan_constant_bytes(VulkanProgram *program, LLVMValueRef constant, uint8_t *image,
                           uint64_t offset, GArray *relocations)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsNull(constant) || LLVMIsUndef(constant))
        return true;
    if (LLVMIsAConstantExpr(constant) || ir_is_address(constant))
        return address_bytes(program, constant, image, offset, relocations);
    if (!ir_is_composite(type)) {
        number_bytes(program, constant, image + offset);
        return true;
    }
    for (uint64_t i = 0; i < ir_member_count(type); i++)
        if (!vulkan_constant_bytes(program, LLVMGetAggregateElement(constant, i), image,
                                   offset + ir_offset(program, type, i), relocations))
            return false;
    return true;
}

bool vulkan_bytes_are_zero(const uint8_t *bytes, uint64_t size)
{
    return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

LLVMValueRef vulkan_constant_from_bytes(VulkanProgram *program, LLVMTypeRef type,
                                        const uint8_t *bytes)
{
    uint64_t size = ir_store_size(program, type), count = ir_member_count(type);
    if (vulkan_bytes_are_zero(bytes, size))
        return LLVMConstNull(type);
    if (!ir_is_composite(type)) {
        uint64_t word = 0;
        memcpy(&word, bytes, size);
        return LLVMConstBitCast(LLVMConstInt(ir_int_type(program, 8 * size), word, false), type);
    }
    g_autofree LLVMValueRef *members = g_new(LLVMValueRef, count);
    for (uint64_t i = 0; i < count; i++)
        members[i] = vulkan_constant_from_bytes(program, ir_member_type(type, i),
                                                bytes + ir_offset(program, type, i));
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        return LLVMConstNamedStruct(type, members, count);
    case LLVMArrayTypeKind:
        return LLVMConstArray2(LLVMGetElementType(type), members, count);
    default:
        return LLVMConstVector(members, count);
    }
}
