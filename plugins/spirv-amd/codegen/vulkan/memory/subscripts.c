/* A struct keeps its type only if each index into a member array is known to stay there, and the
 * optimiser soon forgets which member an index was for. So while a subscript such as `s.v[i]` is
 * still plain to see, it is clamped. That changes no valid program. Nor does it change the common
 * invalid ones, which take the array's address, or run on into a member of the same type or into
 * whatever storage follows a struct. */
#include "memory.h"

static LLVMTypeRef first_number(LLVMTypeRef type)
{
    while (ir_is_composite(type) && ir_member_count(type))
        type = ir_member_type(type, 0);
    return type;
}

/* Whether a program may well mean the array to go on into the member that follows it. */
static bool may_run_into(VulkanProgram *program, LLVMTypeRef array, LLVMTypeRef next)
{
    bool is_bytes = ir_is_aggregate(next) && first_number(next) == ir_int_type(program, 8);
    return ir_member_count(array) == 1 || is_bytes || first_number(next) == first_number(array);
}

/* LLVM's type for a union shows only one of its members. */
static bool is_union(LLVMTypeRef type)
{
    const char *name = LLVMGetStructName(type);
    return name && g_str_has_prefix(name, "union.");
}

/* Whether `array` lies at this offset as a member of a struct, and no program is likely to index
 * past its end. */
static bool is_bounded_member(VulkanProgram *program, LLVMTypeRef type, int64_t offset,
                              LLVMTypeRef array)
{
    bool ends_variable = offset + ir_size(program, array) == ir_size(program, type);
    while (ir_is_aggregate(type) && offset >= 0 && (uint64_t)offset < ir_size(program, type)) {
        if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
            type = LLVMGetElementType(type);
            offset %= (int64_t)ir_size(program, type);
            continue;
        }
        if (is_union(type))
            return false;
        unsigned index = shape_member_at(program, type, offset), count = ir_member_count(type);
        offset -= ir_offset(program, type, index);
        if (ir_member_type(type, index) == array)
            return !offset && count > 1 &&
                   (index + 1 == count
                        ? ends_variable
                        : !may_run_into(program, array, ir_member_type(type, index + 1)));
        type = ir_member_type(type, index);
    }
    return false;
}

/* An address that is only computed may lie one past the end. */
static bool is_only_accessed(LLVMValueRef address)
{
    FOR_EACH_USE (use, address) {
        LLVMValueRef user = LLVMGetUser(use);
        int operand = origins_address_operand(user);
        bool is_member = LLVMIsAGetElementPtrInst(user) && LLVMGetNumOperands(user) > 2 &&
                         LLVMIsNull(LLVMGetOperand(user, 1));
        if (is_member ? !is_only_accessed(user)
                      : operand < 0 || LLVMGetOperand(user, operand) != address)
            return false;
    }
    return true;
}

static void clamp_subscript(VulkanProgram *program, LLVMValueRef gep)
{
    LLVMTypeRef array = LLVMGetGEPSourceElementType(gep);
    if (LLVMGetNumOperands(gep) != 3 || LLVMGetTypeKind(array) != LLVMArrayTypeKind ||
        !ir_member_count(array) || !LLVMIsNull(LLVMGetOperand(gep, 1)) ||
        LLVMIsConstant(LLVMGetOperand(gep, 2)))
        return;
    int64_t offset = 0;
    LLVMValueRef index = LLVMGetOperand(gep, 2),
                 variable = offsets_variable(program, LLVMGetOperand(gep, 0), &offset);
    if (!variable || ir_int_width(LLVMTypeOf(index)) < 32 ||
        (LLVMIsAGlobalVariable(variable) && ir_address_space(variable) != VULKAN_SPACE_WORKGROUP) ||
        !is_bounded_member(program, ir_variable_type(variable), offset, array) ||
        !is_only_accessed(gep))
        return;
    ir_build_before(program, gep);
    LLVMValueRef last = ir_int(LLVMTypeOf(index), ir_member_count(array) - 1);
    LLVMSetOperand(gep, 2,
                   ir_build_intrinsic(program->builder, "llvm.umin", IR_VALUES(index, last)));
}

void vulkan_clamp_subscripts(VulkanProgram *program, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION_OF (instruction, function)
        if (LLVMIsAGetElementPtrInst(instruction))
            clamp_subscript(program, instruction);
}
