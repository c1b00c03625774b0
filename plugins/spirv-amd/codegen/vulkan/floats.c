/* Float controls. Left alone, a Vulkan driver may assume that no NaN, infinity or negative zero
 * occurs, round either way, and rearrange sums. Each kernel forbids that for the widths it uses. */
#include "stages.h"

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

bool vulkan_emit_exactly(Lowering *lowering, LLVMValueRef instruction)
{
    if (LLVMGetFastMathFlags(instruction) & (LLVMFastMathAllowReassoc | LLVMFastMathAllowContract))
        return false;
    lower_instruction(lowering, instruction);
    module_decorate(lowering->module, lower_id(lowering, instruction),
                    OPERANDS(SpvDecorationNoContraction));
    return true;
}
