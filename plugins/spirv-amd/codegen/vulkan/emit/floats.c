/* Float controls. Left alone, a Vulkan driver may assume that no NaN, infinity or negative zero
 * occurs, round either way, and rearrange sums. Each kernel forbids that for the widths it uses. */
#include "vulkan/stages.h"

#include <string.h>

typedef struct {
    const char *denormals; /* The value of --denormals that asks for it; NULL for always. */
    SpvCapability capability;
    SpvExecutionMode mode;
    const char *property; /* Takes the width at its end. */
} FloatControl;

static const FloatControl controls[] = {
    {NULL, SpvCapabilitySignedZeroInfNanPreserve, SpvExecutionModeSignedZeroInfNanPreserve,
     "shaderSignedZeroInfNanPreserveFloat"},
    {NULL, SpvCapabilityRoundingModeRTE, SpvExecutionModeRoundingModeRTE,
     "shaderRoundingModeRTEFloat"},
    {"preserve", SpvCapabilityDenormPreserve, SpvExecutionModeDenormPreserve,
     "shaderDenormPreserveFloat"},
    {"flush", SpvCapabilityDenormFlushToZero, SpvExecutionModeDenormFlushToZero,
     "shaderDenormFlushToZeroFloat"},
};

/* --denormals is one mode for all widths, or that of 32 bits and then that of the others. */
static bool is_chosen(VulkanProgram *program, const FloatControl *control, unsigned width)
{
    const char *option = program->lowering->options->denormals;
    if (!control->denormals || !option || !*option)
        return !control->denormals;
    g_auto(GStrv) modes = g_strsplit(option, ",", 2);
    const char *mode = modes[width != 32 && modes[1]];
    if (!g_strv_contains((const char *const[]){"preserve", "flush", "any", NULL}, mode))
        return diagnose(program->diagnostics, NULL,
                        "--denormals takes 'preserve', 'flush' or 'any', not '%s'", mode);
    return strcmp(mode, control->denormals) == 0;
}

void vulkan_emit_float_modes(VulkanProgram *program, SpvId function)
{
    VulkanInternals *internals = program->internals;
    for (const FloatControl *control = controls; control < controls + G_N_ELEMENTS(controls);
         control++) {
        for (unsigned width = 16; width <= 64; width *= 2) {
            if (!is_chosen(program, control, width) || !(internals->float_widths & width))
                continue;
            module_capability(program->lowering->module, control->capability);
            module_execution_mode(program->lowering->module, function,
                                  OPERANDS(control->mode, width));
            vulkan_require(internals->properties, "%s%u", control->property, width);
        }
    }
    internals->float_widths = 0;
}

/* LLVM 22 assumes that an integer with few significant bits converts to a half exactly, even if it
 * is too large for one, and so drops the conversion when another follows. An arithmetic fence after
 * each conversion to half prevents that. */
void vulkan_fence_halves(VulkanProgram *program, LLVMValueRef function)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(function);
    for (unsigned i = 0; i < instructions->len; i++) {
        LLVMValueRef cast = instructions->pdata[i];
        if (!LLVMIsACastInst(cast) || LLVMIsABitCastInst(cast) ||
            LLVMGetTypeKind(ir_scalar(LLVMTypeOf(cast))) != LLVMHalfTypeKind)
            continue;
        ir_build_before(program, LLVMGetNextInstruction(cast));
        LLVMValueRef fence =
            ir_build_intrinsic(program->builder, "llvm.arithmetic.fence", &cast, 1);
        LLVMReplaceAllUsesWith(cast, fence);
        LLVMSetOperand(fence, 0, cast);
    }
}

static bool only_contracts(LLVMValueRef value)
{
    return (LLVMGetFastMathFlags(value) & (LLVMFastMathAllowReassoc | LLVMFastMathAllowContract)) ==
           LLVMFastMathAllowContract;
}

static bool is_fusable_product(LLVMValueRef value, LLVMValueRef sum)
{
    return LLVMGetInstructionOpcode(value) == LLVMFMul && only_contracts(value) &&
           !LLVMGetNextUse(LLVMGetFirstUse(value)) &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(sum);
}

static void fuse(VulkanProgram *program, LLVMValueRef sum)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(sum);
    if ((opcode != LLVMFAdd && opcode != LLVMFSub) || !only_contracts(sum))
        return;
    int side = !is_fusable_product(LLVMGetOperand(sum, 0), sum);
    LLVMValueRef product = LLVMGetOperand(sum, side);
    if (!is_fusable_product(product, sum))
        return;
    LLVMValueRef operands[] = {LLVMGetOperand(product, 0), LLVMGetOperand(product, 1),
                               LLVMGetOperand(sum, !side)};
    ir_build_before(program, sum);
    if (opcode == LLVMFSub)
        operands[side ? 0 : 2] = LLVMBuildFNeg(program->builder, operands[side ? 0 : 2], "");
    ir_replace(sum, ir_build_intrinsic(program->builder, "llvm.fmuladd", operands,
                                       G_N_ELEMENTS(operands)));
    ir_replace(product, NULL);
}

/* SPIR-V cannot allow contraction without allowing every other rewrite, so it is done here. */
bool vulkan_contract(VulkanProgram *program)
{
    FOR_EACH_KERNEL (kernel, program) {
        g_autoptr(GPtrArray) instructions = ir_instructions(kernel);
        for (unsigned j = 0; j < instructions->len; j++)
            fuse(program, instructions->pdata[j]);
    }
    return true;
}

bool vulkan_emit_exactly(Lowering *lowering, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

    bool is_arithmetic = opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul ||
                         opcode == LLVMFDiv || opcode == LLVMFNeg ||
                         ir_calls_prefixed(instruction, "llvm.fmuladd.") ||
                         ir_calls_prefixed(instruction, "llvm.fma.");
    /* A driver would otherwise drop a conversion that a later one seems to undo. */
    bool is_conversion = opcode >= LLVMFPToUI && opcode <= LLVMFPExt &&
                         ir_int_width(ir_operand_type(instruction, 0)) != 1 &&
                         ir_int_width(LLVMTypeOf(instruction)) != 1;
    if (!is_conversion &&
        (!is_arithmetic || LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReassoc))
        return false;
    lower_instruction(lowering, instruction);
    module_decorate(lowering->module, lower_id(lowering, instruction),
                    OPERANDS(SpvDecorationNoContraction));
    return true;
}
