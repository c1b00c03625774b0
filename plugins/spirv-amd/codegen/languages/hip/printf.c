/* Clang expands printf into a chain of calls, one for the format and one for each argument, each of
 * which takes the handle that the last returned. Three things in that expansion are corrected:
 *
 * - It measures a string up to its terminator, which "%.3s" does not need it to have.
 * - It passes a string as a bare pointer unless the format is a literal.
 * - It widens a float to a double, which many devices lack. */
#include "hip_private.h"

#define BEGIN "__ockl_printf_begin"
#define APPEND_STRING "__ockl_printf_append_string_n"
#define APPEND_VALUES "__ockl_printf_append_args"

enum { HANDLE, STRING, STRING_LENGTH, FIRST_VALUE = 2 };

typedef struct {
    LLVMValueRef format;
    bool is_literal;
    bool may_limit_strings;
    unsigned index;        /* of the argument, from 1 */
    LLVMValueRef previous; /* its value, for a precision of '*' */
} Message;

static LLVMValueRef next_call(LLVMValueRef call)
{
    LLVMUseRef use = LLVMGetFirstUse(call);
    LLVMValueRef user = use ? LLVMGetUser(use) : NULL;
    return ir_calls(user, APPEND_STRING) || ir_calls(user, APPEND_VALUES) ? user : NULL;
}

/* What an instruction or a constant expression converts, if it has this opcode. */
static LLVMValueRef source_of(LLVMValueRef value, LLVMOpcode opcode)
{
    return value && (LLVMIsAInstruction(value) || LLVMIsAConstantExpr(value)) &&
                   ir_opcode(value) == opcode
               ? LLVMGetOperand(value, 0)
               : NULL;
}

/* NULL if the pointer is not that of a literal. */
static char *literal_text(LLVMValueRef pointer)
{
    LLVMValueRef global = LLVMIsAGlobalVariable(source_of(pointer, LLVMAddrSpaceCast) ?: pointer);
    LLVMValueRef value = global && LLVMIsGlobalConstant(global) ? LLVMGetInitializer(global) : NULL;
    if (!LLVMIsAConstantDataSequential(value) || !LLVMIsConstantString(value))
        return NULL;
    size_t length;
    const char *text = LLVMGetAsString(value, &length);
    return g_strndup(text, length);
}

/* Clang computes the length as 0 if the string is null, and otherwise by a loop. This makes the
 * test for null always true, which removes the loop. */
static bool skip_measuring(VulkanProgram *program, LLVMValueRef length)
{
    for (unsigned i = 0; LLVMIsAPHINode(length) && i < LLVMCountIncoming(length); i++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(length, i));
        if (LLVMIsAConstantInt(LLVMGetIncomingValue(length, i)) && LLVMIsABranchInst(branch) &&
            LLVMIsConditional(branch) &&
            LLVMGetSuccessor(branch, 0) == LLVMGetInstructionParent(length)) {
            LLVMSetCondition(branch, ir_int(ir_int_type(program, 1), -1));
            return true;
        }
    }
    return false;
}

/* The device reads the format to learn what the pointer is. */
static LLVMValueRef append_by_format(VulkanProgram *program, const Message *message,
                                     LLVMValueRef call, LLVMValueRef pointer, LLVMValueRef value)
{
    pointer = LLVMBuildPointerCast(program->builder, pointer, LLVMTypeOf(message->format), "");
    LLVMValueRef is_last = LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1);
    LLVMValueRef replacement = ir_call(program, "hip_printf_append_pointer", LLVMTypeOf(call),
                                       IR_VALUES(LLVMGetOperand(call, HANDLE), message->format,
                                                 ir_i32(program, message->index), message->previous,
                                                 pointer, value, is_last));
    ir_replace(call, replacement);
    return replacement;
}

static void widen_with_integers(VulkanProgram *program, LLVMValueRef call, LLVMValueRef narrow)
{
    LLVMValueRef single =
        LLVMBuildFPCast(program->builder, narrow, LLVMFloatTypeInContext(program->context), "");
    LLVMValueRef bits = LLVMBuildBitCast(program->builder, single, ir_int_type(program, 32), "");
    LLVMSetOperand(call, FIRST_VALUE,
                   ir_call(program, "hip_printf_widen", ir_int_type(program, 64), IR_VALUES(bits)));
}

/* Returns the call that now stands in the chain. */
static LLVMValueRef correct_argument(VulkanProgram *program, Message *message, LLVMValueRef call)
{
    ir_build_before(program, call);
    if (ir_calls(call, APPEND_STRING)) {
        if (!message->may_limit_strings ||
            !skip_measuring(program, LLVMGetOperand(call, STRING_LENGTH)))
            return call;
        return append_by_format(program, message, call, LLVMGetOperand(call, STRING),
                                ir_i64(program, 0));
    }
    LLVMValueRef value = LLVMGetOperand(call, FIRST_VALUE);
    LLVMValueRef pointer = source_of(value, LLVMPtrToInt);
    LLVMValueRef narrow = source_of(source_of(value, LLVMBitCast), LLVMFPExt);
    if (pointer && !message->is_literal)
        return append_by_format(program, message, call, pointer, value);
    if (narrow)
        widen_with_integers(program, call, narrow);
    message->previous = LLVMGetOperand(call, FIRST_VALUE);
    return call;
}

static void correct_message(VulkanProgram *program, LLVMValueRef begin)
{
    LLVMValueRef call = next_call(begin);
    if (!ir_calls(call, APPEND_STRING))
        return;
    Message message = {.format = LLVMGetOperand(call, STRING), .previous = ir_i64(program, 0)};
    g_autofree char *text = literal_text(message.format);
    message.is_literal = text;
    message.may_limit_strings = !text || g_regex_match_simple("\\.[0-9*]*s", text, G_REGEX_RAW, 0);
    for (message.index = 1; (call = next_call(call)); message.index++)
        call = correct_argument(program, &message, call);
}

void hip_correct_printf(VulkanProgram *program)
{
    LLVMValueRef begin = LLVMGetNamedFunction(program->module, BEGIN);
    if (!begin)
        return;
    g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
    ir_add_callers(callers, begin);
    FOR_EACH_KERNEL (kernel, program)
        if (g_hash_table_contains(callers, kernel))
            LLVMAddTargetDependentFunctionAttr(kernel, HIP_PRINTS_ATTRIBUTE, "true");
    FOR_EACH_USE (use, begin)
        if (ir_calls(LLVMGetUser(use), BEGIN))
            correct_message(program, LLVMGetUser(use));
}
