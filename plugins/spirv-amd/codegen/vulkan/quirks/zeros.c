/* Constants that a driver must not know to be constants.
 *
 * lavapipe 22.3 folds x + 0 to x and x * 0 to 0 even where x may be a negative zero, an infinity or
 * a NaN. It also finds zeros of its own by unrolling loops. So every zero that may reach arithmetic
 * is computed at run time, as is all that an unrolled loop could make one from. */
#include "vulkan/stages.h"

#include <math.h>

typedef struct {
    VulkanProgram *program;
    LLVMValueRef start; /* The function's first instruction, before which all is built. */
    LLVMValueRef zero;  /* Of 32 bits; NULL until it is needed. */
    GHashTable *hidden; /* From a constant to the value that stands for it. */
} Hider;

static LLVMValueRef build_zero(Hider *hider, LLVMTypeRef type)
{
    VulkanProgram *program = hider->program;
    LLVMBuilderRef builder = program->builder;
    if (!hider->zero)
        hider->zero = build_resize(
            builder, vulkan_build_if_narrow(program, vulkan_build_false(program)), 32, false);
    LLVMValueRef zero = hider->zero;
    if (ir_float_width(type)) {
        zero = LLVMBuildBitCast(builder, zero, LLVMFloatTypeInContext(program->context), "");
        zero = LLVMBuildFPCast(builder, zero, ir_scalar(type), "");
    } else {
        zero = build_resize(builder, zero, ir_int_width(type), false);
    }
    LLVMValueRef result = ir_is_vector(type) ? LLVMConstNull(type) : zero;
    for (unsigned i = 0; ir_is_vector(type) && i < ir_lanes(type); i++)
        result = LLVMBuildInsertElement(builder, result, zero, ir_i32(program, i), "");
    return result;
}

static LLVMValueRef hide(Hider *hider, LLVMValueRef constant)
{
    LLVMValueRef value = g_hash_table_lookup(hider->hidden, constant);
    if (value)
        return value;
    LLVMTypeRef type = LLVMTypeOf(constant);
    LLVMValueRef zero = LLVMIsNull(constant) ? NULL : hide(hider, LLVMConstNull(type));
    ir_build_before(hider->program, hider->start);
    /* Unlike a sum, a difference keeps the sign of a zero. */
    value =
        zero ? build(hider->program->builder, constant, LLVMFSub, zero) : build_zero(hider, type);
    g_hash_table_insert(hider->hidden, constant, value);
    return value;
}

/* Whether the constant has a zero in it or, with `or_normal`, a normal number. It must have no NaN
 * and no denormal, whose bits arithmetic may change. */
static bool needs_hiding(LLVMValueRef constant, bool or_normal)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (!LLVMIsConstant(constant) || !ir_float_width(type) ||
        LLVMGetTypeKind(ir_scalar(type)) == LLVMBFloatTypeKind || ir_lanes(type) > 4)
        return false;
    bool is_needed = or_normal;
    for (unsigned i = 0; i < ir_lanes(type); i++) {
        LLVMValueRef lane = ir_is_vector(type) ? LLVMGetAggregateElement(constant, i) : constant;
        LLVMBool is_inexact;
        double size =
            LLVMIsAConstantFP(lane) ? fabs(LLVMConstRealGetDouble(lane, &is_inexact)) : NAN;
        if (size != 0 && !(size >= ldexp(1, 1 - (int)ir_exponent_bias(type))))
            return false;
        is_needed |= size == 0;
    }
    return is_needed;
}

/* Whether the instruction's operands may reach arithmetic by a way that a driver can follow. */
static bool passes_constants_on(const VulkanProgram *program, LLVMValueRef instruction)
{
    const VulkanAccess *access = vulkan_access_of(program, instruction);
    if (access)
        return access->object && !access->object->resource;
    if (LLVMIsAFCmpInst(instruction) || LLVMIsAShuffleVectorInst(instruction))
        return false;
    const LLVMFastMathFlags fast =
        LLVMFastMathNoNaNs | LLVMFastMathNoInfs | LLVMFastMathNoSignedZeros;
    return !LLVMCanValueUseFastMathFlags(instruction) ||
           (LLVMGetFastMathFlags(instruction) & fast) != fast;
}

/* Keeps the driver from seeing where an operand comes from. */
static void hide_integer(Hider *hider, LLVMValueRef instruction, unsigned index)
{
    LLVMValueRef operand = LLVMGetOperand(instruction, index);
    LLVMValueRef zero = hide(hider, LLVMConstNull(LLVMTypeOf(operand)));
    ir_build_before(hider->program, instruction);
    LLVMSetOperand(instruction, index, build(hider->program->builder, operand, LLVMXor, zero));
}

static void hide_operands(Hider *hider, LLVMValueRef instruction)
{
    VulkanProgram *program = hider->program;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (needs_hiding(operand, LLVMIsAPHINode(instruction)) &&
            passes_constants_on(program, instruction))
            LLVMSetOperand(instruction, i, hide(hider, operand));
    }
    if ((LLVMIsASIToFPInst(instruction) || LLVMIsAUIToFPInst(instruction)) &&
        ir_int_width(ir_operand_type(instruction, 0)) > 1)
        hide_integer(hider, instruction, 0);
    /* The same driver miscompiles a signed comparison of a constant with an int made long. */
    bool compares_longs = LLVMIsAICmpInst(instruction) &&
                          LLVMGetICmpPredicate(instruction) >= LLVMIntSGT &&
                          ir_int_width(ir_operand_type(instruction, 0)) == 64;
    for (unsigned i = 0; compares_longs && i < 2; i++)
        if (!LLVMIsConstant(LLVMGetOperand(instruction, i)))
            hide_integer(hider, instruction, i);
}

bool vulkan_hide_zeros(VulkanProgram *program)
{
    FOR_EACH_KERNEL (kernel, program) {
        g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
        g_autoptr(GHashTable) hidden = g_hash_table_new(NULL, NULL);
        Hider hider = {.program = program, .start = instructions->pdata[0], .hidden = hidden};
        for (unsigned j = 0; j < instructions->len; j++)
            hide_operands(&hider, instructions->pdata[j]);
    }
    return true;
}
