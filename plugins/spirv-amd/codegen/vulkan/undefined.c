/* GPU code often sets a variable in one lane only, computes with it in all lanes, and then keeps
 * that one lane's result. LLVM assumes that no thread passes an undefined value to a function or
 * branches on it, and so sends every lane down the path that sets the variable. To prevent that,
 * undefined numbers become zero here. */
#include "stages.h"

#include <string.h>

static void allow_undefined_operands(LLVMValueRef function_or_call, unsigned count)
{
    for (unsigned i = 0; i <= count; i++) /* The first is the result. */
        ir_remove_attribute(function_or_call, i, "noundef");
}

/* Pointers are left alone: a null one would count as another place that an access may go to. So
 * are the operands that a vector or a struct is built up from. */
static void freeze_operands(LLVMValueRef instruction)
{
    if (LLVMIsAShuffleVectorInst(instruction))
        return;
    int first = LLVMIsAInsertElementInst(instruction) || LLVMIsAInsertValueInst(instruction);
    for (int i = first; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        LLVMTypeRef type = LLVMTypeOf(operand);
        if (LLVMIsUndef(operand) && (ir_int_width(type) || ir_float_width(type)))
            LLVMSetOperand(instruction, i, LLVMConstNull(type));
    }
}

void vulkan_freeze_undefined(VulkanProgram *program)
{
    unsigned noundef = LLVMGetMDKindIDInContext(program->context, "noundef", strlen("noundef"));
    FOR_EACH_FUNCTION (function, program->module) {
        allow_undefined_operands(function, LLVMCountParams(function));
        FOR_EACH_INSTRUCTION_OF (instruction, function) {
            if (LLVMIsACallInst(instruction))
                allow_undefined_operands(instruction, LLVMGetNumArgOperands(instruction));
            else if (LLVMIsALoadInst(instruction))
                LLVMSetMetadata(instruction, noundef, NULL);
            freeze_operands(instruction);
        }
    }
}
