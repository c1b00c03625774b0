/* Translates the little inline assembly that ROCm's header libraries hold: loads and stores with
 * cache modifiers, waits for memory, and statements with no instruction, which only hold back the
 * optimiser. Any other is left, and is an error if a kernel reaches it. */
#include "hip_private.h"

#include <string.h>

#define MODIFIERS "(?:\\s+(?:glc|slc|dlc|sc0|sc1|nt))*"
#define WAIT "s_waitcnt(?:[ \\t]*(?:vmcnt|lgkmcnt)?\\((?:0|\\$\\d)\\))+"

/* At most one access, then at most one wait. */
static const char statement_pattern[] =
    "^\\s*(?:flat_(?<access>load|store)_(?<type>\\w+)\\s+\\$0,\\s*\\$1" MODIFIERS ")?"
    "\\s*(?<wait>" WAIT ")?\\s*$";

typedef struct {
    const char *access, *type;
    unsigned bits;
    bool is_signed;
} Instruction;

static const Instruction instructions[] = {
    {"load", "ubyte", 8},         {"load", "sbyte", 8, true}, {"load", "ushort", 16},
    {"load", "sshort", 16, true}, {"load", "dword", 32},      {"load", "dwordx2", 64},
    {"store", "byte", 8},         {"store", "short", 16},     {"store", "dword", 32},
    {"store", "dwordx2", 64},
};

static const Instruction *find_instruction(const char *access, const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(instructions); i++)
        if (g_str_equal(access, instructions[i].access) && g_str_equal(type, instructions[i].type))
            return &instructions[i];
    return NULL;
}

static bool is_number(LLVMTypeRef type)
{
    return !ir_is_composite(type) && (ir_int_width(type) || ir_float_width(type));
}

static LLVMValueRef resize(VulkanProgram *program, LLVMValueRef value, LLVMTypeRef type,
                           bool is_signed)
{
    LLVMTypeRef bits = ir_int_type(program, 8 * ir_size(program, LLVMTypeOf(value)));
    value = build_resize(program->builder, ir_reinterpret(program, value, bits),
                         8 * ir_size(program, type), is_signed);
    return ir_reinterpret(program, value, type);
}

/* The access is volatile, which is as strong as any cache modifier. Returns the load's value or the
 * store, or NULL if the operands do not suit the instruction. */
static LLVMValueRef build_access(VulkanProgram *program, LLVMValueRef call,
                                 const Instruction *instruction)
{
    bool is_load = g_str_equal(instruction->access, "load");
    if (LLVMGetNumArgOperands(call) < (is_load ? 1u : 2u) || ir_is_void(call) == is_load ||
        !ir_is_address(LLVMGetOperand(call, 0)) ||
        !is_number(is_load ? LLVMTypeOf(call) : ir_operand_type(call, 1)))
        return NULL;
    LLVMTypeRef type = ir_int_type(program, instruction->bits);
    LLVMValueRef address = LLVMGetOperand(call, 0);
    LLVMValueRef access =
        is_load ? LLVMBuildLoad2(program->builder, type, address, "")
                : LLVMBuildStore(program->builder,
                                 resize(program, LLVMGetOperand(call, 1), type, false), address);
    LLVMSetVolatile(access, true);
    return is_load ? resize(program, access, LLVMTypeOf(call), instruction->is_signed) : access;
}

static char *assembly_text(const char *(*get)(LLVMValueRef, size_t *), LLVMValueRef call)
{
    size_t length;
    const char *start = get(LLVMGetCalledValue(call), &length);
    return g_strndup(start, length);
}

static void translate(VulkanProgram *program, const GRegex *statement, LLVMValueRef call)
{
    g_autofree char *text = assembly_text(LLVMGetInlineAsmAsmString, call);
    g_autofree char *constraints = assembly_text(LLVMGetInlineAsmConstraintString, call);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(statement, text, 0, &match) || strchr(constraints, '*'))
        return;
    g_autofree char *access = g_match_info_fetch_named(match, "access");
    g_autofree char *type = g_match_info_fetch_named(match, "type");
    g_autofree char *wait = g_match_info_fetch_named(match, "wait");
    ir_build_before(program, call);
    LLVMValueRef result = NULL;
    if (access && *access) {
        const Instruction *instruction = find_instruction(access, type);
        if (!instruction || !(result = build_access(program, call, instruction)))
            return;
    } else if (!ir_is_void(call)) {
        /* With no instruction, only an output that is tied to the first input has a value. */
        if (!g_regex_match_simple("^=[^,]+,0(,|$)", constraints, 0, 0) ||
            ir_operand_type(call, 0) != LLVMTypeOf(call))
            return;
        result = LLVMGetOperand(call, 0);
    }
    /* A wait completes the accesses before it, and a clobber keeps them in the order that a warp's
     * lanes may count on. */
    if ((wait && *wait) || strstr(constraints, "~{memory}"))
        LLVMBuildFence(program->builder, LLVMAtomicOrderingSequentiallyConsistent, false, "");
    ir_replace(call, ir_is_void(call) ? NULL : result);
}

void hip_translate_assembly(VulkanProgram *program)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    FOR_EACH_FUNCTION (function, program->module)
        FOR_EACH_INSTRUCTION_OF (instruction, function)
            if (LLVMIsACallInst(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
                g_ptr_array_add(calls, instruction);
    g_autoptr(GRegex) statement = calls->len ? g_regex_new(statement_pattern, 0, 0, NULL) : NULL;
    for (unsigned i = 0; i < calls->len; i++)
        translate(program, statement, calls->pdata[i]);
}
